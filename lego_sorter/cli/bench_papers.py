"""`lego-sorter bench papers`."""

import json
import os
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from lego_sorter.cell.errors import BadInput


def papers(
    data: Annotated[
        Path | None,
        typer.Option(help="The folder of Water Treatment, Lung Cancer, t4.8k and t8.8k."),
    ] = None,
    runs: Annotated[int, typer.Option(help="Seeds per cell of Table 2; the paper has 1000.")] = 200,
    out: Annotated[
        Path | None, typer.Option(help="Where the plots go; by default a new folder in runs/.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    """Print the figures of the gap-ratio and D-IMPACT papers beside ours, and draw the plots."""
    if runs < 1:
        raise BadInput(f"--runs must be at least 1, not {runs}")

    from rich.console import Console

    from lego_sorter.bench.papers.datasets import read_second_paper_data
    from lego_sorter.bench.papers.run import run_papers
    from lego_sorter.bench.papers.tables import paper_tables

    datasets = read_second_paper_data(data) if data else None
    folder = _plot_folder(out)
    with Console(stderr=True).status("Running both papers' experiments"):
        results = run_papers(datasets, runs, folder)
    if as_json:
        print(json.dumps(asdict(results)))
    else:
        Console(highlight=False).print(*paper_tables(results), sep="\n")


def _plot_folder(out: Path | None) -> Path:
    numbered = (Path("runs", f"papers-{number}") for number in count(1))
    folder = out or next(path for path in numbered if not path.exists())
    try:
        folder.mkdir(parents=True, exist_ok=out is not None)
    except OSError as error:
        raise BadInput(f"cannot make the folder {folder}: {error.strerror}") from error
    if not os.access(folder, os.W_OK):
        raise BadInput(f"cannot write into the folder {folder}")
    return folder
