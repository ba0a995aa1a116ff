"""Runs `sluice bench`, and repeats measurements in alternating rounds."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from servers import Failure, cpu_seconds, machine_busy_seconds

KEY_ID, SECRET = "bench", "a-secret-for-benchmarks-only"


@dataclass(frozen=True)
class Result:
    messages_per_second: float
    send_p99_ms: float
    slowest_ms: float
    cpu_microseconds: float = 0  # For a message. 0 unless it was asked for.


@dataclass(frozen=True)
class Span:
    """The measured part of a load, in seconds."""

    warmup: float
    duration: float


def load_command(binary: Path, endpoint: str, **flags: object) -> list[str]:
    spelled = (f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items())
    return [str(binary), "bench", "--json", f"--endpoint={endpoint}", *spelled]


def cores_used(load_pid: int, span: Span) -> float:
    """By the whole machine but the load generator, within the measured time. That includes the kernel's own threads."""

    def sample() -> tuple[float, float]:
        return machine_busy_seconds() - cpu_seconds(load_pid), time.monotonic()

    time.sleep(span.warmup)
    busy_before, began = sample()
    time.sleep(span.duration * 0.95)
    busy, ended = sample()
    return (busy - busy_before) / (ended - began)


def run_load(binary: Path, endpoint: str, cpu_span: Span | None = None, /, **flags: object) -> Result:
    keys = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
    command = load_command(binary, endpoint, **flags)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=keys) as load:
        try:
            cores = cores_used(load.pid, cpu_span) if cpu_span else 0
            output, errors = load.communicate()
        finally:
            load.kill()
    if load.returncode != 0:
        raise Failure(f"The load on {endpoint} failed:\n{errors.strip()}")
    report = json.loads(output)
    if report["messages_per_second"] == 0:
        raise Failure(f"{endpoint} finished next to nothing: raise --duration")
    latencies = {name: operation["latency_microseconds"] for name, operation in report["operations"].items()}
    slowest = max(latency["max"] for latency in latencies.values())
    rate = report["messages_per_second"]
    return Result(rate, latencies["send"]["p99"] / 1000, slowest / 1000, cores / rate * 1e6)


def in_rounds(names: Iterable[str], rounds: int, measure: Callable[[str], Result]) -> dict[str, list[Result]]:
    results: dict[str, list[Result]] = {name: [] for name in names}
    for number in range(1, rounds + 1):
        # The order alternates, so that a machine which drifts favours nobody.
        for name in results if number % 2 else reversed(results):
            os.sync()  # So that no round pays for the writes and deletions of the one before.
            results[name].append(result := measure(name))
            print(f"Round {number} of {rounds}, {name}: {result.messages_per_second:,.0f} a second", file=sys.stderr)
    return results


def positive_integer(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def add_load_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rounds", type=positive_integer, default=7, help="measurements of each kind")
    parser.add_argument("--batches", type=positive_integer, nargs="+", default=[1, 10], help="messages in a request")
    parser.add_argument("--connections", type=positive_integer, default=64, help="connections to each server")
    parser.add_argument("--body-bytes", type=positive_integer, default=1024, help="the size of a message")
    parser.add_argument("--duration", type=float, default=2, help="seconds in each measurement")
    parser.add_argument("--warmup", type=float, default=0.5, help="seconds of load before each measurement")


def load_flags(options: argparse.Namespace) -> dict[str, object]:
    return {name: getattr(options, name) for name in ("connections", "body_bytes", "duration", "warmup")}
