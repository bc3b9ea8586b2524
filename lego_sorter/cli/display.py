"""What the commands print. Text from files and from users is never taken for markup."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.table import Column, Table
from rich.text import Text

if TYPE_CHECKING:
    from lego_sorter.execution.checks import Check
    from lego_sorter.sorting.groups import Grouping

OUTCOME_STYLES = {"done": "bold green", "looked": "bold green", "fault": "bold red"}

console = Console(markup=False, emoji=False, highlight=False)


def say(text: str | Text) -> None:
    console.print(text, soft_wrap=True)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar, on a terminal. Yields a function of what is done and the total."""
    columns = TextColumn(label), BarColumn(), MofNCompleteColumn()
    shown = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with shown:
        task = shown.add_task("", total=None)
        yield lambda done, total: shown.update(task, completed=done, total=total or None)


@contextmanager
def counting(label: str, total: int) -> Iterator[Callable[[], None]]:
    """A bar that moves on by one with each call."""
    done = count(1)
    with progress(label) as show:
        yield lambda: show(next(done), total)


def print_table(headings: Sequence[str], rows: Sequence[Sequence[Any]], title: str = "") -> None:
    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, title=title or None, title_justify="left")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(str(cell)) for cell in row))
    console.print(table)


def print_figures(figures: dict[str, dict[str, Any]], as_json: bool) -> None:
    """A table for each part of a benchmark."""
    if as_json:
        print(json.dumps(figures))
        return
    for title, part in figures.items():
        rows = [(name.replace("_", " "), value) for name, value in part.items()]
        print_table((title.replace("_", " ").capitalize(), ""), rows)


def print_checks(checks: Sequence["Check"]) -> None:
    marks = {True: Text("pass", "green"), False: Text("FAIL", "bold red")}
    print_table(
        ("Check", "", "Found, or remedy"), [(c.name, marks[c.passed], c.detail) for c in checks]
    )


def print_grouping(grouping: "Grouping", bin_names: Sequence[str]) -> None:
    from lego_sorter.sorting.explanation import explanation

    if grouping.groups:
        rows = [(named(index, bin_names), words) for index, words in grouping.groups.items()]
        print_table(("Bin", "Group"), rows)
    if grouping.decided_by:
        say(f"Decided by {explanation(grouping.decided_by, grouping.weights)}.")
    if grouping.doubtful:
        print_doubt()
    say(f"Settings: {grouping.settings.in_words}")


def named(index: int, bin_names: Sequence[str]) -> str:
    """A bin's number and name, for a column headed "Bin"."""
    return " ".join([str(index), *bin_names[index : index + 1]]).strip()


def print_doubt() -> None:
    from lego_sorter.sorting.explanation import DOUBTFUL

    say(Text(DOUBTFUL, "bold"))


def print_report(outcome: str, message: str, report: dict[str, Any], folder: str) -> None:
    objects = report.get("objects", [])
    rows: list[tuple[Any, ...]] = []
    for group in report.get("groups", []):
        members = [each for each in objects if each["bin"] == group["bin"]]
        placed = [each for each in members if each["state"] == "placed"]
        ids = " ".join(f"#{each['id']}" for each in (members if outcome == "looked" else placed))
        rows.append((group["bin"], group["description"], ids))
    strays = {each["bin"] for each in objects if each["state"] == "placed"} - {r[0] for r in rows}
    for index in sorted(strays):
        ids = " ".join(
            f"#{o['id']}" for o in objects if (o["bin"], o["state"]) == (index, "placed")
        )
        rows.append((index, "no group since the recluster", ids))
    rows = [(named(index, report["bin_names"]), *rest) for index, *rest in rows]
    if rows:
        print_table(("Bin", "Group", "Would get" if outcome == "looked" else "Placed"), rows)
    reasons: dict[str, list[str]] = {}
    for each in objects:
        if each["reason"] and outcome != "looked":
            reasons.setdefault(each["reason"], []).append(f"#{each['id']}")
    for reason, ids_left in reasons.items():
        say(f"Not placed, {' '.join(ids_left)}: {reason}")
    if report.get("doubtful"):
        print_doubt()
    took = f" ({report['seconds']:.1f} s on the cell's clock)" if report else ""
    say(Text.assemble((outcome, OUTCOME_STYLES.get(outcome, "bold yellow")), f": {message}{took}"))
    if folder:
        say(f"Run folder: {folder}")
