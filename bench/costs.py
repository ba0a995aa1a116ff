"""Counts what one message's send, receive and delete cost the server. Unlike times, these repeat on a busy machine.

Valgrind counts instructions and allocations, and strace system calls. Each slows the server, so that more requests may
share a commit than would otherwise. Context switches are counted with neither.
"""

import argparse
import dataclasses
import os
import re
import signal
import subprocess
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path

from load import positive_integer, run_load
from peers import install
from servers import Running, option_parser, run, serving, sluice

CALL = re.compile(r"^fn=(?P<caller>.*)$|^cfn=(?P<callee>.*)\ncalls=(?P<count>\d+)", re.MULTILINE)
ALLOCATOR = re.compile(r"operator new|(malloc|calloc|realloc)\b")
Load = dict[str, int]


def serving_under(tool: list[str], options: argparse.Namespace) -> AbstractContextManager[Running]:
    system = sluice(options.binary)
    watched = dataclasses.replace(system, command=lambda data, port: [*tool, *system.command(data, port)])
    return serving(watched, options.directory)


def messages_handled(server: Running, options: argparse.Namespace, load: Load) -> float:
    result = run_load(options.binary, server.endpoint, queue="costs", warmup=0, duration=options.duration, **load)
    return result.messages_per_second * float(options.duration)


def count_allocations(profile: str) -> int:
    """The calls that enter the allocator, and not those that it makes itself."""
    total, caller = 0, ""
    for line in CALL.finditer(profile):
        caller = line["caller"] or caller
        if line["callee"] and ALLOCATOR.match(line["callee"]) and not ALLOCATOR.match(caller):
            total += int(line["count"])
    return total


def instructions_and_allocations(options: argparse.Namespace, load: Load) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as directory:
        valgrind = ["valgrind", "--tool=callgrind", "--compress-strings=no", f"--callgrind-out-file={directory}/counts"]
        with serving_under(valgrind, options) as server:
            messages_handled(server, options, load)
            subprocess.run(["callgrind_control", "--zero", str(server.pid)], check=True, capture_output=True)
            messages = messages_handled(server, options, load)
            subprocess.run(["callgrind_control", "--dump", str(server.pid)], check=True, capture_output=True)
        profile = Path(directory, "counts.1").read_text()
    [instructions] = re.findall(r"^totals: (\d+)", profile, re.MULTILINE)
    return int(instructions) / messages, count_allocations(profile) / messages


def system_calls(options: argparse.Namespace, load: Load) -> float:
    """Those of the start are among them: a few hundred, for thousands of messages."""
    with tempfile.NamedTemporaryFile("r") as summary:
        strace = ["strace", "--follow-forks", "--summary-only", "--summary-columns=calls", f"--output={summary.name}"]
        with serving_under(strace, options) as server:
            messages = messages_handled(server, options, load)
            os.killpg(server.pid, signal.SIGTERM)
            server.process.wait()
        [calls] = re.findall(r"(\d+) total", summary.read())
    return int(calls) / messages


def context_switches(options: argparse.Namespace, load: Load) -> float:
    with serving_under([], options) as server:
        messages_handled(server, options, load)
        before = server.context_switches()
        messages = messages_handled(server, options, load)
        return (server.context_switches() - before) / messages


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--duration", type=float, default=3, help="seconds in each measurement")
    parser.add_argument("--connections", type=positive_integer, default=64, help="in the loads that have several")
    options = parser.parse_args()
    install("install_packages", "valgrind", "strace")
    print("| Connections | Batch | Instructions | Allocations | System calls | Context switches |")
    print("|---|---|---|---|---|---|")
    for connections, batch in [(1, 1), (options.connections, 1), (options.connections, 10)]:
        load = {"connections": connections, "batch": batch}
        instructions, allocations = instructions_and_allocations(options, load)
        counts = f"{system_calls(options, load):.1f} | {context_switches(options, load):.2f}"
        print(f"| {connections} | {batch} | {instructions:,.0f} | {allocations:.0f} | {counts} |", flush=True)


if __name__ == "__main__":
    run(main)
