"""kill -9 under load loses no acknowledged send, and brings back no acknowledged delete."""

import random

from harness.ledger import Ledger, interrupt_load, oldest_segment, work_until_killed
from harness.server import Server
from harness.wire import Wire

KILLS = 12


def test_repeated_kills_under_load_and_cleaning_keep_every_promise(tmp_path):
    ledger = Ledger()
    pace = random.Random(1)
    with Server(tmp_path, "--segment-bytes", "64KiB", "--cache-bytes", "64KiB", "--shards", "2") as server:
        queue = Wire(server.port).call("CreateQueue", QueueName="q", Attributes={"Partitions": "2"})["QueueUrl"]
        for channel in range(8):
            ledger.send(Wire(server.port), f"{queue}~ancient-{channel}", 1)

        for _ in range(KILLS):
            interrupt_load(ledger, lambda: work_until_killed(ledger, server.port, queue), server.kill, pace)
            server.start()

        assert oldest_segment(server) > 20, "the cleaner should have carried the ancient messages forward many times"
        wire = Wire(server.port)
        while ledger.consume(wire, f"{queue}~*"):
            pass
        assert not ledger.sent - ledger.maybe_deleted, "acknowledged sends were lost"
