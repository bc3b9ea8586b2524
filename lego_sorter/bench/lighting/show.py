"""The tables and the plot of `lego-sorter bench lighting`."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from rich import box
from rich.table import Column, Table

from lego_sorter.bench.lighting.curves import BLUE_OFFSETS, DEFAULT, EXPONENTS
from lego_sorter.bench.lighting.run import CaseResult

DPI = 80  # sharp at the width of a docs page, and small enough to keep in the repository
LINES: dict[str, dict[str, Any]] = {
    "uniform": {"label": "K-means", "color": "grey", "linestyle": ":"},
    "cv": {"label": "cv", "color": "tab:orange", "linestyle": "--", "marker": "s"},
    "gap_ratio": {"label": "gap ratio", "color": "tab:blue", "marker": "o"},
    DEFAULT: {"label": "robust (the default)", "color": "tab:green", "linewidth": 3},
}


def failure_table(results: Sequence[CaseResult]) -> Table:
    table = _table(
        "Failed trials", "Trials", "Missed", "Misgrouped", "Robust", "Target", "Published"
    )
    for result in results:
        over = result.failed_percent > result.target_percent
        table.add_row(
            result.title,
            str(result.trials),
            str(len(result.missed_seeds)),
            str(len(result.misgrouped_seeds)),
            f"{result.failed_percent:.1f}%",
            f"{'over ' * over}{result.target_percent:g}%",
            f"{result.published_failed_percent:.1f}%",
        )
    return table


def doubt_table(results: Sequence[CaseResult]) -> Table:
    table = _table("Called doubtful", "Of the wrong", "Of the right", "Flag is right")
    for title, tallies in (
        ("Robust", [result.doubts for result in results]),
        ("Robust, one length grossly wrong", [result.doubts_mismeasured for result in results]),
        ("Published", [result.doubts_published for result in results]),
    ):
        sure, needless, caught, unnoticed = map(sum, zip(*map(astuple, tallies), strict=True))
        total = sure + needless + caught + unnoticed
        table.add_row(
            title,
            f"{caught} of {caught + unnoticed}",
            f"{needless} of {sure + needless}",
            f"{(sure + caught) / total:.1%}" if total else "",
        )
    return table


def plot_curves(result: CaseResult, path: Path) -> None:
    above_the_legend = ConstrainedLayoutEngine(rect=(0, 0.06, 1, 0.94))
    figure = Figure(figsize=(9, 6), layout=above_the_legend)
    figure.suptitle(f"{result.trials} trials of the scene {result.scene}")
    panels = figure.subplots(len(BLUE_OFFSETS), 2, sharex=True, sharey=True)
    for curve in result.curves:
        axes = panels[BLUE_OFFSETS.index(curve.blue_offset), int(not curve.scaled)]
        axes.plot(EXPONENTS, curve.failed_percent, **LINES[curve.method])
        blue = f"blue less {curve.blue_offset}" if curve.blue_offset else "colours as measured"
        title = f"{'scaled' if curve.scaled else 'not scaled'}, {blue}"
        axes.set(title=title, xticks=EXPONENTS, ylim=(-4, 104))
        axes.set(xlabel="exponent", ylabel="trials failed (%)")
        axes.spines[["top", "right"]].set_visible(False)
        axes.label_outer()
    lines = panels[0, 0].get_lines()
    figure.legend(handles=lines, loc="lower center", ncol=len(lines), frameon=False)
    figure.savefig(path, dpi=DPI)


def _table(title: str, *numbers: str) -> Table:
    columns = (Column(name, justify="right", no_wrap=True) for name in numbers)
    return Table(title, *columns, box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), show_edge=False)
