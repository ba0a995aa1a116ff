"""Measures what each feature, and each kind of size, costs against Sluice's own plain figure in the same run."""

import argparse
import contextlib
import functools
import statistics
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from load import KEY_ID, SECRET, Result, add_load_options, in_rounds, load_flags, run_load
from servers import option_parser, run, serving, sluice


@dataclass
class Case:
    server_flags: list[str] = field(default_factory=list)
    load: dict[str, object] = field(default_factory=dict)
    backlog: int = 0


def cases(options: argparse.Namespace, directory: Path) -> dict[str, Case]:
    config, master_keys = directory / "sluice.toml", directory / "master.keys"
    config.write_text(f'[[keys]]\nid = "{KEY_ID}"\nsecret = "{SECRET}"\nmanage = ["*"]\n')
    master_keys.write_bytes(subprocess.check_output([options.binary, "keygen", "--master"]))
    channels, backlog, queues = (max(10, int(count * options.scale)) for count in (100_000, 10_000_000, 10_000))
    return {
        "Plain": Case(),
        "FIFO, 1,000 groups": Case(load={"queue": "bench.fifo", "channels": 1000}),
        "The Query protocol": Case(load={"query": "true"}),
        "Signatures enforced": Case([f"--config={config}"], {"sign": "true"}),
        "Encryption on": Case([f"--master-key-file={master_keys}"]),
        f"{channels:,} channels with messages": Case(load={"channels": channels}, backlog=2 * channels),
        f"A backlog of {backlog:,}": Case(backlog=backlog),
        f"{queues:,} queues, used in turn": Case(load={"queues": queues}),
    }


def main() -> None:
    parser = option_parser(__doc__)
    add_load_options(parser)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the channels, the backlog and the queues")
    parser.add_argument("--only", nargs="+", default=[""], help="measure just the cases whose names have one of these")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as directory, contextlib.ExitStack() as servers:
        table = {
            name: case
            for name, case in cases(options, Path(directory)).items()
            if name == "Plain" or any(word in name for word in options.only)
        }
        running = {
            name: servers.enter_context(serving(sluice(options.binary, *case.server_flags), options.directory))
            for name, case in table.items()
        }

        def measure(name: str, **flags: object) -> Result:
            flags = {"queue": "bench", **load_flags(options), **table[name].load, **flags}
            with running[name].turn():
                return run_load(options.binary, running[name].endpoint, **flags)

        for name, case in table.items():
            if case.backlog:
                measure(name, batch=10, fill=case.backlog)
        columns = [
            in_rounds(table, options.rounds, functools.partial(measure, batch=batch)) for batch in options.batches
        ]

    print("| Case |", " | ".join(f"Batch {batch}" for batch in options.batches), "|\n|---|" + "---|" * len(columns))
    for name in table:
        rates = [
            [statistics.median(one.messages_per_second for one in each[key]) for key in (name, "Plain")]
            for each in columns
        ]
        print(f"| {name} |", " | ".join(f"{rate:,.0f} ({rate / plain:.2f}x)" for rate, plain in rates), "|")


if __name__ == "__main__":
    run(main)
