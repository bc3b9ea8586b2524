"""The results of `lego-sorter bench clustering`, for a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table

from lego_sorter.bench.clustering.speed import SpeedResults


def speed_tables(results: SpeedResults) -> Iterator[RenderableType]:
    table = Table(
        *("", "Ours", "Yardstick", "Ratio", "Target", "Agree"),
        title=f"Best of {results.repeats} on {results.cores} cores",
    )
    for race in results.races:
        table.add_row(
            f"{race.name}\n{race.rows:,} rows",
            f"{race.seconds:.2f} s",
            f"{race.yardstick_seconds:.2f} s\n{race.yardstick}",
            f"{race.ratio:.2f}",
            "" if race.target is None else f"{race.target}, {_verdict(race.ratio, race.target)}",
            "yes" if race.same_result else "NO",
        )
    yield table
    memory = results.memory
    yield (
        f"DImpact on {memory.rows:,} rows: {memory.seconds:.1f} s, {memory.peak_mb:.0f} MB at the "
        f"process's peak (target {memory.target_mb} MB, "
        f"{_verdict(memory.peak_mb, memory.target_mb)})"
    )


def _verdict(value: float, most: float) -> str:
    return "met" if value <= most else "MISSED"
