"""Times searches through a deep queue, and the sends of a neighbour on the same shard meanwhile."""

import argparse
import asyncio
import statistics
import time
from pathlib import Path

from client import Client
from load import positive_integer, run_load
from servers import Failure, Running, option_parser, run, serving, sluice

QUEUE = "haystack"


async def peek(binary: Path, server: Running, *flags: str) -> None:
    command = ["peek", QUEUE, "--json", f"--endpoint={server.endpoint}", *flags]
    process = await asyncio.create_subprocess_exec(binary, *command, stdout=asyncio.subprocess.PIPE, env={})
    found, _ = await process.communicate()
    if found.count(b"needle") == 0 or len(found.splitlines()) != 1:
        raise Failure(f"A search with {flags} did not find exactly the last message")


async def send_until(client: Client, done: asyncio.Future[None]) -> list[float]:
    millis = []
    while not done.done():
        began = time.monotonic()
        await client.call("SendMessage", QueueUrl="neighbour", MessageBody="x")
        millis.append((time.monotonic() - began) * 1000)
    await done
    return millis


async def measure(server: Running, options: argparse.Namespace) -> None:
    run_load(options.binary, server.endpoint, queue=QUEUE, batch=10, body_bytes=1024, fill=options.messages - 1)
    client = await Client.connect(server.port)
    await client.call("CreateQueue", QueueName="neighbour")
    attribute = {"order": {"DataType": "String", "StringValue": "8812"}}
    last = await client.call("SendMessage", QueueUrl=QUEUE, MessageBody="needle", MessageAttributes=attribute)
    searches = {
        "Id": ["--id", last["MessageId"]],
        "Text": ["--contains", "needle"],
        "Attribute": ["--attribute", "order=8812"],
    }

    print("| Search by | Seconds | Neighbour's sends | Their p99, ms | The slowest, ms |")
    print("|---|---|---|---|---|")
    for name in ["Nothing", *searches]:
        began = time.monotonic()
        work = peek(options.binary, server, *searches[name]) if name in searches else asyncio.sleep(5)
        millis = await send_until(client, asyncio.ensure_future(work))
        seconds, p99 = time.monotonic() - began, statistics.quantiles(millis, n=100, method="inclusive")[98]
        print(f"| {name} | {seconds:.1f} | {len(millis):,} | {p99:.1f} | {max(millis):.1f} |", flush=True)


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--messages", type=positive_integer, default=1_000_000, help="of 1 KiB each")
    parser.add_argument("--master-key-file", type=Path, help="to search an encrypted queue")
    options = parser.parse_args()
    flags = [f"--master-key-file={options.master_key_file}"] if options.master_key_file else []
    with serving(sluice(options.binary, "--shards=1", *flags), options.directory) as server:
        asyncio.run(measure(server, options))


if __name__ == "__main__":
    run(main)
