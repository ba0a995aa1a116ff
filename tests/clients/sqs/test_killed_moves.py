"""kill -9 during dead-lettering and move tasks leaves each message in exactly one queue."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.queues import Queue, bodies, redrive_policy, wait_for
from harness.sdk import sqs_client
from harness.server import Server
from harness.wire import Unanswered, Wire

MESSAGES = [f"{number:04}" for number in range(1000)]
KILLS = 8


@pytest.fixture(params=[1, 3], ids=["one-shard", "across-shards"])
def crashing(request, tmp_path):
    with Server(tmp_path, "--shards", str(request.param), "--segment-bytes", "64KiB") as server:
        yield server


def two_queues(server, fifo, receives):
    sqs = sqs_client(server.url)
    suffix, kind = (".fifo", {"FifoQueue": True, "ContentBasedDeduplication": True}) if fifo else ("", {})
    dead = Queue.create(sqs, f"dead{suffix}", **kind)
    return Queue.create(sqs, f"jobs{suffix}", RedrivePolicy=redrive_policy(dead, receives), **kind), dead


def take_all(queue):
    taken = []
    while messages := queue.receive(VisibilityTimeout=600):
        taken += bodies(messages)
        entries = [{"Id": each["Body"], "ReceiptHandle": each["ReceiptHandle"]} for each in messages]
        queue.sqs.delete_message_batch(QueueUrl=queue.url, Entries=entries)
    return taken


def check_all_arrived(source, target):
    wait_for(lambda: source.counts() == (0, 0, 0))
    assert take_all(target) == MESSAGES


def fail_jobs_until_killed(port, url, polls):
    wire = Wire(port)
    with pytest.raises(Unanswered):
        while True:
            wire.call("ReceiveMessage", QueueUrl=url, MaxNumberOfMessages=2, VisibilityTimeout=0)
            polls.append(None)


@pytest.mark.parametrize("fifo", [False, True], ids=["standard", "fifo"])
def test_dead_lettering(crashing, fifo):
    jobs, dead = two_queues(crashing, fifo, receives=1)
    jobs.send_all(MESSAGES, MessageGroupId="g")
    pace = random.Random(1)
    for _ in range(KILLS):
        with ThreadPoolExecutor(1) as pool:
            polls = []
            consumer = pool.submit(fail_jobs_until_killed, crashing.port, jobs.url, polls)
            while len(polls) < 5 and not consumer.done():
                time.sleep(0.001)
            time.sleep(pace.random() / 500)
            crashing.kill()
            consumer.result()
        crashing.start()
    assert dead.counts()[0] > 0

    wait_for(lambda: not any(jobs.receive(VisibilityTimeout=0) for _ in range(100)))
    check_all_arrived(jobs, dead)


@pytest.mark.parametrize("fifo", [False, True], ids=["standard", "fifo"])
def test_a_move_task(crashing, fifo):
    jobs, dead = two_queues(crashing, fifo, receives=1000)
    dead.send_all(MESSAGES, MessageGroupId="g")
    dead.sqs.start_message_move_task(SourceArn=dead.arn, DestinationArn=jobs.arn, MaxNumberOfMessagesPerSecond=500)
    # A task takes its first step as the server starts, so these kills fall in and around that step.
    for kill in range(KILLS):
        time.sleep(kill / 1000)
        crashing.crash_and_restart()

    check_all_arrived(dead, jobs)
    wait_for(lambda: dead.sqs.list_message_move_tasks(SourceArn=dead.arn)["Results"][0]["Status"] == "COMPLETED")
