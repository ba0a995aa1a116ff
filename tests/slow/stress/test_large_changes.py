"""Changes to a queue of many channels give the same results as on a small one. bench/stalls.py times them."""

from harness.queues import Queue, bodies
from harness.sdk import sqs_client
from harness.server import run_sluice

CHANNELS = 200_000


def test_rules_counts_and_purges_of_every_channel(server):
    fill = [f"--fill={CHANNELS}", f"--channels={CHANNELS}", "--batch=10", "--body-bytes=1"]
    run_sluice("bench", f"--endpoint={server.url}", "--queue=wide", *fill)
    wide = Queue.create(sqs_client(server.url), "wide")
    every = wide.channel("*")
    wide.send("no channel")
    assert every.counts() == (CHANNELS, 0, 0)

    every.set(Paused="true")
    assert every.receive() == []
    every.set(Paused="")
    wide.set(ChannelScheduling="random")
    assert len(every.receive()) == 1

    wide.sqs.purge_queue(QueueUrl=every.url)
    assert wide.counts() == (1, 0, 0)
    server.crash_and_restart()
    assert bodies(wide.receive()) == ["no channel"]
