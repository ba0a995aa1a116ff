"""The mapping tables of docs/oci.md, row by row. The plainest rows are in test_cross_api.py."""

import pytest
from harness import queues
from harness.oci_sdk import Oci, entry, eventually, refused
from harness.polls import PROMPTLY
from harness.queues import Queue, bodies, channel_of, redrive_policy
from harness.sdk import sqs_client
from oci.queue import models

GROUPS = [models.ConsumerGroupsCapabilityDetails()]


def test_a_new_display_name_leaves_the_sqs_name(from_sqs):
    oci, sqs = from_sqs()
    oci.change(display_name="renamed")
    sqs.send("job")
    assert (oci.model().display_name, oci.contents()) == ("renamed", ["job"])


def test_a_queue_deleted_through_sqs_is_not_found_rather_than_deleted(from_oci):
    oci, sqs = from_oci()
    sqs.sqs.delete_queue(QueueUrl=sqs.url)
    with refused(404, "NotAuthorizedOrNotFound"):
        oci.model()


def test_settings_are_shared_and_read_back_even_outside_the_readers_range(from_oci):
    oci, sqs = from_oci(retention_in_seconds=10, visibility_in_seconds=7, channel_consumption_limit=40)
    names = "MessageRetentionPeriod", "VisibilityTimeout", "ReceiveMessageWaitTimeSeconds", "ChannelConsumptionLimit"
    assert sqs.attributes(*names) == dict(zip(names, ("10", "7", "30", "40"), strict=True))
    sqs.set(**dict(zip(names, (1209600, 0, 3, 60), strict=True)))
    model = oci.model()
    assert (model.retention_in_seconds, model.visibility_in_seconds) == (1209600, 0)
    assert (model.timeout_in_seconds, model.channel_consumption_limit) == (3, 60)


def test_a_channels_share_needs_a_size_for_the_queue(from_sqs):
    oci, _ = from_sqs()
    oci.change(channel_consumption_limit=100)
    with refused(400, "InvalidParameter", "MaxQueueBytes"):
        oci.change(channel_consumption_limit=99)


def test_large_messages_set_the_size_limit_in_which_only_sqs_counts_attributes(from_oci):
    oci, sqs = from_oci(capabilities=[models.LargeMessagesCapabilityDetails()])
    assert sqs.attributes()["MaximumMessageSize"] == "1048576"
    sqs.set(MaximumMessageSize=1024)
    oci.put(entry("x" * 1024, properties={"k": "v"}))
    with queues.refused("InvalidParameterValue", "1024"):
        sqs.send("x" * 1024, MessageAttributes={"k": {"DataType": "String", "StringValue": "v"}})


def test_each_api_has_its_own_tags(from_oci):
    oci, sqs = from_oci(freeform_tags={"api": "oci"})
    sqs.sqs.tag_queue(QueueUrl=sqs.url, Tags={"team": "sqs"})
    assert oci.model().freeform_tags == {"api": "oci"}
    assert sqs.sqs.list_queue_tags(QueueUrl=sqs.url)["Tags"] == {"team": "sqs"}


def test_a_delay_holds_back_a_put_which_counts_only_in_bytes(from_sqs):
    oci, sqs = from_sqs(DelaySeconds=900)
    oci.put("12345")
    assert (oci.get(), sqs.counts()) == ([], (0, 0, 1))
    assert oci.stats().queue == models.Stats(visible_messages=0, in_flight_messages=0, size_in_bytes=5)


def test_a_put_is_all_or_nothing_only_within_a_partition(from_sqs):
    oci, sqs = from_sqs(Partitions=2)
    sqs.channel("full").set(MaxBytes=1)
    with refused(400, "LimitExceeded", "full"):
        oci.put(*[entry("job", f"c{number}") for number in range(19)], entry("job", "full"))
    assert 0 < len(oci.channels()) < 19  # The format fixes each channel's partition.


def test_a_fifo_queue_is_read_in_order_one_holder_at_a_time(from_sqs):
    oci, sqs = from_sqs(".fifo")
    sqs.send_all("abc", MessageGroupId="acme")
    [first] = oci.get()
    assert (first.content, first.metadata.channel_id, oci.get()) == ("a", "acme", [])
    oci.delete(first.receipt)
    assert oci.contents(limit=20) == ["b", "c"]


@pytest.mark.parametrize("kind", [{"suffix": ".fifo"}, {"Partitions": 2}])
def test_a_fifo_or_partitioned_queue_has_no_consumer_groups(from_sqs, kind):
    oci, _ = from_sqs(**kind)
    with refused(400, "InvalidParameter", "CONSUMER_GROUPS"):
        oci.change(capabilities=GROUPS)


def test_sqs_sends_to_every_group_and_otherwise_sees_the_primary(from_sqs):
    oci, sqs = from_sqs()
    oci.change(capabilities=GROUPS)
    group = oci.add_group(filter=":n > 4")
    for number in "45":
        sqs.send(number, MessageAttributes={"n": {"DataType": "Number", "StringValue": number}})
    assert (bodies(sqs.receive()), sqs.counts()) == (["4", "5"], (0, 2, 0))
    sqs.sqs.purge_queue(QueueUrl=sqs.url)
    assert (oci.counts(), group.contents(limit=20)) == ((0, 0), ["5"])


def test_sqs_lists_neither_groups_nor_built_in_dead_letters(own_server):
    Oci(own_server).create_grouped_queue(display_name="topic").add_group()
    assert [url.rsplit("/", 1)[1] for url in sqs_client(own_server.url).list_queues()["QueueUrls"]] == ["topic"]


def test_an_oci_queue_keeps_its_own_dead_letters_under_sqs(from_oci, from_sqs):
    oci, sqs = from_oci(dead_letter_queue_delivery_count=1)
    with queues.refused("InvalidParameterValue", "dead-letter queue of its own"):
        sqs.set(RedrivePolicy=redrive_policy(from_sqs("-dead")[1]))
    assert "RedrivePolicy" not in sqs.attributes()
    sqs.send("poison")
    sqs.receive(VisibilityTimeout=0)
    assert oci.dead_letters.contents(timeout_in_seconds=PROMPTLY) == ["poison"]


def test_a_redrive_policy_applies_to_oci_gets_and_its_target_is_an_ordinary_queue(from_sqs):
    dead, target = from_sqs("-dead")
    oci, _ = from_sqs(RedrivePolicy=redrive_policy(target))
    oci.put("poison")
    assert [oci.contents(visibility_in_seconds=0) for _ in range(2)] == [["poison"], []]
    assert dead.contents(timeout_in_seconds=PROMPTLY) == ["poison"]
    assert (oci.dead_count(), oci.model().dead_letter_queue_delivery_count) == (0, 0)
    with refused(404, "NotAuthorizedOrNotFound", "dead-letter queue"):
        oci.dead_letters.get()


@pytest.mark.parametrize("kind", [{}, {"suffix": ".fifo"}, {"Partitions": 4}])
def test_a_delivery_count_gives_an_sqs_queue_built_in_dead_letters(from_sqs, kind):
    oci, sqs = from_sqs(**kind)
    oci.change(dead_letter_queue_delivery_count=1)
    channels = list("abcd")
    for channel in channels:
        sqs.send(channel, MessageGroupId=channel)
        assert oci.contents(channel_filter=channel, visibility_in_seconds=0) == [channel]
    eventually(oci.dead_letters.channels, channels)
    assert sqs.counts() == (0, 0, 0)


def test_a_redrive_policy_overrides_a_later_delivery_count_until_it_is_removed(from_sqs):
    dead, target = from_sqs("-dead")
    oci, sqs = from_sqs(RedrivePolicy=redrive_policy(target, receives=2))
    oci.change(dead_letter_queue_delivery_count=1)
    assert "RedrivePolicy overrides" in oci.model().lifecycle_details
    oci.put("first")
    assert [oci.contents(visibility_in_seconds=0) for _ in range(3)] == [["first"], ["first"], []]
    eventually(dead.counts, (1, 0))

    sqs.set(RedrivePolicy="")
    oci.put("second")
    oci.get(visibility_in_seconds=0)
    assert oci.dead_letters.contents(timeout_in_seconds=PROMPTLY) == ["second"]


def test_a_message_has_one_id_in_each_api_and_one_count_of_deliveries(from_oci):
    oci, sqs = from_oci()
    sent = sqs.send()["MessageId"]
    [first] = oci.get(visibility_in_seconds=0)
    second = sqs.receive_one(VisibilityTimeout=0)
    [third] = oci.get()
    assert (second["MessageId"], third.id, third.delivery_count) == (sent, first.id, 3)
    assert int(second["Attributes"]["SentTimestamp"]) == round(first.created_at.timestamp() * 1000)


def test_a_receipt_works_in_either_api_under_the_callers_rules(from_oci):
    oci, sqs = from_oci()
    oci.put("job")
    [stale] = oci.get(visibility_in_seconds=0)
    oci.update(sqs.receive_one()["ReceiptHandle"], 600)
    with refused(400, "InvalidParameter", "delivered again"):
        oci.delete(stale.receipt)
    sqs.delete({"ReceiptHandle": stale.receipt})
    assert oci.counts() == (0, 0)


def test_a_channel_id_that_one_api_would_refuse_is_still_delivered_by_it(from_oci):
    oci, sqs = from_oci()
    oci.put(entry("job", "é" * 128))
    assert channel_of(sqs.receive_one()) == "é" * 128
    sqs.send(MessageGroupId="a*b")
    assert oci.get(channel_filter="a*b")[0].metadata.channel_id == "a*b"


def test_content_and_properties_that_sqs_would_refuse_are_delivered_as_they_are(from_oci):
    oci, sqs = from_oci()
    properties = {f"my key {number}": "" for number in range(11)}
    oci.put(entry("", properties=properties), "a\x01b")
    empty, control = sqs.receive(MessageAttributeNames=["All"])
    assert bodies([empty, control]) == ["", "a\x01b"]
    assert {key: value["StringValue"] for key, value in empty["MessageAttributes"].items()} == properties


def test_the_query_protocol_replaces_what_xml_cannot_carry(server, from_oci):
    oci, sqs = from_oci()
    oci.put("a\x01b")
    assert Queue(sqs_client(server.url, "query"), sqs.url).receive_one(VisibilityTimeout=0)["Body"] == "a\ufffdb"
    assert oci.contents() == ["a\x01b"]


def test_oci_does_not_show_a_trace_header(from_sqs):
    oci, sqs = from_sqs()
    trace = {"DataType": "String", "StringValue": "Root=1-5759e988-bd862e3fe1be46a994272793"}
    sqs.send(MessageSystemAttributes={"AWSTraceHeader": trace})
    assert oci.get()[0].metadata is None
