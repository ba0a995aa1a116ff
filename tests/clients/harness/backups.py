"""Backups of a cluster under load, and the check of what they restore."""

import collections
import contextlib
import json
import uuid

from harness.cluster import as_node, new_store
from harness.history import SHARDS, Client, Fifo, Load, Standard
from harness.postgres import run_sql
from harness.queues import COUNTERS, numbered, wait_for
from harness.server import BINARY, Server, run_sluice

SMALL_SEGMENTS = ["--shards", str(SHARDS), "--segment-bytes", "64KiB"]


@contextlib.contextmanager
def restored(backup, directory, into, *flags, binary=BINARY):
    """Serves a backup from a new "directory" or "database"."""
    directory.mkdir()
    server = Server(directory, *flags, binary=binary)
    if into == "database":
        as_node(server, new_store())
    run_sluice("restore", *server.flags[:2], backup, binary=binary)
    with server:
        yield server


class DeadLetterHoard(Standard):
    """Its messages move to the dead-letter queue, and stay there until the load ends. They are small, so that the
    cleaner goes on dropping segments."""

    def __init__(self, url, arrival, load):
        super().__init__(url, arrival)
        self.load = load

    def produce(self, client):
        bodies = [uuid.uuid4().hex for _ in range(10)]
        self.possible.update(bodies)
        entries = numbered({"MessageBody": body} for body in bodies)
        if client.call("SendMessageBatch", QueueUrl=self.url, Entries=entries):
            self.sent.update(bodies)

    def consume(self, client):
        if not self.load.producing:
            return super().consume(client)
        for _ in range(2):
            client.receive(self.url, seconds=0)

    def progress(self):
        return len(self.sent) // 10


class FifoHoard(Fifo):
    """Its messages stay until the load ends."""

    def __init__(self, url, load):
        super().__init__(url)
        self.load = load

    def consume(self, client):
        if not self.load.producing:
            super().consume(client)

    def progress(self):
        return self.sent // 5


class HoardingLoad(Load):
    """Adds queues that nobody drains meanwhile, so that a backup has much that it must hold."""

    def create_queues(self):
        wire = self.client_for(self.cluster.nodes[0]).wire

        def create(name, **attributes):
            return wire.call("CreateQueue", QueueName=name, Attributes=attributes)["QueueUrl"]

        queues = super().create_queues()
        dead = create("hoard-dead")
        policy = json.dumps(
            {"deadLetterTargetArn": "arn:aws:sqs:us-east-1:000000000000:hoard-dead", "maxReceiveCount": 1}
        )
        poison = create("hoard", RedrivePolicy=policy)
        ordered = create("hoard.fifo", FifoQueue="true", ContentBasedDeduplication="true")
        return [*queues, DeadLetterHoard(poison, dead, self), FifoHoard(ordered, self)]

    def flow_until_segments_are_dropped(self):
        def dropped():
            return int(run_sql(self.cluster.store, "SELECT sum(kept_from - 1) FROM sluice.logs"))

        before = dropped()
        self.flow(3)
        self.wait_for(lambda: dropped() > before)


class Promise:
    """What a copy that is made during this block must hold, and must not. The load goes on meanwhile."""

    def __init__(self, load):
        self.queues = load.queues

    def __enter__(self):
        self.sent = {queue: self.bodies(queue, queue.sent) for queue in self.queues}
        self.deleted = {queue: self.deleted_from(queue) for queue in self.queues}
        return self

    def __exit__(self, *_):
        # A message that was received meanwhile may have been deleted before the copy's moment.
        self.owed = {queue: self.sent[queue] - self.received_from(queue) for queue in self.queues}
        assert any(self.owed.values())

    @staticmethod
    def bodies(queue, known):
        return {str(number) for number in range(known)} if isinstance(queue, Fifo) else set(known.copy())

    def deleted_from(self, queue):
        return self.bodies(queue, queue.deleted if isinstance(queue, Fifo) else queue.deleted_at)

    def received_from(self, queue):
        return self.bodies(queue, queue.seen if isinstance(queue, Fifo) else queue.ids)

    def verify(self, server):
        """Drains a server that was started on the copy."""
        client = Client(server, [])
        found = collections.defaultdict(list)

        def drain(queue, url):
            while messages := client.receive(url, seconds=600):
                found[queue] += [message["Body"] for message in messages]
                wait_for(lambda: client.delete(url, messages))
            counts = client.call("GetQueueAttributes", QueueUrl=url, AttributeNames=COUNTERS)
            return counts and set(counts["Attributes"].values()) == {"0"}

        def all_drained():
            return all([drain(queue, url) for queue in self.queues for url in (queue.url, queue.arrival)])

        # A dead letter on its way is counted in neither queue, so empty queues alone do not end the wait.
        wait_for(lambda: all_drained() and all(self.owed[queue] <= set(found[queue]) for queue in self.queues))
        for queue in self.queues:
            bodies = found[queue]
            assert len(bodies) == len(set(bodies)), "a message was doubled"
            assert not self.deleted[queue] & set(bodies), "a deleted message came back"
            if isinstance(queue, Fifo):
                numbers = [int(body) for body in bodies]
                assert all(b == a + 1 for a, b in zip(numbers, numbers[1:], strict=False)), "FIFO order is broken"
            else:
                assert set(bodies) <= queue.possible, "a message was invented"
