"""`lego-sorter replay`: measure and group a stored run again."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lego_sorter.cli.display import named, print_grouping, print_table, say
from lego_sorter.cli.options import By, Exponent, Method, NClusters, Weighting


def replay(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    n_clusters: NClusters = 0,
    by: By = "",
    method: Method = "",
    weighting: Weighting = "",
    exponent: Exponent = 0.0,
) -> None:
    """Measure and group a run's frames again, with its own settings or with others."""
    from lego_sorter.report.replay import replay as replay_run
    from lego_sorter.report.run_page import write_run_page
    from lego_sorter.report.stored_run import open_run
    from lego_sorter.sorting.descriptions import counted, name_object

    run = open_run(folder)
    changes: dict[str, Any] = {"n_clusters": n_clusters, "by": by, "method": method}
    result = replay_run(run, **changes, weighting=weighting, exponent=exponent)
    say(f"{run.folder}: {run.report['outcome']}: {run.report['message']}")
    if not (run.folder / "report.html").exists():
        write_run_page(run)
        say(f"It had no page yet: wrote {run.folder / 'report.html'}")
    if result.grouping is None:
        return say("It ended before anything was grouped.")
    names = run.report["bin_names"]
    print_grouping(result.grouping, names)
    for difference in result.differences:
        say(difference)
    moved = [
        (
            f"#{id}",
            name_object(result.measured[id]) if id in result.measured else "not found now",
            named(then, names),
            named(result.bins[id], names) if id in result.bins else "none",
        )
        for id, then in result.recorded.items()
        if result.bins.get(id) != then
    ]
    if moved:
        print_table(("Object", "", "Bin in the run", "Bin now"), moved)
        return say(f"{len(moved)} of {counted(len(result.recorded), 'object')} would go elsewhere.")
    return say(f"The same bins as in the run, for {counted(len(result.recorded), 'object')}.")
