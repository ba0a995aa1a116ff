// One message in a list, which opens to show all that is known of it.

import { useState } from "preact/hooks";

import type { Message } from "../api/types";
import { counted, duration, moment, size } from "../format";
import { Facts } from "../ui/facts";
import { ChannelName } from "../ui/labels";
import { MessageBody, TextViewer } from "../ui/message-body";
import { Exact } from "../ui/text";
import { MessageActions, type OnActed } from "./message-actions";

const previewCharacters = 200;
export const states = { any: "All", ready: "Ready", inFlight: "In flight", delayed: "Delayed" };
const stateClasses = { ready: "good", inFlight: "accent", delayed: "warning" };

function AttributeValue({ text }: { text: string }) {
  if (text.length > previewCharacters) return <TextViewer title="Value" text={text} />;
  return (
    <bdi>
      <Exact text={text} />
    </bdi>
  );
}

interface MessageProps {
  message: Message;
  queue: string; // The one whose page this is.
  onActed: OnActed;
}

function Details({ message, onActed }: Omit<MessageProps, "queue">) {
  const { deadLetteredAt, deadLetteredAfterReceives = 0 } = message;
  const facts = {
    Id: message.id,
    "OCI id": !message.queue?.startsWith("@") && message.ociId,
    "Published as": message.publishedId,
    Kind: message.confirmation && "A confirmation for the endpoint",
    Subject: message.subject,
    Channel: message.channel,
    "Dead letter of": message.deadLetterOfDeleted
      ? `a deleted ${message.deadLetterCause ? "subscription" : "queue"}`
      : message.deadLetterOf,
    Because: message.deadLetterCause?.text,
    "Dead-lettered":
      deadLetteredAt && `${moment(deadLetteredAt)}, after ${counted(deadLetteredAfterReceives, "receive")}`,
    Sent: moment(message.sentAt),
    "Hidden until": message.hiddenUntil && moment(message.hiddenUntil),
    Expires: moment(message.expiresAt),
    Received: counted(message.receives, "time"),
    Size: size(message.bytes),
  };
  return (
    <div class="details">
      {!!message.waits?.length && (
        <section aria-label="Why it waits">
          <h3>Why it waits</h3>
          {message.waits.map(({ text }) => (
            <p key={text} class="why">
              <Exact text={text} />
            </p>
          ))}
        </section>
      )}
      {message.queue && <MessageActions message={message} queueName={message.queue} onActed={onActed} />}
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
      <Facts facts={facts} />
    </div>
  );
}

export function MessageItem({ message, queue, now, onActed, alone }: MessageProps & { now: number; alone?: boolean }) {
  const [open, setOpen] = useState(!!alone);
  return (
    <details class="message" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span>
          <span class={`badge ${stateClasses[message.state]}`}>{states[message.state]}</span>
        </span>
        <span class="clipped">
          {message.queue && message.queue !== queue && <strong>{message.queue} </strong>}
          <ChannelName channel={message.channel} />
        </span>
        <code class="clipped">
          <Exact text={message.body?.slice(0, previewCharacters) ?? "(binary)"} />
        </code>
        <span class="muted number">{duration(Math.max(now - message.sentAt, 0))} ago</span>
      </summary>
      {open && <Details message={message} onActed={onActed} />}
    </details>
  );
}
