"""`lego-sorter bench lighting`."""

import json
from dataclasses import asdict
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated

import typer

from lego_sorter.cell.errors import BadInput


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
        Path | None, typer.Option(help="A new folder for the results; by default one in runs/.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    """Group the bricks of rendered frames under changing light, and count the failures."""
    for option, value, least in (("--trials", trials, 1), ("--seed", seed, 0)):
        if value < least:
            raise BadInput(f"{option} must be at least {least}, not {value}")

    from rich.console import Console
    from rich.progress import Progress

    from lego_sorter.bench.lighting import show
    from lego_sorter.bench.lighting.cases import CASES
    from lego_sorter.bench.lighting.curves import EXPONENTS
    from lego_sorter.bench.lighting.run import run_case

    names = list(dict.fromkeys(scene or CASES))
    for name in names:
        if name not in CASES:
            raise BadInput(f"--scene '{name}' should be one of {', '.join(CASES)}")
    folder = _new_folder(out)
    results, plots = [], []
    terminal = Console(stderr=True)
    with Progress(console=terminal, transient=True, disable=not terminal.is_terminal) as progress:
        bar = progress.add_task("", total=trials * len(names))
        for name in names:
            progress.update(bar, description=CASES[name].title)
            seeds = range(seed, seed + trials)
            results.append(run_case(CASES[name], seeds, plot, lambda: progress.advance(bar)))
            if results[-1].curves:
                plots.append(folder / f"{name}.png")
                show.plot_curves(results[-1], plots[-1])

    scenes = [asdict(result) for result in results]
    text = json.dumps({"exponents": EXPONENTS, "scenes": scenes, "plots": list(map(str, plots))})
    (folder / "results.json").write_text(text + "\n")
    if as_json:
        print(text)
        return
    console = Console(highlight=False)
    for part in (show.failure_table(results), "", show.doubt_table(results), ""):
        console.print(part)
    print(f"{'Plots and figures' if plots else 'Figures'} are in {typer.format_filename(folder)}")


def _new_folder(out: Path | None) -> Path:
    numbered = (Path("runs", f"lighting-{number}") for number in count(1))
    folder = out or next(path for path in numbered if not path.exists())
    try:
        folder.mkdir(parents=True, exist_ok=out is not None)
        if any(folder.iterdir()):
            raise BadInput(f"{folder} is not empty; give --out a new folder")
        TemporaryFile(dir=folder).close()  # fail now, not after minutes of trials
    except OSError as error:
        raise BadInput(f"cannot write into the folder {folder}: {error.strerror}") from None
    return folder
