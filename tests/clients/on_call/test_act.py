"""Removing, releasing and redriving one message, or one channel's."""

import json
import uuid

import pytest
from harness.admin import Admin, AdminError
from harness.commands import Sluice
from harness.haystack import find_needles
from harness.oci_sdk import Oci, entry
from harness.polls import ParkedPoll
from harness.queues import Queue, bodies, redrive_policy
from harness.sdk import sqs_as


def dead_letter_all(queue):
    """For a queue that allows one receive, and has no visibility timeout."""
    while queue.counts() != (0, 0, 0):
        queue.receive()


@pytest.fixture
def failing(sqs, name):
    """Makes the queue `name`, and gives it with its dead-letter queue."""

    def make(suffix="", **attributes):
        dead = Queue.create(sqs, f"{name}-dead{suffix}", **attributes)
        policy = redrive_policy(dead)
        return Queue.create(sqs, name + suffix, RedrivePolicy=policy, VisibilityTimeout=0, **attributes), dead

    return make


def test_among_many_dead_letters_one_is_found_and_redriven_and_another_removed(server, name):
    find_needles(server, name, 1200)  # More than one step of a search. tests/slow has 50,000.


def test_remove_takes_one_message_in_any_state_and_asks_first(server, make_queue, name):
    queue, sluice = make_queue(Partitions=3), Sluice(server)
    leased = queue.send("leased")["MessageId"]
    lease = queue.receive_one(WaitTimeSeconds=20)
    ready, delayed = queue.send("ready")["MessageId"], queue.send("delayed", DelaySeconds=900)["MessageId"]
    queue.send("kept")
    assert "--yes" in sluice("remove", name, "--id", ready, status=1)
    assert sluice.on_terminal("remove", name, "--id", ready, typed=b"n\n")[0] == 1
    assert "--id" in sluice("remove", name, "--yes", status=2)
    assert "empty" in sluice("remove", name, "--id", "", "--yes", status=2)
    assert queue.counts() == (2, 1, 1)
    for each in (leased, ready, delayed):
        assert sluice("remove", name, "--id", each, "--yes") == f"Removed {each}\n"
    assert "holds no message with that id" in sluice("remove", name, "--id", ready, "--yes", status=1)
    with pytest.raises(AdminError, match="404 NoSuchMessage"):
        Admin(server).call("DELETE", f"/queues/{name}/messages/{ready}")
    queue.delete(lease)
    assert bodies(queue.receive(WaitTimeSeconds=20)) == ["kept"]


def test_release_serves_a_parked_poll_at_once_whatever_the_retry_delay(server, make_queue, name):
    queue, sluice = make_queue(RetryDelayMinSeconds=3600, RetryDelayMaxSeconds=3600), Sluice(server)
    sent = queue.send(DelaySeconds=900)["MessageId"]
    for receives in "12":
        poll = ParkedPoll(queue, WaitTimeSeconds=20, VisibilityTimeout=3600, MessageSystemAttributeNames=["All"])
        assert sluice("release", name, "--id", sent) == f"Released {sent}\n"
        assert [each["Attributes"]["ApproximateReceiveCount"] for each in poll.messages()] == [receives]
    sluice("release", name, "--id", sent)
    assert "was ready already" in sluice("release", name, "--id", sent)


def test_release_warns_of_a_message_with_no_receives_left(server, failing, name):
    queue, _ = failing()
    sent = queue.send()["MessageId"]
    queue.receive_one(VisibilityTimeout=3600)
    assert b"no receives left" in Sluice(server).start("release", name, "--id", sent).communicate()[1]


def test_release_and_remove_take_a_channel(server, make_queue, name):
    queue, sluice = make_queue(Partitions=3), Sluice(server)
    for channel in ["eu-1", "eu-2", "eu-3", "us-1"]:
        queue.send_all("ab", MessageGroupId=channel, DelaySeconds=900)
    assert sluice("release", name, "--channel", "eu-*") == "Released 6 messages\n"
    sluice("remove", name, "--channel", "eu-1", "--yes")
    with pytest.raises(AdminError, match="channel or prefix"):
        Admin(server).call("POST", f"/queues/{name}/release")
    assert queue.counts() == (4, 0, 2)
    assert [(each["action"], each["messages"]) for each in sluice.json("audit", name)[:2]] == [
        ("purge", 2),
        ("release", 6),
    ]


def test_what_was_done_survives_a_crash_and_is_in_the_audit_trail(own_server, name):
    sqs, sluice = sqs_as(own_server, "test"), Sluice(own_server)
    dead = Queue.create(sqs, f"{name}-dead")
    queue = Queue.create(sqs, name, RedrivePolicy=redrive_policy(dead), VisibilityTimeout=0)
    moved, removed = (queue.send(body)["MessageId"] for body in ["moved", "removed"])
    dead_letter_all(queue)
    released = queue.send("released", DelaySeconds=900)["MessageId"]
    [redriven] = sluice.json("redrive", f"{name}-dead", "--id", moved)
    sluice("remove", f"{name}-dead", "--id", removed, "--yes")
    sluice("release", name, "--id", released)
    own_server.crash_and_restart()
    assert dead.counts() == (0, 0, 0) and sorted(bodies(queue.receive(VisibilityTimeout=60))) == ["moved", "released"]
    assert [(each["action"], each.get("messageId"), each.get("newMessageId")) for each in sluice.json("audit")[:3]] == [
        ("release", released, None),
        ("remove", removed, None),
        ("redrive", moved, redriven["newId"]),
    ]


@pytest.mark.parametrize("selector", ["eu-1", "eu-*"])
def test_a_redrive_of_channels_moves_only_those_in_order(server, failing, name, selector):
    queue, dead = failing(".fifo", FifoQueue="true", ContentBasedDeduplication="true")
    channels = ["eu-1", "us-1", "eu-2"]
    for channel in channels:
        queue.send_all([f"{channel} {number:02}" for number in range(40)], MessageGroupId=channel)
    dead_letter_all(queue)
    sluice, moved = Sluice(server), [each for each in channels if each.startswith(selector.rstrip("*"))]
    [redrive] = sluice.json("redrive", f"{name}-dead.fifo", "--channel", selector)
    assert (redrive["channels"], redrive["moved"], redrive["toMove"]) == (selector, 40 * len(moved), 40 * len(moved))
    assert dead.counts()[0] == 120 - queue.counts()[0] == 120 - redrive["moved"]
    for channel in moved:
        held = sluice.json("peek", f"{name}.fifo", "--channel", channel, "--limit", "100")
        assert [each["body"] for each in held] == [f"{channel} {number:02}" for number in range(40)]


def test_a_redrive_of_one_says_why_it_cannot_be_done(server, sqs, failing, name):
    (queue, dead), sluice = failing(), Sluice(server)
    letter = queue.send()["MessageId"]
    dead_letter_all(queue)
    lease = dead.receive_one()
    stray = dead.send("never a dead letter")["MessageId"]
    Queue.create(sqs, f"{name}.fifo", FifoQueue="true")

    def refusal(*flags):
        return sluice("redrive", f"{name}-dead", "--id", *flags, status=1)

    assert "Release it first" in refusal(letter)
    dead.hide(lease, 0)
    assert "not a dead letter" in refusal(stray)
    assert "same type" in refusal(letter, "--to", f"{name}.fifo")
    assert "itself" in refusal(letter, "--to", f"{name}-dead")
    sqs.delete_queue(QueueUrl=queue.url)
    assert "was deleted" in refusal(letter)
    assert dead.counts() == (2, 0, 0)

    other = Queue.create(sqs, f"{name}-other", Partitions=4)
    [moved] = sluice.json("redrive", f"{name}-dead", "--id", stray, "--to", f"{name}-other")
    assert other.receive_one(WaitTimeSeconds=20)["MessageId"] == moved["newId"] != stray


def test_a_groups_dead_letter_returns_to_that_group_alone(server, name):
    queue = Oci(server).create_grouped_queue(display_name=name)
    group = queue.add_group(dead_letter_queue_delivery_count=1)
    [put] = queue.put(entry("for both"))
    group.get(visibility_in_seconds=3600)
    sluice = Sluice(server)
    [leased] = sluice.json("peek", name, "--everywhere", "--state", "in-flight")
    sluice("release", leased["queue"], "--id", str(put.id))
    assert group.dead_count() == 1
    [moved] = sluice.json("redrive", f"{leased['queue']}:dead-letters", "--id", str(put.id))
    assert [each.id for each in group.get()] == [moved["newOciId"]] and queue.contents() == ["for both"]


def test_a_policy_that_denies_a_channel_keeps_its_messages_from_being_acted_on(guarded):
    name = f"ours-{uuid.uuid4().hex[:16]}"
    denial = {"Effect": "Deny", "Principal": "*", "Action": "sqs:PurgeQueue", "Resource": f"{name}~legal"}
    queue = Queue.create(sqs_as(guarded, "test"), name, Policy=json.dumps({"Statement": denial}))
    kept = queue.send(MessageGroupId="legal")["MessageId"]
    for query, code in [
        ({}, "AccessDenied"),
        ({"channel": "legal"}, "AccessDenied"),
        ({"channel": "x"}, "NoSuchMessage"),
    ]:
        with pytest.raises(AdminError, match=code):
            Admin(guarded, "manager").call("DELETE", f"/queues/{name}/messages/{kept}", **query)
    assert queue.counts() == (1, 0, 0)


@pytest.mark.parametrize(
    ("command", "advised"), [("redrive", True), ("peek", True), ("delete", False), ("rule", False)]
)
def test_channel_is_advised_only_where_it_exists(server, command, advised):
    assert ("--channel names one" in Sluice(server)(command, "orders~acme", status=2)) == advised
