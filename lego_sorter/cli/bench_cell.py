"""The benchmarks of whole sorts: `sorts`, `picks`, `clutter`, `piles` and `faults`."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.display import counting, print_figures
from lego_sorter.cli.options import AsJson

Runs = Annotated[int, typer.Option(min=1, max=100_000, help="Seeded scenes to run in-process.")]
OverRos = Annotated[int, typer.Option(min=0, max=1000, help="Scenes to run over ROS.")]
Seed = Annotated[int, typer.Option(min=0, max=10**9, help="The first seed; the rest count on.")]


def sorts(
    runs: Runs = 100, over_ros: OverRos = 10, seed: Seed = 0, as_json: AsJson = False
) -> None:
    """Sort the paper's scene and mixed ones, and ask the physics where each brick lies."""
    from lego_sorter.bench.sorts import bench_sorts

    total = 2 * runs + min(over_ros, runs)
    _run(lambda step: bench_sorts(range(seed, seed + runs), over_ros, step), total, as_json)


def picks(runs: Runs = 10, over_ros: OverRos = 2, seed: Seed = 0, as_json: AsJson = False) -> None:
    """Time the cycle against stopping at each waypoint, and against the joints' limits."""
    from lego_sorter.bench.picks import bench_picks

    total = runs + min(over_ros, runs)
    _run(lambda step: bench_picks(range(seed, seed + runs), over_ros, step), total, as_json)


def clutter(runs: Runs = 50, seed: Seed = 0, as_json: AsJson = False) -> None:
    """Sort heaps of bricks that touch."""
    from lego_sorter.bench.clutter import bench_clutter, trial_count

    seeds = range(seed, seed + runs)
    _run(lambda step: bench_clutter(seeds, step), trial_count(seeds), as_json)


def faults(
    runs: Runs = 200,
    over_ros: OverRos = 30,
    kills: Annotated[
        int, typer.Option(min=0, max=100_000, help="More, each killing a node.")
    ] = 200,
    kills_over_ros: Annotated[int, typer.Option(min=0, max=1000, help="Likewise over ROS.")] = 20,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Break something at a random moment of each sort, and audit what follows."""
    from lego_sorter.bench.faults.run import bench_faults

    seeds, counts = range(seed, seed + runs), (over_ros, kills, kills_over_ros)
    _run(lambda step: bench_faults(seeds, *counts, step), runs + sum(counts), as_json)


def _run(bench: Callable[[Callable[[], None]], dict[str, Any]], total: int, as_json: bool) -> None:
    with counting("sorts", total) as step:
        figures = bench(step)
    print_figures(figures, as_json)


def piles(
    runs: Annotated[
        int, typer.Option(min=1, max=10_000, help="Piles of the first part; the rest have fewer.")
    ] = 30,
    part: Annotated[
        list[str] | None, typer.Option(help="Run only the parts whose titles hold this text.")
    ] = None,
    over_ros: OverRos = 1,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Tip boxes of pieces on the table, and sort them."""
    from lego_sorter.bench.piles import PARTS, bench_piles, seeds_of

    names = [name for name in PARTS if not part or any(text.lower() in name for text in part)]
    if not names:
        raise BadInput(f"--part should be in one of the titles: {'; '.join(PARTS)}")
    total = over_ros + sum(len(seeds_of(PARTS[name], seed, runs)) for name in names)
    _run(lambda step: bench_piles(names, seed, runs, over_ros, step), total, as_json)
