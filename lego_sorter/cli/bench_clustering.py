"""`lego-sorter bench clustering`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from lego_sorter.cell.errors import BadInput

SMALLEST_FRACTION = 0.01  # 80 points for the dense form, which needs some to have neighbours


def clustering(
    fraction: Annotated[
        float, typer.Option(help="Use this fraction of the rows; the targets are set for 1.")
    ] = 1.0,
    repeats: Annotated[int, typer.Option(help="Keep the best of this many timings.")] = 3,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    """Time WeightedKMeans and DImpact beside their yardsticks. Needs about 3 GB of memory."""
    if not SMALLEST_FRACTION <= fraction <= 1:
        raise BadInput(f"--fraction must be from {SMALLEST_FRACTION} to 1, not {fraction}")
    if repeats < 1:
        raise BadInput(f"--repeats must be at least 1, not {repeats}")

    from rich.console import Console

    from lego_sorter.bench.clustering.speed import run_speed
    from lego_sorter.bench.clustering.tables import speed_tables

    # Not a spinner, whose thread would compete with the ones being timed.
    typer.echo("Timing; at full size this takes about a minute.", err=True)
    results = run_speed(fraction, repeats)
    if as_json:
        print(json.dumps(asdict(results)))
    else:
        Console(highlight=False).print(*speed_tables(results), sep="\n")
