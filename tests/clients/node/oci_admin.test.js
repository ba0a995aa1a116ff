import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import test from "node:test";

import common from "oci-common";

import { admin, client, createQueue, finished, get, put } from "./oci_clients.js";

const capabilities = [{ type: "CONSUMER_GROUPS" }];

async function createGroup(queueId, details) {
  const work = await finished(admin.createConsumerGroup({ createConsumerGroupDetails: { queueId, ...details } }));
  return work.resources[0].identifier;
}

async function everyPage(list, collection, request) {
  const items = [];
  for await (const page of common.paginateResponses({ ...request, limit: 1 }, list.bind(admin))) {
    items.push(...page[collection].items);
  }
  return items;
}

test("a queue is updated under its etag, moved and purged, and each leaves a work request", async () => {
  const queueId = await createQueue();
  const compartmentId = randomUUID();
  await finished(admin.changeQueueCompartment({ queueId, changeQueueCompartmentDetails: { compartmentId } }));
  const { etag } = await admin.getQueue({ queueId });
  const update = { queueId, ifMatch: etag, updateQueueDetails: { displayName: "renamed", freeformTags: { a: "1" } } };
  await finished(admin.updateQueue(update));
  await assert.rejects(admin.updateQueue(update), { statusCode: 412, serviceCode: "NoEtagMatch" });
  const [summary] = await everyPage(admin.listQueues, "queueCollection", { compartmentId });
  assert.deepEqual([summary.displayName, summary.freeformTags], ["renamed", { a: "1" }]);

  await put(queueId, { content: "purged", metadata: { channelId: "a" } }, { content: "kept" });
  const purgeQueueDetails = { purgeType: "BOTH", channelIds: ["a"] };
  const { id: workRequestId } = await finished(admin.purgeQueue({ queueId, purgeQueueDetails }));
  assert.equal((await client.getStats({ queueId })).queueStats.queue.visibleMessages, 1);

  const work = await everyPage(admin.listWorkRequests, "workRequestSummaryCollection", { compartmentId });
  assert.equal(work.map((each) => each.operationType).join(), "PURGE_QUEUE,UPDATE_QUEUE,MOVE_QUEUE");
  assert.equal((await admin.getWorkRequest({ workRequestId })).workRequest.status, "SUCCEEDED");
  assert.deepEqual(await everyPage(admin.listWorkRequestErrors, "workRequestErrorCollection", { workRequestId }), []);
  const [log] = await everyPage(admin.listWorkRequestLogs, "workRequestLogEntryCollection", { workRequestId });
  assert.match(log.message, /PURGE_QUEUE/);
});

test("an update with no fields, which is sent with no body, succeeds", async () => {
  const work = await finished(admin.updateQueue({ queueId: await createQueue(), updateQueueDetails: {} }));
  assert.equal(work.status, "SUCCEEDED");
});

test("a repeated retry token gives the first work request", async () => {
  const request = { opcRetryToken: randomUUID(), createQueueDetails: { displayName: "once", compartmentId: "tests" } };
  const [first, second] = await Promise.all([admin.createQueue(request), admin.createQueue(request)]);
  assert.equal(first.opcWorkRequestId, second.opcWorkRequestId);
});

test("a consumer group is created, read from, disabled and deleted", async () => {
  const queueId = await createQueue(randomUUID(), { capabilities });
  const consumerGroupId = await createGroup(queueId, { displayName: "orders", filter: ':kind = "order"' });
  const reaches = (state) => admin.createWaiters().forConsumerGroup({ consumerGroupId }, state);
  await reaches("ACTIVE");
  await put(queueId, { content: "other" }, { content: "order", metadata: { customProperties: { kind: "order" } } });
  const [message, ...others] = await get(queueId, { consumerGroupId, limit: 20 });
  assert.deepEqual([message.content, others], ["order", []]);
  await client.deleteMessage({ queueId, consumerGroupId, messageReceipt: message.receipt });
  assert.equal((await get(queueId, { limit: 20 })).length, 2);

  const groups = await everyPage(admin.listConsumerGroups, "consumerGroupCollection", { queueId });
  assert.equal(groups.map((group) => group.displayName).join(), "orders,Primary Consumer Group");
  const { etag: ifMatch } = await admin.getConsumerGroup({ consumerGroupId });
  await admin.updateConsumerGroup({ consumerGroupId, ifMatch, updateConsumerGroupDetails: { isEnabled: false } });
  await reaches("INACTIVE");
  await admin.deleteConsumerGroup({ consumerGroupId });
  await reaches("DELETED");
});

test("a message that used up its deliveries is got from the dead-letter queue", async () => {
  const queueId = await createQueue(randomUUID(), { deadLetterQueueDeliveryCount: 1 });
  const [{ id }] = await put(queueId, { content: "poison" });
  await get(queueId, { visibilityInSeconds: 0 });
  const [dead] = await get(`${queueId}-dlq`, { timeoutInSeconds: 30 });
  assert.deepEqual([dead.id, dead.content], [id, "poison"]);
});
