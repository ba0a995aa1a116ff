"""Starts and stops the servers that the benchmarks measure, each on loopback with a fresh directory."""

import argparse
import os
import signal
import socket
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
    """Ends the benchmark, with a message for the user."""


@dataclass(frozen=True)
class System:
    name: str
    scheme: str
    command: Callable[[Path, int], list[str]]  # From a data directory and a port.


@dataclass(frozen=True)
class Running:
    endpoint: str
    port: int
    pid: int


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
def serving(system: System, parent: Path) -> Iterator[Running]:
    """Runs a server for the length of the block."""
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
            yield Running(f"{system.scheme}://{HOST}:{port}", port, server.pid)
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGKILL)  # The whole group, as Redis forks to rewrite its log.


def option_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    binary = ROOT / "build/release/sluice"
    parser.add_argument("--binary", type=lambda path: Path(path).resolve(), default=binary, help="the sluice program")
    parser.add_argument("--directory", type=Path, default=ROOT / "build", help="on the disk to measure")
    return parser


def run(benchmark: Callable[[], None]) -> None:
    """Runs a benchmark so that any end stops its servers, and a failure is one line."""
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        benchmark()
    except (Failure, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted")
