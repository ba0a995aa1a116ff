import { change, route } from "../api/client";
import type { Queue } from "../api/types";
import { counted } from "../format";
import { DialogButton } from "../ui/forms";
import { announce } from "../ui/notices";

export function contentsOf({ figures }: Queue): string {
  return figures ? counted(figures.ready + figures.inFlight + figures.delayed, "message") : "messages";
}

export function Purge({ queue, channel, onDone }: { queue: Queue; channel?: string; onDone: () => void }) {
  const subject = channel ? `channel ${channel}` : queue.name;

  async function purge() {
    await change("DELETE", route(["queues", queue.name, "messages"], { channel }));
    announce(`Purged ${subject}`);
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
    </DialogButton>
  );
}
