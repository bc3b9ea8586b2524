"""The `lego-sorter` command. A command imports what it needs when it runs, to start quickly."""

import gc
import sys

import typer

from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.cli.bench import bench
from lego_sorter.cli.calibrate import calibrate
from lego_sorter.cli.check import check
from lego_sorter.cli.console import console
from lego_sorter.cli.photo import photo
from lego_sorter.cli.recluster import recluster
from lego_sorter.cli.replay import replay
from lego_sorter.cli.sim import sim
from lego_sorter.cli.sort import sort
from lego_sorter.cli.steering import add, assign, status
from lego_sorter.cli.triggers import bins_emptied, stop

app = typer.Typer(
    help="Sort a table of objects by colour and size, with no labels and no training.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
RUNNING_CELL = (console, sort, stop, status, assign, recluster, bins_emptied, add)
for command in (sim, photo, *RUNNING_CELL, check, calibrate, replay):
    app.command()(command)
app.add_typer(bench, name="bench")


def main() -> None:
    try:
        app(prog_name="lego-sorter")
    except (BadInput, Fault) as error:
        print(f"lego-sorter: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)
    finally:
        gc.freeze()  # collecting the libraries' objects would take a fifth of a short command


if __name__ == "__main__":
    main()
