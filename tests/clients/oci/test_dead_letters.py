import pytest
from harness.oci_sdk import Oci, entry, eventually, refused
from harness.polls import PROMPTLY
from harness.queues import Queue


@pytest.fixture
def strict(sdk, name):
    """A queue that gives each message one delivery."""
    return sdk.create_queue(display_name=name, dead_letter_queue_delivery_count=1)


def kill(queue, *entries):
    """Puts the entries, and waits until they are dead letters."""
    expected = queue.dead_count() + len(entries)
    queue.put(*entries)
    for _ in entries:
        queue.get(visibility_in_seconds=0)
    eventually(queue.dead_count, expected)


def test_a_message_is_delivered_exactly_n_times_and_then_keeps_everything(sdk):
    queue = sdk.create_queue(dead_letter_queue_delivery_count=3)
    queue.put(entry("poison", "acme", {"k": "v"}))
    deliveries = [queue.get(visibility_in_seconds=0)[0] for _ in range(3)]
    assert [message.delivery_count for message in deliveries] == [1, 2, 3]
    assert queue.get() == []

    [dead] = queue.dead_letters.get(timeout_in_seconds=PROMPTLY)
    for field in ("id", "content", "metadata", "created_at", "expire_after"):
        assert getattr(dead, field) == getattr(deliveries[0], field)
    assert dead.delivery_count == 4
    assert queue.dead_letters.update(dead.receipt, 0).id == dead.id
    assert [queue.dead_letters.get(visibility_in_seconds=0)[0].delivery_count for _ in range(2)] == [5, 6]


def test_it_moves_when_the_last_lease_lapses_without_waiting_for_a_poll(strict):
    strict.put("finished", "abandoned")
    [finished] = strict.get(visibility_in_seconds=600)
    assert strict.dead_count() == 0
    strict.get(visibility_in_seconds=1)
    eventually(strict.dead_count, 1)
    strict.delete(finished.receipt)
    assert (strict.counts(), strict.dead_letters.contents(limit=20)) == ((0, 0), ["abandoned"])


def test_a_count_of_zero_moves_nothing_and_lowering_it_leaves_what_is_in_flight(queue):
    queue.put("job")
    for _ in range(21):
        queue.get(visibility_in_seconds=0)
    [held] = queue.get(visibility_in_seconds=600)
    queue.change(dead_letter_queue_delivery_count=1)
    assert (queue.counts(), queue.dead_letters.get()) == ((0, 1), [])
    queue.update(held.receipt, 0)
    eventually(queue.dead_count, 1)


def test_dead_letters_have_channels_stats_and_receipts_of_their_own(strict):
    kill(strict, entry("12345", "a"), entry("6", "b"))
    dead = strict.dead_letters
    assert (strict.channels(), dead.channels()) == ([], ["a", "b"])
    [message] = dead.get(channel_filter="a")
    assert dead.stats(channel_id="a") == strict.stats(channel_id="a")
    stats = strict.stats(channel_id="a").dlq
    assert (stats.visible_messages, stats.in_flight_messages, stats.size_in_bytes) == (0, 1, 5)
    with refused(400, "InvalidParameter", "receipt"):
        strict.delete(message.receipt)
    dead.delete(message.receipt)
    assert dead.channels() == ["b"]


def test_the_dead_letter_queue_takes_no_put_and_no_admin_call(sdk, queue):
    dead = queue.dead_letters
    with refused(400, "InvalidParameter", "dead-letter queue"):
        dead.put("job")
    for call in (dead.model, dead.change, dead.purge, dead.dead_letters.get, lambda: sdk.admin.delete_queue(dead.id)):
        with refused(404, "NotAuthorizedOrNotFound"):
            call()
    sdk.admin.delete_queue(queue.id)
    with refused(404, "NotAuthorizedOrNotFound"):
        dead.get()


@pytest.mark.parametrize(
    ("purge_type", "live", "dead"),
    [("NORMAL", ["b"], ["a", "b"]), ("DLQ", ["a", "b"], ["b"]), ("BOTH", ["b"], ["b"])],
)
def test_a_purge_goes_by_type_and_channel(strict, purge_type, live, dead):
    entries = entry("job", "a"), entry("job", "b")
    kill(strict, *entries)
    strict.put(*entries)
    strict.purge(purge_type, channel_ids=["a"])
    assert (strict.channels(), strict.dead_letters.channels()) == (live, dead)


def test_dead_letters_fill_the_queue_but_not_their_channel(strict, sqs, name):
    Queue(sqs, sqs.get_queue_url(QueueName=name)["QueueUrl"]).set(MaxQueueBytes=1000)
    strict.change(channel_consumption_limit=50)
    half = entry("x" * 500, "a")
    kill(strict, half)
    strict.put(half)
    with refused(400, "LimitExceeded", "queue is full"):
        strict.put("x")
    strict.purge("DLQ")
    strict.put("x")


def test_retention_ends_a_message_wherever_it_is_and_dead_letters_nothing(sdk):
    queue = sdk.create_queue(retention_in_seconds=10, dead_letter_queue_delivery_count=1)
    kill(queue, "dead")
    queue.put("held", "waiting")
    queue.get(visibility_in_seconds=600)
    assert (queue.counts(), queue.dead_count()) == ((1, 1), 1)
    eventually(lambda: (queue.counts(), queue.dead_count()), ((0, 0), 0), seconds=10 + PROMPTLY)


def test_dead_letters_and_delivery_counts_survive_a_crash(own_server):
    queue = Oci(own_server).create_queue(dead_letter_queue_delivery_count=1, visibility_in_seconds=600)
    kill(queue, entry("held dead", "a"), entry("dead", "a"))
    [held_dead] = queue.dead_letters.get()
    queue.put("on its last lease", "on its way")
    [last] = queue.get()
    queue.get(visibility_in_seconds=0)

    own_server.crash_and_restart()
    queue.dead_letters.delete(held_dead.receipt)
    queue.update(last.receipt, 0)
    eventually(queue.dead_count, 3)
    assert queue.counts() == (0, 0)
    found = [content for _ in range(2) for content in queue.dead_letters.contents(limit=20)]
    assert sorted(found) == ["dead", "on its last lease", "on its way"]
