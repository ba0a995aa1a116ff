import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";

import { sns } from "../api/sns";
import type { Topic } from "../api/types";
import { DialogButton, Field, type Values } from "../ui/forms";
import { announce } from "../ui/notices";
import { AttributeFields, attributesIn, blameAttribute } from "./send";

interface PublishProps {
  topic: Topic;
  limit?: string[]; // The channels of the key's grants, unless it has the whole topic.
  onDone: () => void;
}

export function Publish({ topic, limit, onDone }: PublishProps) {
  const needsChannel = topic.fifo || !!limit;

  async function publish(values: Values) {
    const { body, subject, channel, deduplication } = values;
    const attributes = Object.entries(attributesIn(values)).flatMap(([name, value], at): [string, string?][] => [
      [`MessageAttributes.entry.${at + 1}.Name`, name],
      [`MessageAttributes.entry.${at + 1}.Value.DataType`, value.DataType],
      [`MessageAttributes.entry.${at + 1}.Value.StringValue`, value.StringValue],
    ]);
    const parameters = {
      TopicArn: topic.arn,
      Message: body,
      Subject: subject || undefined,
      MessageGroupId: channel || undefined,
      MessageDeduplicationId: topic.fifo ? deduplication || bytesToHex(randomBytes(16)) : undefined,
      ...Object.fromEntries(attributes as [string, string][]),
    };
    const id = await sns("Publish", parameters, "MessageId").catch((error: Error) => blameAttribute(error, values));
    announce(`Published message ${id}`);
    onDone();
  }

  return (
    <DialogButton label="Publish" title={`Publish to ${topic.name}`} verb="Publish" onSubmit={publish} primary>
      <Field name="body" parameters={["Message"]} label="Body" rows={6} multiline required />
      <div class="fields">
        <Field name="subject" parameters={["Subject"]} label="Subject" placeholder="none" />
        <Field
          name="channel"
          parameters={["MessageGroupId"]}
          label="Channel"
          placeholder={needsChannel ? "" : "none"}
          hint={limit && `Within ${limit.join(", ")}`}
          required={needsChannel}
        />
        {topic.fifo && (
          <Field
            name="deduplication"
            parameters={["MessageDeduplicationId"]}
            label="Deduplication id"
            placeholder="random"
          />
        )}
      </div>
      <AttributeFields />
    </DialogButton>
  );
}
