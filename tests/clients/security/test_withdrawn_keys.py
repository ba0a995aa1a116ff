"""A key that is revoked, expires or leaves the config file stops working for what it has left waiting."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import oci_sdk
from harness.admin import Admin
from harness.guarded import SECRET, key_entry
from harness.managed_keys import SignedPoll, create_key, key_flags, queue_as, subscriber, wait_for_polls
from harness.oci_sdk import Oci
from harness.polls import PROMPTLY
from harness.queues import Queue, bodies, refused, wait_for
from harness.sdk import sqs_as
from harness.server import Server


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, *key_flags(tmp_path)) as running:
        yield running


@pytest.fixture
def jobs(server):
    return Queue.create(sqs_as(server), "jobs")


def configure(server, directory, *entries):
    (directory / "sluice.toml").write_text("\n".join([key_entry("test", manage=["*"]), *entries]))
    reloads = server.output.count("Reloaded")
    nodes = getattr(server, "nodes", [server])
    for node in nodes:
        node.process.send_signal(signal.SIGHUP)
    wait_for(lambda: server.output.count("Reloaded") == reloads + len(nodes))


@pytest.mark.parametrize("end", ["revoked", "expired", "removed"])
def test_its_polls_and_sessions_are_ended(server, tmp_path, jobs, end):
    sdk = Oci(server, "worker")
    if end == "removed":
        key = "worker", SECRET
        configure(server, tmp_path, key_entry("worker", receive=["jobs"]))
    else:
        key = create_key(Admin(server), "worker", expires="6s" if end == "expired" else "never", receive=["jobs"])
    queue = sdk.find_queue("jobs")
    with ThreadPoolExecutor() as pool:
        oci_poll = pool.submit(queue.get, timeout_in_seconds=30)
        poll = SignedPoll(server, key, "jobs")
        session = subscriber(server, key, queue.id)
        bystander = SignedPoll(server, ("test", SECRET), "jobs")
        wait_for_polls(server, "jobs", 4)
        if end == "revoked":
            Admin(server).call("DELETE", "/keys/worker")
        elif end == "removed":
            configure(server, tmp_path)

        assert "revoked, or has expired" in poll.complaint()
        assert "The login must be" in session.complaint()
        with oci_sdk.refused(401, "NotAuthenticated"):
            oci_poll.result(PROMPTLY)
    with refused("InvalidClientTokenId", status=403):
        queue_as(server, key, "jobs").receive()
    jobs.send("for the others")
    assert bodies(bystander.messages()) == ["for the others"]


@pytest.mark.parametrize("api", ["SQS", "STOMP"])
def test_a_message_sent_right_after_the_revocation_goes_to_another_untouched(server, jobs, api):
    admin = Admin(server)
    key = create_key(admin, "worker", receive=["jobs"])
    queue_id = Oci(server).find_queue("jobs").id
    waiting = SignedPoll(server, key, "jobs") if api == "SQS" else subscriber(server, key, queue_id)
    wait_for_polls(server, "jobs", 1)
    admin.call("DELETE", "/keys/worker")
    jobs.send("private")
    assert "private" not in waiting.complaint()
    assert jobs.receive_one(WaitTimeSeconds=PROMPTLY)["Attributes"]["ApproximateReceiveCount"] == "1"


def test_a_new_key_of_the_same_id_does_not_inherit_a_poll(server, jobs):
    admin = Admin(server)
    poll = SignedPoll(server, create_key(admin, "worker", receive=["jobs"]), "jobs")
    wait_for_polls(server, "jobs", 1)
    admin.call("DELETE", "/keys/worker")
    create_key(admin, "worker", receive=["jobs"])
    assert "revoked" in poll.complaint()


def test_a_poll_outlasts_a_reload_unless_its_key_has_other_grants(server, tmp_path, jobs):
    configure(server, tmp_path, key_entry("worker", receive=["jobs"]))
    demoted, kept = (SignedPoll(server, (key_id, SECRET), "jobs") for key_id in ("worker", "test"))
    wait_for_polls(server, "jobs", 2)
    configure(server, tmp_path, key_entry("worker", send=["jobs"]))
    assert demoted.messages() == []
    jobs.send()
    assert bodies(kept.messages()) == ["hello"]
