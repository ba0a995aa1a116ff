import { useState } from "preact/hooks";

import { change, route } from "../api/client";
import type { Count, Queue, Selector } from "../api/types";
import { counted } from "../format";
import { Counted, CountList, totalOf } from "../ui/counts";
import { DialogButton, Field, type Values } from "../ui/forms";
import { announce } from "../ui/notices";

const reaches = { "": "This queue", true: "Also its dead-letter queues and consumer groups" };

function Consequences({ queue, channel, prefix }: Selector & { queue: Queue }) {
  const [everywhere, setEverywhere] = useState("");
  const selected = channel ?? prefix;

  function describe(counts: Count[] | undefined) {
    const total = counts && totalOf(counts);
    if (total === 0) {
      return (
        <p class="problem warning">There is no message to delete.{selected && " Check the spelling, and the case."}</p>
      );
    }
    const contents = total === undefined ? "all its messages" : `${selected ? "" : "its "}${counted(total, "message")}`;
    return (
      <>
        <p>This deletes {contents}, whether ready, delayed or in flight. It cannot be undone.</p>
        {counts && everywhere && <CountList counts={counts} />}
      </>
    );
  }

  return (
    <>
      {selected && (
        <Field
          label="Where"
          name="everywhere"
          choices={reaches}
          hint="A dead-letter queue loses all the channel's messages, whichever queue they came from."
          onChange={setEverywhere}
        />
      )}
      <Counted target={route(["queues", queue.name, "counts"], { channel, prefix, everywhere })}>{describe}</Counted>
    </>
  );
}

export function Purge({ queue, channel, prefix, onDone }: Selector & { queue: Queue; onDone: () => void }) {
  const selected = channel ?? prefix;
  const kind = prefix ? "channels" : "channel";
  const subject = selected ? `${kind} ${selected}` : queue.name;

  async function purge({ everywhere }: Values) {
    const target = route(["queues", queue.name, "messages"], { channel, prefix, everywhere });
    // A node of release 1 gives no count.
    const { messages, purged } = (await change("DELETE", target)) as { messages?: number; purged?: Count[] };
    const where = purged ? ` in ${counted(purged.length, "queue")}` : "";
    if (messages === 0) announce(`Nothing was purged: ${subject} held no message`);
    else announce(`Purged ${subject}${messages ? `: ${counted(messages, "message")}${where}` : ""}`);
    onDone();
  }

  return (
    <DialogButton
      label={selected ? `Purge ${kind}` : "Purge"}
      title={`Purge ${subject}?`}
      verb="Purge"
      onSubmit={purge}
      destructive
    >
      <Consequences queue={queue} channel={channel} prefix={prefix} />
    </DialogButton>
  );
}
