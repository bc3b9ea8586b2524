"""The results of `lego-sorter bench papers`, for a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.markup import escape
from rich.table import Table

from lego_sorter.bench.papers.d_impact import Comparison, Denoising, Settings
from lego_sorter.bench.papers.gap_ratio import METHODS, PUBLISHED, TOLERANCE_POINTS, Cell
from lego_sorter.bench.papers.run import PaperResults


def paper_tables(results: PaperResults) -> Iterator[RenderableType]:
    yield _table_2(results.table_2, results.runs)
    yield _with_paper_settings(results.d_impact)
    yield _with_tuned_settings(results.d_impact)
    if results.denoising:
        yield _denoising(results.denoising)
    missed = [row.dataset for row in results.d_impact if not row.reproduced]
    missed += [row.dataset for row in results.denoising if not (row.tuned or row.reproduced)]
    if missed:
        yield f"[bold]Does not reproduce with the paper's settings:[/] {'; '.join(missed)}."
    yield from results.notes
    yield from (f"Plot: {escape(path)}" for path in results.plots)


def _table_2(cells: list[Cell], runs: int) -> Table:
    worst = max(abs(cell.ours - cell.paper) for cell in cells)
    table = Table(
        "",
        *(f"{name} {'scaled' if scaled else 'raw'}" for name, scaled in PUBLISHED),
        title=f"Gap-ratio K-means, Table 2: mean error in %, paper / ours over {runs} seeds",
        caption=f"{sum(cell.reproduced for cell in cells)} of {len(cells)} cells within "
        f"{TOLERANCE_POINTS} points; the largest difference is {worst:.2f}",
    )
    for method in METHODS:
        row = [cell for cell in cells if cell.method == method]
        table.add_row(method, *(f"{cell.paper:.2f} / {cell.ours:.2f}" for cell in row))
    return table


def _with_paper_settings(rows: list[Comparison]) -> Table:
    headings = ("Data", "Measure", "Settings", "Raw", "Ours", "Paper")
    table = Table(*headings, title="D-IMPACT with the paper's settings")
    for row in rows:
        scores = map(_score, (row.raw, row.with_paper_settings, row.paper))
        table.add_row(row.dataset, row.measure, _settings(row.paper_settings), *scores)
    return table


def _with_tuned_settings(rows: list[Comparison]) -> Table:
    table = Table(
        *("Data", "Best settings", "Ours", "Paper", "Better / worse than raw"),
        title=f"D-IMPACT tuned on the labels: the best of {rows[0].settings_tried} settings",
        caption="Data with no labels cannot be tuned like this",
    )
    for row in rows:
        scores = map(_score, (row.with_tuned_settings, row.paper))
        counts = f"{row.better_than_raw} / {row.worse_than_raw}"
        table.add_row(row.dataset, _settings(row.tuned_settings), *scores, counts)
    return table


def _denoising(rows: list[Denoising]) -> Table:
    table = Table(
        *("Data", "From", "Settings", "Noise removed", "Cluster points lost"),
        title="D-IMPACT on the noisy sets: the paper removes most of the noise",
    )
    for row in rows:
        table.add_row(
            row.dataset,
            "tuning" if row.tuned else "paper",
            _settings(row.settings),
            f"{row.noise_removed_percent:.0f}%",
            f"{row.cluster_points_lost_percent:.1f}%",
        )
    return table


def _settings(settings: Settings) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items()) or "defaults"


def _score(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.3f}"
