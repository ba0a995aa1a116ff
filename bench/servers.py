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
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOST = "127.0.0.1"
START_SECONDS_MAX = 60


class Failure(Exception):
    """Ends the benchmark, with a message for the user."""


@dataclass(frozen=True)
class System:
    name: str
    scheme: str
    command: Callable[[Path, int], list[str]]  # From a data directory and a port.
    warmup_seconds: float = 0  # For a just-in-time compiler.


@dataclass(frozen=True)
class Running:
    endpoint: str
    port: int
    process: subprocess.Popen[bytes]
    data: Path
    start_seconds: float

    @property
    def pid(self) -> int:
        return self.process.pid

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Stops it afterwards, so that its compiler, collector or cleaner takes nothing from the next one measured."""
        os.killpg(self.pid, signal.SIGCONT)
        yield
        os.killpg(self.pid, signal.SIGSTOP)

    def memory_bytes(self) -> int:
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    def cpu_seconds(self) -> float:
        return cpu_seconds(self.pid)

    def context_switches(self) -> int:
        statuses = "".join(path.read_text() for path in Path(f"/proc/{self.pid}/task").glob("*/status"))
        return sum(int(line.split()[1]) for line in statuses.splitlines() if "ctxt_switches" in line)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def machine_busy_seconds() -> float:
    """Less the time that the cores idled, waited for a disk or served other guests."""
    _, _, _, _, idle, waiting, _, _, stolen = Path("/proc/stat").read_text().split()[:9]
    unused = (int(idle) + int(waiting) + int(stolen)) / os.sysconf("SC_CLK_TCK")
    return time.monotonic() * (os.cpu_count() or 1) - unused


def sluice(binary: Path, *flags: str) -> System:
    serve = [str(binary), "serve", *flags]
    return System("Sluice", "http", lambda data, port: [*serve, "--listen", f"{HOST}:{port}", "--data", str(data)])


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def is_ready(system: System, port: int) -> bool:
    with socket.socket() as probe:
        if probe.connect_ex((HOST, port)) != 0:
            return False
        if system.scheme == "http":  # Sluice listens while it recovers, and answers afterwards.
            probe.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
            return probe.recv(1) != b""
        return True


def end(server: subprocess.Popen[bytes]) -> None:
    if server.poll() is None:
        os.killpg(server.pid, signal.SIGKILL)  # The whole group, as Redis forks to rewrite its log.
        server.wait()


@contextmanager
def serving(system: System, parent: Path) -> Iterator[Running]:
    """Runs a server for the length of the block."""
    with tempfile.TemporaryDirectory(prefix="bench-", dir=parent) as data, started(system, Path(data)) as server:
        yield server


def restarted(system: System, server: Running) -> AbstractContextManager[Running]:
    end(server.process)
    return started(system, server.data)


@contextmanager
def started(system: System, data: Path) -> Iterator[Running]:
    port = free_port()
    # A SLUICE_* variable could change what is measured.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SLUICE_")}
    command, began = system.command(data, port), time.monotonic()
    with (
        tempfile.TemporaryFile("w+") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=environment, start_new_session=True) as server,
    ):
        try:
            while not is_ready(system, port):
                if server.poll() is not None or time.monotonic() > began + START_SECONDS_MAX:
                    output.seek(0)
                    raise Failure(f"{system.name} did not start: {output.read().strip()}")
                time.sleep(0.001)
            yield Running(f"{system.scheme}://{HOST}:{port}", port, server, data, time.monotonic() - began)
        finally:
            end(server)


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
