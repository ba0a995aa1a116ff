"""Short ways to say what most SQS tests do."""

import json
import time
from contextlib import contextmanager

import pytest
from botocore.exceptions import ClientError

COUNTERS = [f"ApproximateNumberOfMessages{state}" for state in ("", "NotVisible", "Delayed")]
NO_SUCH_QUEUE = "AWS.SimpleQueueService.NonExistentQueue"


class Queue:
    """A queue's URL, or a channel's, and a client to call it with."""

    def __init__(self, sqs, url):
        self.sqs = sqs
        self.url = url

    @classmethod
    def create(cls, sqs, name, **attributes):
        return cls(sqs, sqs.create_queue(QueueName=name, Attributes=as_strings(attributes))["QueueUrl"])

    @property
    def arn(self):
        return self.attributes("QueueArn")["QueueArn"]

    def channel(self, selector):
        return Queue(self.sqs, f"{self.url}~{selector}")

    def send(self, body="hello", **parameters):
        return self.sqs.send_message(QueueUrl=self.url, MessageBody=body, **parameters)

    def send_batch(self, entries):
        return self.sqs.send_message_batch(QueueUrl=self.url, Entries=numbered(entries))

    def send_all(self, bodies, **parameters):
        entries = [{"MessageBody": str(body), **parameters} for body in bodies]
        for start in range(0, len(entries), 10):
            assert "Failed" not in self.send_batch(entries[start : start + 10])

    def receive(self, limit=10, **parameters):
        parameters.setdefault("MessageSystemAttributeNames", ["All"])
        return self.sqs.receive_message(QueueUrl=self.url, MaxNumberOfMessages=limit, **parameters).get("Messages", [])

    def receive_one(self, **parameters):
        [message] = self.receive(1, **parameters)
        return message

    def delete(self, message):
        self.sqs.delete_message(QueueUrl=self.url, ReceiptHandle=message["ReceiptHandle"])

    def hide(self, message, seconds):
        handle = message["ReceiptHandle"]
        self.sqs.change_message_visibility(QueueUrl=self.url, ReceiptHandle=handle, VisibilityTimeout=seconds)

    def attributes(self, *names):
        reply = self.sqs.get_queue_attributes(QueueUrl=self.url, AttributeNames=names or ["All"])
        return reply.get("Attributes", {})

    def set(self, **attributes):
        self.sqs.set_queue_attributes(QueueUrl=self.url, Attributes=as_strings(attributes))

    def counts(self):
        """Visible, in flight, delayed."""
        attributes = self.attributes(*COUNTERS)
        return tuple(int(attributes[name]) for name in COUNTERS)


def redrive_policy(dead_letters, receives=1):
    return json.dumps({"deadLetterTargetArn": dead_letters.arn, "maxReceiveCount": receives})


def wait_for(condition):
    """Gives the first true value."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def as_strings(attributes):
    return {name: str(value) for name, value in attributes.items()}


def numbered(entries):
    return [{"Id": str(index), **entry} for index, entry in enumerate(entries)]


def bodies(messages):
    return [message["Body"] for message in messages]


def channel_of(message):
    return message["Attributes"].get("MessageGroupId")


def outcomes(reply):
    """For each entry of a numbered batch, in order: "ok", or its error code."""
    results = {entry["Id"]: entry.get("Code", "ok") for entry in reply.get("Successful", []) + reply.get("Failed", [])}
    return [results[str(index)] for index in range(len(results))]


@contextmanager
def refused(code, text="", status=400):
    with pytest.raises(ClientError) as caught:
        yield caught
    response = caught.value.response
    assert (response["Error"]["Code"], response["ResponseMetadata"]["HTTPStatusCode"]) == (code, status)
    assert text in response["Error"]["Message"]
