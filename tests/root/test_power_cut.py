"""Real power cuts under load lose nothing that was acknowledged, and bring back nothing that was deleted."""

import json
import os
import random
import time
from collections import Counter

from harness.ledger import Ledger, body_of, interrupt_load, oldest_segment
from harness.server import Server, run_sluice
from harness.wire import Unanswered, Wire

CUTS = int(os.environ.get("SLUICE_POWER_CUTS", "50"))
COUNTERS = [f"ApproximateNumberOfMessages{state}" for state in ("", "NotVisible")]


def create_queues(wire):
    wire.call("CreateQueue", QueueName="dead")
    policy = {"deadLetterTargetArn": "arn:aws:sqs:us-east-1:000000000000:dead", "maxReceiveCount": 1}
    wire.call("CreateQueue", QueueName="flaky", Attributes={"RedrivePolicy": json.dumps(policy)})
    wire.call("CreateQueue", QueueName="busy", Attributes={"Partitions": "2"})


def work(ledger, port):
    wire = Wire(port)
    try:
        while True:
            ledger.send(wire, f"busy~tenant-{random.randrange(8)}", 10)
            ledger.consume(wire, "busy~tenant-*")
            # A second receive moves a message to the dead-letter queue, which is on the other shard.
            ledger.send(wire, "flaky", 2)
            wire.call("ReceiveMessage", QueueUrl="flaky", MaxNumberOfMessages=10, VisibilityTimeout=0)
            ledger.acknowledged.release()
    except Unanswered:
        return


def take_everything(wire, queue):
    """Leases and yields batches, until the queue holds nothing else."""
    deadline = time.monotonic() + 120
    while True:
        reply = wire.call("ReceiveMessage", QueueUrl=queue, MaxNumberOfMessages=10, VisibilityTimeout=600)
        if "Messages" in reply and reply["Messages"]:
            yield reply["Messages"]
            continue
        counts = wire.call("GetQueueAttributes", QueueUrl=queue, AttributeNames=COUNTERS)["Attributes"]
        if counts[COUNTERS[0]] == "0" and (queue != "flaky" or counts[COUNTERS[1]] == "0"):
            return
        assert time.monotonic() < deadline, f"{queue} is stuck at {counts}"


def audit(ledger, wire):
    """Reads every message. Only the ancient ones stay, for the cleaner to carry forward."""
    seen, deleted_before, kept = Counter(), ledger.deleted.copy(), []
    for queue in ("flaky", "dead", "busy~tenant-*", "busy~ancient-*"):
        for batch in take_everything(wire, queue):
            entries = [{"Id": message["Body"][:32], "ReceiptHandle": message["ReceiptHandle"]} for message in batch]
            tokens = [entry["Id"] for entry in entries]
            assert [message["Body"] for message in batch] == [body_of(token) for token in tokens]
            seen.update(tokens)
            if "ancient" in queue:
                kept += entries
            else:
                assert "Failed" not in wire.call("DeleteMessageBatch", QueueUrl=queue, Entries=entries)
                ledger.deleted.update(tokens)
    for entry in kept:
        wire.call("ChangeMessageVisibility", QueueUrl="busy", ReceiptHandle=entry["ReceiptHandle"], VisibilityTimeout=0)

    assert not ledger.sent - ledger.maybe_deleted - deleted_before - seen.keys(), "acknowledged sends were lost"
    assert not seen.keys() & deleted_before, "deleted messages came back"
    assert seen.keys() <= ledger.offered, "messages were invented"
    assert max(seen.values()) == 1, "messages were duplicated"


def test_a_cut_loses_what_was_not_synced(disk):
    with open(disk.path / "file", "wb", buffering=0) as file:
        file.write(b"synced")
        os.fsync(file.fileno())
        file.write(b", and not")
        disk.cut_power()
    disk.restore_power()
    assert (disk.path / "file").read_bytes() == b"synced"


def test_power_cuts_under_load_keep_every_promise(disk, tmp_path):
    ledger = Ledger()
    with Server(tmp_path, "--segment-bytes", "256KiB", "--cache-bytes", "64KiB", "--shards", "2") as server:
        create_queues(Wire(server.port))
        for channel in range(40):
            ledger.send(Wire(server.port), f"busy~ancient-{channel}", 1)

        def cut():
            try:
                disk.cut_power()
            finally:
                server.kill()

        for number in range(1, CUTS + 1):
            interrupt_load(ledger, lambda: work(ledger, server.port), cut, random)
            disk.restore_power()
            run_sluice("check", "--data", server.data)
            server.start()
            audit(ledger, Wire(server.port))
            print(f"Cut {number} of {CUTS}: {len(ledger.sent):,} sends and {len(ledger.deleted):,} deletes kept")
        assert oldest_segment(server) > CUTS, "the cleaner should have been at work"
