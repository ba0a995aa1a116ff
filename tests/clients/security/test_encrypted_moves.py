"""An encrypted message keeps its id and origin when a kill, or a missing master key, holds up its dead-lettering."""

import pytest
from harness.admin import Admin
from harness.cluster import Cluster
from harness.guarded import master_key_line
from harness.postgres import run_sql
from harness.queues import Queue, numbered, redrive_policy, wait_for
from harness.sdk import sqs_client
from harness.server import Server

pytestmark = pytest.mark.one_process


@pytest.fixture
def key_flags(tmp_path):
    (tmp_path / "master.keys").write_text(master_key_line())
    return ["--master-key-file", str(tmp_path / "master.keys")]


def take_all(queue):
    return [message for batch in iter(lambda: queue.receive(VisibilityTimeout=600), []) for message in batch]


def send_and_fail(jobs, count):
    """Gives each message's id and origin. The next receive dead-letters them."""
    jobs.send_all(range(count))
    messages = take_all(jobs)
    for start in range(0, count, 10):
        entries = [{"ReceiptHandle": each["ReceiptHandle"], "VisibilityTimeout": 0} for each in messages[start:][:10]]
        jobs.sqs.change_message_visibility_batch(QueueUrl=jobs.url, Entries=numbered(entries))
    arn = jobs.arn
    return {message["Body"]: (message["MessageId"], arn) for message in messages}


def arrivals(dead, count):
    wait_for(lambda: dead.counts()[0] == count)
    letters = take_all(dead)
    return {each["Body"]: (each["MessageId"], each["Attributes"].get("DeadLetterQueueSourceArn")) for each in letters}


def test_a_kill_with_moves_under_way(tmp_path, key_flags):
    with Server(tmp_path, "--shards", "18", *key_flags) as server:
        sqs = sqs_client(server.url)
        dead = Queue.create(sqs, "dead")
        jobs = Queue.create(sqs, "jobs", RedrivePolicy=redrive_policy(dead))
        # The other shards get a large last frame to recover, so the first two are ready long before the start is over.
        ballast = Queue.create(sqs, "ballast", Partitions=16)
        for index in range(32):
            ballast.send("x" * 1_000_000, MessageGroupId=str(index))
        sent = send_and_fail(jobs, 200)
        obstacle = server.data / "shard-0"  # In place of the directory of the target's log, so no move can end.
        obstacle.touch()
        assert jobs.receive() == []
        server.kill()
        obstacle.unlink()
        server.start()
        assert arrivals(dead, 200) == sent


def test_a_node_without_the_master_key_holds_its_moves_until_one_has_it(tmp_path, key_flags):
    cluster = Cluster(tmp_path)
    keyed, *keyless = cluster.nodes
    keyed.flags += key_flags
    keyed.start().stop()
    run_sql(cluster.store, "UPDATE sluice.cluster SET version = 1")  # From level 2 on, such nodes are refused.
    with cluster:
        sqs = sqs_client(keyed.url)
        dead = Queue.create(sqs, "dead")
        sources = [Queue.create(sqs, f"jobs-{index}", RedrivePolicy=redrive_policy(dead)) for index in range(11)]
        owners = [cluster.owner_of(*Admin(keyed).get(f"/queues/jobs-{index}")["shards"]) for index in range(11)]
        jobs = sources[owners.index(keyless[0])]
        sent = send_and_fail(jobs, 30)
        assert jobs.receive() == []
        assert dead.counts() == (0, 0, 0)
        wait_for(lambda: "wait for a master key" in keyless[0].output)

        for node in keyless:
            node.flags += key_flags
        cluster.crash_and_restart()
        assert arrivals(dead, 30) == sent
