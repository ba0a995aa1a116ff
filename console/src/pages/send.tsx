import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { useState } from "preact/hooks";

import { sqs } from "../api/client";
import type { Queue } from "../api/types";
import { DialogButton, Field, type Values } from "../ui/forms";
import { announce } from "../ui/notices";

const attributesMax = 10;

function attributesIn(values: Values) {
  const attributes = new Map<string, object>();
  for (let row = 0; row < attributesMax; row++) {
    const [name = "", value] = [values[`name${row}`], values[`value${row}`]];
    if (attributes.has(name)) throw new Error(`Two attributes are called ${name}.`);
    if (name || value) attributes.set(name, { DataType: "String", StringValue: value });
  }
  return Object.fromEntries(attributes);
}

function AttributeFields() {
  const [rows, setRows] = useState(0);
  return (
    <>
      {Array.from({ length: rows }, (_, row) => (
        <div class="fields" key={row}>
          <Field name={`name${row}`} label={`Attribute ${row + 1}`} />
          <Field name={`value${row}`} label={`Value ${row + 1}`} />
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
    if (delay && !/^\d{1,9}$/.test(delay)) throw new Error("The delay must be a whole number of seconds.");
    await sqs("SendMessage", {
      QueueUrl: queue.name,
      MessageBody: body,
      MessageGroupId: channel || undefined,
      DelaySeconds: delay ? Number(delay) : undefined,
      MessageDeduplicationId: queue.fifo ? deduplication || bytesToHex(randomBytes(16)) : undefined,
      MessageAttributes: attributesIn(values),
    });
    announce("Sent the message");
    onDone();
  }

  return (
    <DialogButton label="Send" title={`Send to ${queue.name}`} verb="Send" onSubmit={send} primary>
      <label class="field">
        Body
        <textarea name="body" rows={6} required spellcheck={false} />
      </label>
      <div class="fields">
        <Field
          name="channel"
          label="Channel"
          placeholder={needsChannel ? "" : "none"}
          hint={limit && `Within ${limit.join(", ")}`}
          required={needsChannel}
        />
        {queue.fifo ? (
          <Field name="deduplication" label="Deduplication id" placeholder="random" />
        ) : (
          <Field name="delay" label="Delay, in seconds" placeholder="the queue's" numeric />
        )}
      </div>
      <AttributeFields />
    </DialogButton>
  );
}
