"""A load on a cluster that goes on through faults, and holds every answer to what was acknowledged before it."""

import collections
import json
import random
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from harness.queues import COUNTERS, numbered, wait_for
from harness.wire import Unanswered, Wire

SHARDS = 6
LEASE_SECONDS = 2

# For the nodes. The sizes are small, so that cleaning and cold reads are part of every history.
FLAGS = ["--shards", str(SHARDS), "--segment-bytes", "256KiB", "--cache-bytes", "64KiB"]


class Client:
    """Calls one node, and counts each call's fate. It gives None unless the call was acknowledged."""

    def __init__(self, node, fates):
        self.wire, self.fates = Wire(node.port, node.host), fates
        self.refused = False

    def call(self, action, **parameters):
        return self.attempt(lambda: self.wire.call(action, **parameters))

    def attempt(self, request):
        try:
            reply = request()
        except Unanswered as failure:
            self.refused = isinstance(failure.__cause__, ConnectionRefusedError)
            self.fates.append("refused" if self.refused else "unknown")
            time.sleep(0.05)
            return None
        self.fates.append("acknowledged")
        return reply

    def receive(self, url, seconds=LEASE_SECONDS):
        reply = self.call("ReceiveMessage", QueueUrl=url, MaxNumberOfMessages=10, VisibilityTimeout=seconds)
        return (reply or {}).get("Messages", [])

    def delete(self, url, messages):
        """Gives the bodies whose delete was acknowledged."""
        entries = numbered({"ReceiptHandle": message["ReceiptHandle"]} for message in messages)
        reply = self.call("DeleteMessageBatch", QueueUrl=url, Entries=entries) or {}
        return [messages[int(entry["Id"])]["Body"] for entry in reply.get("Successful", [])]


class Standard:
    """Messages sent to `url`, which arrive in `arrival`: the same queue, or its dead-letter queue."""

    def __init__(self, url, arrival):
        self.url, self.arrival = url, arrival
        self.possible, self.sent, self.ids, self.deleted_at = set(), set(), {}, {}

    def produce(self, client):
        bodies = [uuid.uuid4().hex * 32 for _ in range(10)]
        self.possible.update(bodies)
        entries = numbered({"MessageBody": body} for body in bodies)
        if reply := client.call("SendMessageBatch", QueueUrl=self.url, Entries=entries):
            assert len(reply["Successful"]) == len(bodies)
            self.sent.update(bodies)
        elif client.refused:
            self.possible.difference_update(bodies)

    def consume(self, client):
        if self.url != self.arrival:
            for _ in range(2):
                client.receive(self.url, seconds=0)
        asked_at = time.monotonic()
        if not (messages := client.receive(self.arrival)):
            return
        for message in messages:
            body = message["Body"]
            assert body in self.possible, "a message was invented"
            assert self.deleted_at.get(body, asked_at) >= asked_at, "a deleted message came back"
            assert self.ids.setdefault(body, message["MessageId"]) == message["MessageId"], "one send was stored twice"
        for body in client.delete(self.arrival, messages):
            self.deleted_at.setdefault(body, time.monotonic())

    def progress(self):
        return len(self.deleted_at) // 10

    def check_nothing_lost(self):
        assert not self.sent - self.ids.keys(), "acknowledged sends were lost"


class Fifo:
    """One group of numbered messages. A batch is sent again, under the same ids, until it is acknowledged."""

    def __init__(self, url):
        self.url = self.arrival = url
        self.sent = self.seen = self.deleted = 0  # How many, from the first.
        self.lock = threading.Lock()

    def produce(self, client):
        first = self.sent
        entries = numbered({"MessageBody": str(number), "MessageGroupId": "g"} for number in range(first, first + 5))
        if reply := client.call("SendMessageBatch", QueueUrl=self.url, Entries=entries):
            assert len(reply["Successful"]) == 5
            with self.lock:
                self.sent = max(self.sent, first + 5)

    def consume(self, client):
        deleted_before = self.deleted
        if not (messages := client.receive(self.url)):
            return
        numbers = [int(message["Body"]) for message in messages]
        with self.lock:
            assert numbers == list(range(numbers[0], numbers[0] + len(numbers))), "a batch is out of order"
            assert numbers[0] <= self.seen, "a message was skipped or lost"
            assert numbers[0] >= deleted_before, "a deleted message came back"
            self.seen = max(self.seen, numbers[-1] + 1)
        deleted = [int(body) + 1 for body in client.delete(self.url, messages)]
        with self.lock:
            self.deleted = max([self.deleted, *deleted])

    def progress(self):
        return self.deleted // 5

    def check_nothing_lost(self):
        assert self.seen >= self.sent, "acknowledged sends were lost"


def create_queues(wire):
    """Whichever node fails, it owns a FIFO queue and partitions of the others."""

    def create(name, **attributes):
        return wire.call("CreateQueue", QueueName=name, Attributes=attributes)["QueueUrl"]

    spread = {"Partitions": str(SHARDS), "ShortPollSample": str(SHARDS)}
    policy = {"deadLetterTargetArn": "arn:aws:sqs:us-east-1:000000000000:dead", "maxReceiveCount": 1}
    jobs, dead = create("jobs", **spread), create("dead", **spread)
    poison = create("poison", RedrivePolicy=json.dumps(policy), **spread)
    ordered = [create(f"f{shard}.fifo", FifoQueue="true", ContentBasedDeduplication="true") for shard in range(SHARDS)]
    return [Standard(jobs, jobs), Standard(poison, dead), *map(Fifo, ordered)]


class Load:
    """Runs for the length of a block, on a cluster with SHARDS shards. Then it drains the queues, and checks them."""

    def __init__(self, cluster, workers_per_node=3):
        self.cluster = cluster
        self.fates = []
        self.queues = self.create_queues()
        self.producing = self.consuming = True
        nodes = cluster.nodes * workers_per_node
        self.pool = ThreadPoolExecutor(len(nodes))
        self.workers = [self.pool.submit(self.work, self.client_for(node)) for node in nodes]

    def create_queues(self):
        return create_queues(Client(self.cluster.nodes[0], self.fates).wire)

    def client_for(self, node):
        return Client(node, self.fates)

    def work(self, client):
        while self.consuming:
            queue = random.choice(self.queues)
            if self.producing:
                queue.produce(client)
            queue.consume(client)

    def wait_for(self, condition):
        wait_for(lambda: [worker.result() for worker in self.workers if worker.done()] or condition())

    def flow(self, batches=10):
        """Waits until every queue has carried this many more."""
        goals = {queue: queue.progress() + batches for queue in self.queues}
        self.wait_for(lambda: all(queue.progress() >= goal for queue, goal in goals.items()))

    def drained(self):
        client = Client(self.cluster.running()[0], [])
        urls = [url for queue in self.queues for url in (queue.url, queue.arrival)]
        replies = (client.call("GetQueueAttributes", QueueUrl=url, AttributeNames=COUNTERS) for url in urls)
        return all(reply and set(reply["Attributes"].values()) == {"0"} for reply in replies)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.producing = False
        try:
            if not failure:
                self.wait_for(self.drained)
        finally:
            self.consuming = False
            self.pool.shutdown()
        if failure:
            return
        for worker in self.workers:
            worker.result()
        # A call that was under way during the last look may have brought more.
        client = self.client_for(self.cluster.running()[0])
        wait_for(lambda: self.drained() or any(queue.consume(client) for queue in self.queues))
        for queue in self.queues:
            queue.check_nothing_lost()
        print(f"Calls: {dict(collections.Counter(self.fates))}")
