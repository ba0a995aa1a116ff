// Oracle's unmodified SDK, pointed at the server under test with a throw-away key and no retries.
import { generateKeyPairSync, randomUUID } from "node:crypto";

import common from "oci-common";
import queue from "oci-queue";

process.env.OCI_SDK_DEFAULT_RETRY_ENABLED = "false";

const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" });
const authenticationDetailsProvider = new common.SimpleAuthenticationDetailsProvider("t", "u", "f", key, null);

export function connect(Client, endpoint = process.env.ENDPOINT) {
  const circuitBreaker = new common.CircuitBreaker({ disableClientCircuitBreaker: true });
  const connected = new Client({ authenticationDetailsProvider }, { circuitBreaker });
  connected.endpoint = endpoint;
  return connected;
}

export const admin = connect(queue.QueueAdminClient);
export const client = connect(queue.QueueClient);

export async function createQueue(displayName = randomUUID()) {
  const { opcWorkRequestId } = await admin.createQueue({ createQueueDetails: { displayName, compartmentId: "tests" } });
  const { workRequest } = await admin.createWaiters().forWorkRequest({ workRequestId: opcWorkRequestId });
  return workRequest.resources[0].identifier;
}

export async function put(queueId, ...messages) {
  return (await client.putMessages({ queueId, putMessagesDetails: { messages } })).putMessages.messages;
}

export async function get(queueId, query = {}) {
  return (await client.getMessages({ queueId, timeoutInSeconds: 0, ...query })).getMessages.messages;
}
