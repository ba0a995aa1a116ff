"""Until `sluice cluster upgrade`, both versions serve together, and the last release can take everything back."""

import pytest
from harness.cluster import Cluster
from harness.formats import NEWEST_LEVEL, database_level, schema_of
from harness.history import SHARDS, Load
from harness.postgres import run_sql
from harness.queues import Queue, redrive_policy, wait_for
from harness.sample import store_sample, verify_sample
from harness.sdk import sqs_client
from harness.server import run_sluice
from harness.upgrades import NEW, OLD, OLD_LEVEL

FLAGS = ["--shards", str(SHARDS)]


def replace_all(cluster, binary):
    for node in cluster.nodes:
        cluster.replace(node, binary)


def test_each_version_serves_the_others_shards(tmp_path, key_flags):
    with Cluster(tmp_path, *FLAGS, *key_flags, binaries=[OLD, NEW]) as cluster:
        old, new = cluster.nodes
        said = store_sample(new)
        verify_sample(old, said)
        sqs = sqs_client(old.url)
        for url in sqs.list_queues()["QueueUrls"]:
            sqs.delete_queue(QueueUrl=url)
        verify_sample(new, store_sample(old))


def test_the_status_and_the_log_say_that_an_upgrade_is_due(tmp_path):
    with Cluster(tmp_path, *FLAGS, binaries=[OLD, NEW]) as cluster:
        old, new = cluster.nodes
        assert "sluice cluster upgrade" in new.output
        status = cluster.status()
        assert status["format_level"] == OLD_LEVEL
        levels = {node["address"]: node["format_level"] for node in status["nodes"]}
        assert levels == {old.address: OLD_LEVEL, new.address: NEWEST_LEVEL}

        was, now = (run_sluice("cluster", "status", "--store", cluster.store, binary=each) for each in (OLD, NEW))
        assert "sluice cluster upgrade" in now.stderr
        assert (old.address in now.stderr, new.address in now.stderr) == (True, False)
        heading, *rows = now.stdout.splitlines()
        assert (heading.split(), len(rows)) == (was.stdout.splitlines()[0].split(), 2)


def test_the_upgrade_is_refused_while_an_old_node_lives(tmp_path):
    with Cluster(tmp_path, *FLAGS, binaries=[OLD, OLD, NEW]) as cluster:
        said = store_sample(cluster)
        before = schema_of(cluster.store)
        for named in ([True, True, False], [False, True, False]):
            refusal = run_sluice("cluster", "upgrade", "--store", cluster.store, status=1).stderr
            assert [node.address in refusal for node in cluster.nodes] == named
            assert (database_level(cluster.store), schema_of(cluster.store)) == (OLD_LEVEL, before)
            cluster.replace(cluster.nodes[0], NEW)
        verify_sample(cluster.nodes[1], said)


@pytest.mark.parametrize("end", [Cluster.stop, Cluster.kill], ids=["SIGTERM", "SIGKILL"])
def test_one_old_node_takes_over_all_that_new_nodes_wrote(tmp_path, key_flags, end):
    with Cluster(tmp_path, *FLAGS, *key_flags, binaries=[OLD, OLD]) as cluster:
        before = schema_of(cluster.store)
        replace_all(cluster, NEW)
        said = store_sample(cluster)
        end(cluster)
        assert (database_level(cluster.store), schema_of(cluster.store)) == (OLD_LEVEL, before)

        old = cluster.nodes[0]
        old.binary = OLD
        old.start()
        cluster.settle()
        verify_sample(old, said)


def test_old_nodes_finish_a_move_task_that_new_nodes_began(tmp_path):
    with Cluster(tmp_path, *FLAGS, binaries=[OLD, NEW]) as cluster:
        cluster.replace(cluster.nodes[0], NEW)
        sqs = sqs_client(cluster.url, retries=None)
        dead, target = Queue.create(sqs, "dead"), Queue.create(sqs, "target")
        Queue.create(sqs, "source", RedrivePolicy=redrive_policy(dead))
        dead.send_all(range(100))
        sqs.start_message_move_task(SourceArn=dead.arn, DestinationArn=target.arn, MaxNumberOfMessagesPerSecond=20)
        wait_for(lambda: target.counts()[0] > 0)
        replace_all(cluster, OLD)

        def finished():
            [task] = sqs.list_message_move_tasks(SourceArn=dead.arn)["Results"]
            return task["Status"] != "RUNNING" and task

        task = wait_for(finished)
        assert (task["Status"], task["ApproximateNumberOfMessagesMoved"]) == ("COMPLETED", 100)
        assert (dead.counts(), target.counts()) == ((0, 0, 0), (100, 0, 0))


def flow_until_a_segment_is_dropped(load):
    def dropped():
        return int(run_sql(load.cluster.store, "SELECT sum(kept_from - 1) FROM sluice.logs"))

    before = dropped()
    load.flow()
    load.wait_for(lambda: dropped() > before)


def test_a_loaded_cluster_goes_forward_and_back_node_by_node(tmp_path):
    # Small, so that each version cleans and reads segments that the other wrote.
    small = ["--segment-bytes", "64KiB", "--cache-bytes", "64KiB"]
    with Cluster(tmp_path, *FLAGS, *small, binaries=[OLD, OLD]) as cluster:
        before = schema_of(cluster.store)
        with Load(cluster) as load:
            for binary in (NEW, OLD):
                for node in cluster.nodes:
                    flow_until_a_segment_is_dropped(load)
                    cluster.replace(node, binary)
            flow_until_a_segment_is_dropped(load)
        assert (database_level(cluster.store), schema_of(cluster.store)) == (OLD_LEVEL, before)
