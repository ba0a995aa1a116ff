// Making, changing and ending a subscription.

import { attributeEntries, markedName, queueArn, sns } from "../api/sns";
import type { Attributes, Server, Subscription, Topic } from "../api/types";
import { counted } from "../format";
import { queueLink } from "../location";
import { Facts } from "../ui/facts";
import { type Ask, DialogButton, Field, Form, type Values } from "../ui/forms";
import { announce } from "../ui/notices";

const forms = { false: "In SNS's envelope", true: "Raw" };
const scopes = { MessageAttributes: "Attributes", MessageBody: "Body" };

function CommonFields({ values }: { values: Values }) {
  const field = (name: string) => ({ name, initial: values[name] });
  return (
    <>
      <div class="fields">
        <Field {...field("RawMessageDelivery")} label="Form" choices={forms} />
        <Field
          {...field("deadLetterQueue")}
          parameters={["RedrivePolicy"]}
          label="Dead-letter queue"
          placeholder="none, so failures are dropped"
        />
        <Field {...field("FilterPolicyScope")} label="Filter on" choices={scopes} />
      </div>
      <Field {...field("FilterPolicy")} label="Filter" hint='Such as {"kind": ["paid"]}.' rows={3} multiline />
    </>
  );
}

function attributesFor(server: Server, { deadLetterQueue, ...attributes }: Values): Attributes {
  if (deadLetterQueue === undefined) return attributes;
  const policy = deadLetterQueue && JSON.stringify({ deadLetterTargetArn: queueArn(server, deadLetterQueue) });
  return { ...attributes, RedrivePolicy: policy };
}

export function Subscribe({ server, topic }: { server: Server; topic: Topic }) {
  async function subscribe({ endpoint = "", ...values }: Values) {
    const scheme = /^(https?):\/\//.exec(endpoint)?.[1];
    const parameters = {
      TopicArn: topic.arn,
      Protocol: scheme ?? "sqs",
      Endpoint: scheme || endpoint.startsWith("arn:") ? endpoint : queueArn(server, endpoint),
      ReturnSubscriptionArn: "true",
      ...attributeEntries(attributesFor(server, values)),
    };
    const name = markedName(await sns("Subscribe", parameters, "SubscriptionArn"));
    announce(`Subscribed to ${topic.name}`);
    location.assign(queueLink(name));
  }

  return (
    <DialogButton label="Subscribe" title={`Subscribe to ${topic.name}`} verb="Subscribe" onSubmit={subscribe}>
      <Field
        name="endpoint"
        parameters={["Endpoint", "Protocol"]}
        label="Queue or URL"
        hint="A queue's name, perhaps with ~ and a channel. A URL must confirm, and the server must allow it."
        required
      />
      <CommonFields values={{}} />
    </DialogButton>
  );
}

function Unsubscribe({ subscription }: { subscription: Subscription }) {
  const { arn, topic, deliveries } = subscription;

  async function unsubscribe() {
    await sns("Unsubscribe", { SubscriptionArn: arn });
    announce(`Unsubscribed from ${topic}`);
    location.assign(queueLink(topic));
  }

  const backlog = deliveries ? counted(deliveries.backlog, "undelivered message") : "undelivered messages";
  return (
    <section class="card toolbar">
      <h2>End this subscription</h2>
      <DialogButton label="Unsubscribe" title="Unsubscribe?" verb="Unsubscribe" onSubmit={unsubscribe} destructive>
        <p>This deletes the subscription and its {backlog}. It cannot be undone.</p>
      </DialogButton>
    </section>
  );
}

interface SettingsProps {
  server: Server;
  subscription: Subscription;
  onDone: () => void;
}

export function SubscriptionSettings({ server, subscription, onDone }: SettingsProps) {
  const { arn, protocol, deadLetterQueue, deliveries, attributes = {} } = subscription;
  const field = (name: string) => ({ name, initial: attributes[name] });

  async function save(values: Values, changed: Values, ask: Ask) {
    const { MaxBacklogBytes, BacklogRetentionPeriod } = changed;
    const overflows = !!MaxBacklogBytes && Number(MaxBacklogBytes) < (deliveries?.bytes ?? Infinity);
    const expires =
      !!BacklogRetentionPeriod && 1000 * +BacklogRetentionPeriod < (deliveries?.oldestAgeMillis ?? Infinity);
    if (overflows || expires) {
      const fate = values.deadLetterQueue ? "go to the dead-letter queue" : "are dropped";
      await ask({ title: "Give up messages?", verb: "Save", children: <p>The oldest in the backlog {fate}.</p> });
    }
    // SNS sets one at a time. A nested filter is valid only on the body, and what is given up needs its queue first.
    const first = ["RedrivePolicy", values.FilterPolicyScope === "MessageBody" ? "FilterPolicyScope" : "FilterPolicy"];
    const steps = Object.entries(attributesFor(server, changed));
    steps.sort(([left], [right]) => Number(first.includes(right)) - Number(first.includes(left)));
    for (const [AttributeName, AttributeValue] of steps)
      await sns("SetSubscriptionAttributes", { SubscriptionArn: arn, AttributeName, AttributeValue });
    announce(steps.length ? "Saved the settings" : "Nothing was changed");
    onDone();
  }

  if (!subscription.mayChange) {
    return (
      <section class="card padded">
        <Facts facts={attributes} />
      </section>
    );
  }
  return (
    <>
      <section class="card padded">
        <Form verb="Save" onSubmit={save}>
          <CommonFields values={{ ...attributes, deadLetterQueue }} />
          <div class="fields">
            <Field {...field("MaxBacklogBytes")} label="Largest backlog, in bytes" placeholder="1073741824" numeric />
            <Field
              {...field("BacklogRetentionPeriod")}
              label="Longest wait, in seconds"
              placeholder="1209600"
              numeric
            />
          </div>
          {protocol !== "sqs" && (
            <Field {...field("DeliveryPolicy")} label="Delivery policy" placeholder="the topic's" multiline />
          )}
        </Form>
      </section>
      <Unsubscribe subscription={subscription} />
    </>
  );
}
