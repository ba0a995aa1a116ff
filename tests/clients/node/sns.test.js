import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, test } from "node:test";

import { NotFoundException, SNS, paginateListSubscriptionsByTopic } from "@aws-sdk/client-sns";

import { connect } from "./sqs_client.js";

const sns = new SNS({ endpoint: process.env.ENDPOINT, maxAttempts: 1 });
const sqs = connect();
after(() => [sns, sqs].forEach((client) => client.destroy()));

const text = '<é "😀">\r\n';

// Gives a function that takes the new queue's next message. The SDK checks each body's digest.
async function subscribe(TopicArn, Attributes) {
  const QueueName = randomUUID();
  const Statement = {
    Effect: "Allow",
    Principal: { Service: "sns.amazonaws.com" },
    Action: "sqs:SendMessage",
    Condition: { ArnEquals: { "aws:SourceArn": TopicArn } },
  };
  const { QueueUrl } = await sqs.createQueue({ QueueName, Attributes: { Policy: JSON.stringify({ Statement }) } });
  await sns.subscribe({ TopicArn, Protocol: "sqs", Endpoint: `arn:aws:sqs:us-east-1:000000000000:${QueueName}`, Attributes });
  return async () => (await sqs.receiveMessage({ QueueUrl, WaitTimeSeconds: 20, MessageAttributeNames: ["All"] })).Messages[0];
}

test("a publish arrives raw and in the envelope", async () => {
  const { TopicArn } = await sns.createTopic({ Name: randomUUID() });
  const [raw, enveloped] = [await subscribe(TopicArn, { RawMessageDelivery: "true" }), await subscribe(TopicArn)];
  const MessageAttributes = { bytes: { DataType: "Binary", BinaryValue: Uint8Array.of(0, 255) } };
  const { MessageId } = await sns.publish({ TopicArn, Message: text, MessageAttributes });

  const message = await raw();
  assert.equal(message.Body, text);
  assert.deepEqual([...message.MessageAttributes.bytes.BinaryValue], [0, 255]);
  const envelope = JSON.parse((await enveloped()).Body);
  assert.deepEqual([envelope.MessageId, envelope.Message], [MessageId, text]);
  assert.deepEqual(envelope.MessageAttributes, { bytes: { Type: "Binary", Value: "AP8=" } });
});

test("a batch goes through a filter", async () => {
  const { TopicArn } = await sns.createTopic({ Name: randomUUID() });
  const filter = { FilterPolicy: '{"n": [2]}', FilterPolicyScope: "MessageBody", RawMessageDelivery: "true" };
  const next = await subscribe(TopicArn, filter);
  const PublishBatchRequestEntries = [1, 2].map((n) => ({ Id: `n${n}`, Message: JSON.stringify({ n }) }));
  const { Successful, Failed } = await sns.publishBatch({ TopicArn, PublishBatchRequestEntries });
  assert.deepEqual([Successful.map((entry) => entry.Id), Failed], [["n1", "n2"], []]);
  assert.equal((await next()).Body, '{"n":2}');
});

test("a deleted topic is not found", async () => {
  const { TopicArn } = await sns.createTopic({ Name: randomUUID() });
  await subscribe(TopicArn);
  const pages = paginateListSubscriptionsByTopic({ client: sns }, { TopicArn });
  assert.equal((await pages.next()).value.Subscriptions.length, 1);
  await sns.deleteTopic({ TopicArn });
  await assert.rejects(sns.publish({ TopicArn, Message: text }), NotFoundException);
});
