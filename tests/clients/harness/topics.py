"""Short ways to say what most SNS tests do."""

import contextlib
import http.client
import json
import time
from urllib.parse import urlencode

from harness.guarded import SECRET
from harness.queues import as_strings, bodies, numbered
from harness.sdk import aws_client, sqs_as

INVALID = "InvalidParameter"


def sns_client(endpoint, **config):
    return aws_client("sns", endpoint, **config)


def sns_as(server, key_id="test", secret=SECRET, **config):
    return sqs_as(server, key_id, secret, service="sns", **config)


class Topic:
    """A topic's ARN, and a client to call it with."""

    def __init__(self, sns, arn):
        self.sns = sns
        self.arn = arn

    @classmethod
    def create(cls, sns, name, **attributes):
        """It is FIFO, with content-based ids unless told otherwise, if its name ends in .fifo."""
        fifo = {"FifoTopic": True, "ContentBasedDeduplication": True} if name.endswith(".fifo") else {}
        return cls(sns, sns.create_topic(Name=name, Attributes=as_texts(fifo | attributes))["TopicArn"])

    @property
    def name(self):
        """As grants, commands and the admin API have it."""
        return "@" + self.arn.split(":", 5)[5]

    def subscribe(self, endpoint, **attributes):
        """`endpoint` is a Queue, a queue's ARN or a URL."""
        endpoint = getattr(endpoint, "arn", endpoint)
        protocol = "sqs" if endpoint.startswith("arn:") else endpoint.partition(":")[0]
        reply = self.sns.subscribe(
            TopicArn=self.arn,
            Protocol=protocol,
            Endpoint=endpoint,
            Attributes=as_texts(attributes),
            ReturnSubscriptionArn=True,
        )
        return Subscription(self.sns, reply["SubscriptionArn"])

    def subscribe_raw(self, endpoint, **attributes):
        return self.subscribe(endpoint, RawMessageDelivery=True, **attributes)

    def subscriptions(self):
        pages = self.sns.get_paginator("list_subscriptions_by_topic").paginate(TopicArn=self.arn)
        return [entry for page in pages for entry in page["Subscriptions"]]

    def publish(self, message="hello", **parameters):
        return self.sns.publish(TopicArn=self.arn, Message=message, **parameters)

    def publish_batch(self, entries):
        return self.sns.publish_batch(TopicArn=self.arn, PublishBatchRequestEntries=numbered(entries))

    def publish_all(self, messages, **parameters):
        entries = [{"Message": str(message), **parameters} for message in messages]
        for start in range(0, len(entries), 10):
            assert self.publish_batch(entries[start : start + 10])["Failed"] == []

    def attributes(self):
        return self.sns.get_topic_attributes(TopicArn=self.arn)["Attributes"]

    def set(self, **attributes):
        for name, value in as_texts(attributes).items():
            self.sns.set_topic_attributes(TopicArn=self.arn, AttributeName=name, AttributeValue=value)

    def delete(self):
        self.sns.delete_topic(TopicArn=self.arn)


class Subscription:
    def __init__(self, sns, arn):
        self.sns = sns
        self.arn = arn

    name = Topic.name

    def attributes(self):
        return self.sns.get_subscription_attributes(SubscriptionArn=self.arn)["Attributes"]

    def set(self, **attributes):
        for name, value in as_texts(attributes).items():
            self.sns.set_subscription_attributes(SubscriptionArn=self.arn, AttributeName=name, AttributeValue=value)

    def unsubscribe(self):
        self.sns.unsubscribe(SubscriptionArn=self.arn)


def as_texts(attributes):
    """A policy may be given as a dict."""
    return as_strings({name: json.dumps(v) if isinstance(v, dict) else v for name, v in attributes.items()})


def dead_letters_to(queue):
    """A subscription's RedrivePolicy."""
    return {"deadLetterTargetArn": queue.arn}


def admit(queue, topic):
    """Gives the queue the policy that a delivery needs on a server with keys."""
    statement = {
        "Effect": "Allow",
        "Principal": {"Service": "sns.amazonaws.com"},
        "Action": "sqs:SendMessage",
        "Resource": queue.arn,
        "Condition": {"ArnEquals": {"aws:SourceArn": topic.arn}},
    }
    queue.set(Policy=json.dumps({"Statement": [statement]}))


def take(queue, count=1):
    """Waits for exactly this many messages, and deletes them. A delivery comes after its publish is answered."""
    taken, deadline = [], time.monotonic() + 60
    while len(taken) < count:
        assert time.monotonic() < deadline, taken
        for message in queue.receive(min(10, count - len(taken)), WaitTimeSeconds=5, MessageAttributeNames=["All"]):
            queue.delete(message)
            taken.append(message)
    return taken


def take_envelope(queue):
    return json.loads(take(queue)[0]["Body"])


def take_until_end(queue):
    """The raw bodies before "end". A subscription keeps a channel's order, so what is missing will never come."""
    taken = []
    while "end" not in taken:
        taken += bodies(take(queue))
    return taken[:-1]


def attribute(kind, value):
    return {"DataType": kind, "BinaryValue" if kind.startswith("Binary") else "StringValue": value}


def ask(server, form, method="POST", headers=None, path="/"):
    """An unsigned request, as given. Returns the status, the headers and the text."""
    text = form if isinstance(form, str) else urlencode(form)
    secure = {"context": server.tls()} if server.certificate else {}
    kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
    with contextlib.closing(kind("127.0.0.1", server.port, **secure)) as connection:
        target, body = (path, text) if method == "POST" else (f"{path}?{text}".rstrip("?"), None)
        connection.request(method, target, body, headers or {})
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode()
