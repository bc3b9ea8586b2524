"""The `lego-sorter` command. A command imports what it needs when it runs, to start quickly."""

import gc
import sys
from collections.abc import Iterable
from importlib import import_module

import typer

from lego_sorter.cell.errors import BadInput, Fault

# The module of `lego_sorter.cli` that has each command, in the order of the help.
COMMANDS = {
    "sim": "sim",
    "photo": "photo",
    "console": "console",
    "sort": "sort",
    "stop": "triggers",
    "status": "steering",
    "assign": "steering",
    "recluster": "recluster",
    "bins-emptied": "triggers",
    "add": "steering",
    "check": "check",
    "calibrate": "calibrate",
    "replay": "replay",
    "bench": "bench",
}


def application(names: Iterable[str] = COMMANDS) -> typer.Typer:
    """With these commands only."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback()
    def lego_sorter() -> None:
        """Sort a table of objects by colour and size, with no labels and no training."""

    for name in names:
        module = import_module(f"lego_sorter.cli.{COMMANDS[name]}")
        command = getattr(module, name.replace("-", "_"))
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    try:
        application(COMMANDS.keys() & sys.argv[1:2] or COMMANDS)(prog_name="lego-sorter")
    except (BadInput, Fault) as error:
        print(f"lego-sorter: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)
    finally:
        gc.freeze()  # collecting the libraries' objects would take a fifth of a short command


if __name__ == "__main__":
    main()
