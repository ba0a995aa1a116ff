import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness.oci_sdk import Oci
from harness.polls import PROMPTLY, ParkedPoll, answered
from harness.queues import Queue, bodies
from harness.sdk import sqs_client


@pytest.fixture(params=[1, 8], ids=["one partition", "eight partitions"])
def attributes(request):
    return {"Partitions": request.param, "ShortPollSample": 1, "VisibilityTimeout": 600}


@pytest.fixture
def jobs(make_queue, attributes):
    return make_queue(**attributes)


def take(queue, **parameters):
    return queue.receive_one(WaitTimeSeconds=20, **parameters)


def test_a_poll_asks_every_partition(jobs):
    for number in range(30):
        jobs.send(str(number))
        assert bodies(jobs.receive(WaitTimeSeconds=1)) == [str(number)]


def test_a_poll_is_empty_only_when_its_wait_ends(jobs):
    start = time.monotonic()
    assert jobs.receive(WaitTimeSeconds=1) == []
    assert 0.99 < time.monotonic() - start < PROMPTLY


def test_a_queues_longer_wait_from_oci_is_cut_to_20_seconds(server, sqs, name):
    Oci(server).create_queue(display_name=name, timeout_in_seconds=30)
    queue = Queue.create(sqs, name)
    start = time.monotonic()
    assert queue.receive() == []
    assert 19.99 < time.monotonic() - start < 30


def test_a_poll_leases_no_more_than_it_returns(jobs):
    for number in range(24):
        jobs.send(MessageGroupId=f"g{number}")
    taken = 0
    while taken < 24:
        messages = jobs.receive(3, WaitTimeSeconds=20)
        assert 1 <= len(messages) <= 3
        taken += len(messages)
        assert jobs.counts() == (24 - taken, taken, 0)


def test_a_send_wakes_a_poll_which_does_not_wait_to_fill_up(jobs):
    poll = ParkedPoll(jobs, MaxNumberOfMessages=10)
    assert not answered([poll], within=0.1)
    jobs.send()
    assert bodies(poll.messages()) == ["hello"]


def test_the_end_of_a_delay_wakes_a_poll(jobs):
    poll = ParkedPoll(jobs)
    start = time.monotonic()
    jobs.send(DelaySeconds=1)
    assert bodies(poll.messages()) == ["hello"]
    assert time.monotonic() - start > 0.99


def test_a_lapsed_lease_wakes_a_poll(jobs):
    jobs.send()
    take(jobs, VisibilityTimeout=1)
    assert bodies(ParkedPoll(jobs).messages()) == ["hello"]


@pytest.mark.parametrize("seconds", [0, 1])
def test_a_released_or_shortened_lease_wakes_a_poll(jobs, seconds):
    jobs.send()
    message = take(jobs)
    poll = ParkedPoll(jobs)
    jobs.hide(message, seconds)
    assert bodies(poll.messages()) == ["hello"]


def test_deleting_the_queue_wakes_its_polls(sqs, jobs):
    polls = [ParkedPoll(queue) for queue in (jobs, jobs.channel("a"), jobs.channel("a*"))]
    sqs.delete_queue(QueueUrl=jobs.url)
    for poll in polls:
        status, output = poll.answer()
        assert (status, output["__type"]) == (400, "com.amazonaws.sqs#QueueDoesNotExist")


def test_a_poll_waits_on_through_a_purge_and_a_change_of_settings(sqs, jobs):
    poll = ParkedPoll(jobs)
    sqs.purge_queue(QueueUrl=jobs.url)
    jobs.set(VisibilityTimeout=500)
    jobs.send()
    assert bodies(poll.messages()) == ["hello"]


def test_one_message_wakes_one_poll(jobs):
    polls = [ParkedPoll(jobs) for _ in range(5)]
    for number in range(5):
        jobs.send(str(number))
        [woken] = answered(polls, within=PROMPTLY)
        polls.remove(woken)
        assert bodies(woken.messages()) == [str(number)]
        assert not answered(polls, within=0.05)


@pytest.mark.parametrize("channels", [1, 10])
def test_no_poll_stays_parked_beside_a_deliverable_message(jobs, channels):
    polls = [ParkedPoll(jobs) for _ in range(10)]
    jobs.send_batch({"MessageBody": str(number), "MessageGroupId": f"g{number % channels}"} for number in range(10))
    assert sorted(body for poll in polls for body in bodies(poll.messages())) == list("0123456789")


def test_busy_consumers_get_each_message_once_and_are_never_left_waiting(jobs):
    def consume():
        return [take(jobs)["Body"] for _ in range(25)]

    with ThreadPoolExecutor(8) as pool:
        consumers = [pool.submit(consume) for _ in range(8)]
        for start in range(0, 200, 4):
            jobs.send_all(range(start, start + 4))
        assert sorted(int(body) for consumer in consumers for body in consumer.result()) == list(range(200))


@pytest.mark.parametrize("selector", [None, "acme", "ac*"])
def test_a_poll_whose_client_hung_up_takes_nothing(jobs, selector):
    ParkedPoll(jobs.channel(selector) if selector else jobs).hang_up()
    jobs.send(MessageGroupId="acme")
    assert jobs.counts() == (1, 0, 0)
    assert take(jobs)["Attributes"]["ApproximateReceiveCount"] == "1"


def test_a_message_passes_over_polls_that_hung_up_to_one_that_waits(jobs):
    first, waiting, last = (ParkedPoll(jobs) for _ in range(3))
    first.hang_up()
    last.hang_up()
    jobs.send()
    assert bodies(waiting.messages()) == ["hello"]


def test_sigterm_answers_parked_polls_empty_and_exits_cleanly(own_server, attributes):
    jobs = Queue.create(sqs_client(own_server.url), "jobs", **attributes)
    polls = [ParkedPoll(queue) for queue in (jobs, jobs, jobs.channel("a"), jobs.channel("a*"))]
    start = time.monotonic()
    own_server.stop()
    assert time.monotonic() - start < PROMPTLY
    assert [poll.answer() for poll in polls] == [(200, {})] * 4


@pytest.mark.one_process
def test_parked_polls_cost_no_thread_and_no_processor_time(own_server, attributes):
    def usage():
        fields = Path(f"/proc/{own_server.process.pid}/stat").read_text().rpartition(")")[2].split()
        return {"threads": int(fields[17]), "ticks": int(fields[11]) + int(fields[12])}

    def idles():
        before = usage()
        time.sleep(0.5)
        return usage() == before

    jobs = Queue.create(sqs_client(own_server.url), "jobs", **attributes)
    threads = usage()["threads"]
    polls = [ParkedPoll(jobs) for _ in range(50)]
    assert any(idles() for _ in range(8))
    assert usage()["threads"] == threads
    assert not answered(polls, within=0)
