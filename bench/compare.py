"""Compares Sluice's durable throughput with that of Redis Streams, in alternating rounds on this machine.

Both sync every write before they answer, and both take the same load from `sluice bench`. Each measurement has a
server of its own, on loopback, with a fresh directory.
"""

import argparse
import json
import os
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOST = "127.0.0.1"
START_SECONDS_MAX = 30


class Failure(Exception):
    """Ends the comparison, with a message for the user."""


@dataclass(frozen=True)
class System:
    name: str
    scheme: str
    command: Callable[[Path, int], list[str]]  # From a data directory and a port.


@dataclass(frozen=True)
class Result:
    messages_per_second: int
    send_p99_ms: float


def sluice(binary: Path) -> System:
    return System(
        "Sluice", "http", lambda data, port: [str(binary), "serve", "--listen", f"{HOST}:{port}", "--data", str(data)]
    )


def redis() -> System:
    durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]
    return System(
        "Redis Streams",
        "redis",
        lambda data, port: ["redis-server", "--bind", HOST, "--port", str(port), "--dir", str(data), *durable],
    )


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def serving(system: System, parent: Path) -> Iterator[str]:
    """Runs a server for the length of the block, and yields its endpoint."""
    port = free_port()
    # A SLUICE_* variable could change what is measured.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SLUICE_")}
    with (
        tempfile.TemporaryDirectory(prefix="bench-", dir=parent) as data,
        tempfile.TemporaryFile("w+") as output,
        subprocess.Popen(
            system.command(Path(data), port), stdout=output, stderr=output, env=environment, start_new_session=True
        ) as server,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS_MAX
            while not is_listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    output.seek(0)
                    raise Failure(f"{system.name} did not start: {output.read().strip()}")
                time.sleep(0.02)
            yield f"{system.scheme}://{HOST}:{port}"
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGKILL)  # The whole group, as Redis forks to rewrite its log.


def measure(system: System, batch: int, options: argparse.Namespace) -> Result:
    os.sync()  # So that no round pays for the writes and deletions of the one before.
    with serving(system, options.directory) as endpoint:
        flags = {
            "endpoint": endpoint,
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
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--rounds", type=positive_integer, default=5, help="measurements of each system and batch")
    parser.add_argument("--batches", type=positive_integer, nargs="+", default=[1, 10], help="messages in a request")
    parser.add_argument("--connections", type=positive_integer, default=64, help="connections to each server")
    parser.add_argument("--body-bytes", type=positive_integer, default=1024, help="the size of a message")
    parser.add_argument("--duration", type=float, default=5, help="seconds in each measurement")
    parser.add_argument("--warmup", type=float, default=2, help="seconds of load before each measurement")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/release/sluice", help="the sluice program")
    parser.add_argument("--directory", type=Path, default=ROOT / "build", help="on the disk to measure")
    options = parser.parse_args()
    options.binary = options.binary.resolve()
    return options


def main() -> None:
    options = parse_options()
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)  # Unwinds as Ctrl-C does, which stops the servers.
    baseline = redis()
    systems = [baseline, sluice(options.binary)]
    try:
        rows = [
            row for batch in options.batches for row in table_rows(batch, run_rounds(systems, batch, options), baseline)
        ]
    except (Failure, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted")
    print(f"Medians of {options.rounds} rounds: {options.connections} connections, {options.body_bytes}-byte bodies\n")
    print("| Batch | System | Messages a second | Range | Send p99, ms | Against Redis |")
    print("|---|---|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
