"""Runs request-reply exchanges, each on a new channel, and shows that they leave no channel and no memory behind."""

import argparse
import asyncio
import uuid

from servers import Failure, Running, option_parser, run, serving, sluice
from shop import connected

PAIRS = 16
BATCH = 10
STAGES = 10


async def call(port: int, batches: int) -> None:
    async with connected(port) as client:
        for _ in range(batches):
            channels = [str(uuid.uuid4()) for _ in range(BATCH)]
            await client.send("requests", [{"MessageBody": channel} for channel in channels])
            for channel in channels:
                client.start("ReceiveMessage", QueueUrl=f"replies~{channel}", WaitTimeSeconds=20)
            replies = [reply for _ in channels for reply in (await client.answer()).get("Messages", [])]
            if [reply["Body"] for reply in replies] != channels:
                raise Failure("A caller did not get its own reply")
            await client.delete("replies", replies)


async def respond(port: int) -> None:
    async with connected(port) as client:
        while True:
            if requests := await client.receive("requests", BATCH, wait=20):
                answers = [{"MessageBody": request["Body"], "MessageGroupId": request["Body"]} for request in requests]
                await client.send("replies", answers)
                await client.delete("requests", requests)


async def measure(server: Running, options: argparse.Namespace) -> None:
    batches = max(1, options.exchanges // (STAGES * PAIRS * BATCH))
    async with connected(server.port) as client:
        for queue in ("requests", "replies"):
            await client.call("CreateQueue", QueueName=queue)
    responders = [asyncio.create_task(respond(server.port)) for _ in range(PAIRS)]
    print("| Exchanges | Channels left | Server's memory, MiB |\n|---|---|---|")
    for stage in range(1, STAGES + 1):
        await asyncio.gather(*(call(server.port, batches) for _ in range(PAIRS)))
        async with connected(server.port) as client:
            reply = await client.call("GetQueueAttributes", QueueUrl="replies", AttributeNames=["NumberOfChannels"])
        left = reply["Attributes"]["NumberOfChannels"]
        print(f"| {stage * PAIRS * batches * BATCH:,} | {left} | {server.memory_bytes() / 2**20:.1f} |", flush=True)
    for responder in responders:
        responder.cancel()


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--exchanges", type=int, default=1_000_000, help="how many to run")
    options = parser.parse_args()
    with serving(sluice(options.binary), options.directory) as server:
        asyncio.run(measure(server, options))


if __name__ == "__main__":
    run(main)
