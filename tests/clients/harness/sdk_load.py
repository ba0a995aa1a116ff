"""The load of history.py as users would make it: by boto3 with its default retries, through the balancer."""

import uuid

from botocore import xform_name

from harness.history import Client, Load
from harness.sdk import sqs_client


class SdkClient(Client):
    """A call that fails in spite of the SDK's retries raises, and so fails the test."""

    def __init__(self, url, fates):
        self.sqs, self.fates = sqs_client(url, retries=None), fates

    def call(self, action, **parameters):
        reply = getattr(self.sqs, xform_name(action))(**parameters)
        # No SDK retries one entry of a batch. The sender's own fault is a receipt that has expired.
        assert [entry for entry in reply.get("Failed", []) if not entry["SenderFault"]] == []
        self.fates.extend(["retried"] * reply["ResponseMetadata"]["RetryAttempts"] + ["acknowledged"])
        return reply


class CatalogChanges:
    """Creates, changes and deletes queues. To a Load it is one more queue, which holds no message."""

    def __init__(self, client):
        self.client = client
        self.url = self.arrival = self.create(client, "catalog")
        self.kept = {}  # The name of each queue that should exist, by URL.

    def create(self, client, name):
        return client.call("CreateQueue", QueueName=name)["QueueUrl"]

    def produce(self, client):
        name = f"kept-{uuid.uuid4().hex}"
        url = self.create(client, name)
        client.call("SetQueueAttributes", QueueUrl=url, Attributes={"VisibilityTimeout": "77"})
        client.call("SetQueueAttributes", QueueUrl=f"{url}~acme", Attributes={"Weight": "7"})
        client.call("TagQueue", QueueUrl=url, Tags={"name": name})
        self.kept[url] = name

    def consume(self, client):
        client.call("DeleteQueue", QueueUrl=self.create(client, f"gone-{uuid.uuid4().hex}"))

    def progress(self):
        return len(self.kept)

    def check_nothing_lost(self):
        def attribute(url, name):
            return self.client.call("GetQueueAttributes", QueueUrl=url, AttributeNames=[name])["Attributes"][name]

        assert not self.client.call("ListQueues", QueueNamePrefix="gone-").get("QueueUrls")
        for url, name in self.kept.items():
            assert (attribute(url, "VisibilityTimeout"), attribute(f"{url}~acme", "Weight")) == ("77", "7")
            assert self.client.call("ListQueueTags", QueueUrl=url)["Tags"] == {"name": name}


class SdkLoad(Load):
    def create_queues(self):
        return [*super().create_queues(), CatalogChanges(SdkClient(self.cluster.url, self.fates))]

    def client_for(self, _node):
        return SdkClient(self.cluster.url, self.fates)
