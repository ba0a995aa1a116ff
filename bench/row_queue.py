"""A queue with a PostgreSQL row for each message, taken with SKIP LOCKED. pgbench makes its load."""

import argparse
import os
import re
import statistics
import tempfile
from pathlib import Path

from load import Result
from nodes import output_of, postgres, sql
from servers import ROOT

NAME = "PostgreSQL SKIP LOCKED"
ROUND = ROOT / "bench/row_per_message.sql"
TABLE = (
    "CREATE TABLE jobs (id bigserial PRIMARY KEY, visible_at timestamptz NOT NULL DEFAULT now(),"
    " receives int NOT NULL DEFAULT 0, body text NOT NULL)",
    "CREATE INDEX ON jobs (visible_at)",
)


def pgbench(store: str, connections: int, batch: int, body_bytes: int, seconds: float, *flags: str) -> float:
    """Gives the scripts run in a second."""
    sizes = [f"--client={connections}", f"--define=batch={batch}", f"--define=body_bytes={body_bytes}"]
    time = f"--time={max(1, round(seconds))}"
    report = output_of("pgbench", "--no-vacuum", "--protocol=prepared", *sizes, time, *flags, store)
    return float(re.findall(r"tps = ([\d.]+)", report)[0])


def messages_per_second(store: str, connections: int, batch: int, body_bytes: int, seconds: float) -> float:
    """Every round counts as a full batch, even if it received fewer."""
    return batch * pgbench(store, connections, batch, body_bytes, seconds, f"--file={ROUND}")


def send_milliseconds(store: str, options: argparse.Namespace, batch: int, rate: float) -> list[float]:
    """pgbench times only whole scripts, so the send is one and the rest of a round is another, as often."""
    with tempfile.TemporaryDirectory() as directory:
        scripts = [Path(directory, name) for name in ("send", "take")]
        for script, text in zip(scripts, ROUND.read_text().split("\n\n", 1), strict=True):
            script.write_text(text)
        flags = [f"--rate={2 * rate / batch}", "--log", f"--log-prefix={directory}/log"]
        flags += [f"--file={script}" for script in scripts]
        pgbench(store, options.connections, batch, options.body_bytes, options.duration, *flags)
        lines = [line.split() for log in Path(directory).glob("log*") for line in log.read_text().splitlines()]
    return [int(microseconds) / 1000 for _, _, microseconds, script, *_ in lines if script == "0"]


def measure(options: argparse.Namespace, batch: int, rate: float = 0) -> Result:
    """On a new database each time, since PostgreSQL's processes cannot be paused as one."""
    # Run as root, PostgreSQL is an unprivileged user, who may be unable to enter this checkout.
    with postgres(Path("/var/tmp") if os.geteuid() == 0 else options.directory) as store:
        sql(store, *TABLE, "CHECKPOINT")
        os.sync()
        sizes = options.connections, batch, options.body_bytes
        messages_per_second(store, *sizes, options.warmup)
        if not rate:
            return Result(messages_per_second(store, *sizes, options.duration), 0, 0)
        sends = send_milliseconds(store, options, batch, rate)
        return Result(rate, statistics.quantiles(sends, n=100, method="inclusive")[98], max(sends))
