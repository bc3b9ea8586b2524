"""`lego-sorter bench measurement`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.display import console, counting


def measurement(
    frames: Annotated[int, typer.Option(help="Frames of each case, seeded from --seed on.")] = 20,
    case: Annotated[
        list[str] | None, typer.Option(help="A case to try; may be repeated. By default all.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The first frame's seed.")] = 0,
    camera: Annotated[str, typer.Option(help="rgbd or colour.")] = "rgbd",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
) -> None:
    """Measure rendered bricks, and compare their sizes, heights and poses with the truth."""
    for option, value, least in (("--frames", frames, 1), ("--seed", seed, 0)):
        if value < least:
            raise BadInput(f"{option} must be at least {least}, not {value}")

    from rich.table import Column, Table

    from lego_sorter.bench.measurement import CASES, run_case
    from lego_sorter.bench.scenes import CAMERAS

    names = list(dict.fromkeys(case or CASES))
    for name in names:
        if name not in CASES:
            raise BadInput(f"--case '{name}' should be one of {', '.join(CASES)}")
    if camera not in CAMERAS:
        raise BadInput(f"--camera '{camera}' should be one of {', '.join(CAMERAS)}")
    with counting("frames", frames * len(names)) as step:
        results = [run_case(name, range(seed, seed + frames), step, camera) for name in names]
    if as_json:
        print(json.dumps({"cases": [asdict(result) for result in results]}))
        return
    errors = ("Length", "Width", "Place", "Yaw", "Height")
    headings = ("Pieces", "Missed", "False", "Clump", *errors, "CPU")
    table = Table(
        Column("Case", no_wrap=True),
        *(Column(heading, justify="right") for heading in headings),
        caption="Errors at the 95th percentile, in millimetres and degrees; CPU in seconds.",
        box=None,
        padding=(0, 1, 0, 0),
    )
    for result in results:
        counts = (result.pieces, result.missed, result.invented, result.in_clumps)
        figures = (*result.p95.values(), result.cpu_seconds)
        shown = ("–" if figure is None else f"{figure:.2f}" for figure in figures)
        table.add_row(result.case, *map(str, counts), *shown)
    console.print(table)
