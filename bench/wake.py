"""Times a send until a parked poll's answer, at a fixed rate, beside the disk's own sync at that rate."""

import argparse
import asyncio
import gc
import mmap
import os
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator

from client import Client
from servers import option_parser, run, serving, sluice
from shop import connected

CONNECTIONS = 16
BLOCK = 4096


def ticks(options: argparse.Namespace) -> Iterator[float]:
    """Yields each time that is due, once it has come. Timing from it makes a stall count against all it held up."""
    began = time.monotonic()
    for index in range(int(options.rate * options.duration)):
        due = began + index / options.rate
        time.sleep(max(0, due - time.monotonic()))
        yield due


def disk_syncs(options: argparse.Namespace) -> list[float]:
    """Each sync serves every write that was due when it began, as a group commit does."""
    waits, synced_for, ended = [], 0.0, 0.0
    with tempfile.NamedTemporaryFile(dir=options.directory) as file, mmap.mmap(-1, BLOCK) as block:
        os.write(file.fileno(), bytes(BLOCK * 1024))
        os.fsync(file.fileno())
        direct = os.open(file.name, os.O_WRONLY | os.O_DIRECT)
        for index, due in enumerate(ticks(options)):
            if due > synced_for:
                synced_for = time.monotonic()
                os.pwrite(direct, block, index % 1024 * BLOCK)
                os.fdatasync(direct)
                ended = time.monotonic()
            waits.append(ended - due)
        os.close(direct)
    return waits


async def hand_overs(port: int, options: argparse.Namespace) -> list[float]:
    waits: list[float] = []
    senders = [await Client.connect(port) for _ in range(CONNECTIONS)]
    await senders[0].call("CreateQueue", QueueName="wake")
    sockets = [sender.writer.get_extra_info("socket") for sender in senders]

    async def consume() -> None:
        async with connected(port) as client:
            while messages := await client.receive("wake", wait=20):
                waits.append(time.monotonic() - float(messages[0]["Body"]))
                await client.delete("wake", messages)

    # On a thread, as the event loop's timers are too coarse. The loop still reads the answers.
    def produce() -> None:
        for index, due in enumerate(ticks(options)):
            request = Client.encode("SendMessage", QueueUrl="wake", MessageBody=f"{due:<1024}")
            os.write(sockets[index % CONNECTIONS].fileno(), request)

    async def discard_answers(sender: Client) -> None:
        while await sender.reader.read(1 << 16):
            pass

    tasks = [*(consume() for _ in range(CONNECTIONS)), *map(discard_answers, senders)]
    running = [asyncio.create_task(task) for task in tasks]
    await asyncio.sleep(0.2)
    threading.Thread(target=produce, daemon=True).start()
    async with asyncio.timeout(options.duration + 30):
        while len(waits) < int(options.rate * options.duration):
            await asyncio.sleep(0.2)
    for task in running:
        task.cancel()
    return waits


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--rate", type=float, default=1000, help="messages a second")
    parser.add_argument("--duration", type=float, default=5, help="seconds in each measurement")
    parser.add_argument("--rounds", type=int, default=3, help="measurements of each")
    options = parser.parse_args()
    gc.disable()
    disk, server = [], []
    with serving(sluice(options.binary), options.directory) as running:
        for _ in range(options.rounds):
            disk.append(statistics.quantiles(disk_syncs(options), n=100))
            server.append(statistics.quantiles(asyncio.run(hand_overs(running.port, options)), n=100))
    print("| From when it was due | p50, ms | p99, ms |\n|---|---|---|")
    for name, rounds in {"The disk's write and sync": disk, "A parked poll's answer": server}.items():
        p50, p99 = (statistics.median(each[at] for each in rounds) * 1000 for at in (49, 98))
        print(f"| {name} | {p50:.2f} | {p99:.2f} |")


if __name__ == "__main__":
    run(main)
