"""PostgreSQL as people run it: with limits, its own settings, a pooler, and login roles that come and go."""

import contextlib
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor

from harness.cluster import as_node, new_store, shared_postgres
from harness.pgbouncer import PgBouncer
from harness.postgres import Postgres, documented, run_sql, url_of_hosts
from harness.queues import Queue, bodies, wait_for
from harness.sdk import sqs_client
from harness.server import Server, run_sluice

# So that segments come and go, and bodies are read from the database.
SMALL = ["--segment-bytes", "64KiB", "--cache-bytes", "0"]
PATIENT = "&connect_timeout=60"  # So that a slow machine adds no warning to the log.
SERVE = ["serve", "--listen", "127.0.0.1:0"]


class Tenancy:
    """A database of its own on the shared server. Roles belong to the whole server, so their names start with its."""

    def __init__(self):
        self.admin = new_store()
        self.name = run_sql(self.admin, "SELECT current_database()")

    def sql(self, script):
        return run_sql(self.admin, script.replace("queues", self.name).replace("sluice_", f"{self.name}_"))

    def url(self, login):
        return shared_postgres().url(self.name, login.replace("sluice_", f"{self.name}_")) + PATIENT

    def limited_to(self, connections):
        self.sql(f"CREATE ROLE sluice_a LOGIN CONNECTION LIMIT {connections}; ALTER DATABASE queues OWNER TO sluice_a")
        return self.url("sluice_a")


def node_on(store, directory, *flags):
    return as_node(Server(directory, *SMALL, *flags), store)


def carry_messages(node, queues=4):
    def carry(queue):
        sent = [uuid.uuid4().hex * 200 for _ in range(30)]
        queue.send_all(sent)
        for _ in range(3):
            messages = queue.receive(WaitTimeSeconds=20)
            for message in messages:
                sent.remove(message["Body"])
                queue.delete(message)
        assert sent == []

    sqs = sqs_client(node.url)
    with ThreadPoolExecutor(queues) as pool:
        list(pool.map(carry, [Queue.create(sqs, f"q{number}") for number in range(queues)]))


def test_a_node_works_with_the_connections_that_the_database_grants(tmp_path):
    with node_on(Tenancy().limited_to(2), tmp_path) as node:
        carry_messages(node)
        assert node.output.count("refused another connection") == 1
        assert node.output.count("too many connections") == 1, "nothing failed for it"


def test_the_flag_counts_all_of_a_nodes_connections(tmp_path):
    (tmp_path / "sluice.toml").write_text("store-connections = 4")
    with node_on(Tenancy().limited_to(4), tmp_path, "--config", "sluice.toml") as node:
        carry_messages(node, queues=8)
        assert "too many connections" not in node.output
    assert "range 4 to 256" in run_sluice(*SERVE, "--store-connections", "3", status=2).stderr


def test_a_node_that_cannot_get_two_connections_says_so():
    [line] = run_sluice(*SERVE, "--store", Tenancy().limited_to(1), status=1).stderr.splitlines()
    assert "needs at least 2 connections" in line and "too many connections for role" in line


UNFRIENDLY = {
    "default_transaction_isolation": "serializable",
    "lock_timeout": "1ms",
    "idle_in_transaction_session_timeout": "1ms",
    "search_path": "nowhere",
    "bytea_output": "escape",
    "standard_conforming_strings": "off",
    "array_nulls": "off",
    "datestyle": "German",
    "timezone": "Asia/Kathmandu",
    "client_min_messages": "debug1",
    "synchronous_commit": "off",
}


def test_the_databases_own_settings_fail_no_statement_and_stay_as_they_were_behind_pgbouncer(tmp_path):
    database = Tenancy()
    database.sql("".join(f"ALTER DATABASE queues SET {name} = '{value}';" for name, value in UNFRIENDLY.items()))
    with contextlib.ExitStack() as running:
        store = running.enter_context(PgBouncer(shared_postgres(), default_pool_size=3)).url(database.name) + PATIENT
        nodes = []
        for name in "ab":
            (tmp_path / name).mkdir()
            nodes.append(running.enter_context(node_on(store, tmp_path / name)))
        for node in nodes:
            carry_messages(node)
        assert "PostgreSQL:" not in nodes[0].output + nodes[1].output
        shown = run_sql(store, "SHOW transaction_isolation; SHOW lock_timeout; SHOW statement_timeout")
        assert shown.split() == ["serializable", "1ms", "0"]


def test_a_commit_that_times_out_is_cancelled_through_pgbouncer(tmp_path):
    with Postgres("-F") as postgres, PgBouncer(postgres) as pooler:
        node_on(postgres.url(), tmp_path).start().stop()
        postgres.stop()
        postgres.options += ("--synchronous_standby_names=absent",)
        postgres.start()

        failed = run_sluice(*SERVE, "--store", pooler.url(), "--takeover-millis", "500", status=1)
        assert "no answer in time" in failed.stderr
        wait_for(lambda: postgres.sql("SELECT count(*) FROM pg_locks WHERE relation = 'sluice.nodes'::regclass") == "0")


def test_a_node_finds_a_promoted_standby_behind_pgbouncer(tmp_path):
    with (
        Postgres("-F") as primary,
        Postgres("--standby-of", primary.directory, "-F") as standby,
        PgBouncer(primary) as first,
        PgBouncer(standby) as second,
    ):
        # The pooler remembers this answer, and gives it to every later client.
        assert run_sql(second.url(), "SHOW in_hot_standby") == "on"
        with node_on(url_of_hosts(first, second), tmp_path, "--takeover-millis", "1000") as node:
            jobs = Queue.create(sqs_client(node.url), "jobs")
            jobs.send("before")
            written = primary.sql("SELECT pg_current_wal_lsn()")
            wait_for(lambda: standby.sql(f"SELECT pg_last_wal_replay_lsn() >= '{written}'") == "t")
            primary.stop()
            assert standby.sql("SELECT pg_promote()") == "t"

            def receive():
                with contextlib.suppress(jobs.sqs.exceptions.ClientError):
                    return jobs.receive(VisibilityTimeout=0)

            assert bodies(wait_for(receive)) == ["before"]


def owned_database():
    database = Tenancy()
    database.sql(documented("CREATE ROLE sluice_owner"))
    database.sql(documented("CREATE ROLE sluice_b"))
    return database


def test_the_login_role_is_replaced_and_dropped(tmp_path):
    database = owned_database()
    with node_on(database.url("sluice_a"), tmp_path, "--shards", "1") as node:
        jobs = Queue.create(sqs_client(node.url), "jobs")
        jobs.send_all(["the first body", "the second body"])
        node.stop()
        spoil = "overlay(bodies PLACING 'F' FROM position('first' IN bodies)) WHERE position('first' IN bodies) > 0"
        database.sql(f'UPDATE sluice."shard-0/1" SET bodies = {spoil}')
        node.start()
        assert bodies(jobs.receive(VisibilityTimeout=0)) == ["the second body"]
        wait_for(lambda: database.sql("""SELECT to_regclass('sluice."shard-0/damaged"')"""))
        node.stop()

        database.sql(documented("DROP ROLE sluice_a"))  # It is refused if the role owns anything.
        as_node(node, database.url("sluice_b")).start()
        assert bodies(jobs.receive()) == ["the second body"]
        carry_messages(node)
        assert "PostgreSQL:" not in node.output

    database.sql("UPDATE sluice.cluster SET version = 1")
    assert "Upgraded" in run_sluice("cluster", "upgrade", "--store", database.url("sluice_b")).stdout
    database.sql("DROP ROLE sluice_b")


def test_a_vanished_owner_with_the_old_login_role_does_not_block_a_takeover(tmp_path):
    database = owned_database()
    with node_on(database.url("sluice_a"), tmp_path, "--shards", "1") as node:
        jobs = Queue.create(sqs_client(node.url), "jobs")
        jobs.send("kept")
        node.stop()
        psql = ["psql", "--no-psqlrc", database.url("sluice_a")]
        with subprocess.Popen(psql, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as vanished:
            vanished.stdin.write("BEGIN; UPDATE sluice.logs SET token = 1 WHERE name = 'shard-0';\n")
            assert [vanished.stdout.readline() for _ in range(2)] == ["BEGIN\n", "UPDATE 1\n"]
            as_node(node, database.url("sluice_b")).start()
            assert bodies(jobs.receive(WaitTimeSeconds=20)) == ["kept"]
