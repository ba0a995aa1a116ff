"""Two tenants share a queue. Each has its own channel, so the quiet one does not wait behind the other's flood."""

from connection import connect

NOISY_JOBS = 1000
QUIET_JOBS = 5


def main() -> None:
    sqs = connect(__doc__)
    queue = sqs.create_queue(QueueName="example-tenants")["QueueUrl"]

    # A MessageGroupId names a channel. There is nothing to create first.
    batch = [{"Id": str(index), "MessageBody": "job", "MessageGroupId": "noisy"} for index in range(10)]
    for _ in range(NOISY_JOBS // len(batch)):
        sqs.send_message_batch(QueueUrl=queue, Entries=batch)
    for _ in range(QUIET_JOBS):
        sqs.send_message(QueueUrl=queue, MessageBody="job", MessageGroupId="quiet")
    print(f"The noisy tenant sent {NOISY_JOBS} jobs, and then the quiet one sent {QUIET_JOBS}.")

    # The worker reads the whole queue, and the server chooses the channel.
    served = {"noisy": 0, "quiet": 0}
    while served["quiet"] < QUIET_JOBS:
        reply = sqs.receive_message(QueueUrl=queue, WaitTimeSeconds=20, MessageSystemAttributeNames=["MessageGroupId"])
        for message in reply.get("Messages", []):
            served[message["Attributes"]["MessageGroupId"]] += 1
            sqs.delete_message(QueueUrl=queue, ReceiptHandle=message["ReceiptHandle"])
    print(f"The quiet tenant was done after only {served['noisy']} noisy jobs.")

    # A channel has a URL of its own.
    counts = sqs.get_queue_attributes(QueueUrl=f"{queue}~noisy", AttributeNames=["ApproximateNumberOfMessages"])
    print(f"The noisy tenant has {counts['Attributes']['ApproximateNumberOfMessages']} still waiting.")
    sqs.delete_queue(QueueUrl=queue)


if __name__ == "__main__":
    main()
