import assert from "node:assert/strict";
import test from "node:test";

import queue from "oci-queue";

import { admin, client, connect, createQueue, get, put } from "./oci_clients.js";

const inChannel = (channelId) => ({ content: channelId, metadata: { channelId } });

test("the waiters see a queue become active, then deleted", async () => {
  const queueId = await createQueue("from node");
  const active = await admin.createWaiters().forQueue({ queueId }, "ACTIVE");
  assert.equal(active.queue.displayName, "from node");
  assert.equal(active.queue.messagesEndpoint, process.env.ENDPOINT);
  assert.equal((await admin.listQueues({ id: queueId })).queueCollection.items.length, 1);

  await admin.deleteQueue({ queueId });
  await admin.createWaiters().forQueue({ queueId }, "DELETED");
  await assert.rejects(get(queueId), { statusCode: 404, serviceCode: "NotAuthorizedOrNotFound" });
});

test("a message is put, got, updated and deleted", async () => {
  const queueId = await createQueue();
  const metadata = { channelId: "acme", customProperties: { kind: "order" } };
  const [sent] = await put(queueId, { content: "héllo 😀", metadata });
  const [message] = await get(queueId);
  assert.ok(Number.isSafeInteger(sent.id));
  assert.deepEqual([message.id, message.content, message.metadata], [sent.id, "héllo 😀", metadata]);

  const target = { queueId, messageReceipt: message.receipt };
  const { updatedMessage } = await client.updateMessage({ ...target, updateMessageDetails: { visibilityInSeconds: 600 } });
  assert.ok(new Date(updatedMessage.visibleAfter) > new Date(message.visibleAfter));
  await client.deleteMessage(target);
  const { queueStats } = await client.getStats({ queueId });
  assert.deepEqual(queueStats.queue, { visibleMessages: 0, inFlightMessages: 0, sizeInBytes: 0 });
  assert.deepEqual(await get(queueId), []);
});

test("batches report each entry", async () => {
  const queueId = await createQueue();
  await put(queueId, { content: "job" });
  const [{ id, receipt }] = await get(queueId);
  const entries = [receipt, "junk"].map((each) => ({ receipt: each, visibilityInSeconds: 60 }));
  const updated = (await client.updateMessages({ queueId, updateMessagesDetails: { entries } })).updateMessagesResult;
  assert.deepEqual([updated.clientFailures, updated.entries[0].id, updated.entries[1].errorCode], [1, id, 400]);
  const deleted = (await client.deleteMessages({ queueId, deleteMessagesDetails: { entries } })).deleteMessagesResult;
  assert.deepEqual([deleted.clientFailures, deleted.entries[0], deleted.entries[1].errorCode], [1, {}, 400]);
});

test("a long poll on a channel wakes for that channel alone", async () => {
  const queueId = await createQueue();
  const poll = get(queueId, { channelFilter: "réply:1/a b", timeoutInSeconds: 30 });
  await put(queueId, inChannel("other"));
  await put(queueId, inChannel("réply:1/a b"));
  assert.equal((await poll)[0].content, "réply:1/a b");
});

test("channels are listed by prefix, a page at a time", async () => {
  const queueId = await createQueue();
  await put(queueId, ...["eu-1", "eu-2?>", "eu-3", "us-1"].map(inChannel));
  const query = { queueId, channelFilter: "eu-*", limit: 2 };
  const first = await client.listChannels(query);
  const second = await client.listChannels({ ...query, page: first.opcNextPage });
  assert.deepEqual([first.channelCollection.items, second.channelCollection.items], [["eu-1", "eu-2?>"], ["eu-3"]]);
  assert.ok(!second.opcNextPage);
});

test("a refusal has a code and names its cause", async () => {
  const expected = { statusCode: 400, serviceCode: "MissingParameter", message: /displayName/ };
  await assert.rejects(admin.createQueue({ createQueueDetails: {} }), expected);
});

test("an endpoint may end in a slash", async () => {
  const queueId = await createQueue();
  const slashed = connect(queue.QueueAdminClient, `${process.env.ENDPOINT}/`);
  assert.equal((await slashed.getQueue({ queueId })).queue.id, queueId);
});
