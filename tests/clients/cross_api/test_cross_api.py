import base64

import pytest
from harness.node import run_node_tests
from harness.oci_sdk import Oci, entry, refused
from harness.sdk import sqs_client


def test_the_node_sdks(server):
    run_node_tests("oci_and_sqs.test.js", server)


def test_a_message_put_through_oci_is_received_through_sqs(sdk, sqs, name):
    created = sdk.create_queue(display_name=name)
    created.put(entry("héllo", "acme", {"trace": "t-1", "kind": "order"}))
    channel = sqs.get_queue_url(QueueName=f"{name}~acme")["QueueUrl"]
    [message] = sqs.receive_message(QueueUrl=channel, AttributeNames=["All"], MessageAttributeNames=["All"])["Messages"]
    assert (message["Body"], message["Attributes"]["MessageGroupId"]) == ("héllo", "acme")
    assert message["MessageAttributes"] == {
        "kind": {"DataType": "String", "StringValue": "order"},
        "trace": {"DataType": "String", "StringValue": "t-1"},
    }
    assert created.counts() == (0, 1)
    sqs.delete_message(QueueUrl=channel, ReceiptHandle=message["ReceiptHandle"])
    assert created.counts() == (0, 0)

    # The digest depends on the order of the attributes.
    same = sqs.send_message(QueueUrl=channel, MessageBody="x", MessageAttributes=message["MessageAttributes"])
    assert same["MD5OfMessageAttributes"] == message["MD5OfMessageAttributes"]


def test_a_message_sent_through_sqs_is_got_through_oci_with_its_attributes_as_text(sdk, sqs, name, queue):
    attributes = {
        "text": {"DataType": "String.label", "StringValue": "ü"},
        "number": {"DataType": "Number", "StringValue": "1.5"},
        "bytes": {"DataType": "Binary.gzip", "BinaryValue": b"\xff\x00"},
    }
    sqs.send_message(QueueUrl=queue, MessageBody="héllo", MessageGroupId="acme", MessageAttributes=attributes)
    found = sdk.find_queue(name)
    [message] = found.get(channel_filter="acme")
    assert (message.content, message.metadata.channel_id) == ("héllo", "acme")
    expected = {"text": "ü", "number": "1.5", "bytes": base64.b64encode(b"\xff\x00").decode()}
    assert message.metadata.custom_properties == expected
    found.update(message.receipt, 0)
    [again] = sqs.receive_message(QueueUrl=queue, AttributeNames=["All"])["Messages"]
    assert again["Attributes"]["ApproximateReceiveCount"] == "2"


def test_an_sqs_queue_appears_in_the_default_compartment_with_its_own_settings(sdk, sqs, name):
    attributes = {"VisibilityTimeout": "77", "MaximumMessageSize": "1024"}
    url = sqs.create_queue(QueueName=name, Attributes=attributes)["QueueUrl"]
    found = sdk.find_queue(name)
    model = found.model()
    assert (model.visibility_in_seconds, model.timeout_in_seconds, model.retention_in_seconds) == (77, 0, 345600)
    assert model.compartment_id.startswith("ocid1.compartment.oc1..")
    assert len(sdk.admin.list_queues(compartment_id=model.compartment_id, display_name=name).data.items) == 1
    with refused(400, "InvalidParameter", "1024"):
        found.put("x" * 1025)
    sdk.admin.delete_queue(found.id)
    with pytest.raises(sqs.exceptions.QueueDoesNotExist):
        sqs.send_message(QueueUrl=url, MessageBody="job")


def test_an_oci_queue_keeps_its_own_defaults_under_sqs(sdk, sqs, name):
    sdk.create_queue(display_name=name)
    url = sqs.get_queue_url(QueueName=name)["QueueUrl"]
    attributes = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
    expected = {"ChannelScheduling": "random", "MaxQueueBytes": str(2**31), "MaximumMessageSize": "262144"}
    assert expected.items() <= attributes.items()


def test_a_display_name_that_is_taken_or_invalid_gives_way_to_a_derived_one(own_server):
    sdk, sqs = Oci(own_server), sqs_client(own_server.url)
    for display_name in ("orders", "orders", "my orders", "orders.fifo", "oci-11", "x" * 81):
        sdk.create_queue(display_name=display_name)
    names = [url.rsplit("/", 1)[1] for url in sqs.list_queues()["QueueUrls"]]
    assert names == ["oci-11", "oci-11-2", "oci-3", "oci-5", "oci-7", "orders"]


def test_oci_reaches_every_partition_of_an_sqs_queue(sdk, sqs, name):
    sqs.create_queue(QueueName=name, Attributes={"Partitions": "4"})
    found = sdk.find_queue(name)
    channels = [f"c{number}" for number in range(8)]
    found.put(*[entry(channel, channel) for channel in channels])
    assert found.channels() == channels
    assert sorted(found.contents(timeout_in_seconds=20, limit=20) for _ in channels) == [[c] for c in channels]


def test_an_oci_put_to_a_fifo_queue_is_refused(sdk, sqs, name):
    sqs.create_queue(QueueName=f"{name}.fifo", Attributes={"FifoQueue": "true"})
    found = sdk.find_queue(f"{name}.fifo")
    with refused(400, "InvalidParameter", "FIFO"):
        found.put(entry("hello", "acme"))
    assert found.counts() == (0, 0)
