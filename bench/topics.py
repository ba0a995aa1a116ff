"""Measures fan-out against sending to the same queues directly, and many filtered subscriptions against one."""

import argparse
import asyncio
import contextlib
import functools
import http.client
import json
import statistics
import time
from dataclasses import dataclass, field
from urllib.parse import urlencode

from client import Client
from load import Result, add_load_options, in_rounds, load_flags, positive_integer, run_load
from servers import HOST, Failure, Running, option_parser, run, serving, sluice

TOPIC = "arn:aws:sns:us-east-1:000000000000:bench"
MATCHING = {"kind": ["bench"]}
OTHERS = 999


@dataclass
class Case:
    against: str
    queues: int = 1
    publishes: bool = True
    raw: bool = True
    filters: list[object] = field(default_factory=list)  # The first is of the subscription that matches.

    def queue_names(self) -> list[str]:
        return [f"{number:06}-bench" for number in range(self.queues)] if self.queues > 1 else ["bench"]


DIRECT, ONE = "Sending to 10 queues", "1 filtered subscription"
CASES = {
    DIRECT: Case(DIRECT, queues=10, publishes=False),
    "Raw fan-out to 10 queues": Case(DIRECT, queues=10),
    "Signed envelopes to 10 queues": Case(DIRECT, queues=10, raw=False),
    ONE: Case(ONE, filters=[MATCHING]),
    "1,000, on equal values": Case(ONE, filters=[MATCHING, *({"kind": [f"k{at}"]} for at in range(OTHERS))]),
    "1,000, on prefixes": Case(ONE, filters=[MATCHING, *({"kind": [{"prefix": f"k{at}"}]} for at in range(OTHERS))]),
}


def set_up(server: Running, case: Case) -> None:
    with contextlib.closing(http.client.HTTPConnection(HOST, server.port)) as connection:

        def call(action: str, **parameters: str) -> None:
            form = urlencode({"Action": action, "Version": "2010-03-31", **parameters})
            connection.request("POST", "/", form, {"Content-Type": "application/x-www-form-urlencoded"})
            answer = connection.getresponse()
            text = answer.read()
            if answer.status != 200:
                raise Failure(f"{action} was refused: {text!r}")

        call("CreateTopic", Name="bench")
        for at, queue in enumerate([*case.queue_names(), *(f"other-{at}" for at in range(len(case.filters) - 1))]):
            attributes = {"RawMessageDelivery": str(case.raw)}
            if case.filters:
                attributes["FilterPolicy"] = json.dumps(case.filters[at])
            entries = {
                f"Attributes.entry.{number}.{part}": text
                for number, pair in enumerate(attributes.items(), 1)
                for part, text in zip(("key", "value"), pair, strict=True)
            }
            endpoint = f"arn:aws:sqs:us-east-1:000000000000:{queue}"
            call("Subscribe", TopicArn=TOPIC, Protocol="sqs", Endpoint=endpoint, **entries)


async def wait_until_held(server: Running, queues: list[str], messages: int) -> None:
    client = await Client.connect(server.port)
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        answers = [await client.call("GetQueueAttributes", QueueUrl=name, AttributeNames=["All"]) for name in queues]
        if sum(int(answer["Attributes"]["ApproximateNumberOfMessages"]) for answer in answers) == messages:
            return client.close()
        await asyncio.sleep(0.01)
    raise Failure(f"The queues never came to hold {messages:,} messages")


def measure(options: argparse.Namespace, batch: int, consumes: bool, name: str) -> Result:
    case = CASES[name]
    flags = {**load_flags(options), "queue": "bench", "queues": case.queues, "batch": batch}
    with serving(sluice(options.binary), options.directory) as server:
        if case.publishes:
            set_up(server, case)
            flags["topic"] = TOPIC
        if consumes:
            return run_load(options.binary, server.endpoint, **flags)
        copies = case.queues if case.publishes else 1
        sends = options.messages * (3 if batch > 1 and case.raw else 1) // copies // batch * batch
        began = time.monotonic()
        result = run_load(options.binary, server.endpoint, **flags, fill=sends)
        asyncio.run(wait_until_held(server, case.queue_names(), sends * copies))
        return Result(sends * copies / (time.monotonic() - began), result.send_p99_ms, result.slowest_ms)


def main() -> None:
    parser = option_parser(__doc__)
    add_load_options(parser)
    parser.add_argument("--messages", type=positive_integer, default=100_000, help="to fill with; more in batches")
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=CASES, metavar="NAME")
    options = parser.parse_args()
    names = [name for name in CASES if any(name in (wanted, CASES[wanted].against) for wanted in options.cases)]
    columns = {
        f"{'Consumed' if consumes else 'Stored'}, batch {batch}": in_rounds(
            names, options.rounds, functools.partial(measure, options, batch, consumes)
        )
        for consumes in (False, True)
        for batch in options.batches
    }

    print("| Messages a second |", " | ".join(columns), "|\n|---|" + "---|" * len(columns))
    for name in names:
        rates = [
            [statistics.median(one.messages_per_second for one in each[key]) for key in (name, CASES[name].against)]
            for each in columns.values()
        ]
        print(f"| {name} |", " | ".join(f"{rate:,.0f} ({rate / base:.2f}x)" for rate, base in rates), "|")


if __name__ == "__main__":
    run(main)
