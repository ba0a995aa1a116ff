// Oracle's unmodified SDK, pointed at the server under test with the harness's key and no retries.
import { randomUUID } from "node:crypto";

import common from "oci-common";
import queue from "oci-queue";

process.env.OCI_SDK_DEFAULT_RETRY_ENABLED = "false";

const identity = ["TENANCY", "USER", "FINGERPRINT", "KEY_CONTENT"].map((name) => process.env[`OCI_CLI_${name}`]);
const authenticationDetailsProvider = new common.SimpleAuthenticationDetailsProvider(...identity, null);

export function connect(Client, endpoint = process.env.ENDPOINT) {
  const circuitBreaker = new common.CircuitBreaker({ disableClientCircuitBreaker: true });
  const connected = new Client({ authenticationDetailsProvider }, { circuitBreaker });
  connected.endpoint = endpoint;
  return connected;
}

export const admin = connect(queue.QueueAdminClient);
export const client = connect(queue.QueueClient);

export async function finished(call) {
  const { opcWorkRequestId } = await call;
  return (await admin.createWaiters().forWorkRequest({ workRequestId: opcWorkRequestId })).workRequest;
}

export async function createQueue(displayName = randomUUID(), details = {}) {
  const createQueueDetails = { displayName, compartmentId: "tests", ...details };
  return (await finished(admin.createQueue({ createQueueDetails }))).resources[0].identifier;
}

export async function put(queueId, ...messages) {
  return (await client.putMessages({ queueId, putMessagesDetails: { messages } })).putMessages.messages;
}

export async function get(queueId, query = {}) {
  return (await client.getMessages({ queueId, timeoutInSeconds: 0, ...query })).getMessages.messages;
}
