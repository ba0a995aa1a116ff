"""A policy's Deny on a channel's ARN holds however the call reaches that channel."""

import json
from contextlib import closing

import pytest
from harness.admin import Admin, AdminError
from harness.guarded import SECRET
from harness.metrics import scrape
from harness.oci_sdk import Oci, entry
from harness.oci_sdk import refused as oci_refused
from harness.queues import Queue, bodies, outcomes, redrive_policy, refused
from harness.sdk import sqs_as
from harness.stomp_clients import BareStomp, frame


def deny(queue, resource, action="sqs:*"):
    who = {"AWS": "arn:aws:iam::000000000000:user/manager"}
    denial = {"Effect": "Deny", "Principal": who, "Action": action, "Resource": resource}
    queue.set(Policy=json.dumps({"Statement": denial}))


def denied():
    return refused("AccessDenied", "not authorized", 403)


@pytest.fixture
def receipt(jobs):
    """Of a message in vip/1, which is denied to the key "manager". Another waits there."""
    jobs.channel("vip/1").send_all(["held", "waiting"])
    deny(jobs, f"{jobs.arn}~vip/*")
    return jobs.receive_one(VisibilityTimeout=600)["ReceiptHandle"]


def test_it_holds_through_the_queues_own_url(guarded, jobs, receipt):
    manager = Queue(sqs_as(guarded, "manager"), jobs.url)
    message = {"ReceiptHandle": receipt}
    for forbidden in [
        lambda: manager.send(MessageGroupId="vip/1"),
        manager.channel("vip/1").send,
        manager.receive,
        manager.channel("v*").receive,
        manager.counts,
        lambda: manager.delete(message),
        lambda: manager.channel("plain").hide(message, 0),
        lambda: manager.channel("*").set(Paused="true"),
        lambda: manager.set(Policy=""),
        lambda: manager.sqs.purge_queue(QueueUrl=jobs.url),
        lambda: manager.sqs.delete_queue(QueueUrl=jobs.url),
    ]:
        with denied():
            forbidden()
    batch = [{"MessageBody": group, "MessageGroupId": group} for group in ("vip/1", "plain")]
    assert outcomes(manager.send_batch(batch)) == ["AccessDenied", "ok"]
    manager.delete(manager.channel("plain").receive_one())
    assert jobs.counts() == (1, 1, 0)


def test_it_holds_through_the_other_apis(guarded, jobs, name, receipt):
    queue = Oci(guarded).find_queue(name)
    queue.client = Oci(guarded, "manager").client
    for forbidden in [lambda: queue.put("x", entry("x", "vip/1")), queue.get, queue.channels]:
        with oci_refused(404, "NotAuthorizedOrNotFound", "not authorized"):
            forbidden()
    for command, headers in [
        ("SEND", {"destination": f"{queue.id}/vip/1"}),
        ("SUBSCRIBE", {"destination": queue.id, "id": "s", "ack": "client-individual"}),
        ("ACK", {"id": receipt}),
    ]:
        with closing(BareStomp(guarded)) as client:
            client.connect(login="manager", passcode=SECRET)
            client.write(frame(command, **headers))
            assert "not authorized" in client.complaint()
    for path in ("", "/messages", "/channels"):
        with pytest.raises(AdminError, match="403 AccessDenied"):
            Admin(guarded, "manager").get(f"/queues/{name}{path}")
    assert name not in scrape(guarded, f"manager:{SECRET}")
    assert jobs.counts() == (1, 1, 0)


def test_dead_letters_cannot_be_steered_into_a_denied_channel(guarded, jobs, name):
    deny(jobs, f"{jobs.arn}~vip/*", "sqs:SendMessage")
    with denied():
        Queue.create(sqs_as(guarded, "manager"), f"{name}-source", RedrivePolicy=redrive_policy(jobs))


@pytest.mark.parametrize("spelling", ["~vip.fifo", ".fifo~vip"])
def test_a_fifo_queues_channel_has_two_spellings(guarded, sqs, name, spelling):
    jobs = Queue.create(sqs, f"{name}.fifo", FifoQueue="true", ContentBasedDeduplication="true")
    deny(jobs, jobs.arn.removesuffix(".fifo") + spelling, "sqs:SendMessage")
    manager = Queue(sqs_as(guarded, "manager"), jobs.url)
    with denied():
        manager.send("denied", MessageGroupId="vip")
    manager.send("allowed", MessageGroupId="vip2")
    assert bodies(manager.receive()) == ["allowed"]
