// Why the messages of a queue, or of some channels, wait.

import { change, route } from "../api/client";
import { usePoll } from "../api/poll";
import { mayPurge } from "../api/rights";
import { useTypedSelector } from "../api/typed-selector";
import type { QueueInFull, Selector, Wait } from "../api/types";
import { counted } from "../format";
import { queueLink, useParameter } from "../location";
import { DialogButton, Search } from "../ui/forms";
import { ChannelName } from "../ui/labels";
import { announce, Empty, Problem, Waiting } from "../ui/notices";
import { useSteadyRows } from "../ui/steady";
import { Exact } from "../ui/text";
import { messageLink } from "./find";

const reasons: Record<string, [label: string, look: string]> = {
  turn: ["Waiting their turn", "good"],
  inFlight: ["In flight", "accent"],
  delayed: ["Delayed", "warning"],
  behind: ["Behind in their group", "warning"],
  paused: ["Paused", "bad"],
  inFlightCap: ["Capped", "warning"],
  rateCap: ["Capped", "warning"],
  outranked: ["Outranked", "warning"],
  failing: ["Failing", "bad"],
  noConsumer: ["No consumer", "bad"],
};

function Reason({ queue, wait, gone }: { queue: QueueInFull; wait: Wait; gone: boolean }) {
  const { reason, text, messages = 0, channels = 0, channel, id } = wait;
  const [label, look] = reasons[reason] ?? [reason, ""];
  const within = channel ? `&${new URLSearchParams({ channel })}` : "";
  const link = id ? messageLink(queue.name, id) + within : queueLink(queue.name, "messages", channel);
  const name = <ChannelName channel={channel ?? ""} />;
  return (
    <article class={gone ? "wait gone" : "wait"} aria-label={label}>
      <div>
        <span class={`badge ${look}`}>{label}</span>
        <strong>{counted(messages, "message")}</strong>
        {channel !== undefined && (
          <span class="muted">
            {!channels && messages > 1 && "such as one "}
            in {channels > 1 && `${counted(channels, "channel")}, such as `}
            {queue.may.receive ? <a href={link}>{name}</a> : name}
          </span>
        )}
      </div>
      <p class="why">
        <Exact text={text} />
      </p>
    </article>
  );
}

function Release({ queue, selector, onDone }: { queue: string; selector: Selector; onDone: () => void }) {
  async function release() {
    const { released } = (await change("POST", route(["queues", queue, "release"], { ...selector }))) as {
      released: number;
    };
    announce(`Released ${counted(released, "message")}`);
    onDone();
  }

  const kind = selector.prefix ? "channels" : "channel";
  return (
    <DialogButton
      label={`Release ${kind}`}
      title={`Release ${kind} ${selector.channel ?? selector.prefix}?`}
      verb="Release"
      onSubmit={release}
    >
      <p>This ends every lease and delay there now. A message may be delivered again while its consumer is at work.</p>
    </DialogButton>
  );
}

function Reasons({ queue, selector }: { queue: QueueInFull; selector: Selector }) {
  const target = route(["queues", queue.name, "waits"], { ...selector });
  const { data, error, stale, refresh } = usePoll<{ waits: Wait[]; consumerGroups: string[] }>(target);
  const selected = selector.channel ?? selector.prefix;
  const rows = useSteadyRows(data?.waits ?? [], ({ reason, rule }) => `${reason} ${rule}`, stale ? "" : target);
  return (
    <>
      <Problem error={error} />
      {!data && <Waiting error={error} />}
      {data && rows.length === 0 && <Empty title="No message waits" />}
      <div class="steady" aria-busy={stale}>
        {rows.map(({ row, gone }, at) => (
          <Reason key={at} queue={queue} wait={row} gone={gone} />
        ))}
      </div>
      {data?.consumerGroups.map((group) => (
        <p key={group} class="searched muted">
          <span>
            The consumer group <a href={queueLink(group, "waiting", selected)}>{group}</a> has messages of its own.
          </span>
        </p>
      ))}
      {selected && mayPurge(queue, selected) && (
        <div class="searched">
          <Release queue={queue.name} selector={selector} onDone={refresh} />
        </div>
      )}
    </>
  );
}

export function Waits({ queue }: { queue: QueueInFull }) {
  const [typed, setTyped] = useParameter("channel");
  const selector = useTypedSelector(queue.name, typed || (queue.limitedTo?.view?.[0] ?? ""));
  return (
    <section class="card">
      <div class="toolbar">
        <h2>Why messages wait</h2>
        <Search label="Channel id" value={typed} onChange={setTyped} />
      </div>
      {selector ? <Reasons queue={queue} selector={selector} /> : <Waiting error={undefined} />}
    </section>
  );
}
