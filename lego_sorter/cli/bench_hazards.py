"""`lego-sorter bench hazards`."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.bench_cell import Seed
from lego_sorter.cli.display import counting, print_table
from lego_sorter.cli.options import AsJson

PART_HELP = (
    "tall, hand, cover, table-colour, harsh, marked, duplo, full-bin, poor, spread, heaps or "
    "heights; may be repeated. By default all."
)


def hazards(
    camera: Annotated[
        list[str] | None, typer.Option(help="rgbd or colour. By default both.")
    ] = None,
    part: Annotated[list[str] | None, typer.Option(help=PART_HELP)] = None,
    runs: Annotated[
        int | None, typer.Option(min=1, help="Run only each part's first scenes, so many at most.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Sort among mugs, hands, glare and full bins, and count collisions and untrue reports."""
    from lego_sorter.bench.hazards.run import PARTS, bench_hazards, seeds_of
    from lego_sorter.bench.scenes import CAMERAS

    cameras = _chosen("--camera", camera, CAMERAS)
    seeds = {each: seeds_of(each, seed, runs) for each in _chosen("--part", part, PARTS)}
    with counting("scenes", len(cameras) * sum(map(len, seeds.values()))) as step:
        figures = {each: bench_hazards(each, seeds, step) for each in cameras}
    if as_json:
        print(json.dumps(figures))
        return
    for name, parts in figures.items():
        for title, each in parts.items():
            print_table((f"{title.capitalize()}, {name} camera", "", "Target"), _rows(each))


def _chosen(option: str, given: list[str] | None, choices: Sequence[str]) -> list[str]:
    for name in given or ():
        if name not in choices:
            raise BadInput(f"{option} '{name}' should be one of {', '.join(choices)}")
    return [name for name in choices if not given or name in given]


def _rows(figures: dict[str, Any]) -> list[tuple[str, Any, str]]:
    rows = []
    for name, value in figures.items():
        label, target = name.replace("_", " "), figures["targets"].get(name)
        if name == "targets":
            continue
        if isinstance(value, dict):
            rows += [(f"{label}: {key}", each, "") for key, each in value.items()]
        elif target:
            rows.append((label, value, target["target"] + ("" if target["met"] else ": MISSED")))
        else:
            rows.append((label, "–" if value is None else value, ""))
    return rows
