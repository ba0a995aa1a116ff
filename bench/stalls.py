"""Times a neighbour's slowest send while a queue of a million channels on the same shard is changed as a whole."""

import argparse
import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

from client import Client
from disk import slowest_sync_ms
from load import positive_integer, run_load
from servers import Running, option_parser, run, serving, sluice

Operation = Callable[[Client], Awaitable[object]]


def setting(queue: str, **attributes: str) -> Operation:
    return lambda client: client.call("SetQueueAttributes", QueueUrl=queue, Attributes=attributes)


OPERATIONS: dict[str, Operation] = {
    "Nothing": lambda _: asyncio.sleep(0),
    "Pause `*`": setting("wide~*", Paused="true"),
    "Resume `*`": setting("wide~*", Paused=""),
    "Change `ChannelScheduling`": setting("wide", ChannelScheduling="random"),
    "Count `*`": lambda client: client.call(
        "GetQueueAttributes", QueueUrl="wide~*", AttributeNames=["ApproximateNumberOfMessages"]
    ),
    "Purge `*`": lambda client: client.call("PurgeQueue", QueueUrl="wide~*"),
    "Change a FIFO queue's delay": setting("deep.fifo", DelaySeconds="600"),
    "Delete that queue": lambda client: client.call("DeleteQueue", QueueUrl="deep.fifo"),
}


async def fill_fifo(server: Running, count: int) -> None:
    async def fill(numbers: range) -> None:
        messages = [{"MessageBody": "x", "MessageGroupId": str(n), "MessageDeduplicationId": str(n)} for n in numbers]
        await (await Client.connect(server.port)).send("deep.fifo", messages)

    connections = 32
    await asyncio.gather(*(fill(range(first, count, connections)) for first in range(connections)))


async def slowest_send_ms(client: Client, seconds: float) -> float:
    slowest, end = 0.0, time.monotonic() + seconds
    while (began := time.monotonic()) < end:
        await client.call("SendMessage", QueueUrl="neighbour", MessageBody="x")
        slowest = max(slowest, time.monotonic() - began)
    return slowest * 1000


async def measure(server: Running, options: argparse.Namespace, threads: ThreadPoolExecutor) -> None:
    operator, neighbour = await Client.connect(server.port), await Client.connect(server.port)
    await operator.call("CreateQueue", QueueName="neighbour")
    await operator.call("CreateQueue", QueueName="deep.fifo", Attributes={"FifoQueue": "true", "DelaySeconds": "900"})
    count = options.channels
    run_load(options.binary, server.endpoint, queue="wide", batch=10, body_bytes=1, fill=count, channels=count)
    await fill_fifo(server, count)

    print("| Operation | Its answer, ms | Neighbour's slowest send, ms | The disk's slowest sync, ms |")
    print("|---|---|---|---|")
    for name, operation in OPERATIONS.items():
        bystander = threads.submit(slowest_sync_ms, options.directory, options.duration)
        sends = asyncio.create_task(slowest_send_ms(neighbour, options.duration))
        await asyncio.sleep(0.2)
        began = time.monotonic()
        await operation(operator)
        answered = (time.monotonic() - began) * 1000
        print(f"| {name} | {answered:.0f} | {await sends:.0f} | {bystander.result():.0f} |", flush=True)


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--channels", type=positive_integer, default=1_000_000, help="in each large queue")
    parser.add_argument("--duration", type=float, default=5, help="seconds of sends around each operation")
    options = parser.parse_args()
    with ThreadPoolExecutor() as threads, serving(sluice(options.binary, "--shards=1"), options.directory) as server:
        asyncio.run(measure(server, options, threads))


if __name__ == "__main__":
    run(main)
