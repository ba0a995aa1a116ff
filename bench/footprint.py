"""Measures memory, idle CPU and start-up time: empty, with parked polls, with many channels, and as a backlog grows."""

import argparse
import asyncio
import resource
import statistics
import time

from client import Client
from load import run_load
from servers import Running, System, option_parser, restarted, run, serving, sluice

STAGES = 10
# A poll's headers stay in memory with it. These are as many and as long as those of a signed call from boto3.
SDK_HEADERS = b"\r\n" + b"X-Padding: %s\r\n" % (b"x" * 90) * 9


def settled_memory(server: Running) -> int:
    time.sleep(2)  # The allocator gives freed memory back after a while.
    return server.memory_bytes()


def empty(system: System, options: argparse.Namespace) -> None:
    starts = []
    for _ in range(5):
        with serving(system, options.directory) as server:
            starts.append(server.start_seconds)
            memory = server.memory_bytes()
    print(f"| Start on an empty directory | {statistics.median(starts) * 1000:.0f} ms |")
    print(f"| Memory when idle | {memory / 2**20:.1f} MiB |")


async def parked(server: Running, polls: int) -> None:
    await (await Client.connect(server.port)).call("CreateQueue", QueueName="idle")
    before = server.memory_bytes()
    clients = [await Client.connect(server.port) for _ in range(polls)]
    poll = Client.encode("ReceiveMessage", QueueUrl="idle", WaitTimeSeconds=20).replace(b"\r\n", SDK_HEADERS, 1)
    for client in clients:
        client.writer.write(poll)
    each = (settled_memory(server) - before) / polls
    spent = server.cpu_seconds()
    time.sleep(10)
    print(f"| {polls:,} parked polls | {each / 1024:.1f} KiB each, {(server.cpu_seconds() - spent) / 10:.1%} CPU |")
    for client in clients:
        client.close()


def channels(system: System, options: argparse.Namespace) -> None:
    count, memory = int(1_000_000 * options.scale), []
    for spread in (1, count):
        with serving(system, options.directory) as server:
            before = server.memory_bytes()
            run_load(options.binary, server.endpoint, queue="q", batch=10, body_bytes=16, fill=count, channels=spread)
            memory.append(settled_memory(server) - before)
    print(f"| A message of 16 bytes, among {count:,} | {memory[0] / count:.0f} bytes |")
    print(f"| A channel, beyond its message, among {count:,} | {(memory[1] - memory[0]) / count:.0f} bytes |")


def growth(system: System, options: argparse.Namespace) -> None:
    step = int(1_000_000 * options.scale)
    print("\n| Messages of 1 KiB stored | Sends a second | Memory, MiB | Bytes a message |\n|---|---|---|---|")
    with serving(system, options.directory) as server:
        before = server.memory_bytes()
        for stored in range(step, step * STAGES + 1, step):
            result = run_load(options.binary, server.endpoint, queue="q", batch=10, fill=step)
            memory = settled_memory(server)
            cells = f"{result.messages_per_second:,.0f} | {memory / 2**20:.0f} | {(memory - before) / stored:.0f}"
            print(f"| {stored:,} | {cells} |", flush=True)
        with restarted(system, server) as again:
            print(f"\nStart after kill -9, with {step * STAGES:,} messages: {again.start_seconds:.1f} s")


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the polls, channels and messages")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    # The cache of bodies is bounded by its own flag, and would hide the index.
    system = sluice(options.binary, "--cache-bytes=1MiB")

    print("| Measure | Figure |\n|---|---|")
    empty(sluice(options.binary), options)
    with serving(system, options.directory) as server:
        asyncio.run(parked(server, int(10_000 * options.scale)))
    channels(system, options)
    growth(system, options)


if __name__ == "__main__":
    run(main)
