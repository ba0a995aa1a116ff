import { change, route } from "../api/client";
import type { Queue } from "../api/types";
import { counted } from "../format";
import { DialogButton, Field, type Values } from "../ui/forms";
import { announce } from "../ui/notices";

const reaches = { "": "This queue", true: "Also its dead-letter queues and consumer groups" };

export function contentsOf({ figures }: Queue): string {
  return figures ? counted(figures.ready + figures.inFlight + figures.delayed, "message") : "messages";
}

export function Purge({ queue, channel, onDone }: { queue: Queue; channel?: string; onDone: () => void }) {
  const subject = channel ? `channel ${channel}` : queue.name;

  async function purge({ everywhere }: Values) {
    const target = route(["queues", queue.name, "messages"], { channel, everywhere });
    const { purged } = (await change("DELETE", target)) as { purged?: unknown[] };
    announce(`Purged ${subject}${purged ? ` in ${counted(purged.length, "queue")}` : ""}`);
    onDone();
  }

  return (
    <DialogButton
      label={channel ? "Purge channel" : "Purge"}
      title={`Purge ${subject}?`}
      verb="Purge"
      onSubmit={purge}
      destructive
    >
      <p>
        This deletes its {channel ? "messages" : contentsOf(queue)}, whether ready, delayed or in flight. It cannot be
        undone.
      </p>
      {channel && (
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
