"""Measures how a queue treats a quiet tenant beside noisy ones, with real workers over HTTP on a durable server."""

import argparse
import asyncio
import itertools
import math
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from servers import ROOT, option_parser, run, serving, sluice
from shop import JOB_SECONDS, Shop, connected, open_shop

MODES = ("no channels", "random", "fair")
FLOODERS = (0, 1, 50, 1000)
BACKLOG = 3000
SAMPLES = 500


def p99(values: list[float]) -> float:
    return sorted(values)[math.ceil(len(values) * 0.99) - 1]


async def quiet_waits(port: int, mode: str, flooders: int, scale: float) -> tuple[list[float], int]:
    """The quiet tenant's waits, and how often a worker got nothing although there was a flood."""
    async with open_shop(port, mode) as shop:
        for flooder in range(flooders):
            await shop.flood(f"flood-{flooder}", max(3, int(BACKLOG * scale) // flooders))
        shop.start_workers()
        waits = await shop.waits_of("quiet", SAMPLES, seconds=(3 if mode == "no channels" else 12) * scale)
        return waits, shop.empty_answers if flooders else 0


async def beside_slow_jobs(shop: Shop, scale: float) -> str:
    await shop.flood("slow", 100, seconds=0.5)
    await shop.flood("quick", 300)
    shop.start_workers()
    await asyncio.sleep(3 * scale)
    return f"{(await shop.shares_over(6 * scale))['quick']:.1%}"


async def weighted(shop: Shop, scale: float) -> str:
    for weight in "136":
        await shop.client.call("SetQueueAttributes", QueueUrl=f"{shop.queue}~{weight}", Attributes={"Weight": weight})
        await shop.flood(weight, 300)
    shop.start_workers()
    shares = await shop.shares_over(3 * scale)
    return ", ".join(f"{shares[weight]:.1%}" for weight in "136")


async def in_tiers(shop: Shop, scale: float) -> str:
    await shop.client.call("SetQueueAttributes", QueueUrl=shop.queue, Attributes={"ChannelSeparator": "/"})
    await shop.client.call("SetQueueAttributes", QueueUrl=f"{shop.queue}~paid/", Attributes={"Weight": "9"})
    await shop.flood("paid/acme", 300)
    for tenant in range(100):
        await shop.flood(f"free/{tenant}", 20)
    shop.start_workers()
    return f"{(await shop.shares_over(3 * scale))['paid/acme']:.1%}"


async def against_one_flooder(shop: Shop, scale: float) -> str:
    await shop.flood("flood", 300)
    await shop.flood("suspect", 300)
    shop.start_workers()
    return f"{(await shop.shares_over(2 * scale))['suspect']:.1%}"


async def with_abandoned_leases(shop: Shop, scale: float) -> str:
    await shop.client.send(shop.queue, [shop.message("suspect")] * 12)
    for _ in range(12):
        await shop.client.receive(shop.queue)
    return await against_one_flooder(shop, scale)


async def after_a_long_job(shop: Shop, scale: float) -> str:
    await shop.client.send(shop.queue, [shop.message("suspect")] * 2)
    held = await shop.client.receive(shop.queue)
    await asyncio.sleep(5 * scale)
    await shop.client.delete(shop.queue, held)
    return await against_one_flooder(shop, scale)


async def after_dedicated_consumers(shop: Shop, scale: float) -> str:
    await shop.flood("flood", 300)
    await shop.flood("suspect", 300)
    shop.start_workers("suspect")
    await asyncio.sleep(2 * scale)
    await shop.stop()
    return await against_one_flooder(shop, scale)


async def under_new_channels(shop: Shop, scale: float) -> str:
    async def open_channels() -> None:
        numbers = itertools.count()
        async with connected(shop.port) as client:
            while True:
                await client.send(shop.queue, [shop.message(f"new-{next(numbers)}") for _ in range(20)])
                await asyncio.sleep(JOB_SECONDS)

    await shop.flood("old", 300)
    shop.start(open_channels())
    shop.start_workers()
    return f"{(await shop.shares_over(2 * scale))['old']:.1%}"


SHARES: dict[str, Callable[[Shop, float], Awaitable[str]]] = {
    "10 ms jobs, beside a backlog of 500 ms jobs": beside_slow_jobs,
    "Three channels with weights 1, 3 and 6": weighted,
    "One paid tenant in a tier of weight 9, beside a tier of 100 free ones": in_tiers,
    "One that holds 12 abandoned leases, beside a flooder": with_abandoned_leases,
    "One whose last job took 5 s, beside a flooder": after_a_long_job,
    "One that had ten consumers to itself, beside a flooder": after_dedicated_consumers,
    "An old one, under an endless stream of new ones": under_new_channels,
}


def plot(waits: dict[tuple[str, int], float], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sluice", "font.family": "sans-serif"})
    figure = Figure(figsize=(8.5, 3.4), layout="constrained")
    axes = figure.subplots()
    for offset, (mode, colour) in enumerate(zip(MODES, ("#9aa0a6", "#e69f00", "#0072b2"), strict=True)):
        heights = [waits[mode, flooders] for flooders in FLOODERS[1:]]
        bars = axes.bar(
            [at + (offset - 1) * 0.28 for at in range(len(heights))], heights, 0.26, color=colour, label=mode
        )
        axes.bar_label(bars, [f"{height:,.0f} ms" for height in heights], fontsize=8)
    axes.set_xticks(range(len(FLOODERS) - 1), [f"{count:,} flooding" for count in FLOODERS[1:]])
    axes.set(yscale="log", ylabel="ms, log scale", ylim=(1, 3 * max(waits.values())))
    axes.set_title("A quiet tenant's p99 wait beside noisy ones: 10 workers, 10 ms jobs", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


async def measure(port: int, options: argparse.Namespace) -> None:
    p99s: dict[tuple[str, int], float] = {}
    empty_answers = 0
    print(f"| The quiet tenant's p99 wait in ms (samples), beside | {' | '.join(MODES)} |\n|---|---|---|---|")
    for flooders in FLOODERS:
        cells = []
        for mode in MODES:
            print(f"Measuring {mode} with {flooders} flooders", file=sys.stderr)
            waits, empty = await quiet_waits(port, mode, flooders, options.scale)
            empty_answers += empty
            p99s[mode, flooders] = p99(waits) * 1000
            cells.append(f"{p99s[mode, flooders]:,.1f} ({len(waits)})")
        print(f"| {flooders:,} flooding | {' | '.join(cells)} |", flush=True)

    print("\n| A channel's share of the workers' time | random | fair |\n|---|---|---|")
    for title, scenario in SHARES.items():
        cells = []
        for mode in MODES[1:]:
            async with open_shop(port, mode) as shop:
                cells.append(await scenario(shop, options.scale))
                empty_answers += shop.empty_answers
        print(f"| {title} | {' | '.join(cells)} |", flush=True)
    print(f"\nTimes that a worker got nothing while there was a backlog: {empty_answers}")
    if options.plot:
        plot(p99s, Path(options.plot))


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the length of each measurement")
    parser.add_argument("--plot", default=str(ROOT / "docs/fairness.svg"), help="where the plot goes; empty for none")
    options = parser.parse_args()
    with serving(sluice(options.binary), options.directory) as server:
        asyncio.run(measure(server.port, options))


if __name__ == "__main__":
    run(main)
