"""A backlog whose bodies are only in the database, and what happens while they cannot be read."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.cluster import as_node, new_store
from harness.postgres import run_sql
from harness.queues import Queue, channel_of, redrive_policy, wait_for
from harness.sdk import sqs_client
from harness.server import Server

BACKLOG = 500
GROUPS = 50
CANNOT_READ = "cannot read a message"


class ColdBacklog:
    """A FIFO queue whose messages become dead letters after one receive, on a node with a role of its own."""

    def __init__(self, node, store, role):
        self.node, self.store, self.role = node, store, role
        self.dead = Queue.create(sqs_client(node.url), "dead.fifo", FifoQueue="true")
        self.jobs = Queue.create(self.dead.sqs, "jobs.fifo", FifoQueue="true", RedrivePolicy=redrive_policy(self.dead))
        entries = [
            {"MessageBody": str(number), "MessageDeduplicationId": str(number), "MessageGroupId": str(number % GROUPS)}
            for number in range(BACKLOG)
        ]
        for first in range(0, BACKLOG, 10):
            self.jobs.send_batch(entries[first : first + 10])
        node.stop()
        node.start()
        wait_for(lambda: self.jobs.counts() == (BACKLOG, 0, 0))

    def sql(self, script):
        return run_sql(self.store, script)

    def poll_during(self, fault, repair, long_enough):
        """One long poll meets the fault. Then everything must arrive once, in order."""
        self.sql(fault)
        with ThreadPoolExecutor(1) as pool:
            poll = pool.submit(self.jobs.receive, WaitTimeSeconds=20)
            wait_for(lambda: poll.done() or long_enough())
            self.sql(repair)
            batch = poll.result()
        delivered = []
        while batch:
            delivered += batch
            handles = [{"Id": str(at), "ReceiptHandle": one["ReceiptHandle"]} for at, one in enumerate(batch)]
            self.jobs.sqs.delete_message_batch(QueueUrl=self.jobs.url, Entries=handles)
            batch = self.jobs.receive(WaitTimeSeconds=20) if len(delivered) < BACKLOG else []

        assert self.dead.counts() == (0, 0, 0)
        assert {message["Attributes"]["ApproximateReceiveCount"] for message in delivered} == {"1"}
        for group in range(GROUPS):
            numbers = [int(message["Body"]) for message in delivered if channel_of(message) == str(group)]
            assert numbers == list(range(group, BACKLOG, GROUPS))


@pytest.fixture
def cold(tmp_path):
    store, role = new_store(), f"r{uuid.uuid4().hex}"
    database = run_sql(store, "SELECT current_database()")
    run_sql(store, f"CREATE ROLE {role} LOGIN; GRANT CREATE ON DATABASE {database} TO {role}")
    with as_node(Server(tmp_path, "--shards", "1"), store.replace("sluice@", f"{role}@")) as node:
        yield ColdBacklog(node, store, role)


def test_a_role_at_its_connection_limit_makes_no_dead_letter(cold):
    """The poll either shares a connection that is open, or waits for the limit to be raised."""
    cold.poll_during(
        f"ALTER ROLE {cold.role} CONNECTION LIMIT 1",
        f"ALTER ROLE {cold.role} CONNECTION LIMIT -1",
        lambda: CANNOT_READ in cold.node.output,
    )


def test_reads_that_fail_count_as_no_receive(cold):
    """Three attempts fail, each of which sets ten messages back for a while."""
    cold.poll_during(
        'ALTER TABLE sluice."shard-0/1" RENAME bodies TO away',
        'ALTER TABLE sluice."shard-0/1" RENAME away TO bodies',
        lambda: cold.jobs.counts()[2] >= 30,
    )
    assert 1 <= cold.node.output.count(CANNOT_READ) <= 2
