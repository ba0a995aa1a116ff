// Creating, editing and deleting a queue, all through SQS's actions.

import { useEffect, useState } from "preact/hooks";

import { sqs } from "../api/client";
import { settings } from "../api/model";
import type { Attributes, QueueInFull, Server } from "../api/types";
import { queueLink } from "../location";
import { AttributeFields, DialogButton, Field, Form, type Values } from "../ui/forms";
import { announce, Problem, Waiting } from "../ui/notices";
import { contentsOf } from "./purge";

const defaultReceivesMax = "5";

const usualSettings = settings.filter(({ fifoOnly, fixedAtCreation }) => !fifoOnly && !fixedAtCreation);
const creationSettings = settings.filter(({ fifoOnly }) => !fifoOnly);
const fifoSettings = settings.filter(({ fifoOnly }) => fifoOnly);

// The form's values for a queue's attributes. Its redrive policy takes two fields.
function valuesOf(attributes: Attributes): Values {
  const policy = JSON.parse(attributes.RedrivePolicy ?? "{}") as {
    deadLetterTargetArn?: string;
    maxReceiveCount?: number;
  };
  return {
    ...attributes,
    target: policy.deadLetterTargetArn?.split(":").at(-1),
    receives: policy.maxReceiveCount?.toString(),
  };
}

function changedAttributes(server: Server, before: Values, values: Values): Attributes {
  const changed = Object.entries(values).filter(([name, value]) => value !== (before[name] ?? ""));
  const { target, receives, ...attributes } = Object.fromEntries(changed);
  if (target === undefined && receives === undefined) return attributes;
  if (!values.target && values.receives && !before.target) throw new Error("Name the dead-letter queue too.");
  const policy = {
    deadLetterTargetArn: `arn:aws:sqs:${server.region}:${server.account}:${values.target}`,
    maxReceiveCount: values.receives || defaultReceivesMax,
  };
  return { ...attributes, RedrivePolicy: values.target ? JSON.stringify(policy) : "" };
}

function DeadLetterFields({ values }: { values: Values }) {
  return (
    <>
      <Field name="target" label="Dead-letter queue" initial={values.target} placeholder="none" />
      <Field
        name="receives"
        label="Receives before dead-lettering"
        initial={values.receives}
        placeholder={defaultReceivesMax}
        numeric
      />
    </>
  );
}

export function CreateQueue({ server }: { server: Server }) {
  async function create({ name = "", ...values }: Values) {
    if (name.includes("~")) throw new Error("A name with ~ is a channel's, and channels need no creating.");
    const fifo = name.endsWith(".fifo") ? { FifoQueue: "true" } : {};
    await sqs("CreateQueue", { QueueName: name, Attributes: { ...changedAttributes(server, {}, values), ...fifo } });
    location.assign(queueLink(name));
  }

  return (
    <DialogButton label="Create queue" title="Create a queue" verb="Create" onSubmit={create} primary>
      <Field name="name" label="Name" hint="Letters, digits, - and _. End it in .fifo for a FIFO queue." required />
      <div class="fields">
        <DeadLetterFields values={{}} />
      </div>
      <details>
        <summary>More settings</summary>
        <div class="fields">
          <AttributeFields fields={creationSettings} values={{}} />
        </div>
      </details>
    </DialogButton>
  );
}

function DeleteQueue({ queue }: { queue: QueueInFull }) {
  async function remove({ name }: Values) {
    if (name !== queue.name) throw new Error("That is not this queue's name.");
    await sqs("DeleteQueue", { QueueUrl: queue.name });
    announce(`Deleted ${queue.name}`);
    location.assign("#/");
  }

  return (
    <section class="card toolbar">
      <h2>Delete this queue</h2>
      <DialogButton label="Delete queue" title={`Delete ${queue.name}?`} verb="Delete" onSubmit={remove} destructive>
        <p>This deletes the queue, its rules and its {contentsOf(queue)}. It cannot be undone.</p>
        <Field name="name" label="Type its name to confirm" required />
      </DialogButton>
    </section>
  );
}

export function Settings({ server, queue }: { server: Server; queue: QueueInFull }) {
  const [stored, setStored] = useState<Values>();
  const [error, setError] = useState<Error>();

  async function load() {
    const [grant] = queue.limitedTo?.view ?? [];
    const input = { QueueUrl: grant ? `${queue.name}~${grant}` : queue.name, AttributeNames: ["All"] };
    setStored(valuesOf((await sqs<{ Attributes: Attributes }>("GetQueueAttributes", input)).Attributes));
  }
  useEffect(() => void load().catch(setError), []);
  if (!stored)
    return (
      <>
        <Problem error={error} />
        <Waiting error={error} />
      </>
    );

  async function save(values: Values) {
    const changed = changedAttributes(server, stored ?? {}, values);
    if (!Object.keys(changed).length) return announce("Nothing has changed");
    await sqs("SetQueueAttributes", { QueueUrl: queue.name, Attributes: changed });
    await load();
    announce("Saved the settings");
  }

  const hasOwnDeadLetters = queue.hiddenQueues.includes(queue.deadLetterQueue ?? "");
  const fields = (
    <fieldset class="fields" disabled={!queue.may.manage}>
      <AttributeFields fields={usualSettings} values={stored} />
      {!hasOwnDeadLetters && <DeadLetterFields values={stored} />}
      {queue.fifo && <AttributeFields fields={fifoSettings} values={stored} />}
    </fieldset>
  );
  return (
    <>
      <section class="card padded">
        <dl class="facts">
          <div>
            <dt>ARN</dt>
            <dd>{stored.QueueArn}</dd>
          </div>
        </dl>
        {queue.may.manage ? (
          <Form verb="Save settings" onSubmit={save}>
            {fields}
          </Form>
        ) : (
          fields
        )}
      </section>
      {queue.may.manage && <DeleteQueue queue={queue} />}
    </>
  );
}
