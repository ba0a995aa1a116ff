"""Why a message, a channel and a queue wait, in the admin API and on the command line."""

import re
import uuid

import pytest
from harness.admin import Admin
from harness.commands import Sluice
from harness.oci_sdk import Oci, entry
from harness.queues import Queue, redrive_policy, wait_for
from harness.sdk import sqs_as
from harness.stomp_clients import Stomp
from harness.waiting import make_polled, make_waiting

REASONS = ["noConsumer", "delayed", "inFlight", "paused", "inFlightCap", "rateCap", "behind", "retryDelay", "spent"]


@pytest.fixture(scope="module")
def waiting(sqs):
    return make_waiting(sqs, f"q-{uuid.uuid4().hex[:16]}")


def why(admin, queue, message_id, **query):
    [message] = admin.get(f"/queues/{queue}/messages", id=message_id, **query)["messages"]
    return message["waits"]


@pytest.mark.parametrize("reason", REASONS)
def test_each_reason_is_given_for_a_message(server, waiting, reason):
    one = waiting[reason]
    first = why(Admin(server), one.queue, one.id)[0]
    assert first["reason"] == reason and re.match(one.words, first["text"])
    assert re.search(rf"\nWhy +{one.words}", Sluice(server)("explain", one.queue, "--id", one.id))


@pytest.mark.parametrize("reason", REASONS[:-1])
def test_each_reason_is_given_for_a_channel_and_a_queue(server, waiting, reason):
    one = waiting[reason]
    for narrowed in [{"channel": one.channel}, {}]:
        waits = Admin(server).get(f"/queues/{one.queue}/waits", **narrowed)["waits"]
        [row] = [each for each in waits if re.match(one.words, each["text"])]
        assert (row["reason"], row["channel"]) == (reason.replace("retryDelay", "delayed"), one.channel)
        assert row["messages"] == (3 if reason == "inFlight" and not narrowed else 1)
        assert re.search(one.words, Sluice(server)("explain", one.queue, *(f"-c{each}" for each in narrowed.values())))


@pytest.mark.parametrize("reason", ["turn", "outranked"])
def test_the_reasons_that_last_while_consumers_poll(server, sqs, name, reason):
    waiting, poll = make_polled(sqs, name)
    one, admin, sluice = waiting[reason], Admin(server), Sluice(server)
    for look in [
        lambda: why(admin, one.queue, one.id)[0]["text"],
        lambda: str(admin.get(f"/queues/{one.queue}/waits", channel=one.channel)),
        lambda: sluice("peek", one.queue, "--id", one.id),
        lambda: sluice("explain", one.queue),
    ]:
        wait_for(lambda look=look: poll() or re.search(one.words, look()))


def test_a_poll_of_any_partition_counts_for_all(server, make_queue, name):
    queue = make_queue(Partitions=8, VisibilityTimeout=3600)
    for tenant in range(40):
        queue.send_all(range(10), MessageGroupId=str(tenant))
    admin = Admin(server)
    assert [(row["reason"], row["channels"]) for row in admin.get(f"/queues/{name}/waits")["waits"]] == [
        ("noConsumer", 40)
    ]

    def reasons_after_a_poll():
        queue.receive_one()
        return [row["reason"] for row in admin.get(f"/queues/{name}/waits")["waits"]]

    # A slow machine may have to try again.
    assert ["turn", "inFlight"] in (reasons_after_a_poll() for _ in range(3))


def test_the_holder_is_named_for_every_api_and_only_to_those_who_may_know(guarded):
    name = f"ours-{uuid.uuid4().hex[:16]}"
    queue = Oci(guarded).create_queue(display_name=name, visibility_in_seconds=3600)
    ids = [each.id for each in queue.put(*(entry("x", channel) for channel in ["sqs", "oci", "stomp"]))]
    Queue(sqs_as(guarded, "receiver"), name).channel("sqs").receive_one()
    queue.get(channel_filter="oci")
    subscriber = Stomp(guarded)
    subscriber.subscribe(f"{queue.id}/stomp")
    subscriber.next_message()
    holders = [why(Admin(guarded), name, each)[0] for each in ids]
    subscriber.close()
    assert [(each["key"], each["address"]) for each in holders] == [
        (key, "127.0.0.1") for key in ["receiver", "test", "test"]
    ]
    [row] = Admin(guarded, "sender").get(f"/queues/{name}/waits")["waits"]
    assert row["messages"] == 3 and not {"key", "address", "id"} & set(row) and "127.0.0.1" not in row["text"]


@pytest.mark.one_process
def test_a_restart_forgets_only_the_holder(own_server, name):
    queue = Queue.create(sqs_as(own_server, "test"), name, VisibilityTimeout=3600)
    sent = queue.send()["MessageId"]
    queue.receive_one()
    own_server.crash_and_restart()
    [wait] = why(Admin(own_server), name, sent)
    assert "address" not in wait and "forgotten" in wait["text"] and wait["until"] - wait["since"] == 3_600_000


def test_a_dead_letter_says_where_it_came_from_when_and_after_how_many_receives(server, sqs, name):
    dead = Queue.create(sqs, f"{name}-dead")
    queue = Queue.create(sqs, name, RedrivePolicy=redrive_policy(dead, 2), VisibilityTimeout=0)
    sent = queue.send()["MessageId"]
    assert [len(queue.receive()) for _ in range(3)] == [1, 1, 0]
    dead.receive_one()
    page = Admin(server).get(f"/queues/{name}-dead/messages", id=sent)
    [letter] = page["messages"]
    assert (letter["deadLetterOf"], letter["deadLetteredAfterReceives"], letter["receives"]) == (name, 2, 3)
    assert letter["sentAt"] <= letter["deadLetteredAt"] < page["now"] + 1000
    shown = Sluice(server)("peek", f"{name}-dead", "--id", sent)
    assert re.search(rf"Dead-lettered +\S+Z, after 2 receives\nDead letter of +{name}\n", shown)
    sqs.delete_queue(QueueUrl=queue.url)
    assert "(a deleted queue)" in Sluice(server)("peek", f"{name}-dead", "--id", sent)


def test_a_queue_with_groups_points_to_them_and_an_empty_one_says_so(server, name):
    Oci(server).create_grouped_queue(display_name=name).add_group()
    process = Sluice(server).start("explain", name)
    output, note = process.communicate()
    assert output == b"No message waits.\n" and f"{name}:group-".encode() in note
