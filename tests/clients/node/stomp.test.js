// stompit, a STOMP client that shares no code with stomp.py.
import assert from "node:assert/strict";
import { EventEmitter, on, once } from "node:events";
import { text } from "node:stream/consumers";
import test from "node:test";
import { promisify } from "node:util";

import stompit from "stompit";

import { client as rest, createQueue, get, put } from "./oci_clients.js";

function connect(version) {
  const { login, passcode, STOMP_PORT } = process.env;
  const connectHeaders = { login, passcode, "accept-version": version, "heart-beat": "30000,30000" };
  return promisify(stompit.connect)({ host: "127.0.0.1", ssl: process.env.ENDPOINT.startsWith("https:"), port: Number(STOMP_PORT), connectHeaders });
}

function subscribe(client, destination) {
  const inbox = new EventEmitter();
  client.subscribe({ destination, ack: "client-individual" }, async (error, message) => {
    if (!error) inbox.emit("message", message, await text(message));
  });
  const messages = on(inbox, "message");
  return async () => (await messages.next()).value;
}

const confirmed = (act) => new Promise((onReceipt, onError) => act({ onReceipt, onError }));

for (const version of ["1.1", "1.2"]) {
  test(`in ${version}, a message is sent, rejected, delivered again and acknowledged`, async () => {
    const queueId = await createQueue();
    const client = await connect(version);
    const destination = `${queueId}/a:b`;
    await confirmed((options) => client.send({ destination, "content-type": "text/plain" }, options).end("héllo"));
    await put(queueId, { content: "elsewhere" });

    const next = subscribe(client, destination);
    const [first, body] = await next();
    assert.deepEqual([body, first.headers.destination], ["héllo", destination]);
    client.nack(first);
    const [second] = await next();
    assert.equal(second.headers["delivery-count"], "2");
    await confirmed((options) => client.ack(second, {}, options));
    await promisify(client.disconnect.bind(client))();

    assert.equal((await rest.getStats({ queueId })).queueStats.queue.inFlightMessages, 0);
    assert.equal((await get(queueId))[0].content, "elsewhere");
  });
}

test("a refusal arrives as an error that names its cause", async () => {
  const client = await connect("1.2");
  client.send({ destination: "nowhere" }).end("job");
  const [error] = await once(client, "error");
  assert.match(error.message, /no such queue/);
});
