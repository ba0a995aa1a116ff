"""Compares Sluice's durable throughput with that of other queues, in alternating rounds on this machine.

Each takes the same load on loopback. Latency is measured apart, at one fixed rate that all of them can bear.
"""

import argparse
import contextlib
import statistics
import subprocess
import sys
from pathlib import Path

import row_queue
from load import Result, Span, add_load_options, in_rounds, load_flags, run_load
from peers import SYSTEMS
from servers import System, option_parser, run, serving

Rates = dict[str, float]


def install(options: argparse.Namespace, batch: int) -> list[System]:
    systems = []
    for name in options.systems:
        try:
            systems.append(SYSTEMS[name](options, batch))
        except (subprocess.CalledProcessError, FileNotFoundError) as failure:
            print(f"Left out {name}, which could not be installed: {failure}", file=sys.stderr)
    return systems


def compare(batch: int, options: argparse.Namespace) -> tuple[Rates, list[str]]:
    systems = {system.name: system for system in install(options, batch)}
    with contextlib.ExitStack() as stack:
        servers = {name: stack.enter_context(serving(system, options.directory)) for name, system in systems.items()}
        names = [*systems, *([row_queue.NAME] if "postgresql" in options.peers else [])]
        span = Span(options.warmup, options.duration)

        def measure(name: str, rate: float = 0, **flags: object) -> Result:
            if name == row_queue.NAME:
                return row_queue.measure(options, batch, rate)
            flags = load_flags(options) | flags | ({"rate": rate} if rate else {})
            with servers[name].turn():
                return run_load(options.binary, servers[name].endpoint, span, batch=batch, **flags)

        for name, system in systems.items():
            if system.warmup_seconds:
                measure(name, warmup=system.warmup_seconds, duration=1)
        results = in_rounds(names, options.rounds, measure)
        p99s = {name: measure(name, rate=options.rate).send_p99_ms for name in names}

    rates = {name: [result.messages_per_second for result in rounds] for name, rounds in results.items()}
    medians = {name: statistics.median(each) for name, each in rates.items()}
    cpu = {name: statistics.median(result.cpu_microseconds for result in rounds) for name, rounds in results.items()}
    return medians, [
        f"| {batch} | {name} | {medians[name]:,.0f} | {min(each):,.0f} to {max(each):,.0f} | {p99s[name]:.1f} | "
        f"{medians['Sluice'] / medians[name]:.2f}x | {f'{cpu[name]:.1f}' if cpu[name] else ''} |"
        for name, each in rates.items()
    ]


def plot(rates_by_batch: dict[int, Rates], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sluice", "font.family": "sans-serif"})
    figure = Figure(figsize=(8.5, 3.2), layout="constrained")
    [panels] = figure.subplots(1, len(rates_by_batch), sharey=True, squeeze=False)
    names = sorted((first := next(iter(rates_by_batch.values()))), key=first.__getitem__)
    for axes, (batch, rates) in zip(panels, rates_by_batch.items(), strict=True):
        colours = ["#0072b2" if name == "Sluice" else "#9aa0a6" for name in names]
        bars = axes.barh(names, [rates[name] for name in names], color=colours)
        axes.bar_label(bars, fmt="{:,.0f}", fontsize=8, padding=2)
        axes.set(xticks=[], xmargin=0.2)
        axes.set_title(f"Messages a second, {'one at a time' if batch == 1 else f'in batches of {batch}'}", fontsize=10)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = option_parser(__doc__)
    add_load_options(parser)
    peers = [*(name for name in SYSTEMS if name != "sluice"), "postgresql"]
    parser.add_argument("--peers", nargs="+", choices=peers, default=peers, help="what to compare Sluice with")
    parser.add_argument("--rate", type=float, default=1000, help="messages a second while latency is measured")
    parser.add_argument("--plot", type=Path, help="also draw the result in this SVG file")
    options = parser.parse_args()
    options.systems = ["sluice", *(name for name in options.peers if name in SYSTEMS)]

    tables = {batch: compare(batch, options) for batch in options.batches}
    print(f"Medians of {options.rounds} rounds: {options.connections} connections, {options.body_bytes}-byte bodies\n")
    print("| Batch | System | Messages a second | Range | Send p99, ms | Sluice against it | CPU, µs a message |")
    print("|---|---|---|---|---|---|---|")
    print(*(row for _, rows in tables.values() for row in rows), sep="\n")
    if options.plot:
        plot({batch: rates for batch, (rates, _) in tables.items()}, options.plot)


if __name__ == "__main__":
    run(main)
