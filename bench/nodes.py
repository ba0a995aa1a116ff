"""Starts and stops a PostgreSQL with its default settings, and nodes on it."""

import argparse
import json
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from servers import HOST, ROOT, START_SECONDS_MAX, Failure, Running, System, option_parser, serving


def database_option_parser(description: str | None) -> argparse.ArgumentParser:
    parser = option_parser(description)
    # Run as root, PostgreSQL is an unprivileged user, who may be unable to enter this checkout.
    parser.set_defaults(directory=Path("/var/tmp"))
    return parser


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + START_SECONDS_MAX
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"Gave up waiting for {what}")
        time.sleep(0.05)


def output_of(*command: object) -> str:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if result.returncode != 0:
        raise Failure(f"{command[0]} failed:\n{result.stderr.strip()}")
    return result.stdout


def sql(store: str, *statements: str) -> None:
    output_of("psql", "--no-psqlrc", *(f"--command={statement}" for statement in statements), store)


@contextmanager
def postgres(parent: Path) -> Iterator[str]:
    """Gives its connection string."""
    with (
        tempfile.TemporaryDirectory(prefix="bench-", dir=parent) as directory,
        subprocess.Popen(
            [ROOT / "scripts/lib/run-postgres", directory, "--log_min_messages=panic"], start_new_session=True
        ) as server,
    ):
        store = f"postgresql://sluice@/postgres?host={directory}&port=5432"
        try:
            wait_until(lambda: subprocess.run(["pg_isready", "-q", "-d", store]).returncode == 0, "PostgreSQL")
            yield store
        finally:
            server.send_signal(signal.SIGQUIT)


def status(store: str, options: argparse.Namespace) -> Any:
    command = [options.binary, "cluster", "status", "--json", "--store", store]
    return json.loads(subprocess.run(command, capture_output=True).stdout or "null")


@contextmanager
def cluster(store: str, count: int, options: argparse.Namespace) -> Iterator[list[Running]]:
    """A new cluster, with the owner of shard 0 first. That is where its first queue will be."""
    sql(store, "DROP SCHEMA IF EXISTS sluice CASCADE", "CHECKPOINT")
    node = System(
        "Sluice", "http", lambda _, port: [str(options.binary), "serve", "--listen", f"{HOST}:{port}", "--store", store]
    )

    def settled() -> bool:
        now = status(store, options)
        return bool(now and [count * len(each["shards"]) for each in now["nodes"]] == [now["shard_count"]] * count)

    with ExitStack() as stack:
        nodes = [stack.enter_context(serving(node, options.directory)) for _ in range(count)]
        wait_until(settled, "the nodes to share the shards")
        [first] = [each["address"] for each in status(store, options)["nodes"] if 0 in each["shards"]]
        yield sorted(nodes, key=lambda each: f"{HOST}:{each.port}" != first)
