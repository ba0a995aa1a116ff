import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { useState } from "preact/hooks";

import { sqs } from "../api/client";
import { isWithin } from "../api/selectors";
import type { Queue } from "../api/types";
import { DialogButton, Field, FieldError, type Values } from "../ui/forms";
import { announce } from "../ui/notices";

const attributesMax = 10;

export function attributesIn(values: Values) {
  const attributes = new Map<string, { DataType: string; StringValue?: string }>();
  for (let row = 0; row < attributesMax; row++) {
    const [name = "", value] = [values[`name${row}`], values[`value${row}`]];
    if (attributes.has(name)) throw new FieldError(`name${row}`, `Two attributes are called ${name}.`);
    if (name && !value) throw new FieldError(`value${row}`, "An attribute needs a value.");
    if (name || value) attributes.set(name, { DataType: "String", StringValue: value });
  }
  return Object.fromEntries(attributes);
}

// The server names a faulty attribute, and the form knows only its row.
export function blameAttribute(error: Error, values: Values): never {
  const [, name, reason] = /^The message attribute '(.*)' is invalid\. Reason: (.*)$/s.exec(error.message) ?? [];
  const field = Object.keys(values).find((each) => each.startsWith("name") && values[each] === name);
  if (!field || !reason) throw error;
  throw new FieldError(reason.startsWith("Its value") ? field.replace("name", "value") : field, reason);
}

export function AttributeFields() {
  const [rows, setRows] = useState(0);
  return (
    <>
      {Array.from({ length: rows }, (_, row) => (
        <div class="fields" key={row}>
          <Field name={`name${row}`} label={`Attribute ${row + 1}`} />
          <Field name={`value${row}`} label={`Value ${row + 1}`} exact />
        </div>
      ))}
      {rows < attributesMax && (
        <button type="button" class="small" onClick={() => setRows(rows + 1)}>
          Add attribute
        </button>
      )}
    </>
  );
}

export function Send({ queue, onDone }: { queue: Queue; onDone: () => void }) {
  const limit = queue.limitedTo?.send;
  const needsChannel = queue.fifo || !!limit;

  async function send(values: Values) {
    const { body, channel, delay, deduplication } = values;
    if (limit && !isWithin(limit, channel ?? ""))
      throw new FieldError("channel", "This key may not send to that channel.");
    if (delay && !/^\d{1,9}$/.test(delay)) throw new FieldError("delay", "“Delay” must be a whole number.");
    const { Duplicate } = await sqs<{ Duplicate?: string }>("SendMessage", {
      QueueUrl: queue.name,
      MessageBody: body,
      MessageGroupId: channel || undefined,
      DelaySeconds: delay ? Number(delay) : undefined,
      MessageDeduplicationId: queue.fifo ? deduplication || bytesToHex(randomBytes(16)) : undefined,
      MessageAttributes: attributesIn(values),
      ReportDuplicate: true,
    }).catch((error: Error) => blameAttribute(error, values));
    if (Duplicate) {
      throw new FieldError(
        "deduplication",
        "Not sent: a message with this id came in the last five minutes, so the queue dropped this one.",
      );
    }
    announce("Sent the message");
    onDone();
  }

  return (
    <DialogButton label="Send" title={`Send to ${queue.name}`} verb="Send" onSubmit={send} primary>
      <Field name="body" parameters={["MessageBody"]} label="Body" rows={6} multiline required />
      <div class="fields">
        <Field
          name="channel"
          parameters={["MessageGroupId"]}
          label="Channel"
          placeholder={needsChannel ? "" : "none"}
          hint={limit && `Within ${limit.join(", ")}`}
          required={needsChannel}
        />
        {queue.fifo ? (
          <Field
            name="deduplication"
            parameters={["MessageDeduplicationId"]}
            label="Deduplication id"
            placeholder="random"
          />
        ) : (
          <Field
            name="delay"
            parameters={["DelaySeconds"]}
            label="Delay, in seconds"
            placeholder="the queue's"
            numeric
          />
        )}
      </div>
      <AttributeFields />
    </DialogButton>
  );
}
