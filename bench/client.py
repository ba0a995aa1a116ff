"""An SQS client for asyncio, light enough that a benchmark measures the server rather than an SDK."""

import asyncio
import json
from typing import Any

from servers import HOST, Failure


class Client:
    """One connection, with one call on it at a time."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self.writer = writer

    @classmethod
    async def connect(cls, port: int) -> "Client":
        return cls(*await asyncio.open_connection(HOST, port))

    @staticmethod
    def encode(action: str, **parameters: object) -> bytes:
        body = json.dumps(parameters)
        head = f"POST / HTTP/1.1\r\nHost: {HOST}\r\nX-Amz-Target: AmazonSQS.{action}\r\nContent-Length: {len(body)}"
        return f"{head}\r\n\r\n{body}".encode()

    def start(self, action: str, **parameters: object) -> None:
        self.writer.write(self.encode(action, **parameters))

    async def answer(self) -> Any:
        head = await self.reader.readuntil(b"\r\n\r\n")
        body = await self.reader.readexactly(int(head.lower().partition(b"content-length:")[2].split()[0]))
        if not head.startswith(b"HTTP/1.1 200") or b'"Failed"' in body:
            raise Failure(f"A call was refused: {body!r}")
        return json.loads(body)

    async def call(self, action: str, **parameters: object) -> Any:
        self.start(action, **parameters)
        return await self.answer()

    async def send(self, queue: str, messages: list[dict[str, str]]) -> None:
        for first in range(0, len(messages), 10):
            entries = [{"Id": str(index), **message} for index, message in enumerate(messages[first : first + 10])]
            await self.call("SendMessageBatch", QueueUrl=queue, Entries=entries)

    async def receive(self, queue: str, limit: int = 1, wait: int = 0) -> list[Any]:
        reply = await self.call("ReceiveMessage", QueueUrl=queue, MaxNumberOfMessages=limit, WaitTimeSeconds=wait)
        return list(reply.get("Messages", []))

    async def delete(self, queue: str, messages: list[Any]) -> None:
        entries = [{"Id": str(index), "ReceiptHandle": one["ReceiptHandle"]} for index, one in enumerate(messages)]
        await self.call("DeleteMessageBatch", QueueUrl=queue, Entries=entries)

    def close(self) -> None:
        self.writer.close()
