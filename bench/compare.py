"""Compares Sluice's durable throughput with that of Redis Streams, in alternating rounds on this machine.

Both sync every write before they answer, and both take the same load from `sluice bench`. Each measurement has a
server of its own, on loopback, with a fresh directory.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from servers import Failure, System, option_parser, redis, run, serving, sluice


@dataclass(frozen=True)
class Result:
    messages_per_second: int
    send_p99_ms: float


def measure(system: System, batch: int, options: argparse.Namespace) -> Result:
    os.sync()  # So that no round pays for the writes and deletions of the one before.
    with serving(system, options.directory) as server:
        flags = {
            "endpoint": server.endpoint,
            "batch": batch,
            "connections": options.connections,
            "body-bytes": options.body_bytes,
            "duration": options.duration,
            "warmup": options.warmup,
        }
        command = [options.binary, "bench", "--json", *(f"--{flag}={value}" for flag, value in flags.items())]
        load = subprocess.run(command, capture_output=True, text=True)
    if load.returncode != 0:
        raise Failure(f"The load on {system.name} failed:\n{load.stderr.strip()}")
    report = json.loads(load.stdout)
    if report["messages_per_second"] == 0:
        raise Failure(f"{system.name} finished next to nothing in {options.duration} s: raise --duration")
    return Result(report["messages_per_second"], report["operations"]["send"]["latency_microseconds"]["p99"] / 1000)


def run_rounds(systems: list[System], batch: int, options: argparse.Namespace) -> dict[System, list[Result]]:
    results: dict[System, list[Result]] = {system: [] for system in systems}
    for number in range(1, options.rounds + 1):
        # The order alternates, so that a machine which drifts favours nobody.
        for system in systems if number % 2 else reversed(systems):
            result = measure(system, batch, options)
            results[system].append(result)
            rate = f"{result.messages_per_second:,} messages a second"
            print(f"batch {batch}, round {number} of {options.rounds}, {system.name}: {rate}", file=sys.stderr)
    return results


def table_rows(batch: int, results: dict[System, list[Result]], baseline: System) -> Iterator[str]:
    baseline_rate = statistics.median(result.messages_per_second for result in results[baseline])
    for system, rounds in results.items():
        rates = [result.messages_per_second for result in rounds]
        rate = statistics.median(rates)
        latency = statistics.median(result.send_p99_ms for result in rounds)
        spread = f"{min(rates):,} to {max(rates):,}"
        yield f"| {batch} | {system.name} | {rate:,.0f} | {spread} | {latency:.1f} | {rate / baseline_rate:.2f}x |"


def positive_integer(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = option_parser(__doc__)
    parser.add_argument("--rounds", type=positive_integer, default=5, help="measurements of each system and batch")
    parser.add_argument("--batches", type=positive_integer, nargs="+", default=[1, 10], help="messages in a request")
    parser.add_argument("--connections", type=positive_integer, default=64, help="connections to each server")
    parser.add_argument("--body-bytes", type=positive_integer, default=1024, help="the size of a message")
    parser.add_argument("--duration", type=float, default=5, help="seconds in each measurement")
    parser.add_argument("--warmup", type=float, default=2, help="seconds of load before each measurement")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    baseline = redis()
    systems = [baseline, sluice(options.binary)]
    rows = [
        row for batch in options.batches for row in table_rows(batch, run_rounds(systems, batch, options), baseline)
    ]
    print(f"Medians of {options.rounds} rounds: {options.connections} connections, {options.body_bytes}-byte bodies\n")
    print("| Batch | System | Messages a second | Range | Send p99, ms | Against Redis |")
    print("|---|---|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    run(main)
