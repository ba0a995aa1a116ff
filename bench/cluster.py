"""Measures Sluice on PostgreSQL: throughput against a row-per-message queue, and a poll's wake-up.

Everything runs on this machine, against one PostgreSQL that syncs every commit.
"""

import argparse
import asyncio
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import row_queue
from load import positive_integer
from nodes import cluster, database_option_parser, output_of, postgres, sql
from servers import Failure, Running, run
from shop import connected

BATCH = 10
BODY_BYTES = 1024
CONNECTIONS = 63  # Shared evenly by one node or three.
ROW_QUEUE_CONNECTIONS = (8, 32)


@dataclass(frozen=True)
class Result:
    messages_per_second: float
    wal_bytes_per_message: float
    database_microseconds: float  # Of processor time, for each message.
    node_microseconds: float


def processor_seconds(pid: int) -> float:
    """Of a process and its children, living or ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(processor_seconds(int(child)) for child in children)


def metered(store: str, nodes: list[Running], seconds: int, load: Callable[[], float]) -> Result:
    """`load` runs for `seconds`, and gives its messages a second."""

    def meters() -> list[float]:
        question = "SELECT pg_current_wal_lsn() - '0/0', split_part(pg_read_file('postmaster.pid'), E'\\n', 1)"
        wal, postmaster = map(int, output_of("psql", "-XAt", "-c", question, store).split("|"))
        return [wal, 1e6 * processor_seconds(postmaster), 1e6 * sum(processor_seconds(node.pid) for node in nodes)]

    before, rate, after = meters(), load(), meters()
    if rate == 0:
        raise Failure("Next to nothing finished: raise --duration")
    return Result(rate, *((end - start) / (rate * seconds) for start, end in zip(before, after, strict=True)))


def row_per_message(connections: int, store: str, options: argparse.Namespace) -> Result:
    sql(store, *row_queue.TABLE, "CHECKPOINT")
    load = partial(row_queue.messages_per_second, store, connections, BATCH, BODY_BYTES, options.duration)
    result = metered(store, [], options.duration, load)
    sql(store, "DROP TABLE jobs")
    return result


async def create_queue(node: Running, partitions: int) -> None:
    async with connected(node.port) as client:
        await client.call("CreateQueue", QueueName="jobs", Attributes={"Partitions": str(partitions)})


def sluice_nodes(count: int, store: str, options: argparse.Namespace) -> Result:
    """One queue with a partition on each node, and an equal load on every node."""
    flags = [f"--batch={BATCH}", f"--body-bytes={BODY_BYTES}", f"--connections={CONNECTIONS // count}"]
    flags += ["--queue=jobs", "--json", "--warmup=0", f"--duration={options.duration}"]

    def load_one(node: Running) -> float:
        report = output_of(options.binary, "bench", f"--endpoint={node.endpoint}", *flags)
        return float(json.loads(report)["messages_per_second"])

    with cluster(store, count, options) as nodes, ThreadPoolExecutor(count) as pool:
        asyncio.run(create_queue(nodes[0], count))
        return metered(store, nodes, options.duration, lambda: sum(pool.map(load_one, nodes)))


def compare_throughput(store: str, options: argparse.Namespace) -> None:
    rivals = {
        f"A row per message, {count} connections": partial(row_per_message, count) for count in ROW_QUEUE_CONNECTIONS
    }
    systems = rivals | {"Sluice, one node": partial(sluice_nodes, 1), "Sluice, three nodes": partial(sluice_nodes, 3)}
    results: dict[str, list[Result]] = {name: [] for name in systems}
    for number in range(1, options.rounds + 1):
        for name in systems if number % 2 else reversed(systems):
            results[name].append(result := systems[name](store, options))
            print(f"round {number}, {name}: {result.messages_per_second:,.0f} messages a second", file=sys.stderr)

    def median(name: str, figure: str) -> float:
        return float(statistics.median(getattr(result, figure) for result in results[name]))

    best_rival = max(median(name, "messages_per_second") for name in rivals)
    print("| System | Messages a second | Against the best row queue | WAL bytes a message | Database µs | Node µs |")
    print("|---|---|---|---|---|---|")
    for name in systems:
        rate = median(name, "messages_per_second")
        costs = (median(name, figure) for figure in ("database_microseconds", "node_microseconds"))
        cells = [f"{rate:,.0f}", f"{rate / best_rival:.1f}x", f"{median(name, 'wal_bytes_per_message'):,.0f}"]
        print("|", " | ".join([name, *cells, *(f"{cost:.0f}" for cost in costs)]), "|")


async def wake_up_milliseconds(nodes: list[Running], partitions: int, polls: int) -> list[float]:
    """From the start of a send to the answer of a poll that waits on another node. Neither node owns shard 0."""
    await create_queue(nodes[0], partitions)
    times = []
    async with connected(nodes[1].port) as consumer, connected(nodes[2].port) as producer:
        for _ in range(polls):
            consumer.start("ReceiveMessage", QueueUrl="jobs", WaitTimeSeconds=20)
            await asyncio.sleep(0.01)
            began = time.monotonic()
            producer.start("SendMessage", QueueUrl="jobs", MessageBody="x" * BODY_BYTES)
            messages = (await consumer.answer())["Messages"]
            times.append(1000 * (time.monotonic() - began))
            await producer.answer()
            await consumer.delete("jobs", messages)
    return sorted(times)


def measure_times(store: str, options: argparse.Namespace) -> None:
    print("\n| Time | Median | Worst |\n|---|---|---|")
    for partitions in (1, 12):
        with cluster(store, 3, options) as nodes:
            times = asyncio.run(wake_up_milliseconds(nodes, partitions, options.polls))
        figures = f"{statistics.median(times):.1f} ms | {times[-1]:.1f} ms"
        print(f"| Wake-up across nodes, `Partitions` = {partitions}, of {options.polls} polls | {figures} |")


def main() -> None:
    parser = database_option_parser(__doc__)
    parser.add_argument("--rounds", type=positive_integer, default=3, help="measurements of each system")
    parser.add_argument("--duration", type=positive_integer, default=10, help="seconds in each measurement")
    parser.add_argument("--polls", type=positive_integer, default=200, help="wake-ups to time")
    options = parser.parse_args()
    with postgres(options.directory) as store:
        compare_throughput(store, options)
        measure_times(store, options)


if __name__ == "__main__":
    run(main)
