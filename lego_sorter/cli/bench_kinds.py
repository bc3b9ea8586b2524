"""`lego-sorter bench kinds`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lego_sorter.cli.bench_cell import Seed
from lego_sorter.cli.display import counting, print_figures
from lego_sorter.cli.options import AsJson


def kinds(
    tools: Annotated[
        Path | None, typer.Option(help="The folder of Guérin's photographs of tools.")
    ] = None,
    draws: Annotated[int, typer.Option(min=1, max=1000, help="Sets of tools per condition.")] = 4,
    runs: Annotated[int, typer.Option(min=0, max=10_000, help="Simulated workshop tables.")] = 30,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Group tools and hardware by kind, and by colour and size for comparison."""
    from lego_sorter.bench.kinds.tools import TIMED, bench_tools, draws_of, seconds_to_describe
    from lego_sorter.bench.kinds.workshop import bench_workshop

    sets = draws_of(tools, draws, seed) if tools else {}
    figures: dict[str, dict[str, Any]] = {
        "the model": {f"seconds_for_{TIMED}_objects": seconds_to_describe()}
    }
    seeds = {"kind": range(seed, seed + runs), "both": range(seed, seed + runs // 5)}
    with counting("sets and tables", sum(map(len, [*sets.values(), *seeds.values()]))) as step:
        figures |= bench_tools(sets, step)
        for by, title in (("kind", "by kind"), ("both", "by colour and size")):
            if seeds[by]:
                figures[f"workshop tables, {title}"] = bench_workshop(seeds[by], by, step)
    print_figures(figures, as_json)
