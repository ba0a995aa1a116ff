import { SQS } from "@aws-sdk/client-sqs";

// Its keys and region come from the environment, which the Python harness sets.
export function connect() {
  return new SQS({ endpoint: process.env.ENDPOINT, maxAttempts: 1 });
}
