"""RetryDelayMinSeconds and RetryDelayMaxSeconds. The engine's tests check the doubling, on a fake clock."""

import pytest
from harness.admin import Admin
from harness.backups import restored
from harness.oci_sdk import Oci
from harness.queues import Queue, bodies, redrive_policy, refused, wait_for
from harness.sdk import sqs_client
from harness.server import Server, run_sluice
from harness.stomp_clients import Stomp

AN_HOUR = {"RetryDelayMinSeconds": 3600, "RetryDelayMaxSeconds": 3600}


def test_a_failed_message_waits_as_delayed_and_takes_no_slot(make_queue, server, name):
    jobs = make_queue(**AN_HOUR)
    jobs.channel("a").set(MaxInFlight=1)
    jobs.send_all(["fails", "next"], MessageGroupId="a")
    jobs.hide(jobs.receive_one(), 0)
    assert jobs.counts() == (1, 0, 1)
    assert bodies(jobs.receive()) == ["next"]
    [waiting] = Admin(server).get(f"/queues/{name}/messages", state="delayed")["messages"]
    assert (waiting["body"], waiting["state"]) == ("fails", "delayed")
    assert 0.7 * 3_600_000 <= waiting["hiddenUntil"] - waiting["sentAt"] < 3_600_000 + 60_000


def test_a_lease_that_lapses_is_followed_by_the_delay_and_then_by_a_delivery(make_queue):
    jobs = make_queue(RetryDelayMinSeconds=1, RetryDelayMaxSeconds=1)
    jobs.send()
    jobs.receive_one(VisibilityTimeout=1)
    again = jobs.receive_one(WaitTimeSeconds=20, VisibilityTimeout=600)
    assert again["Attributes"]["ApproximateReceiveCount"] == "2"
    jobs.set(**AN_HOUR)
    jobs.hide(again, 1)
    wait_for(lambda: jobs.counts() == (0, 0, 1))


def test_a_waiting_message_holds_its_fifo_group_alone(sqs, name):
    orders = Queue.create(sqs, f"{name}.fifo", FifoQueue="true", ContentBasedDeduplication="true", **AN_HOUR)
    orders.send_all(["fails", "behind it"], MessageGroupId="a")
    failed = orders.receive_one()
    orders.hide(failed, 0)
    orders.send("another group", MessageGroupId="b")
    assert bodies(orders.receive()) == ["another group"]


def test_the_last_lease_before_dead_lettering_adds_no_delay(sqs, name):
    dead = Queue.create(sqs, f"{name}-dead")
    jobs = Queue.create(sqs, name, RedrivePolicy=redrive_policy(dead), **AN_HOUR)
    jobs.send("poison")
    jobs.hide(jobs.receive_one(), 0)
    assert jobs.receive() == []
    assert bodies(dead.receive(WaitTimeSeconds=20)) == ["poison"]


def test_an_oci_update_to_zero_and_a_stomp_nack_both_delay(make_queue, server, name):
    jobs = make_queue(**AN_HOUR)
    same = Oci(server).find_queue(name)
    same.put("through OCI")
    same.update(same.get()[0].receipt, 0)
    client = Stomp(server)
    try:
        client.subscribe(same.id)
        same.put("through STOMP")
        client.settle("nack", client.next_message())
        assert jobs.counts() == (0, 0, 2)
    finally:
        client.close()


@pytest.mark.parametrize(
    ("low", "high", "cause"),
    [
        (0, 5, "RetryDelayMinSeconds"),
        (1, 43_201, "RetryDelayMaxSeconds"),
        (6, 5, "RetryDelayMinSeconds cannot exceed"),
        (5, "", "set together"),
        ("", 5, "set together"),
    ],
)
def test_a_bad_delay_is_named_and_changes_nothing(jobs, low, high, cause):
    with refused("InvalidAttributeValue", cause):
        jobs.set(RetryDelayMinSeconds=low, RetryDelayMaxSeconds=high)
    assert AN_HOUR.keys().isdisjoint(jobs.attributes())


@pytest.mark.one_process
def test_the_delay_survives_a_crash_and_a_backup(tmp_path):
    def due_at(server):
        [waiting] = Admin(server).get("/queues/jobs/messages", state="delayed")["messages"]
        return waiting["hiddenUntil"]

    with Server(tmp_path) as server:
        jobs = Queue.create(sqs_client(server.url), "jobs", **AN_HOUR)
        jobs.send()
        jobs.hide(jobs.receive_one(), 0)
        due = due_at(server)
        server.crash_and_restart()
        assert due_at(server) == due
    run_sluice("backup", *server.flags[:2], tmp_path / "copy")
    with restored(tmp_path / "copy", tmp_path / "restored", "directory") as copy:
        assert due_at(copy) == due
        assert Queue(sqs_client(copy.url), "jobs").counts() == (0, 0, 1)
