"""Measures how long shards are out after `kill -9` of one of three loaded nodes, and then of a second.

The nodes have their default flags, and run on this machine with one PostgreSQL that syncs every commit.
"""

import argparse
import asyncio
import itertools
import os
import random
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from load import positive_integer
from nodes import cluster, database_option_parser, output_of, postgres, status
from servers import HOST, Failure, Running, run
from shop import connected

SHARDS = 12
LOAD_CONNECTIONS = 21  # On each node, as in the benchmark of throughput.
SECONDS_BEFORE_A_KILL = 2


class Probe:
    """Keeps sending to one shard's queue, and remembers what was acknowledged."""

    def __init__(self, shard: int) -> None:
        self.queue = f"probe-{shard}"
        self.numbers = itertools.count()
        self.acknowledged: set[str] = set()
        self.served: list[tuple[float, float]] = []  # When each acknowledged send began and ended.

    async def keep_sending(self, port: int) -> None:
        async with connected(port) as client:
            for number in self.numbers:
                began = time.monotonic()
                with suppress(Failure):
                    await client.call("SendMessage", QueueUrl=self.queue, MessageBody=str(number))
                    self.acknowledged.add(str(number))
                    self.served.append((began, time.monotonic()))
                await asyncio.sleep(0.01)

    async def first_served_after(self, moment: float) -> float:
        while not (ends := [ended for began, ended in self.served if began > moment]):
            await asyncio.sleep(0.05)
        return ends[0]

    async def check_nothing_lost(self, port: int) -> None:
        missing = set(self.acknowledged)
        async with connected(port) as client:
            while missing and (messages := await client.receive(self.queue, 10)):
                missing -= {message["Body"] for message in messages}
        if missing:
            raise Failure(f"{self.queue} has lost {len(missing)} acknowledged messages")


async def create_queues(node: Running, prefix: str) -> None:
    """A new queue goes to the shard that holds the fewest, so each of these has its shard's number."""
    async with connected(node.port) as client:
        for shard in range(SHARDS):
            await client.call("CreateQueue", QueueName=f"{prefix}-{shard}")


def shards_of(node: Running, store: str, options: argparse.Namespace) -> list[int]:
    [entry] = [each for each in status(store, options)["nodes"] if each["address"] == f"{HOST}:{node.port}"]
    return list(entry["shards"])


@contextmanager
def flat_out(node: Running, shard: int, options: argparse.Namespace) -> Iterator[subprocess.Popen[bytes]]:
    """The shard is the node's own, so the load does not ease while another node's shards are out."""
    flags = [f"--endpoint={node.endpoint}", f"--queue=load-{shard}", f"--connections={LOAD_CONNECTIONS}"]
    command = [options.binary, "bench", *flags, "--batch=10", "--duration=120"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as generator:
        try:
            yield generator
        finally:
            generator.kill()


async def outage_seconds(victim: Running, witness: Running, probes: list[Probe]) -> float:
    """From the kill until every shard has acknowledged a send that began after it."""
    sending = [asyncio.create_task(probe.keep_sending(witness.port)) for probe in probes]
    await asyncio.sleep(SECONDS_BEFORE_A_KILL + random.random())
    killed_at = time.monotonic()
    os.kill(victim.pid, signal.SIGKILL)
    dying = 0.05  # Until then the victim might still answer.
    served = await asyncio.wait_for(
        asyncio.gather(*(each.first_served_after(killed_at + dying) for each in probes)), 30
    )
    for task in sending:
        task.cancel()
    return max(served) - killed_at


async def kill_two(nodes: list[Running], store: str, options: argparse.Namespace) -> list[float]:
    """The whole backlog is on shard 0, and each victim is its owner."""
    for prefix in ("backlog", "probe", "load"):
        await create_queues(nodes[0], prefix)
    fill = [f"--endpoint={nodes[0].endpoint}", "--queue=backlog-0", "--batch=10", f"--fill={options.backlog}"]
    output_of(options.binary, "bench", *fill)
    probes, outages = [Probe(shard) for shard in range(SHARDS)], []
    with ExitStack() as stack:
        generators = {
            node.port: stack.enter_context(flat_out(node, shards_of(node, store, options)[-1], options))
            for node in nodes
        }
        while len(nodes) > 1:
            victim, *nodes = sorted(nodes, key=lambda node: 0 not in shards_of(node, store, options))
            outages.append(await outage_seconds(victim, nodes[0], probes))
            if any(generators[node.port].poll() is not None for node in nodes):
                raise Failure("The load on a surviving node failed")

    for probe in probes:
        await probe.check_nothing_lost(nodes[0].port)
    async with connected(nodes[0].port) as client:
        counts = await client.call("GetQueueAttributes", QueueUrl="backlog-0", AttributeNames=["All"])
    if int(counts["Attributes"]["ApproximateNumberOfMessages"]) != options.backlog:
        raise Failure("The last owner does not have the whole backlog")
    return outages


def main() -> None:
    parser = database_option_parser(__doc__)
    parser.add_argument("--rounds", type=positive_integer, default=5, help="clusters to start and kill")
    parser.add_argument("--backlog", type=positive_integer, default=100_000, help="messages on the victims' shard")
    options = parser.parse_args()
    rounds = []
    with postgres(options.directory) as store:
        for number in range(1, options.rounds + 1):
            with cluster(store, 3, options) as nodes:
                rounds.append(asyncio.run(kill_two(nodes, store, options)))
            print(f"round {number}: {rounds[-1][0]:.2f} s, then {rounds[-1][1]:.2f} s", file=sys.stderr)
    print(f"| Until every shard serves, of {options.rounds} rounds | Median | Worst |\n|---|---|---|")
    for name, outages in zip(("After the first kill", "After the second"), zip(*rounds, strict=True), strict=True):
        print(f"| {name} | {statistics.median(outages):.2f} s | {max(outages):.2f} s |")


if __name__ == "__main__":
    run(main)
