import pytest
from harness.queues import Queue, outcomes, refused
from harness.sdk import sqs_client

KILOBYTE = "x" * 1000


def full(what):
    return refused("OverLimit", f"The {what} is full", status=403)


@pytest.mark.parametrize("partitions", [1, 8])
def test_a_full_channel_refuses_its_own_sends_and_no_one_elses(sqs, make_queue, partitions):
    queue = make_queue(Partitions=partitions, MaxQueueBytes=100_000, ChannelConsumptionLimit=2)
    noisy = queue.channel("noisy")
    noisy.send_all([KILOBYTE] * 2)
    with full("channel") as caught:
        noisy.send("x")
    assert caught.type is sqs.exceptions.OverLimit

    reply = queue.send_batch({"MessageBody": KILOBYTE, "MessageGroupId": group} for group in ["a", "noisy", "b"])
    assert outcomes(reply) == ["ok", "OverLimit", "ok"]
    assert noisy.counts() == (2, 0, 0)


def test_a_channel_holds_its_bytes_until_they_are_deleted_or_purged(sqs, make_queue):
    acme = make_queue(MaxQueueBytes=20_000, ChannelConsumptionLimit=10).channel("acme")
    acme.send(KILOBYTE)
    acme.send(KILOBYTE, DelaySeconds=900)
    message = acme.receive_one()
    with full("channel"):
        acme.send("x")
    acme.delete(message)
    acme.send(KILOBYTE)
    sqs.purge_queue(QueueUrl=acme.url)
    acme.send(KILOBYTE * 2)


def test_attributes_count_toward_capacity(make_queue):
    queue = make_queue(MaxQueueBytes=1008)
    queue.send(KILOBYTE, MessageAttributes={"k": {"DataType": "String", "StringValue": "v"}})
    with full("queue"):
        queue.send("x")


def test_messages_without_a_channel_are_held_only_to_the_queues_limit(make_queue):
    queue = make_queue(MaxQueueBytes=5000, ChannelConsumptionLimit=20)
    assert outcomes(queue.send_batch([{"MessageBody": KILOBYTE}] * 6)) == ["ok"] * 5 + ["OverLimit"]
    with full("queue"):
        queue.channel("acme").send("x")


def test_a_new_limit_applies_at_once_and_deletes_nothing(jobs):
    acme = jobs.channel("acme")
    acme.send_all([KILOBYTE] * 3)
    jobs.set(MaxQueueBytes=10_000, ChannelConsumptionLimit=10)
    with full("channel"):
        acme.send("x")
    assert len(acme.receive()) == 3
    jobs.set(ChannelConsumptionLimit="")
    acme.send("x")


def test_a_channel_is_still_full_after_a_crash(own_server):
    queue = Queue.create(sqs_client(own_server.url), "jobs", MaxQueueBytes=10_000, ChannelConsumptionLimit=10)
    queue.channel("acme").send(KILOBYTE)
    own_server.crash_and_restart()
    with full("channel"):
        queue.channel("acme").send("x")
