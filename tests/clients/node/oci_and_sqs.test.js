import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import test from "node:test";

import { admin, createQueue, get, put } from "./oci_clients.js";
import { connect } from "./sqs_client.js";

const sqs = connect();
const metadata = { channelId: "acme", customProperties: { kind: "order" } };
const MessageAttributes = { kind: { DataType: "String", StringValue: "order" } };

test("a put through OCI wakes a long poll through SQS", async () => {
  const QueueName = randomUUID();
  const queueId = await createQueue(QueueName);
  const { QueueUrl } = await sqs.getQueueUrl({ QueueName });
  const everything = { MessageAttributeNames: ["All"], MessageSystemAttributeNames: ["All"] };
  const poll = sqs.receiveMessage({ QueueUrl, WaitTimeSeconds: 20, ...everything });
  await put(queueId, { content: "héllo", metadata });
  const [message] = (await poll).Messages;
  assert.deepEqual([message.Body, message.Attributes.MessageGroupId], ["héllo", "acme"]);
  assert.deepEqual(message.MessageAttributes, MessageAttributes);
});

test("a send through SQS wakes a long poll through OCI", async () => {
  const QueueName = randomUUID();
  const { QueueUrl } = await sqs.createQueue({ QueueName });
  const [{ id }] = (await admin.listQueues({ displayName: QueueName })).queueCollection.items;
  const poll = get(id, { channelFilter: "acme", timeoutInSeconds: 30 });
  await sqs.sendMessage({ QueueUrl, MessageBody: "héllo", MessageGroupId: "acme", MessageAttributes });
  const [message] = await poll;
  assert.deepEqual([message.content, message.metadata], ["héllo", metadata]);
});
