"""`lego-sorter bench NAME`: each benchmark is a file `bench_NAME.py`, registered here."""

import typer

bench = typer.Typer(help="Measure the figures that the docs give.", no_args_is_help=True)
