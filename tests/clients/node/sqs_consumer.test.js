import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Consumer } from "sqs-consumer";

import { connect } from "./sqs_client.js";

const sqs = connect();

async function queueWith(...bodies) {
  const { QueueUrl } = await sqs.createQueue({ QueueName: randomUUID(), Attributes: { VisibilityTimeout: "600" } });
  for (const MessageBody of bodies) await sqs.sendMessage({ QueueUrl, MessageBody, MessageGroupId: "tenant-a" });
  return QueueUrl;
}

async function held(QueueUrl) {
  const { Attributes } = await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ["All"] });
  return Number(Attributes.ApproximateNumberOfMessages) + Number(Attributes.ApproximateNumberOfMessagesNotVisible);
}

// Runs a consumer until the test ends. `calls` names each call that the server has answered with success.
function consume(context, options) {
  const client = connect();
  const calls = [];
  client.middlewareStack.add((next, { commandName }) => async (request) => {
    const reply = await next(request);
    calls.push(commandName);
    return reply;
  });
  const consumer = Consumer.create({ sqs: client, ...options });
  context.after(() => consumer.stop({ abort: true }));
  consumer.start();
  return { consumer, calls };
}

async function until(condition) {
  while (!(await condition())) await sleep(20);
}

test("a heartbeat replaces the lease of a slow job, and the job is then deleted", async (context) => {
  const queueUrl = await queueWith("slow");
  const { consumer, calls } = consume(context, {
    queueUrl: `${queueUrl}~tenant-*`,
    visibilityTimeout: 600,
    heartbeatInterval: 0.2,
    async handleMessage(message) {
      await until(() => calls.filter((name) => name === "ChangeMessageVisibilityCommand").length >= 3);
      return message;
    },
  });
  const [message] = await once(consumer, "message_processed");
  assert.equal(message.Body, "slow");
  assert.equal(await held(queueUrl), 0);
});

test("a job that throws comes back at once", async (context) => {
  const queueUrl = await queueWith("flaky");
  const { consumer } = consume(context, {
    queueUrl,
    terminateVisibilityTimeout: true,
    messageSystemAttributeNames: ["ApproximateReceiveCount"],
    async handleMessage(message) {
      if (message.Attributes.ApproximateReceiveCount === "1") throw new Error("the first try fails");
      return message;
    },
  });
  const [message] = await once(consumer, "message_processed");
  assert.equal(message.Attributes.ApproximateReceiveCount, "2");
});

test("a batch has a heartbeat too, and only the messages that the handler returns are deleted", async (context) => {
  const queueUrl = await queueWith("a", "b", "c");
  const { consumer, calls } = consume(context, {
    queueUrl,
    batchSize: 10,
    visibilityTimeout: 600,
    heartbeatInterval: 0.2,
    async handleMessageBatch(messages) {
      await until(() => calls.includes("ChangeMessageVisibilityBatchCommand"));
      return messages.slice(1);
    },
  });
  await once(consumer, "response_processed");
  assert.equal(await held(queueUrl), 1);
});

test("an aborted poll takes nothing", async (context) => {
  const QueueUrl = await queueWith();
  const { consumer } = consume(context, { queueUrl: QueueUrl, handleMessage: assert.fail });
  await sleep(500);
  const aborted = once(consumer, "aborted");
  consumer.stop({ abort: true });
  await aborted;
  await held(QueueUrl);

  await sqs.sendMessage({ QueueUrl, MessageBody: "after" });
  const parameters = { QueueUrl, WaitTimeSeconds: 20, MessageSystemAttributeNames: ["ApproximateReceiveCount"] };
  const [message] = (await sqs.receiveMessage(parameters)).Messages;
  assert.equal(message.Attributes.ApproximateReceiveCount, "1");
});
