import { may } from "../api/rights";
import { sns } from "../api/sns";
import type { QueueInFull, Topic } from "../api/types";
import { counted } from "../format";
import { Facts } from "../ui/facts";
import { DialogButton, Field, FieldError, Form, type Values } from "../ui/forms";
import { announce } from "../ui/notices";

function DeleteTopic({ topic }: { topic: Topic }) {
  async function remove({ name = "" }: Values) {
    if (![name, `@${name}`].includes(topic.name)) throw new FieldError("name", "That is not this topic's name.");
    await sns("DeleteTopic", { TopicArn: topic.arn });
    announce(`Deleted ${topic.name}`);
    location.assign("#/topics");
  }

  const backlog = topic.figures ? counted(topic.figures.backlog, "undelivered message") : "undelivered messages";
  return (
    <section class="card toolbar">
      <h2>Delete this topic</h2>
      <DialogButton label="Delete topic" title={`Delete ${topic.name}?`} verb="Delete" onSubmit={remove} destructive>
        <p>
          This deletes the topic, its {counted(topic.subscriptions ?? 0, "subscription")} and their {backlog}. It cannot
          be undone.
        </p>
        <Field name="name" label="Type its name to confirm" required />
      </DialogButton>
    </section>
  );
}

export function TopicSettings({ queue, topic, onDone }: { queue: QueueInFull; topic: Topic; onDone: () => void }) {
  const values = topic.attributes ?? {};
  const field = (name: string) => ({ name, initial: values[name] });

  async function save(_: Values, changed: Values) {
    for (const [AttributeName, AttributeValue] of Object.entries(changed))
      await sns("SetTopicAttributes", { TopicArn: topic.arn, AttributeName, AttributeValue });
    announce(Object.keys(changed).length ? "Saved the settings" : "Nothing was changed");
    onDone();
  }

  return (
    <>
      <section class="card padded">
        {queue.may.manage ? (
          <Form verb="Save" onSubmit={save}>
            <div class="fields">
              <Field {...field("DisplayName")} label="Display name" placeholder="none" />
              <Field {...field("MaximumMessageSize")} label="Largest message, in bytes" placeholder="262144" numeric />
              {topic.fifo ? (
                <Field
                  {...field("ContentBasedDeduplication")}
                  label="Deduplicate"
                  choices={{ false: "By id", true: "By content" }}
                />
              ) : (
                <Field {...field("SignatureVersion")} label="Signature" choices={{ 1: "SHA-1", 2: "SHA-256" }} />
              )}
            </div>
            <Field {...field("Policy")} label="Access policy" rows={5} multiline />
            {!topic.fifo && (
              <Field {...field("DeliveryPolicy")} label="Delivery policy" hint="How HTTP is retried." multiline />
            )}
          </Form>
        ) : (
          <Facts facts={values} />
        )}
      </section>
      {may(queue, "delete") && <DeleteTopic topic={topic} />}
    </>
  );
}
