"""Each way to copy a cluster that the manual recommends gives back all that was acknowledged before it."""

import os
import re
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness.backups import SMALL_SEGMENTS, HoardingLoad, Promise, restored
from harness.cluster import Cluster, as_node, new_store
from harness.postgres import Postgres, dump, run_sql
from harness.queues import Queue, wait_for
from harness.sample import store_sample, verify_sample
from harness.sdk import sqs_client
from harness.server import Server, run_sluice
from harness.wire import Wire


class Tools:
    """Runs the programs of a running PostgreSQL's own version, as its user."""

    def __init__(self, postgres):
        self.programs = Path(os.readlink(f"/proc/{postgres.process.pid}/exe")).parent
        self.owner = postgres.directory.stat()

    def run(self, directory, program, *arguments):
        os.chown(directory, self.owner.st_uid, self.owner.st_gid)
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=directory, user=self.owner.st_uid, group=self.owner.st_gid, check=True)


def node_on(store, directory):
    directory.mkdir()
    return as_node(Server(directory), store)


def wait_until_primary(postgres):
    wait_for(lambda: postgres.sql("SELECT pg_is_in_recovery()") == "f")


def test_backups_taken_while_nodes_die_restore_both_ways(tmp_path):
    promises = []
    with Cluster(tmp_path, *SMALL_SEGMENTS) as cluster, HoardingLoad(cluster) as load, ThreadPoolExecutor() as pool:
        for index, node in enumerate(cluster.nodes[:2]):
            load.flow_until_segments_are_dropped()
            with Promise(load) as promise:
                backup = pool.submit(run_sluice, "backup", "--store", cluster.store, tmp_path / f"backup-{index}")
                node.kill()
                backup.result()
            promises.append(promise)
            node.start()
            run_sluice("check", "--store", cluster.store)  # While shards are handed over.
    for index, into in enumerate(["directory", "database"]):
        with restored(tmp_path / f"backup-{index}", tmp_path / into, into) as server:
            promises[index].verify(server)


def churn(node, name, ended):
    """Each round fills a segment and frees another."""
    wire = Wire(node.port)
    url = wire.call("CreateQueue", QueueName=name)["QueueUrl"]
    while not ended.is_set():
        wire.call("SendMessage", QueueUrl=url, MessageBody="x" * 66_000)
        [message] = wire.call("ReceiveMessage", QueueUrl=url, VisibilityTimeout=600)["Messages"]
        wire.call("DeleteMessage", QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])


def test_no_backup_fails_while_every_message_drops_a_table_and_none_keeps_tables_for_good(tmp_path):
    ended = threading.Event()
    with as_node(Server(tmp_path, *SMALL_SEGMENTS), store := new_store()) as node, ThreadPoolExecutor(4) as pool:
        workers = [pool.submit(churn, node, f"q{index}", ended) for index in range(4)]
        try:
            wait_for(lambda: int(run_sql(store, "SELECT count(*) FROM sluice.logs WHERE kept_from > 1")) == 4)
            for index in range(20):
                run_sluice("backup", "--store", store, tmp_path / f"backup-{index}")
            held = int(run_sql(store, "SELECT sum(last_segment) FROM sluice.logs"))
            wait_for(lambda: int(run_sql(store, "SELECT sum(kept_from) FROM sluice.logs")) > held)
        finally:
            ended.set()
        for worker in workers:
            worker.result()


def test_a_backup_takes_more_tables_than_one_transaction_can_lock(tmp_path):
    with Postgres("-F", "--max_locks_per_transaction=10", "--max_connections=30") as postgres:
        with as_node(Server(tmp_path, "--shards", "1", "--segment-bytes", "64KiB"), postgres.url()) as node:
            jobs = Queue.create(sqs_client(node.url), "jobs")
            for _ in range(1500):
                jobs.send("x" * 66_000)
        with pytest.raises(subprocess.CalledProcessError):
            dump(postgres.url())
        assert "1500 messages" in run_sluice("backup", "--store", postgres.url(), tmp_path / "backup").stdout


def test_a_base_backup_under_load_and_archived_wal_recover_to_a_later_moment(tmp_path):
    with Postgres("-F", "--archive_mode=on", "--archive_command=mkdir -p ../wal && cp %p ../wal/%f") as primary:
        copy = Postgres("-F", f"--restore_command=cp {primary.directory}/wal/%f %p")
        with Cluster(tmp_path, *SMALL_SEGMENTS, store=primary.url()) as cluster, HoardingLoad(cluster) as load:
            load.flow_until_segments_are_dropped()
            options = ["--pgdata=data", "--wal-method=none", "--checkpoint=fast", "--no-sync"]
            Tools(primary).run(copy.directory, "pg_basebackup", "--dbname", primary.url(), *options)
            load.flow_until_segments_are_dropped()
            with Promise(load) as promise:
                primary.sql("SELECT pg_create_restore_point('moment')")
        last = primary.sql("SELECT pg_walfile_name(pg_switch_wal() - 1)")
        wait_for(lambda: primary.sql("SELECT last_archived_wal FROM pg_stat_archiver") >= last)

        (copy.directory / "data/recovery.signal").touch()
        copy.options += ("--recovery_target_name=moment", "--recovery_target_action=promote")
        with copy:
            wait_until_primary(copy)
            with node_on(copy.url(), tmp_path / "recovered") as node:
                promise.verify(node)


def test_a_standby_is_a_copy_once_it_is_promoted_and_not_before(tmp_path):
    with Postgres("-F") as primary, Postgres("--standby-of", primary.directory, "-F") as standby:
        with Cluster(tmp_path, *SMALL_SEGMENTS, store=primary.url()) as cluster, HoardingLoad(cluster) as load:
            load.flow_until_segments_are_dropped()
            insisting = standby.url() + "&target_session_attrs=any"
            for url in (standby.url(), insisting):
                refusal = run_sluice("backup", "--store", url, tmp_path / "never", status=1).stderr
                assert re.search("standby|read-only", refusal)
            with Promise(load) as promise:
                written = primary.sql("SELECT pg_current_wal_lsn()")
                wait_for(lambda: standby.sql(f"SELECT pg_last_wal_replay_lsn() >= '{written}'") == "t")
                # A query that waited here could block the replay of the busy primary's changes, and be cancelled.
                standby.sql("SELECT pg_promote(wait => false)")
                wait_until_primary(standby)
        with node_on(standby.url(), tmp_path / "promoted") as node:
            promise.verify(node)


def test_a_dump_with_the_nodes_stopped_loads_into_another_database(tmp_path):
    with Cluster(tmp_path, *SMALL_SEGMENTS) as cluster:
        said = store_sample(cluster)
    run_sql(store := new_store(), dump(cluster.store, "--schema=sluice"))
    with node_on(store, tmp_path / "loaded") as node:
        verify_sample(node, said)


def test_pg_upgrade_with_the_nodes_stopped_keeps_everything(tmp_path):
    old, new = Postgres("-F").start(), Postgres("-F").start()
    tools = Tools(new)
    try:
        with Cluster(tmp_path, *SMALL_SEGMENTS, store=old.url()) as cluster:
            said = store_sample(cluster)
        for postgres in (old, new):
            postgres.stop(signal.SIGINT)
        directories = ["--old-datadir", old.directory / "data", "--new-datadir=data"]
        tools.run(new.directory, "pg_upgrade", "--username=sluice", "--old-bindir", tools.programs, *directories)
    finally:
        old.stop()
        new.stop()
        shutil.rmtree(old.directory)
    with new, node_on(new.url(), tmp_path / "upgraded") as node:
        verify_sample(node, said)
