"""`lego-sorter bench lighting`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.display import console, counting


def lighting(
    trials: Annotated[int, typer.Option(help="Trials of each scene; the paper has 98.")] = 98,
    scene: Annotated[
        list[str] | None, typer.Option(help="A scene to try; may be repeated. By default all.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The first trial's seed; the rest count on.")] = 0,
    plot: Annotated[
        bool, typer.Option(help="Plot failure against exponent for the paper's scenes.")
    ] = True,
    out: Annotated[
        Path | None, typer.Option(help="Folder for the results; by default a new one in runs/.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    """Group the bricks of rendered frames under changing light, and count the failures."""
    for option, value, least in (("--trials", trials, 1), ("--seed", seed, 0)):
        if value < least:
            raise BadInput(f"{option} must be at least {least}, not {value}")

    from lego_sorter.bench.lighting import show
    from lego_sorter.bench.lighting.cases import CASES
    from lego_sorter.bench.lighting.curves import EXPONENTS
    from lego_sorter.bench.lighting.run import run_case
    from lego_sorter.report.folders import make_folder, new_folder, unused

    names = list(dict.fromkeys(scene or CASES))
    for name in names:
        if name not in CASES:
            raise BadInput(f"--scene '{name}' should be one of {', '.join(CASES)}")
    folder = make_folder(out) if out else new_folder("lighting")
    results, plots = [], []
    with counting("trials", trials * len(names)) as step:
        for name in names:
            results.append(run_case(CASES[name], range(seed, seed + trials), plot, step))
            if results[-1].curves:
                plots.append(unused(folder / f"{name}.png"))
                show.plot_curves(results[-1], plots[-1])

    scenes = [asdict(result) for result in results]
    text = json.dumps({"exponents": EXPONENTS, "scenes": scenes, "plots": list(map(str, plots))})
    unused(folder / "results.json").write_text(text + "\n")
    if as_json:
        print(text)
        return
    for part in (show.failure_table(results), "", show.doubt_table(results), ""):
        console.print(part)
    print(f"{'Plots and figures' if plots else 'Figures'} are in {typer.format_filename(folder)}")
