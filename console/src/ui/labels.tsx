import type { Queue } from "../api/types";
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

export function ChannelName({ channel }: { channel: string }) {
  return channel ? (
    <bdi>
      <Exact text={channel} />
    </bdi>
  ) : (
    <i class="muted">no channel</i>
  );
}
