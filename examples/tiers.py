"""A free and a paid tier share a queue. The paid one gets 90% of the workers' time, however many tenants are free."""

import time
from collections import Counter

from connection import connect

FREE_TENANTS = 100
JOBS_DONE = 200
JOB_SECONDS = 0.005


def main() -> None:
    sqs = connect(__doc__)
    # With a separator, free/tenant-7 lies in the branch free/.
    queue = sqs.create_queue(QueueName="example-tiers", Attributes={"ChannelSeparator": "/"})["QueueUrl"]
    sqs.set_queue_attributes(QueueUrl=f"{queue}~paid/", Attributes={"Weight": "9"})  # The tier as a whole.
    sqs.set_queue_attributes(QueueUrl=f"{queue}~free/*", Attributes={"MaxSendsPerSecond": "5"})  # Each of its tenants.

    def send_ten(channel: str) -> int:
        batch = [{"Id": str(index), "MessageBody": "job", "MessageGroupId": channel} for index in range(10)]
        return len(sqs.send_message_batch(QueueUrl=queue, Entries=batch)["Successful"])

    free_jobs = sum(send_ten(f"free/tenant-{number}") for number in range(FREE_TENANTS))
    paid_jobs = sum(send_ten("paid/acme") for _ in range(JOBS_DONE // 10))
    print(
        f"{FREE_TENANTS} free tenants sent {10 * FREE_TENANTS} jobs at once, and {free_jobs} were within their limit."
    )
    print(f"One paid tenant sent {paid_jobs}.")

    # The worker knows nothing of tiers.
    done: Counter[str] = Counter()
    while done.total() < JOBS_DONE:
        reply = sqs.receive_message(QueueUrl=queue, WaitTimeSeconds=20, MessageSystemAttributeNames=["MessageGroupId"])
        for message in reply.get("Messages", []):
            time.sleep(JOB_SECONDS)
            done[message["Attributes"]["MessageGroupId"].split("/")[0]] += 1
            sqs.delete_message(QueueUrl=queue, ReceiptHandle=message["ReceiptHandle"])
    print(f"Of the first {JOBS_DONE} jobs done, {done['paid']} were paid and {done['free']} were free.")
    sqs.delete_queue(QueueUrl=queue)


if __name__ == "__main__":
    main()
