"""sluice backup --store, and sluice check --store."""

import contextlib
import subprocess
import uuid

import pytest
from harness.backups import SMALL_SEGMENTS, HoardingLoad, Promise, restored
from harness.cluster import Cluster, as_node, new_store
from harness.formats import NEWEST_LEVEL, backup_level
from harness.guarded import master_key_line
from harness.postgres import dump, run_sql
from harness.queues import Queue, bodies, redrive_policy, wait_for
from harness.sample import store_sample, verify_sample
from harness.sdk import sqs_client
from harness.server import BINARY, Server, run_sluice

WAITING = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"


@contextlib.contextmanager
def holding(store, statement):
    """Keeps the statement's locks for the length of the block."""
    command = ["psql", "--no-psqlrc", "--quiet", "--tuples-only", "--set", "ON_ERROR_STOP=1", store]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as psql:
        print(f"BEGIN; {statement};\n\\echo held", file=psql.stdin, flush=True)
        assert "held\n" in psql.stdout
        yield


def start_backup(store, file):
    command = [BINARY, "backup", "--store", store, file]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def stopped_cluster(directory):
    """Gives a database whose one shard has a message in each of two segments."""
    with as_node(Server(directory, "--shards", "1", "--segment-bytes", "64KiB"), store := new_store()) as node:
        jobs = Queue.create(sqs_client(node.url), "jobs")
        jobs.send("fills a segment " * 4096)
        jobs.send("the second body")
    return store


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """For tests that change nothing in it."""
    return stopped_cluster(tmp_path_factory.mktemp("stopped"))


def test_one_of_everything_stays_sealed_and_is_restored_both_ways(tmp_path):
    (tmp_path / "master.keys").write_text(master_key_line())
    flags, backup = ["--master-key-file", str(tmp_path / "master.keys")], tmp_path / "backup"
    with Cluster(tmp_path, "--shards", "4", *flags, binaries=[BINARY] * 2) as cluster:
        said = store_sample(cluster)
        saved = run_sluice("backup", "--store", cluster.store, backup)
    assert "Backed up 6 queues and 17 messages from PostgreSQL" in saved.stdout
    assert backup_level(backup) == NEWEST_LEVEL
    assert b"poison" not in backup.read_bytes()
    for into in ("directory", "database"):
        with restored(backup, tmp_path / into, into, *flags) as server:
            verify_sample(server, said)


def test_a_backup_under_load_restores_both_ways_with_all_that_came_before_it(tmp_path):
    with Cluster(tmp_path, *SMALL_SEGMENTS, binaries=[BINARY] * 2) as cluster, HoardingLoad(cluster) as load:
        load.flow_until_segments_are_dropped()
        with Promise(load) as promise:
            run_sluice("backup", "--store", cluster.store, tmp_path / "backup")
    for into in ("directory", "database"):
        with restored(tmp_path / "backup", tmp_path / into, into) as server:
            promise.verify(server)


def test_a_dead_letter_that_has_left_its_queue_and_not_arrived_is_restored_once(tmp_path):
    with as_node(Server(tmp_path, "--shards", "2"), store := new_store()) as node:
        dead = Queue.create(sqs_client(node.url), "dead")
        jobs = Queue.create(dead.sqs, "jobs", RedrivePolicy=redrive_policy(dead))
        dead.send("already there")
        jobs.send("poison")
        jobs.receive_one(VisibilityTimeout=0)
        with holding(store, "SELECT FROM sluice.logs WHERE name = 'shard-0' FOR UPDATE"):  # The shard of `dead`.
            assert jobs.receive() == []
            saved = run_sluice("backup", "--store", store, tmp_path / "backup")
    assert "2 messages" in saved.stdout
    with restored(tmp_path / "backup", tmp_path / "restored", "database") as server:
        jobs, dead = (Queue(sqs_client(server.url), queue.url) for queue in (jobs, dead))
        wait_for(lambda: dead.counts() == (2, 0, 0))
        assert sorted(bodies(dead.receive())) == ["already there", "poison"]
        assert jobs.counts() == (0, 0, 0)


def test_a_role_that_can_only_read_outlasts_the_timeouts_set_for_it_and_changes_nothing(store, tmp_path):
    role = f"r{uuid.uuid4().hex}"
    settings = {"default_transaction_read_only": "on", "default_transaction_isolation": "serializable"}
    timeouts = run_sql(store, "SELECT name FROM pg_settings WHERE name ~ '^(statement|lock|transaction)_timeout$'")
    settings |= dict.fromkeys([*timeouts.split(), "idle_in_transaction_session_timeout"], "1s")
    run_sql(store, f"CREATE ROLE {role} LOGIN; GRANT USAGE ON SCHEMA sluice TO {role}")
    run_sql(store, f"GRANT SELECT ON ALL TABLES IN SCHEMA sluice TO {role}")
    run_sql(store, "".join(f"ALTER ROLE {role} SET {name} = '{value}';" for name, value in settings.items()))
    before = dump(store)

    with holding(store, 'LOCK sluice."shard-0/2"'):
        backup = start_backup(store.replace("sluice@", f"{role}@"), tmp_path / "backup")
        outlasted = f"SELECT pid {WAITING} AND query_start < now() - interval '1.2 s'"
        wait_for(lambda: backup.poll() is not None or run_sql(store, outlasted))
    assert "Backed up 1 queue and 2 messages" in backup.communicate()[0]
    assert dump(store) == before


def test_a_lost_connection_leaves_no_file_and_shows_no_password(store, tmp_path):
    with holding(store, 'LOCK sluice."shard-0/2"'):
        backup = start_backup(store.replace("sluice@", "sluice:hunter2@"), tmp_path / "backup")
        wait_for(lambda: run_sql(store, f"SELECT pg_terminate_backend(pid) {WAITING}"))
        [line] = backup.communicate()[0].splitlines()
    assert backup.returncode == 1
    assert line.startswith("sluice: PostgreSQL: ") and "connection" in line and "hunter2" not in line
    assert list(tmp_path.iterdir()) == []


def test_an_unused_database_is_refused_and_stays_unused(tmp_path):
    assert (
        "no cluster has used" in run_sluice("backup", "--store", unused := new_store(), tmp_path / "f", status=1).stderr
    )
    assert run_sql(unused, "SELECT to_regnamespace('sluice')") == ""
    assert list(tmp_path.iterdir()) == []


def test_damage_is_named_and_the_rest_is_salvaged(tmp_path):
    store = stopped_cluster(tmp_path)
    assert "is sound, with 1 queue and 2 messages" in run_sluice("check", "--store", store).stdout

    run_sql(store, """UPDATE sluice."shard-0/1" SET bodies = overlay(bodies PLACING 'rot' FROM 12) WHERE bodies > ''""")
    assert "of queue jobs has a damaged body" in run_sluice("check", "--store", store, status=1).stdout

    run_sql(store, 'DROP TABLE sluice."shard-0/1"')
    refused = run_sluice("backup", "--store", store, tmp_path / "backup", status=1)
    assert 'sluice."shard-0/2", before offset 0' in refused.stdout and "no backup was made" in refused.stderr
    assert not list(tmp_path.glob("backup*"))
    run_sluice("check", "--store", store, "--salvage", tmp_path / "data")
    with Server(tmp_path) as server:
        assert bodies(Queue.create(sqs_client(server.url), "jobs").receive()) == ["the second body"]


def test_a_flag_overrides_the_variables(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SLUICE_STORE", store)
    assert "from PostgreSQL" in run_sluice("backup", "first").stdout
    assert "into data" in run_sluice("restore", "--data", "data", "first").stdout
    assert "excludes" in run_sluice("backup", "--data", "data", "--store", store, "never", status=2).stderr

    monkeypatch.setenv("SLUICE_DATA", "data")
    assert "from PostgreSQL" in run_sluice("backup", "--store", store, "second").stdout
    assert "from data" in run_sluice("backup", "third").stdout
    assert "into other" in run_sluice("restore", "--data", "other", "first").stdout
    assert "from other" in run_sluice("backup", "--data", "other", "fourth").stdout
    assert "both set" in run_sluice("restore", "first", status=2).stderr
