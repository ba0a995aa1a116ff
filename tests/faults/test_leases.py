"""With default flags: what moves shards at once, and what moves none."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

from harness.cluster import Cluster
from harness.history import Load
from harness.polls import ParkedPoll
from harness.queues import Queue, wait_for
from harness.sdk import sqs_client


def owners(database):
    """A log's token changes with every takeover, even by the same node."""
    return database.sql("SELECT name, node, token FROM sluice.logs WHERE name <> 'catalog' ORDER BY name")


@contextlib.contextmanager
def frozen(database):
    pid = database.process.pid
    os.kill(pid, signal.SIGSTOP)
    processes = [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]
    try:
        for each in processes:
            os.kill(each, signal.SIGSTOP)
        yield
    finally:
        for each in reversed(processes):  # The parent last, so that it reaps no child meanwhile.
            os.kill(each, signal.SIGCONT)


@contextlib.contextmanager
def locked(database, table):
    """Until the block ends, whatever reads or writes the table waits."""
    with subprocess.Popen(["psql", "-Xq", database.url()], stdin=subprocess.PIPE, text=True) as session:
        print(f"BEGIN; LOCK {table};", file=session.stdin, flush=True)
        holders = f"SELECT count(*) FROM pg_locks WHERE relation = '{table}'::regclass AND mode = 'AccessExclusiveLock'"
        wait_for(lambda: database.sql(holders + " AND granted") == "1")
        yield


def test_two_nodes_are_killed_one_after_the_other(cluster):
    with Load(cluster) as load:
        for node in cluster.nodes[1:]:
            load.flow()
            node.kill()
        load.flow()


def test_a_stall_of_the_database_for_a_second_moves_no_shard_and_fails_no_call(postgres, cluster):
    with Load(cluster) as load:
        load.flow()
        before = owners(postgres)
        for _ in range(3):
            with frozen(postgres):
                time.sleep(1)
            load.flow()
        assert owners(postgres) == before
    assert set(load.fates) == {"acknowledged"}


def test_a_stalled_shard_costs_its_node_nothing_else(postgres, tmp_path):
    with Cluster(tmp_path, "--shards", "3", store=postgres.url()) as cluster:
        clients = [sqs_client(node.url) for node in cluster.nodes]
        stalled, *sound = (Queue.create(clients[0], f"on-shard-{shard}") for shard in range(3))
        stalled.send()
        before = owners(postgres).splitlines()
        with locked(postgres, 'sluice."shard-0/1"'):
            for turn in range(20):
                Queue(clients[turn % 3], stalled.url).set(MessageRetentionPeriod=3600 + turn)
                Queue(clients[turn % 3], sound[turn % 2].url).send()
                time.sleep(0.25)
        assert owners(postgres).splitlines()[1:] == before[1:]
        assert "lapsed" not in cluster.output
        stalled.send()


def test_a_catalog_that_takes_long_to_read_costs_no_shard(postgres, cluster):
    """A view in front of its table makes the two statements of a read take as long as a very large snapshot would."""
    before = owners(postgres)
    postgres.sql("""
        BEGIN;
        ALTER TABLE sluice."catalog/1" RENAME TO slow;
        CREATE VIEW sluice."catalog/1" AS SELECT * FROM sluice.slow WHERE (SELECT pg_sleep(2)) IS NOT NULL;
        COMMIT;
    """)
    queue = Queue.create(sqs_client(cluster.nodes[0].url), "new")
    for node in cluster.nodes:
        assert sqs_client(node.url).list_queues()["QueueUrls"] == [queue.url.replace(cluster.nodes[0].url, node.url)]
    assert owners(postgres) == before
    assert "lapsed" not in cluster.output


def test_a_node_whose_port_refuses_is_replaced_when_it_pauses_and_answers_nothing_stale(spread_cluster, hosts):
    cluster = spread_cluster
    owner = cluster.owner_of(0)
    host = hosts[cluster.nodes.index(owner)]
    queue = Queue.create(sqs_client(next(node for node in cluster.nodes if node is not owner).url), "first")
    queue.send("old")
    connection = ParkedPoll(Queue(None, f"{owner.url}/000000000000/first~absent"), WaitTimeSeconds=0).connection
    connection.getresponse().read()

    owner.process.send_signal(signal.SIGSTOP)
    host.refuse_peers()
    try:
        queue.delete(queue.receive_one())
        question = {"QueueUrl": queue.url, "AttributeNames": ["ApproximateNumberOfMessages"]}
        headers = {"X-Amz-Target": "AmazonSQS.GetQueueAttributes", "Content-Type": "application/x-amz-json-1.0"}
        connection.request("POST", "/", json.dumps(question), headers)
    finally:
        host.heal()
        owner.process.send_signal(signal.SIGCONT)
    assert json.load(connection.getresponse()) == {"Attributes": {"ApproximateNumberOfMessages": "0"}}
    assert "lapsed" not in owner.output, "only the short lease stood in the way"
    cluster.settle()
