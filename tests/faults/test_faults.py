"""Under load, through each fault, nothing acknowledged is lost or comes back, and FIFO order holds."""

import http.client
import os
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import urlopen

import boto3
import pytest
from harness.cluster import Cluster
from harness.history import FLAGS, SHARDS, Load
from harness.postgres import Postgres
from harness.queues import Queue, bodies, wait_for
from harness.sdk import sqs_client
from harness.server import Server


def others(cluster, node):
    return [other for other in cluster.nodes if other is not node]


def is_ready(node):
    connection = http.client.HTTPConnection(node.host, node.port, timeout=30)
    connection.request("GET", "/readyz")
    return {200: True, 503: False}[connection.getresponse().status]


def kill_every_process_of(postgres):
    """As its machine's death would: nothing says goodbye."""
    pid = postgres.process.pid
    os.kill(pid, signal.SIGSTOP)
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        os.kill(int(child), signal.SIGKILL)
    postgres.stop(signal.SIGKILL)


@pytest.mark.parametrize("end", [Server.kill, Server.stop], ids=["SIGKILL", "SIGTERM"])
def test_each_owner_ends_and_joins_again(cluster, end):
    with Load(cluster) as load:
        for node in cluster.nodes:
            load.flow()
            end(node)
            load.flow()
            node.start()
            cluster.settle()


def test_each_owner_is_stopped_past_its_ownership_and_continued(cluster):
    with Load(cluster) as load:
        for node in cluster.nodes:
            load.flow()
            node.process.send_signal(signal.SIGSTOP)
            try:
                cluster.settle(others(cluster, node))
                load.flow()
            finally:
                node.process.send_signal(signal.SIGCONT)
            cluster.settle()
            assert "took this one for dead" in node.output


@pytest.mark.parametrize("cut", ["cut_from_database", "cut_from_peers", "refuse_peers"])
def test_each_node_is_cut_off(spread_cluster, hosts, cut):
    cluster = spread_cluster
    with Load(cluster) as load:
        for node, host in zip(cluster.nodes, hosts, strict=True):
            load.flow()
            getattr(host, cut)()
            try:
                cluster.settle(others(cluster, node))
                load.flow()
                assert [is_ready(each) for each in cluster.nodes] == [each is not node for each in cluster.nodes]
            finally:
                host.heal()
            cluster.settle()


def test_postgres_restarts(postgres, cluster):
    with Load(cluster) as load:
        for how, long_enough_to_lapse in [(signal.SIGINT, False), (signal.SIGQUIT, False), (signal.SIGQUIT, True)]:
            load.flow()
            postgres.stop(how)
            if long_enough_to_lapse:
                wait_for(lambda: not any(map(is_ready, cluster.nodes)))
            postgres.start()
        load.flow()
        assert "for dead" not in cluster.output, "an outage of the database is no node's fault"
        assert "ARE LOST" not in cluster.output


def test_the_primary_is_killed_and_its_synchronous_standby_promoted(tmp_path):
    with Postgres() as primary, Postgres("--standby-of", primary.directory) as standby:
        primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
        primary.sql("SELECT pg_reload_conf()")
        wait_for(lambda: primary.sql("SELECT sync_state FROM pg_stat_replication") == "sync")
        store = f"postgresql://sluice@/postgres?port=5432&host={standby.directory},{primary.directory}"
        with Cluster(tmp_path, *FLAGS, store=store) as cluster, Load(cluster) as load:
            load.flow(30)
            kill_every_process_of(primary)
            assert standby.sql("SELECT pg_promote()") == "t"
            load.flow(30)
            assert "ARE LOST" not in cluster.output


def test_after_a_failover_to_a_standby_that_lagged_the_nodes_go_on_from_what_it_had(tmp_path):
    with Postgres() as primary, Postgres("--standby-of", primary.directory) as standby:
        store = f"postgresql://sluice@/postgres?port=5432&host={primary.directory},{standby.directory}"
        with Cluster(tmp_path, *FLAGS, store=store) as cluster:
            sqs = sqs_client(cluster.url)
            kept = Queue.create(sqs, "kept")
            kept.send("replicated")
            written = primary.sql("SELECT pg_current_wal_lsn()")
            wait_for(lambda: standby.sql(f"SELECT pg_last_wal_replay_lsn() >= '{written}'") == "t")
            standby.stop()
            kept.send("lost")
            Queue.create(sqs, "lost").send()

            kill_every_process_of(primary)
            wait_for(lambda: not any(map(is_ready, cluster.nodes)))
            assert standby.start().sql("SELECT pg_promote()") == "t"
            kept.send("new")
            assert sorted(bodies(kept.receive())) == ["new", "replicated"]
            assert [sqs.list_queues()["QueueUrls"] for _ in cluster.nodes] == [[kept.url]] * 3
            assert Queue.create(sqs, "lost").counts() == (0, 0, 0)
            for log in ("shard-0", "catalog"):
                assert f"ACKNOWLEDGED CHANGES ARE LOST: the log {log} had" in cluster.output
            for node in cluster.nodes:
                assert re.search(
                    r"(?m)^sluice_logs_shortened_total [1-9]", urlopen(f"{node.url}/metrics").read().decode()
                )


def test_a_rolling_restart_fails_no_request_of_an_sdk_with_default_retries(cluster):
    sqs = boto3.client("sqs", endpoint_url=cluster.url)
    queue = Queue.create(sqs, "jobs", Partitions=SHARDS, VisibilityTimeout=5)
    sent, received, done = set(), set(), threading.Event()

    def consume(wait):
        for message in queue.receive(WaitTimeSeconds=wait):
            received.update(bodies([message]))
            queue.delete(message)

    def work(worker):
        while not done.is_set():
            queue.send(body := f"{worker} {len(sent)}")
            sent.add(body)
            consume(wait=1)

    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(work, worker) for worker in range(6)]
        try:
            for node in cluster.nodes * 3:
                goal = len(sent) + 50
                wait_for(lambda goal=goal: len(sent) >= goal or any(worker.done() for worker in workers))
                node.stop()
                node.start()
                cluster.settle()
        finally:
            done.set()
        for worker in workers:
            worker.result()
    wait_for(lambda: consume(wait=0) or received == sent)
    assert "for dead" not in cluster.output and "gone silent" not in cluster.output
