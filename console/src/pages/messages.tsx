import { useLayoutEffect, useState } from "preact/hooks";

import { route } from "../api/client";
import { usePoll } from "../api/poll";
import { may } from "../api/rights";
import { isWithin } from "../api/selectors";
import type { Message, QueueInFull } from "../api/types";
import { counted, duration, moment, size } from "../format";
import { useParameter } from "../location";
import { Choice, Search } from "../ui/forms";
import { ChannelName } from "../ui/labels";
import { MessageBody, TextViewer } from "../ui/message-body";
import { Empty, Problem, Waiting } from "../ui/notices";
import { Pager, usePages } from "../ui/table";
import { Exact } from "../ui/text";
import { Purge } from "./purge";

const previewCharacters = 200;
const states = { any: "All", ready: "Ready", inFlight: "In flight", delayed: "Delayed" };
const stateClasses = { ready: "good", inFlight: "accent", delayed: "warning" };

function AttributeValue({ text }: { text: string }) {
  if (text.length > previewCharacters) return <TextViewer title="Value" text={text} />;
  return (
    <bdi>
      <Exact text={text} />
    </bdi>
  );
}

function Details({ message }: { message: Message }) {
  const facts = {
    Id: message.id,
    Channel: message.channel,
    "Dead letter of": message.deadLetterOf,
    Sent: moment(message.sentAt),
    "Hidden until": message.hiddenUntil && moment(message.hiddenUntil),
    Expires: moment(message.expiresAt),
    Received: counted(message.receives, "time"),
    Size: size(message.bytes),
  };
  return (
    <div class="details">
      <MessageBody message={message} />
      {message.attributes.length > 0 && <h3>Attributes</h3>}
      <dl class="facts">
        {message.attributes.map(({ name, type, value, valueBase64 }) => (
          <div key={name}>
            <dt>
              <bdi>
                <Exact text={name} />
              </bdi>
            </dt>
            <dd>
              <AttributeValue text={value ?? valueBase64 ?? ""} />{" "}
              <bdi class="badge">
                <Exact text={type} />
                {value === undefined && ", in base64"}
              </bdi>
            </dd>
          </div>
        ))}
      </dl>
      <h3>Delivery</h3>
      <dl class="facts">
        {Object.entries(facts).map(
          ([name, value]) =>
            !!value && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>
                  <bdi>
                    <Exact text={String(value)} />
                  </bdi>
                </dd>
              </div>
            ),
        )}
      </dl>
    </div>
  );
}

function MessageItem({ message, now }: { message: Message; now: number }) {
  const [open, setOpen] = useState(false);
  return (
    <details class="message" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span>
          <span class={`badge ${stateClasses[message.state]}`}>{states[message.state]}</span>
        </span>
        <span class="clipped">
          <ChannelName channel={message.channel} />
        </span>
        <code class="clipped">
          <Exact text={message.body?.slice(0, previewCharacters) ?? "(binary)"} />
        </code>
        <span class="muted number">{duration(Math.max(now - message.sentAt, 0))} ago</span>
      </summary>
      {open && <Details message={message} />}
    </details>
  );
}

interface MessagesProps {
  queue: QueueInFull;
  changes: number;
  onChange: () => void;
}

// It loads only when asked, so that a message stays put while it is read.
export function Messages({ queue, changes, onChange }: MessagesProps) {
  const [channel, setChannel] = useParameter("channel");
  const [state, setState] = useParameter("state", states);
  const pages = usePages(`${changes} ${state} ${channel}`);
  const target = route(["queues", queue.name, "messages"], { state, channel, after: pages.after });
  const limit = queue.limitedTo?.receive;
  const permitted = isWithin(limit, channel);
  const mayPurge = may(queue, "purge") || (!!queue.limitedTo?.manage && isWithin(queue.limitedTo.manage, channel));
  const { data, error, stale, refresh } = usePoll<{ now: number; messages: Message[]; next?: string }>(target, {
    once: true,
  });
  useLayoutEffect(() => (data ? refresh() : undefined), [changes]);

  // A channel's own id can end in * too.
  const mayBePrefix = channel.endsWith("*") && state === "any" && !stale && data?.messages.length === 0;
  return (
    <section class="card">
      <div class="toolbar">
        <Search label="Channel id" value={channel} onChange={setChannel} />
        <Choice label="State" choices={states} value={state} onChange={setState} />
        {channel && mayPurge && !mayBePrefix && <Purge queue={queue} channel={channel} onDone={onChange} />}
        {mayPurge && mayBePrefix && <Purge queue={queue} prefix={channel} onDone={onChange} />}
        <button onClick={refresh}>Refresh</button>
      </div>
      {!permitted && <Empty title="Name a channel">This key may read only those within {limit?.join(", ")}.</Empty>}
      {permitted && <Problem error={error} />}
      {permitted && !data && <Waiting error={error} />}
      {mayBePrefix && <Empty title="Name one channel">Overview lists the channels with this prefix.</Empty>}
      {!mayBePrefix && data?.messages.length === 0 && (
        <Empty title="No messages">Looking at messages here never receives or changes them.</Empty>
      )}
      <div aria-busy={stale}>
        {data?.messages.map((message) => (
          <MessageItem key={message.id} message={message} now={data.now} />
        ))}
      </div>
      <Pager pages={pages} next={data?.next} />
    </section>
  );
}
