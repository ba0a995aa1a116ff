import type { Queue, Subscription } from "../api/types";
import { Exact } from "./text";

export function Badges({ queue }: { queue: Queue }) {
  const texts = [
    queue.displayName !== queue.name && queue.displayName,
    queue.kind === "consumerGroup" && "consumer group",
    queue.fifo && "FIFO",
    queue.partitions > 1 && `${queue.partitions} partitions`,
    queue.limitedTo?.view && `only ${queue.limitedTo.view.join(", ")}`,
  ];
  return (
    <>
      {texts.map(
        (text) =>
          text && (
            <bdi key={text} class="badge">
              <Exact text={text} />
            </bdi>
          ),
      )}
      {queue.policyWarnings && <span class="badge warning">check policy</span>}
    </>
  );
}

// A queue's name and channels, or a URL.
export function Endpoint({ subscription: { queue, endpoint } }: { subscription: Subscription }) {
  return (
    <bdi>
      <Exact text={queue ? endpoint.split(":").slice(5).join(":") : endpoint} />
    </bdi>
  );
}

export function Status({ subscription: { pending, deliveries } }: { subscription: Subscription }) {
  if (!deliveries) return <span class="badge warning">unavailable</span>;
  if (pending) return <span class="badge warning">pending</span>;
  if (!deliveries.failingSince) return <span class="badge good">ok</span>;
  return <span class="badge bad">{deliveries.lastFailure?.cause.replaceAll("-", " ")}</span>;
}

export function PolicyWarnings({ owner, warnings }: { owner: string; warnings: string[] }) {
  return (
    <section class="problem warning" aria-label="Policy warnings">
      This {owner}'s policy may not do what it seems to:
      <ul>
        {warnings.map((warning, at) => (
          <li key={at}>{warning}</li>
        ))}
      </ul>
    </section>
  );
}

export function ChannelName({ channel }: { channel: string }) {
  return channel ? (
    <bdi>
      <Exact text={channel} />
    </bdi>
  ) : (
    <i class="muted">no channel</i>
  );
}
