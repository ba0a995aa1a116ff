"""Holds a steady load beside a message that is never deleted, while another queue is filled and purged."""

import argparse
import asyncio
from concurrent.futures import ThreadPoolExecutor

from client import Client
from disk import slowest_sync_ms
from load import run_load
from servers import Failure, Running, option_parser, run, serving, sluice

STAGES = 10


async def soak(server: Running, options: argparse.Namespace, threads: ThreadPoolExecutor) -> None:
    client = await Client.connect(server.port)
    await client.call("CreateQueue", QueueName="steady")
    await client.call("SetQueueAttributes", QueueUrl="steady~stuck", Attributes={"Paused": "true"})
    await client.send("steady~stuck", [{"MessageBody": "never deleted"}])
    seconds = options.duration / STAGES
    steady = {"queue": "steady", "batch": 10, "rate": options.rate, "duration": seconds, "warmup": 0}

    print("| Seconds | Messages a second | Slowest call, ms | The disk's slowest sync, ms | Memory, MiB | Disk, MiB |")
    print("|---|---|---|---|---|---|")
    for stage in range(1, STAGES + 1):
        load = threads.submit(run_load, options.binary, server.endpoint, **steady)
        bystander = threads.submit(slowest_sync_ms, options.directory, seconds)
        backlog = {"fill": int(options.rate * seconds / 10), "rate": options.rate / 4, "channels": 1000}
        run_load(options.binary, server.endpoint, queue="purged", batch=10, **backlog)
        await client.call("PurgeQueue", QueueUrl="purged")
        result = load.result()
        disk = sum(path.stat().st_size for path in server.data.rglob("*.log"))
        sizes = f"{server.memory_bytes() / 2**20:.0f} | {disk / 2**20:.0f}"
        stalls = f"{result.slowest_ms:.0f} | {bystander.result():.0f}"
        print(f"| {stage * seconds:g} | {result.messages_per_second:,.0f} | {stalls} | {sizes} |", flush=True)

    await client.call("SetQueueAttributes", QueueUrl="steady~stuck", Attributes={"Paused": ""})
    if [message["Body"] for message in await client.receive("steady~stuck")] != ["never deleted"]:
        raise Failure("The message that was never deleted is gone")


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--duration", type=float, default=600, help="seconds in all")
    parser.add_argument("--rate", type=float, default=20_000, help="messages a second")
    options = parser.parse_args()
    # One shard, so that the purges and the cleaning share a thread with the load.
    with ThreadPoolExecutor() as threads, serving(sluice(options.binary, "--shards=1"), options.directory) as server:
        asyncio.run(soak(server, options, threads))


if __name__ == "__main__":
    run(main)
