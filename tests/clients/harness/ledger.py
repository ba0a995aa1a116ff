"""A load on one queue, and a record of every answer to hold the server to."""

import random
import re
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from harness.wire import Unanswered, Wire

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


def interrupt_load(ledger, work, interrupt, pace):
    """Runs `work` on several threads, and calls `interrupt` at a random moment once it is under way."""
    ledger.acknowledged = threading.Semaphore(0)
    with ThreadPoolExecutor(WORKERS) as pool:
        workers = [pool.submit(work) for _ in range(WORKERS)]
        loaded = all(ledger.acknowledged.acquire(timeout=30) for _ in range(pace.randrange(20, 120)))
        time.sleep(pace.random() / 200)
        interrupt()
        for worker in workers:
            worker.result()
    assert loaded


def oldest_segment(server):
    return min(int(re.match(r"\d+", path.name)[0]) for path in server.data.glob("shard-*/[0-9]*.log"))
