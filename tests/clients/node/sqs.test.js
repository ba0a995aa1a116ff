import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, test } from "node:test";

import { QueueDoesNotExist, ReceiptHandleIsInvalid, paginateListQueues } from "@aws-sdk/client-sqs";

import { connect } from "./sqs_client.js";

// The SDK checks each body's digest itself, on every send and receive.
const sqs = connect();
after(() => sqs.destroy());

async function createQueue(Attributes, QueueName = randomUUID()) {
  return (await sqs.createQueue({ QueueName, Attributes })).QueueUrl;
}

async function receive(QueueUrl, parameters) {
  return (await sqs.receiveMessage({ QueueUrl, MaxNumberOfMessages: 10, ...parameters })).Messages ?? [];
}

async function visible(QueueUrl) {
  const { Attributes } = await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ["ApproximateNumberOfMessages"] });
  return Number(Attributes.ApproximateNumberOfMessages);
}

const bodies = (messages) => messages.map((message) => message.Body);

test("a message goes round with its attributes", async () => {
  const QueueUrl = await createQueue();
  const MessageAttributes = {
    a: { DataType: "String", StringValue: "héllo" },
    Z: { DataType: "Number", StringValue: "7" },
    "m.x": { DataType: "Binary.gz", BinaryValue: new Uint8Array([0x1f, 0x8b]) },
  };
  const sent = await sqs.sendMessage({ QueueUrl, MessageBody: '"😀"\r\n', MessageAttributes });
  assert.equal(sent.MD5OfMessageAttributes, "a1eda590dcd20edf205f46ee2b7e5c5b");
  assert.match(sent.$metadata.requestId, /^[0-9a-f-]{36}$/);

  const [message] = await receive(QueueUrl, { MessageAttributeNames: ["All"], AttributeNames: [] });
  assert.deepEqual([message.MessageId, message.Body], [sent.MessageId, '"😀"\r\n']);
  assert.deepEqual(message.MessageAttributes, MessageAttributes);

  const { ReceiptHandle } = message;
  await sqs.changeMessageVisibility({ QueueUrl, ReceiptHandle, VisibilityTimeout: 0 });
  assert.equal(await visible(QueueUrl), 1);
  await sqs.deleteMessage({ QueueUrl, ReceiptHandle });
  assert.deepEqual(await receive(QueueUrl), []);
});

test("batches report on each entry", async () => {
  const QueueUrl = await createQueue();
  const Entries = ["one", "\0", "three"].map((MessageBody, index) => ({ Id: `e${index}`, MessageBody }));
  const { Successful, Failed } = await sqs.sendMessageBatch({ QueueUrl, Entries });
  assert.equal(Successful.length, 2);
  assert.deepEqual([Failed[0].Id, Failed[0].Code, Failed[0].SenderFault], ["e1", "InvalidMessageContents", true]);

  const held = (await receive(QueueUrl)).map(({ MessageId, ReceiptHandle }) => ({ Id: MessageId, ReceiptHandle }));
  const released = held.map((entry) => ({ ...entry, VisibilityTimeout: 0 }));
  await sqs.changeMessageVisibilityBatch({ QueueUrl, Entries: released });
  assert.equal(await visible(QueueUrl), 2);
  await sqs.deleteMessageBatch({ QueueUrl, Entries: held });
  assert.equal(await visible(QueueUrl), 0);
});

test("queues are configured, listed, purged and deleted", async () => {
  const prefix = randomUUID();
  const urls = [];
  for (const suffix of "abc") urls.push(await createQueue({ Partitions: "2" }, prefix + suffix));
  const pages = [];
  for await (const page of paginateListQueues({ client: sqs, pageSize: 2 }, { QueueNamePrefix: prefix })) {
    pages.push(page.QueueUrls);
  }
  assert.deepEqual(pages, [urls.slice(0, 2), urls.slice(2)]);

  const [QueueUrl] = urls;
  await sqs.setQueueAttributes({ QueueUrl, Attributes: { VisibilityTimeout: "5" } });
  const { Attributes } = await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ["All"] });
  assert.deepEqual([Attributes.Partitions, Attributes.VisibilityTimeout], ["2", "5"]);

  await sqs.sendMessage({ QueueUrl, MessageBody: "x" });
  await sqs.purgeQueue({ QueueUrl });
  assert.equal(await visible(QueueUrl), 0);
  await sqs.deleteQueue({ QueueUrl });
  await assert.rejects(sqs.getQueueUrl({ QueueName: `${prefix}a` }), QueueDoesNotExist);
});

test("errors have the names that they have on AWS", async () => {
  const QueueUrl = await createQueue({ MaxQueueBytes: "1024" });
  await assert.rejects(sqs.deleteMessage({ QueueUrl, ReceiptHandle: "x" }), ReceiptHandleIsInvalid);
  await assert.rejects(receive(QueueUrl, { WaitTimeSeconds: 21 }), { name: "InvalidParameterValue" });
  await assert.rejects(sqs.sendMessage({ QueueUrl }), { name: "MissingParameter", message: /MessageBody/ });
  await assert.rejects(sqs.sendMessage({ QueueUrl, MessageBody: "x".repeat(1025) }), { name: "OverLimit" });
});

test("a long poll waits across partitions for a delay to end", async () => {
  const QueueUrl = await createQueue({ Partitions: "8", ReceiveMessageWaitTimeSeconds: "20" });
  assert.deepEqual(await receive(QueueUrl, { WaitTimeSeconds: 0 }), []);
  const poll = receive(QueueUrl);
  await sqs.sendMessage({ QueueUrl, MessageBody: "late", DelaySeconds: 1 });
  assert.deepEqual(bodies(await poll), ["late"]);
});

test("channel URLs publish and select", async () => {
  const QueueName = randomUUID();
  const queue = await createQueue({}, QueueName);
  const { QueueUrl } = await sqs.getQueueUrl({ QueueName: `${QueueName}~eu/é 1` });
  assert.equal(QueueUrl, `${queue}~${encodeURIComponent("eu/é 1")}`);

  const poll = receive(`${queue}~eu*`, { WaitTimeSeconds: 20, MessageSystemAttributeNames: ["MessageGroupId"] });
  await sqs.sendMessage({ QueueUrl: queue, MessageBody: "other", MessageGroupId: "us" });
  await sqs.sendMessage({ QueueUrl, MessageBody: "mine" });
  const [message] = await poll;
  assert.deepEqual([message.Body, message.Attributes], ["mine", { MessageGroupId: "eu/é 1" }]);
  await sqs.deleteMessage({ QueueUrl: `${queue}~eu*`, ReceiptHandle: message.ReceiptHandle });
  assert.deepEqual(bodies(await receive(queue)), ["other"]);
});
