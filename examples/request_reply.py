"""Request and reply on one queue. Each caller waits on a channel of its own, which nobody creates or deletes."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from connection import connect

WORDS = ["weir", "lock", "canal"]


def next_message(sqs: Any, url: str) -> Any:
    while True:
        reply = sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20, MessageAttributeNames=["ReplyTo"])
        if "Messages" in reply:
            return reply["Messages"][0]


def respond(sqs: Any, queue: str) -> None:
    # Reading the queue's own URL would take the replies too.
    request = next_message(sqs, f"{queue}~requests")
    reply_to = request["MessageAttributes"]["ReplyTo"]["StringValue"]
    sqs.send_message(QueueUrl=queue, MessageGroupId=reply_to, MessageBody=request["Body"].upper())
    sqs.delete_message(QueueUrl=queue, ReceiptHandle=request["ReceiptHandle"])


def call(sqs: Any, queue: str, text: str) -> str:
    channel = f"reply-{uuid.uuid4()}"
    reply_to = {"DataType": "String", "StringValue": channel}
    sqs.send_message(QueueUrl=f"{queue}~requests", MessageBody=text, MessageAttributes={"ReplyTo": reply_to})
    reply = next_message(sqs, f"{queue}~{channel}")
    sqs.delete_message(QueueUrl=queue, ReceiptHandle=reply["ReceiptHandle"])
    return str(reply["Body"])


def main() -> None:
    sqs = connect(__doc__)
    queue = sqs.create_queue(QueueName="example-calls")["QueueUrl"]
    with ThreadPoolExecutor(len(WORDS)) as callers:
        answers = [callers.submit(call, sqs, queue, word) for word in WORDS]
        for _ in WORDS:
            respond(sqs, queue)
        for word, answer in zip(WORDS, answers, strict=True):
            print(f"{word} -> {answer.result()}")
    sqs.delete_queue(QueueUrl=queue)


if __name__ == "__main__":
    main()
