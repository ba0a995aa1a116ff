import time

import pytest
from harness.polls import PROMPTLY
from harness.queues import Queue, bodies, channel_of
from harness.sdk import sqs_client


def glance(queue, limit=1):
    """A short poll that leaves the queue as it was."""
    return queue.receive(limit, VisibilityTimeout=0)


@pytest.mark.parametrize("protocol", ["json", "query"])
def test_the_wait_is_the_requests_even_if_zero_and_else_the_queues(server, name, protocol):
    queue = Queue.create(sqs_client(server.url, protocol), name, ReceiveMessageWaitTimeSeconds=20)
    start = time.monotonic()
    assert queue.receive(WaitTimeSeconds=0) == []
    assert queue.receive(WaitTimeSeconds=1) == []
    assert 0.99 < time.monotonic() - start < PROMPTLY

    queue.send(DelaySeconds=1)
    assert bodies(queue.receive()) == ["hello"]


@pytest.mark.parametrize("partitions", [1, 8])
def test_by_default_a_poll_answers_at_once_even_if_empty(make_queue, partitions):
    queue = make_queue(Partitions=partitions)
    queue.send(DelaySeconds=PROMPTLY)
    assert [queue.receive() for _ in range(20)] == [[]] * 20
    assert queue.counts() == (0, 0, 1)


@pytest.mark.parametrize("attributes", [{}, {"Partitions": 8, "ShortPollSample": 8}])
def test_a_poll_that_asks_every_partition_never_misses(make_queue, attributes):
    queue = make_queue(**attributes)
    for number in range(40):
        queue.send(str(number))
        assert bodies(queue.receive()) == [str(number)]


@pytest.mark.parametrize("selector", ["tenant-{}", "tenant-*"])
def test_a_poll_with_a_selector_never_misses(make_queue, selector):
    queue = make_queue(Partitions=16, ShortPollSample=1)
    for number in range(40):
        queue.send(str(number), MessageGroupId=f"tenant-{number}")
        assert bodies(queue.channel(selector.format(number)).receive()) == [str(number)]


@pytest.mark.parametrize("attributes", [{"Partitions": 2}, {"Partitions": 16, "ShortPollSample": 1}])
def test_with_several_partitions_a_poll_can_be_falsely_empty(make_queue, attributes):
    queue = make_queue(**attributes)
    queue.send()
    # Either result has odds above 1 in 200, so 5,000 polls lack it less than once in 1e10.
    assert any(not glance(queue) for _ in range(5000))
    assert any(glance(queue) for _ in range(5000))


def test_a_partition_with_a_ready_channel_is_asked_more_often(make_queue):
    queue = make_queue(Partitions=16, ShortPollSample=1)
    queue.channel("acme").send_all("ab")  # One is ready even while the other is being received.
    # It weighs 9 against 15 others of 1, so about 150 polls find it, and 76 or fewer less than once in 1e11.
    assert sum(len(glance(queue)) for _ in range(400)) > 76  # Equal weights would give about 25.


def test_the_default_sample_is_half_of_the_partitions_rounded_up(make_queue):
    queue = make_queue(Partitions=3)
    queue.channel("acme").send_all("ab")  # One is ready even while the other is being received.
    # Asking two misses about 11 times, and 45 or more less than once in 1e14. Asking one would miss about 109 times.
    assert sum(not glance(queue) for _ in range(600)) < 45


def test_repeated_polls_reach_every_message(make_queue):
    queue = make_queue(Partitions=8, ShortPollSample=1, VisibilityTimeout=600)
    for number in range(30):
        queue.send(str(number), **({"MessageGroupId": f"g{number}"} if number % 2 else {}))
    received = []
    while len(received) < 30:
        received += bodies(queue.receive())
    assert sorted(map(int, received)) == list(range(30))


def test_a_flood_buys_its_partition_no_odds(make_queue):
    queue = make_queue(Partitions=4, ShortPollSample=1, ChannelScheduling="random")
    queue.channel("flood").send_all(range(300))
    queue.channel("quiet").send_all(range(2))
    picks = []
    while len(picks) < 300:
        picks += map(channel_of, glance(queue))
    assert 90 < picks.count("quiet") < 210  # By Hoeffding's bound, wrong less than once in 1e10.
