"""The manual's recipes for a database that fails over, and its timeouts, under load."""

import contextlib
import signal
import time

import pytest
from harness.cluster import Cluster
from harness.history import FLAGS, Load
from harness.pgbouncer import PgBouncer
from harness.postgres import Postgres, documented, run_sql, url_of_hosts
from harness.queues import wait_for


def follow(standby, name, primary):
    standby.configure(primary_conninfo=f"host={primary.directory} port=5432 user=sluice application_name={name}")


def quorum_of(primary):
    return primary.sql(
        "SELECT application_name FROM pg_stat_replication WHERE sync_state = 'quorum' ORDER BY 1"
    ).split()


def stop_following(standby):
    standby.sql(documented("ALTER SYSTEM SET primary_conninfo = ''"))
    wait_for(lambda: standby.sql("SELECT count(*) FROM pg_stat_wal_receiver") == "0")


@contextlib.contextmanager
def replicated(*names):
    """A primary and its standbys, each with the manual's setting."""
    with contextlib.ExitStack() as running:
        primary = running.enter_context(Postgres("--wal_keep_size=1GB"))
        standbys = [
            running.enter_context(Postgres("--standby-of", primary.directory, "--wal_keep_size=1GB")) for _ in names
        ]
        for host in (primary, *standbys):
            host.sql(documented("ALTER SYSTEM SET synchronous_standby_names"))
        for standby, name in zip(standbys, names, strict=True):
            follow(standby, name, primary)
        wait_for(lambda: quorum_of(primary) == list(names))
        yield primary, *standbys


def test_the_most_advanced_standby_is_promoted_and_waits_for_the_one_that_was_behind(tmp_path):
    with (
        replicated("db2", "db3") as (primary, behind, ahead),
        Cluster(tmp_path, *FLAGS, store=url_of_hosts(primary, behind, ahead)) as cluster,
        Load(cluster) as load,
    ):
        load.flow()
        stop_following(behind)
        load.flow()
        primary.stop()

        def position(standby):
            stop_following(standby)
            return int(standby.sql(documented("SELECT greatest(")))

        assert position(ahead) > position(behind)
        assert ahead.sql("SELECT pg_promote()") == "t"
        wait_for(lambda: ahead.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'") != "0")
        sent = sum(len(queue.sent) for queue in load.queues[:2])
        time.sleep(8)  # Long enough for heartbeats' commits to be cancelled.
        assert sum(len(queue.sent) for queue in load.queues[:2]) == sent, "a send was acknowledged with one copy"

        follow(behind, "db2", ahead)
        load.flow(30)
        assert "ARE LOST" not in cluster.output


@pytest.mark.parametrize("end", ["killed", "pooler frozen too"])
def test_a_standby_is_promoted_with_pgbouncer_in_front_of_each_host(tmp_path, end):
    with replicated("db2") as (primary, standby), PgBouncer(primary) as first, PgBouncer(standby) as second:
        assert run_sql(second.url(), "SHOW in_hot_standby") == "on"
        with Cluster(tmp_path, *FLAGS, store=url_of_hosts(first, second)) as cluster, Load(cluster) as load:
            load.flow(30)
            if end != "killed":
                first.process.send_signal(signal.SIGSTOP)
            primary.stop()
            standby.configure(synchronous_standby_names="")  # There is no other.
            assert standby.sql("SELECT pg_promote()") == "t"
            promoted_at = time.monotonic()
            load.flow(1)
            print(f"Every queue flowed {time.monotonic() - promoted_at:.1f} s after the promotion")
            load.flow(30)
            assert "ARE LOST" not in cluster.output


@pytest.mark.parametrize("pooled", [False, True], ids=["direct", "PgBouncer"])
def test_the_servers_short_timeouts_fail_no_request(tmp_path, pooled):
    with Postgres() as postgres, PgBouncer(postgres) as pooler:
        timeouts = {"statement_timeout": 250, "lock_timeout": 1, "idle_in_transaction_session_timeout": 1}
        if postgres.sql("SELECT current_setting('transaction_timeout', true)"):
            timeouts["transaction_timeout"] = 250
        if not pooled:  # PostgreSQL's manual warns against it behind a pooler.
            timeouts["idle_session_timeout"] = 250
        postgres.configure(default_transaction_isolation="serializable", **timeouts)
        with Cluster(tmp_path, *FLAGS, store=(pooler if pooled else postgres).url()) as cluster:
            with Load(cluster) as load:
                load.flow(30)
                hold = "LOCK sluice.logs; SELECT pg_sleep(0.5); COMMIT"
                postgres.sql("".join(f"SET {name} = 0;" for name in timeouts) + "BEGIN;" + hold)
                load.flow(30)
            assert set(load.fates) == {"acknowledged"}
            assert "PostgreSQL:" not in cluster.output


def test_three_nodes_serve_on_the_fewest_connections(tmp_path):
    with Postgres() as postgres:
        postgres.sql("".join(f"CREATE ROLE n{node} LOGIN CONNECTION LIMIT 2 IN ROLE sluice;" for node in range(3)))
        postgres.sql("CREATE SCHEMA sluice")
        cluster = Cluster(tmp_path, *FLAGS, store=postgres.url())
        for number, node in enumerate(cluster.nodes):
            node.flags[1] = postgres.url(user=f"n{number}")
        with cluster:
            with Load(cluster) as load:
                load.flow(50)
            assert set(load.fates) == {"acknowledged"}
            assert [node.output.count("too many connections") for node in cluster.nodes] == [1] * 3
