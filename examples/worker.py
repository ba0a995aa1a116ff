"""A worker that long-polls: it waits in the server at no cost, and wakes the moment a job is due."""

from connection import connect

JOBS = ["resize cat.png", "resize dog.png", "send the newsletter"]


def main() -> None:
    sqs = connect(__doc__)
    queue = sqs.create_queue(QueueName="example-jobs")["QueueUrl"]
    for delay, job in enumerate(JOBS):
        sqs.send_message(QueueUrl=queue, MessageBody=job, DelaySeconds=delay)

    polls = done = 0
    while done < len(JOBS):  # A real worker loops forever.
        reply = sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=10, WaitTimeSeconds=20)
        polls += 1
        for message in reply.get("Messages", []):
            print(f"Working on: {message['Body']}")
            # Delete only after the work. If the worker dies first, the job comes back for another.
            sqs.delete_message(QueueUrl=queue, ReceiptHandle=message["ReceiptHandle"])
            done += 1

    print(f"Did {done} jobs in {polls} polls.")
    sqs.delete_queue(QueueUrl=queue)


if __name__ == "__main__":
    main()
