import { change, route } from "../api/client";
import type { Queue, Selector } from "../api/types";
import { counted } from "../format";
import { DialogButton, Field, type Values } from "../ui/forms";
import { announce } from "../ui/notices";

const reaches = { "": "This queue", true: "Also its dead-letter queues and consumer groups" };

export function contentsOf({ figures }: Queue): string {
  return figures ? counted(figures.ready + figures.inFlight + figures.delayed, "message") : "messages";
}

export function Purge({ queue, channel, prefix, onDone }: Selector & { queue: Queue; onDone: () => void }) {
  const selected = channel ?? prefix;
  const kind = prefix ? "channels" : "channel";
  const subject = selected ? `${kind} ${selected}` : queue.name;

  async function purge({ everywhere }: Values) {
    const target = route(["queues", queue.name, "messages"], { channel, prefix, everywhere });
    const { purged } = (await change("DELETE", target)) as { purged?: { messages: number }[] };
    const total = purged?.reduce((sum, { messages }) => sum + messages, 0) ?? 0;
    announce(
      `Purged ${subject}${purged ? `: ${counted(total, "message")} in ${counted(purged.length, "queue")}` : ""}`,
    );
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
      <p>
        This deletes {selected ? "every such message" : `its ${contentsOf(queue)}`}, whether ready, delayed or in
        flight. It cannot be undone.
      </p>
      {selected && (
        <Field
          label="Where"
          name="everywhere"
          choices={reaches}
          hint="A dead-letter queue loses all the channel's messages, whichever queue they came from."
        />
      )}
    </DialogButton>
  );
}
