"""`lego-sorter sort`: give a running cell a goal, and follow it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.display import print_report, progress, say
from lego_sorter.cli.options import Namespace
from lego_sorter.ros.signals import catch_signals

if TYPE_CHECKING:
    from lego_sorter.ros.client.cell_client import CellClient, Feedback, SortResult
    from lego_sorter.task.run import Goal


def sort(
    look_only: Annotated[
        bool, typer.Option("--look-only", help="Measure and group; pick nothing.")
    ] = False,
    hover: Annotated[
        bool, typer.Option("--hover", help="Pause above each object without touching it.")
    ] = False,
    picks: Annotated[int | None, typer.Option(help="Stop after this many.")] = None,
    namespace: Namespace = "/",
) -> None:
    """Sort the table of a running cell. Ctrl-C stops the arm."""
    interrupted = catch_signals()
    from lego_sorter.ros.client.cell_client import CellClient
    from lego_sorter.task.run import Goal

    if picks is not None and not 1 <= picks <= 10**6:
        raise BadInput(f"--picks: {picks} should be 1 to 1000000")
    goal = Goal(look_only, hover, picks or 0)
    conclude(CellClient.do(namespace, lambda remote: follow(remote, goal, lambda: interrupted)))


def follow(
    remote: "CellClient",
    goal: "Goal",
    cancel: Callable[[], Any],
    interrupt: Callable[[], None] = lambda: None,
) -> "SortResult":
    with progress("placed") as show:

        def on_feedback(feedback: "Feedback") -> None:
            show(feedback.placed, feedback.total)
            if feedback.kind != "pick":  # its end gets a line
                say(f"[{feedback.placed}/{feedback.total}] {feedback.message}")

        return remote.sort(goal, on_feedback, cancel, interrupt)


def conclude(result: "SortResult") -> None:
    print_report(result.outcome, result.message, result.report, result.folder)
    if result.outcome not in ("done", "looked"):
        raise typer.Exit(1)
