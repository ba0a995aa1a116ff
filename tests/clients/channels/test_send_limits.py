"""MaxSendsPerSecond. The rates are so low that no allowance returns during a test."""

import pytest
from harness.oci_sdk import Oci, entry
from harness.oci_sdk import refused as oci_refused
from harness.queues import Queue, bodies, outcomes, redrive_policy, refused, wait_for
from harness.stomp_clients import BareStomp, frame


@pytest.fixture(params=[1, 8], ids=["one partition", "eight partitions"])
def limited(request, make_queue):
    """Each free tenant may send one message."""
    queue = make_queue(ChannelSeparator="/", Partitions=request.param)
    queue.channel("free/*").set(MaxSendsPerSecond=0.001)
    return queue


def test_a_batch_fails_only_in_the_entries_of_the_tenant_at_fault(limited):
    channels = ["free/a/1", "free/a/2", "free/b/1", "paid/c", "paid/c", "free/a/1"]
    reply = limited.send_batch({"MessageBody": "job", "MessageGroupId": channel} for channel in channels)
    assert outcomes(reply) == ["ok", "RequestThrottled", "ok", "ok", "ok", "RequestThrottled"]
    with refused("RequestThrottled", "MaxSendsPerSecond", status=403):
        limited.channel("free/b/2").send()
    assert limited.counts() == (4, 0, 0)


def test_the_limit_outlasts_a_tenants_last_message(limited):
    tenant = limited.channel("free/a/1")
    tenant.send()
    tenant.delete(tenant.receive_one())
    with refused("RequestThrottled", status=403):
        tenant.send()


def test_oci_refuses_a_whole_put_without_a_429(limited, server, name):
    same = Oci(server).find_queue(name)
    same.put(entry("larger than the burst", "free/a/1"), entry("but the allowance is full", "free/a/1"))
    with oci_refused(400, "LimitExceeded", "MaxSendsPerSecond"):
        same.put(entry("refused with it", "free/b/1"), entry("too fast", "free/a/2"))
    same.put(entry("has its allowance still", "free/b/1"))
    assert limited.counts() == (3, 0, 0)


def test_stomp_names_the_limit(limited, server, name):
    limited.channel("free/a").send()
    client = BareStomp(server)
    client.connect()
    client.write(frame("SEND", b"too fast", destination=f"{Oci(server).find_queue(name).id}/free/a"))
    assert "MaxSendsPerSecond" in client.complaint()
    client.close()
    assert limited.counts() == (1, 0, 0)


def test_a_refused_fifo_message_is_not_remembered_as_sent(sqs, name):
    orders = Queue.create(sqs, f"{name}.fifo", FifoQueue="true", ContentBasedDeduplication="true")
    orders.channel("a").set(MaxSendsPerSecond=0.001)
    first = orders.send("first", MessageGroupId="a")
    assert orders.send("first", MessageGroupId="a")["MessageId"] == first["MessageId"]
    with refused("RequestThrottled", status=403):
        orders.send("second", MessageGroupId="a")
    orders.channel("a").set(MaxSendsPerSecond="")
    orders.send("second", MessageGroupId="a")
    assert bodies(orders.receive()) == ["first", "second"]


def test_a_dead_letter_is_not_a_send(sqs, name):
    dead = Queue.create(sqs, f"{name}-dead")
    dead.channel("a").set(MaxSendsPerSecond=0.001)
    jobs = Queue.create(sqs, name, RedrivePolicy=redrive_policy(dead))
    jobs.send_all(range(3), MessageGroupId="a")
    jobs.receive(VisibilityTimeout=0)
    assert jobs.receive() == []
    wait_for(lambda: dead.counts() == (3, 0, 0))
