"""One queue, ten workers that really wait out their jobs, and tenants that keep it busy."""

import asyncio
import itertools
import random
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass

from client import Client

WORKERS = 10
JOB_SECONDS = 0.010

queue_numbers = itertools.count()


@dataclass
class Job:
    tenant: str
    began: float
    ended: float = float("inf")


class Shop:
    """A message's body is its tenant and the seconds that its job takes."""

    def __init__(self, port: int, client: Client, uses_channels: bool) -> None:
        self.port = port
        self.client = client
        self.uses_channels = uses_channels
        self.queue = f"shop-{next(queue_numbers)}"
        self.tasks: list[asyncio.Task[None]] = []
        self.floods: dict[str, float] = {}
        self.used_up: list[dict[str, str]] = []
        self.started: dict[str, asyncio.Future[float]] = {}
        self.jobs: list[Job] = []
        self.empty_answers = 0

    def message(self, tenant: str, seconds: float = JOB_SECONDS) -> dict[str, str]:
        return {"MessageBody": f"{tenant} {seconds}", **({"MessageGroupId": tenant} if self.uses_channels else {})}

    def start(self, work: Coroutine[None, None, None]) -> None:
        self.tasks.append(asyncio.create_task(work))

    async def stop(self) -> None:
        tasks, self.tasks = self.tasks, []
        for task in tasks:
            task.cancel()
        for outcome in await asyncio.gather(*tasks, return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome

    async def flood(self, tenant: str, backlog: int, seconds: float = JOB_SECONDS) -> None:
        """Gives the tenant a backlog, which is refilled as fast as the workers take it."""
        self.floods[tenant] = seconds
        await self.client.send(self.queue, [self.message(tenant, seconds)] * backlog)

    def start_workers(self, selector: str = "") -> None:
        self.start(self.refill())
        for _ in range(WORKERS):
            self.start(self.work(f"{self.queue}~{selector}" if selector else self.queue))

    async def refill(self) -> None:
        async with connected(self.port) as client:
            while True:
                await asyncio.sleep(JOB_SECONDS)
                jobs, self.used_up = self.used_up, []
                await client.send(self.queue, jobs)

    async def work(self, queue: str) -> None:
        async with connected(self.port) as client:
            await asyncio.sleep(random.random() * JOB_SECONDS)
            while True:
                # Beside a flood they poll without waiting, so that any moment with nothing to give shows.
                messages = await client.receive(queue, wait=0 if self.floods else 20)
                self.empty_answers += not messages
                for message in messages:
                    tenant, seconds = message["Body"].split()
                    job = self.note_start(tenant)
                    try:
                        await asyncio.sleep(float(seconds))
                        await client.delete(queue, [message])
                    finally:
                        job.ended = time.monotonic()

    def note_start(self, tenant: str) -> Job:
        job = Job(tenant, time.monotonic())
        self.jobs.append(job)
        if tenant in self.floods:
            self.used_up.append(self.message(tenant, self.floods[tenant]))
        if waiting := self.started.pop(tenant, None):
            waiting.set_result(job.began)
        return job

    async def waits_of(self, tenant: str, samples: int, seconds: float) -> list[float]:
        """Sends jobs one after another, and times each from the start of its send until a worker has it."""
        waits: list[float] = []
        deadline = time.monotonic() + seconds
        while len(waits) < samples and time.monotonic() < deadline:
            started = self.started[tenant] = asyncio.get_running_loop().create_future()
            sent_at = time.monotonic()
            await self.client.send(self.queue, [self.message(tenant)])
            waits.append(await started - sent_at)
            await asyncio.sleep(JOB_SECONDS * (1.2 + random.random()))
        return waits

    async def shares_over(self, seconds: float) -> dict[str, float]:
        """Each tenant's share of the time that the workers spend on jobs, from now on."""
        begin = time.monotonic()
        await asyncio.sleep(seconds)
        end = time.monotonic()
        worked: defaultdict[str, float] = defaultdict(float)
        for job in self.jobs:
            worked[job.tenant] += max(0.0, min(end, job.ended) - max(begin, job.began))
        total = sum(worked.values())
        return defaultdict(float, {tenant: part / total for tenant, part in worked.items()})


@asynccontextmanager
async def connected(port: int) -> AsyncIterator[Client]:
    client = await Client.connect(port)
    try:
        yield client
    finally:
        client.close()


@asynccontextmanager
async def open_shop(port: int, mode: str) -> AsyncIterator[Shop]:
    """`mode` is fair, random, or anything else for a queue whose messages have no channel."""
    async with connected(port) as client:
        shop = Shop(port, client, uses_channels=mode in ("fair", "random"))
        attributes = {"VisibilityTimeout": "3600", **({"ChannelScheduling": mode} if shop.uses_channels else {})}
        await client.call("CreateQueue", QueueName=shop.queue, Attributes=attributes)
        try:
            yield shop
        finally:
            await shop.stop()
        await client.call("DeleteQueue", QueueUrl=shop.queue)
