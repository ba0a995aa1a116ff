"""Measures the send, receive and delete loop on PostgreSQL, behind a backlog that is beyond the cache.

One node has an empty queue and one with the backlog, and the same loop runs on each in turn. The loop sends as many
messages as it deletes, so the backlog keeps its length, and every body that it receives has long left the cache.
"""

import argparse
import asyncio
import statistics
import sys
import time

from delay import delayed
from load import positive_integer, run_load
from nodes import cluster, database_option_parser, postgres, sql
from servers import Failure, Running, run
from shop import connected

from cluster import BATCH, Result, metered

CACHE_BYTES = 128 << 20  # The default, of which the queue's shard has a twelfth.
FILL_CONNECTIONS = 256


async def length_of(node: Running, queue: str) -> int:
    async with connected(node.port) as client:
        reply = await client.call("GetQueueAttributes", QueueUrl=queue, AttributeNames=["ApproximateNumberOfMessages"])
    return int(reply["Attributes"]["ApproximateNumberOfMessages"])


def measure(store: str, delay_millis: float, options: argparse.Namespace) -> dict[str, list[Result]]:
    with delayed(store, delay_millis) as distant, cluster(distant, 1, options) as [node]:

        def load(queue: str, **flags: object) -> float:
            shape = {"batch": BATCH, "body_bytes": options.body_bytes, "channels": options.channels}
            return run_load(options.binary, node.endpoint, queue=queue, **shape, **flags).messages_per_second

        def loop(queue: str) -> Result:
            flags = {"connections": options.connections, "warmup": 0, "duration": options.duration}
            return metered(store, [node], options.duration, lambda: load(queue, **flags))

        load("backlog", fill=options.backlog, connections=FILL_CONNECTIONS)
        sql(store, "CHECKPOINT")
        results: dict[str, list[Result]] = {"empty": [], "backlog": []}
        for number in range(1, options.rounds + 1):
            for queue in results if number % 2 else reversed(results):
                before = time.process_time()
                results[queue].append(result := loop(queue))
                relay = (time.process_time() - before) / options.duration
                rate = f"{result.messages_per_second:,.0f} messages a second"
                print(f"{delay_millis:g} ms, round {number}, {queue}: {rate}, relay {relay:.0%} busy", file=sys.stderr)
            if asyncio.run(length_of(node, "backlog")) < options.backlog:
                raise Failure("The backlog has shrunk")
        return results


def row(delay_millis: float, results: dict[str, list[Result]]) -> str:
    def medians(figure: str) -> list[float]:
        return [statistics.median(getattr(result, figure) for result in rounds) for rounds in results.values()]

    empty, backlog = medians("messages_per_second")
    costs = ("{:.0f}, {:.0f}".format(*medians(figure)) for figure in ("database_microseconds", "node_microseconds"))
    cells = [f"{delay_millis:g} ms", f"{empty:,.0f}", f"{backlog:,.0f}", f"{backlog / empty:.2f}x", *costs]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = database_option_parser(__doc__)
    parser.add_argument("--backlog", type=positive_integer, default=400_000, help="messages that wait in the queue")
    parser.add_argument("--body-bytes", type=positive_integer, default=1024, help="the size of a message")
    parser.add_argument("--channels", type=int, default=0, help="channels to send to in turn")
    parser.add_argument("--connections", type=positive_integer, default=64, help="connections to the node")
    parser.add_argument("--delays", type=float, nargs="+", default=[0, 2, 20], help="ms added to each round trip")
    parser.add_argument("--rounds", type=positive_integer, default=5, help="measurements of each queue")
    parser.add_argument("--duration", type=positive_integer, default=5, help="seconds in each measurement")
    options = parser.parse_args()
    if options.backlog * options.body_bytes < CACHE_BYTES:
        parser.error(f"a backlog of under {CACHE_BYTES >> 20} MiB may not be cold: raise --backlog or --body-bytes")
    if min(options.delays) < 0:
        parser.error("--delays cannot be negative")
    with postgres(options.directory) as store:
        rows = [row(delay_millis, measure(store, delay_millis, options)) for delay_millis in options.delays]
    print("| Added delay | Empty queue | Backlog | Relative | Database µs | Node µs |\n|---|---|---|---|---|---|")
    print(*rows, sep="\n")


if __name__ == "__main__":
    run(main)
