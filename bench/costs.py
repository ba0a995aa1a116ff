"""Counts what one message's send, receive and delete cost a server. Unlike times, these repeat on a busy machine.

Valgrind counts the instructions, allocations and system calls. It slows the server, so that more requests share each
commit than would otherwise. Context switches are counted without it.
"""

import argparse
import dataclasses
import re
import subprocess
import tempfile
from pathlib import Path

from load import positive_integer, run_load
from peers import SYSTEMS, install
from servers import Running, System, option_parser, run, serving

CALL = re.compile(r"^fn=(?P<caller>.*)$|^cfn=(?P<callee>.*)\ncalls=(?P<count>\d+)", re.MULTILINE)
ALLOCATOR = re.compile(r"(mi_\w+|operator new|(malloc|calloc|realloc)\b)")


def messages_handled(server: Running, options: argparse.Namespace, seconds: float, **load: int) -> float:
    result = run_load(options.binary, server.endpoint, queue="costs", warmup=0, duration=seconds, **load)
    return result.messages_per_second * seconds


def count_allocations(profile: str) -> int:
    """The calls that enter the allocator, and not those that it makes itself."""
    total, caller = 0, ""
    for line in CALL.finditer(profile):
        caller = line["caller"] or caller
        if line["callee"] and ALLOCATOR.match(line["callee"]) and not re.search("free|delete", line["callee"]):
            total += 0 if ALLOCATOR.match(caller) or caller.startswith("0x") else int(line["count"])
    return total


def counted_by_valgrind(system: System, options: argparse.Namespace, **load: int) -> list[float]:
    with tempfile.TemporaryDirectory() as directory:
        flags = ["--collect-systime=yes", "--compress-strings=no", f"--callgrind-out-file={directory}/profile"]
        valgrind = ["valgrind", "--tool=callgrind", *flags]
        slowed = dataclasses.replace(system, command=lambda data, port: [*valgrind, *system.command(data, port)])
        with serving(slowed, options.directory) as server:
            messages_handled(server, options, 1, **load)
            subprocess.run(["callgrind_control", "--zero", str(server.pid)], check=True, capture_output=True)
            messages = messages_handled(server, options, options.duration, **load)
            subprocess.run(["callgrind_control", "--dump", str(server.pid)], check=True, capture_output=True)
        profile = Path(directory, "profile.1").read_text()
    [totals] = re.findall(r"^totals: (\d+) (\d+)", profile, re.MULTILINE)
    return [int(totals[0]) / messages, count_allocations(profile) / messages, int(totals[1]) / messages]


def context_switches(system: System, options: argparse.Namespace, **load: int) -> float:
    with serving(system, options.directory) as server:
        messages_handled(server, options, 1, **load)
        before = server.context_switches()
        messages = messages_handled(server, options, options.duration, **load)
        return (server.context_switches() - before) / messages


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--duration", type=float, default=4, help="seconds in each measurement")
    parser.add_argument("--connections", type=positive_integer, default=64, help="in the loads that have several")
    parser.add_argument("--peers", nargs="*", choices=["redis"], default=[], help="what to count besides Sluice")
    options = parser.parse_args()
    install("install_packages", "valgrind")
    print("| Connections | Batch | System | Instructions | Allocations | System calls | Context switches |")
    print("|---|---|---|---|---|---|---|")
    for connections, batch in [(1, 1), (options.connections, 1), (options.connections, 10)]:
        for name in ["sluice", *options.peers]:
            system = SYSTEMS[name](options, batch)
            instructions, allocations, calls = counted_by_valgrind(
                system, options, connections=connections, batch=batch
            )
            switches = context_switches(system, options, connections=connections, batch=batch)
            counts = f"{instructions:,.0f} | {allocations:.1f} | {calls:.1f} | {switches:.2f}"
            print(f"| {connections} | {batch} | {system.name} | {counts} |", flush=True)


if __name__ == "__main__":
    run(main)
