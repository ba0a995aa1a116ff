"""FIFO topics. They keep no archive."""

import hashlib
import json
import re

import pytest
from harness.queues import bodies, channel_of, refused
from harness.topics import INVALID, attribute, dead_letters_to, take, take_until_end


@pytest.fixture
def ordered(create):
    return create(".fifo")


def identity(reply):
    return reply["MessageId"], reply["SequenceNumber"]


def test_only_queues_subscribe(fifo_topic):
    with refused(INVALID, "Protocol"):
        fifo_topic.subscribe("http://127.0.0.1/hook")


def test_a_message_needs_both_ids_and_any_fault_fails_a_whole_batch(fifo_topic, ordered):
    fifo_topic.set(ContentBasedDeduplication=False)
    fifo_topic.subscribe_raw(ordered)
    good = {"Message": "x", "MessageGroupId": "g", "MessageDeduplicationId": "d"}
    for name, value in [("MessageGroupId", None), ("MessageDeduplicationId", None), ("Subject", ""), ("Message", "")]:
        bad = {key: given for key, given in (good | {name: value}).items() if given is not None}
        with refused(INVALID, name):
            fifo_topic.sns.publish(TopicArn=fifo_topic.arn, **bad)
        with refused(INVALID, name):
            fifo_topic.publish_batch([good, bad])
    fifo_topic.publish_batch([good | {"Message": "end"}])
    assert take_until_end(ordered) == []


def test_the_topic_deduplicates_across_groups_and_before_filtering(fifo_topic, jobs):
    fifo_topic.subscribe_raw(jobs, FilterPolicy={"a": ["b"]})
    wanted = {"MessageAttributes": {"a": attribute("String", "b")}}
    first = fifo_topic.publish("filtered out", MessageGroupId="g")
    assert identity(fifo_topic.publish("filtered out", MessageGroupId="h", **wanted)) == identity(first)
    second = fifo_topic.publish("kept", MessageGroupId="g", MessageDeduplicationId="d", **wanted)
    again = fifo_topic.publish_batch(
        [{"Message": "other", "MessageGroupId": "g", "MessageDeduplicationId": "d"} | wanted]
    )
    assert identity(again["Successful"][0]) == identity(second) != identity(first)
    fifo_topic.publish("end", MessageGroupId="g", **wanted)
    assert take_until_end(jobs) == ["kept"]


def test_the_scope_can_narrow_to_the_group_for_good(fifo_topic, create):
    fifo_topic.set(FifoThroughputScope="Topic")
    fifo_topic.set(FifoThroughputScope="MessageGroup")
    for wider in ["Topic", ""]:
        with refused(INVALID, "no way back"):
            fifo_topic.set(FifoThroughputScope=wider)
    assert fifo_topic.attributes()["FifoThroughputScope"] == "MessageGroup"
    across, within = create("-a.fifo"), create("-w.fifo", DeduplicationScope="messageGroup")
    for queue in (across, within):
        fifo_topic.subscribe_raw(queue)
    assert len({identity(fifo_topic.publish("same", MessageGroupId=group)) for group in "ghh"}) == 2
    fifo_topic.publish("end", MessageGroupId="h")
    assert sorted(bodies(take(across, 2))) == ["end", "same"]
    assert sorted(bodies(take(within, 3))) == ["end", "same", "same"]


def test_each_subscription_gets_a_group_in_order(fifo_topic, create):
    queues = [create("-a.fifo"), create("-b.fifo")]
    for queue in queues:
        fifo_topic.subscribe_raw(queue)
    numbers = []
    for start in range(0, 30, 10):
        entries = [{"Message": str(index), "MessageGroupId": f"g{index % 2}"} for index in range(start, start + 10)]
        numbers += [entry["SequenceNumber"] for entry in fifo_topic.publish_batch(entries)["Successful"]]
    assert numbers == sorted(set(numbers))
    assert all(re.fullmatch(r"\d{20}", number) for number in numbers)
    for queue in queues:
        messages = take(queue, 30)
        for group in (0, 1):
            assert [int(m["Body"]) for m in messages if channel_of(m) == f"g{group}"] == list(range(group, 30, 2))


def test_only_a_fifo_queue_gets_the_ids_and_no_envelope_is_signed(fifo_topic, ordered, jobs):
    for queue in (ordered, jobs):
        fifo_topic.subscribe(queue)
    reply = fifo_topic.publish("text", MessageGroupId="g")
    [[in_order], [plain]] = take(ordered), take(jobs)
    members = ["Type", "MessageId", "SequenceNumber", "TopicArn", "Message", "Timestamp", "UnsubscribeURL"]
    for envelope in map(json.loads, bodies([in_order, plain])):
        assert (list(envelope), identity(envelope)) == (members, identity(reply))
    assert channel_of(in_order) == "g"
    assert in_order["Attributes"]["MessageDeduplicationId"] == hashlib.sha256(b"text").hexdigest()
    assert in_order["Attributes"]["SequenceNumber"] != reply["SequenceNumber"]
    assert {"MessageGroupId", "MessageDeduplicationId", "SequenceNumber"}.isdisjoint(plain["Attributes"])


def test_a_dead_letter_queue_has_the_endpoints_type(sqs, fifo_topic, ordered, jobs, create):
    dead, dead_in_order = create("-dead"), create("-dead.fifo")
    for queue, fitting, other in [(ordered, dead_in_order, dead), (jobs, dead, dead_in_order)]:
        with refused(INVALID, "RedrivePolicy"):
            fifo_topic.subscribe(queue, RedrivePolicy=dead_letters_to(other))
        fifo_topic.subscribe_raw(queue, RedrivePolicy=dead_letters_to(fitting))
        sqs.delete_queue(QueueUrl=queue.url)
    fifo_topic.publish_all("ab", MessageGroupId="g")
    for queue, group in [(dead_in_order, "g"), (dead, None)]:
        assert [(m["Body"], channel_of(m)) for m in take(queue, 2)] == [("a", group), ("b", group)]


def test_archive_and_replay_are_refused_unless_blank(fifo_topic, ordered):
    for holder, name in [(fifo_topic, "ArchivePolicy"), (fifo_topic.subscribe(ordered), "ReplayPolicy")]:
        with refused(INVALID, f"{name} is not supported"):
            holder.set(**{name: {"MessageRetentionPeriod": "30"}})
        for blank in ["", "{}"]:
            holder.set(**{name: blank})
        assert name not in holder.attributes()
