"""Through each fault, every answered publish reaches each queue once and in order, and an endpoint at least once."""

import signal

import pytest
from harness.backups import Promise, restored
from harness.cluster import Cluster
from harness.history import FLAGS
from harness.listener import ALLOW_LOOPBACK, Listener
from harness.server import Server, run_sluice
from harness.topic_history import TopicLoad


@pytest.fixture
def cluster(postgres, tmp_path):
    with Cluster(tmp_path, *FLAGS, *ALLOW_LOOPBACK, store=postgres.url()) as running:
        yield running


@pytest.fixture
def listener():
    with Listener() as running:
        yield running


@pytest.mark.parametrize("end", [Server.kill, Server.stop], ids=["killed", "handed-over"])
def test_each_owner_ends_and_joins_again(cluster, listener, end):
    with TopicLoad(cluster, listener) as load:
        for node in cluster.nodes:
            load.flow()
            end(node)
            load.flow()
            node.start()
            cluster.settle()


def test_each_owner_is_frozen_past_its_ownership(cluster, listener):
    with TopicLoad(cluster, listener) as load:
        for node in cluster.nodes:
            load.flow()
            node.process.send_signal(signal.SIGSTOP)
            try:
                cluster.settle([other for other in cluster.nodes if other is not node])
                load.flow()
            finally:
                node.process.send_signal(signal.SIGCONT)
            cluster.settle()


def test_postgres_crashes(postgres, cluster, listener):
    with TopicLoad(cluster, listener) as load:
        load.flow()
        postgres.stop(signal.SIGQUIT)
        postgres.start()
        load.flow()


def test_a_backup_taken_while_a_node_is_dead_holds_each_message_once(cluster, listener, tmp_path):
    with TopicLoad(cluster, listener) as load:
        load.flow()
        with load.backlogs(), Promise(load) as promise:
            cluster.nodes[1].kill()
            run_sluice("backup", "--store", cluster.store, tmp_path / "backup")
    with restored(tmp_path / "backup", tmp_path / "restored", "directory") as copy:
        promise.verify(copy)
