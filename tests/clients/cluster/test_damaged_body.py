"""A body that is damaged in the database."""

from harness.cluster import as_node, new_store
from harness.postgres import run_sql
from harness.queues import Queue, bodies, wait_for
from harness.sdk import sqs_client
from harness.server import Server

SPOIL = """UPDATE sluice."shard-0/1" SET bodies = overlay(bodies PLACING 'SECOND' FROM position('second' IN bodies))
WHERE position('second' IN bodies) > 0"""


def test_its_bytes_are_kept_and_the_rest_is_served(tmp_path):
    store = new_store()
    with as_node(Server(tmp_path, "--shards", "1"), store) as node:
        jobs = Queue.create(sqs_client(node.url), "jobs")
        for place in ("first", "second", "third"):
            jobs.send(f"the {place} body")
        node.stop()
        run_sql(store, SPOIL)
        node.start()

        assert sorted(bodies(jobs.receive())) == ["the first body", "the third body"]
        wait_for(lambda: run_sql(store, """SELECT to_regclass('sluice."shard-0/damaged"')"""))
        row = wait_for(
            lambda: run_sql(store, """SELECT message, encode(stored, 'hex') FROM sluice."shard-0/damaged" """)
        )
        message, stored = row.split("|")
        assert b"the SECOND body" in bytes.fromhex(stored)
        assert f"Message {message} of queue jobs is damaged" in node.output
