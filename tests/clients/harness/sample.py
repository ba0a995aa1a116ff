"""One of everything that a server stores, and the check that a server still has all of it.

The files in tests/clients/durability/format-* hold this sample, so it can never change.
"""

import json

from harness.oci_sdk import Oci, OciQueue, entry
from harness.queues import Queue, bodies, channel_of, redrive_policy
from harness.sdk import sqs_client

ATTRIBUTES = {
    "colour": {"DataType": "String", "StringValue": "grün"},
    "count": {"DataType": "Number", "StringValue": "42"},
    "raw": {"DataType": "Binary", "BinaryValue": b"\x00\xff"},
}
CHANNELS = [f"tenant-{index}" for index in range(6)]


def store_sample(server):
    """Gives what the server said that `verify_sample` needs, as plain JSON values."""
    sqs = sqs_client(server.url)
    plain = Queue.create(sqs, "plain", VisibilityTimeout=77)
    sqs.tag_queue(QueueUrl=plain.url, Tags={"team": "billing"})
    plain.send("deleted")
    plain.delete(plain.receive_one())
    plain.send("leased")
    receipt = plain.receive_one(VisibilityTimeout=43_200)["ReceiptHandle"]
    plain.send("delayed", DelaySeconds=900)
    message_id = plain.send("ready", MessageAttributes=ATTRIBUTES, MessageGroupId="acme")["MessageId"]
    plain.channel("held-*").set(Paused="true", Weight=7)
    plain.send("paused", MessageGroupId="held-1")
    plain.send("purged", MessageGroupId="gone")
    sqs.purge_queue(QueueUrl=plain.channel("gone").url)

    wide = Queue.create(sqs, "wide", Partitions=3)
    for channel in CHANNELS:
        wide.send(channel, MessageGroupId=channel)

    ordered = Queue.create(sqs, "ordered.fifo", FifoQueue="true", ContentBasedDeduplication="true")
    ordered.send_all(["first", "second", "third"], MessageGroupId="a")

    flaky = Queue.create(sqs, "flaky", RedrivePolicy=redrive_policy(Queue.create(sqs, "dead")))
    flaky.send("poison")
    flaky.receive_one(VisibilityTimeout=0)
    assert flaky.receive() == []

    sqs.delete_queue(QueueUrl=Queue.create(sqs, "deleted").url)

    topic = Oci(server).create_grouped_queue(display_name="topic")
    group = topic.add_group("orders", filter=':kind = "order"')
    topic.put(entry("an order", "acme", {"kind": "order"}), entry("a note"))
    return {"receipt": receipt, "message_id": message_id, "topic": topic.id, "group": group.group_id}


def verify_sample(server, said):
    sqs = sqs_client(server.url)
    queues = {url.rpartition("/")[2]: Queue(sqs, url) for url in sqs.list_queues()["QueueUrls"]}
    assert queues.keys() == {"plain", "wide", "ordered.fifo", "flaky", "dead", "topic"}
    verify_plain(queues["plain"], said)

    assert [bodies(queues["wide"].channel(channel).receive()) for channel in CHANNELS] == [[each] for each in CHANNELS]

    ordered = queues["ordered.fifo"]
    ordered.send_all(["second", "fourth"], MessageGroupId="a")
    assert bodies(ordered.receive()) == ["first", "second", "third", "fourth"]

    flaky = queues["flaky"]
    assert json.loads(flaky.attributes()["RedrivePolicy"])["deadLetterTargetArn"] == queues["dead"].arn
    letter = queues["dead"].receive_one()
    assert (letter["Body"], letter["Attributes"]["DeadLetterQueueSourceArn"]) == ("poison", flaky.arn)
    flaky.send("more poison")
    flaky.receive_one(VisibilityTimeout=0)
    assert flaky.receive() == []
    assert bodies(queues["dead"].receive(WaitTimeSeconds=20)) == ["more poison"]

    topic = OciQueue(Oci(server), said["topic"])
    group = OciQueue(topic.sdk, said["topic"], said["group"])
    assert (group.group_model().display_name, group.group_model().filter) == ("orders", ':kind = "order"')
    [copy] = group.get()
    assert (copy.content, copy.metadata.custom_properties) == ("an order", {"kind": "order"})
    assert sorted(topic.contents() + topic.contents()) == ["a note", "an order"]


def verify_plain(plain, said):
    assert plain.attributes()["VisibilityTimeout"] == "77"
    assert plain.sqs.list_queue_tags(QueueUrl=plain.url)["Tags"] == {"team": "billing"}
    assert plain.counts() == (2, 1, 1)
    [ready] = plain.receive(MessageAttributeNames=["All"])
    assert (ready["Body"], ready["MessageId"], channel_of(ready)) == ("ready", said["message_id"], "acme")
    assert ready["MessageAttributes"] == ATTRIBUTES

    assert plain.channel("held-*").attributes()["Weight"] == "7"
    plain.channel("held-*").set(Paused="false")
    assert bodies(plain.receive()) == ["paused"]

    plain.hide({"ReceiptHandle": said["receipt"]}, 0)
    leased = plain.receive_one()
    assert (leased["Body"], leased["Attributes"]["ApproximateReceiveCount"]) == ("leased", "2")
