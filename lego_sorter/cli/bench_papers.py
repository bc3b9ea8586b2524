"""`lego-sorter bench papers`."""

import json
from dataclasses import asdict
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
    from lego_sorter.report.folders import make_folder, new_folder

    datasets = read_second_paper_data(data) if data else None
    folder = make_folder(out) if out else new_folder("papers")
    with Console(stderr=True).status("Running both papers' experiments"):
        results = run_papers(datasets, runs, folder)
    if as_json:
        print(json.dumps(asdict(results)))
    else:
        Console(highlight=False).print(*paper_tables(results), sep="\n")
