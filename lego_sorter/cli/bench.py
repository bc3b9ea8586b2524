"""`lego-sorter bench NAME`: each benchmark is a file `bench_NAME.py`, registered here."""

import typer

from lego_sorter.cli.bench_clustering import clustering
from lego_sorter.cli.bench_lighting import lighting
from lego_sorter.cli.bench_papers import papers

bench = typer.Typer(help="Measure the figures that the docs give.", no_args_is_help=True)
bench.command()(papers)
bench.command()(clustering)
bench.command()(lighting)
