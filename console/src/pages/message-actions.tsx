// Removing, releasing and redriving one message.

import { change, type Query, route } from "../api/client";
import { usePoll } from "../api/poll";
import { may, mayPurge } from "../api/rights";
import type { Message, QueueInFull } from "../api/types";
import { DialogButton, Field, type Values } from "../ui/forms";
import { announce } from "../ui/notices";

export interface Moved {
  destination: string;
  newId?: string;
}

export type OnActed = (moved?: Moved) => void;

interface ActionsProps {
  message: Message;
  queueName: string;
  onActed: OnActed;
}

// A search may find a message in a related queue, where the key has other rights.
export function MessageActions({ message, queueName, onActed }: ActionsProps) {
  const { data: queue } = usePoll<QueueInFull>(route(["queues", queueName]), { once: true });
  if (!queue) return null;
  const { id, channel, position, state } = message;
  const target = (deed: string[], more: Query = {}) =>
    route(["queues", queueName, "messages", id, ...deed], { channel, after: position, ...more });

  async function remove() {
    await change("DELETE", target([]));
    announce(`Removed message ${id}`);
    onActed();
  }

  async function release() {
    const { released, spent } = (await change("POST", target(["release"]))) as { released: number; spent?: boolean };
    const fate = spent ? ". It has no receives left, so it goes to the dead-letter queue." : "";
    announce((released ? `Released message ${id}` : "The message was ready already") + fate);
    onActed();
  }

  async function redrive({ destination }: Values) {
    onActed((await change("POST", target(["redrive"], { destination }))) as Moved);
  }

  const origin = message.deadLetterOf;
  return (
    <div class="message-actions">
      {state !== "ready" && mayPurge(queue, channel) && (
        <DialogButton label="Release" title="Release this message?" verb="Release" onSubmit={release}>
          <p>
            {state === "delayed"
              ? "This ends its delay now."
              : "This ends its lease now. It may be delivered again while its consumer is still at work."}
          </p>
        </DialogButton>
      )}
      {state === "ready" && !message.confirmation && may(queue, "redrive") && (
        <DialogButton
          label={origin ? "Redrive this one" : "Move"}
          title="Move this message?"
          verb="Move"
          onSubmit={redrive}
        >
          <p>
            It leaves {queueName}, and is delivered afresh{!message.deadLetterCause && " under a new id"}.
          </p>
          <Field name="destination" label="To queue" placeholder={origin} required={!origin} />
        </DialogButton>
      )}
      {mayPurge(queue, channel) && (
        <DialogButton label="Remove" title="Remove this message?" verb="Remove" onSubmit={remove} destructive>
          <p>
            This deletes message {id} from {queueName}. It cannot be undone.
          </p>
        </DialogButton>
      )}
    </div>
  );
}
