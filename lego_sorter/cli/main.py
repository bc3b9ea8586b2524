"""The `lego-sorter` command. A command imports what it needs when it runs, to start quickly."""

import sys

import typer

from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.cli.bench import bench
from lego_sorter.cli.photo import photo

app = typer.Typer(
    help="Sort a table of objects by colour and size, with no labels and no training.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(photo)
app.add_typer(bench, name="bench")


def main() -> None:
    try:
        app(prog_name="lego-sorter")
    except (BadInput, Fault) as error:
        print(f"lego-sorter: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)


if __name__ == "__main__":
    main()
