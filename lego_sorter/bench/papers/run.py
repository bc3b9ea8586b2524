"""Run both papers' experiments and draw their plots."""

from dataclasses import dataclass, field
from pathlib import Path

from threadpoolctl import threadpool_limits

from lego_sorter.bench.papers import d_impact, gap_ratio, plots
from lego_sorter.bench.papers.d_impact import Comparison, Denoising
from lego_sorter.bench.papers.datasets import SecondPaperData

RECONSTRUCTED = (
    "D-IMPACT's densities, attractions, inertia, step and stop rules are all reconstructed from "
    "the paper's prose; den2 and the two adaptive stop rules are the least certain."
)
TABLE_FORM = (
    "The gap ratio counts the biggest gap in the mean gap, as Table 2 needs; the paper's "
    "equation 12 leaves it out."
)
NO_DATA = "Water Treatment, Lung Cancer, t4.8k and t8.8k were not run: they need --data FOLDER."


@dataclass
class PaperResults:
    runs: int
    table_2: list[gap_ratio.Cell]
    exponent_curves: list[gap_ratio.Curve]
    d_impact: list[Comparison]
    denoising: list[Denoising] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    plots: list[str] = field(default_factory=list)


def run_papers(data: SecondPaperData | None, runs: int, out: Path) -> PaperResults:
    """`runs` is the number of seeds per cell of Table 2. The plots go into the folder `out`."""
    # Thousands of fits of a few hundred rows: more threads would only wait for each other.
    with threadpool_limits(1):
        results = PaperResults(
            runs,
            gap_ratio.table_2(runs),
            gap_ratio.exponent_curves(max(runs // 10, 1)),  # a plot needs less precision
            [d_impact.on_iris(), d_impact.on_wine()],
            notes=[TABLE_FORM, RECONSTRUCTED],
        )
        if data:
            results.d_impact.append(d_impact.on_water_treatment(data.water_treatment))
            results.d_impact.extend(d_impact.on_lung_cancer(data.lung_cancer))
        else:
            results.notes.append(NO_DATA)

    path = out / "error_against_exponent.png"
    plots.plot_exponents(results.exponent_curves, path)
    results.plots.append(str(path))
    for name, noisy in data.noisy.items() if data else ():
        denoised = d_impact.on_noisy_set(name, noisy)
        results.denoising.extend(result for result, _ in denoised)
        path = out / f"d_impact_{name.replace('.', '_')}.png"
        plots.plot_denoising(noisy, denoised, path)
        results.plots.append(str(path))
    return results
