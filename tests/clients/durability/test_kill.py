"""kill -9 under load loses no acknowledged send, and brings back no acknowledged delete."""

import random
import re
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from harness.server import Server
from harness.wire import Unanswered, Wire

KILLS = 12
WORKERS = 4


def body_of(token):
    return token * 24


class Ledger:
    """Every call's fate, by the token that its message carries."""

    def __init__(self):
        self.offered, self.sent, self.maybe_deleted, self.deleted = set(), set(), set(), set()
        self.acknowledged = threading.Semaphore(0)

    def send(self, wire, url, count):
        tokens = [uuid.uuid4().hex for _ in range(count)]
        self.offered.update(tokens)
        entries = [{"Id": token, "MessageBody": body_of(token)} for token in tokens]
        reply = wire.call("SendMessageBatch", QueueUrl=url, Entries=entries)
        assert len(reply["Successful"]) == count
        self.sent.update(tokens)

    def consume(self, wire, url):
        """Receives and deletes a batch, and returns its size."""
        deleted_before = self.deleted.copy()
        reply = wire.call("ReceiveMessage", QueueUrl=url, MaxNumberOfMessages=10, VisibilityTimeout=0)
        receipts = {message["Body"][:32]: message["ReceiptHandle"] for message in reply.get("Messages", [])}
        assert [message["Body"] for message in reply.get("Messages", [])] == [body_of(token) for token in receipts]
        assert receipts.keys() <= self.offered, "a message was invented"
        assert not receipts.keys() & deleted_before, "a deleted message came back"
        if receipts:
            self.maybe_deleted.update(receipts)
            entries = [{"Id": token, "ReceiptHandle": receipt} for token, receipt in receipts.items()]
            assert "Failed" not in wire.call("DeleteMessageBatch", QueueUrl=url, Entries=entries)
            self.deleted.update(receipts)
        return len(receipts)


def work_until_killed(ledger, port, queue):
    wire = Wire(port)
    try:
        while True:
            # Nobody consumes the backlog, so each segment has survivors that the cleaner must copy.
            ledger.send(wire, f"{queue}~backlog", 1)
            ledger.send(wire, f"{queue}~busy-{random.randrange(8)}", 10)
            ledger.consume(wire, f"{queue}~busy-*")
            ledger.acknowledged.release()
    except Unanswered:
        return


def oldest_segment(server):
    return min(int(re.match(r"\d+", path.name)[0]) for path in server.data.glob("shard-*/[0-9]*.log"))


def test_repeated_kills_under_load_and_cleaning_keep_every_promise(tmp_path):
    ledger = Ledger()
    pace = random.Random(1)
    with Server(tmp_path, "--segment-bytes", "64KiB", "--cache-bytes", "64KiB", "--shards", "2") as server:
        queue = Wire(server.port).call("CreateQueue", QueueName="q", Attributes={"Partitions": "2"})["QueueUrl"]
        for channel in range(8):
            ledger.send(Wire(server.port), f"{queue}~ancient-{channel}", 1)

        for _ in range(KILLS):
            ledger.acknowledged = threading.Semaphore(0)
            with ThreadPoolExecutor(WORKERS) as pool:
                workers = [pool.submit(work_until_killed, ledger, server.port, queue) for _ in range(WORKERS)]
                loaded = all(ledger.acknowledged.acquire(timeout=30) for _ in range(pace.randrange(20, 120)))
                time.sleep(pace.random() / 200)
                server.kill()
                for worker in workers:
                    worker.result()
            assert loaded
            server.start()

        assert oldest_segment(server) > 20, "the cleaner should have carried the ancient messages forward many times"
        wire = Wire(server.port)
        while ledger.consume(wire, f"{queue}~*"):
            pass
        assert not ledger.sent - ledger.maybe_deleted, "acknowledged sends were lost"
