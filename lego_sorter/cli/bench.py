"""`lego-sorter bench NAME`: the benchmarks, whose commands are in the files `bench_*.py`."""

import typer

from lego_sorter.cli.bench_cell import clutter, faults, picks, piles, sorts
from lego_sorter.cli.bench_clustering import clustering
from lego_sorter.cli.bench_hazards import hazards
from lego_sorter.cli.bench_kinds import kinds
from lego_sorter.cli.bench_lighting import lighting
from lego_sorter.cli.bench_measurement import measurement
from lego_sorter.cli.bench_papers import papers

bench = typer.Typer(help="Measure the figures that the docs give.", no_args_is_help=True)
bench.command()(papers)
bench.command()(clustering)
bench.command()(lighting)
bench.command()(measurement)
for command in (sorts, picks, clutter, piles, faults, hazards, kinds):
    bench.command()(command)
