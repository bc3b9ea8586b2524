"""The plots of `lego-sorter bench papers`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from lego_sorter.bench.papers.d_impact import Denoising
from lego_sorter.bench.papers.datasets import Labelled
from lego_sorter.bench.papers.gap_ratio import Curve
from lego_sorter.clustering import DImpact

DPI = 80  # sharp at the width of a docs page, and small enough to keep in the repository
LEGENDS = {"gap_ratio": "gap ratio", "cv": "coefficient of variation"}


def plot_exponents(curves: Sequence[Curve], path: Path) -> None:
    names = list(dict.fromkeys(curve.dataset for curve in curves))
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, names, strict=True):
        own = [curve for curve in curves if curve.dataset == name]
        for curve, style in zip(own, ("o-", "s--"), strict=True):
            axes.plot(curve.exponents, curve.errors, style, label=LEGENDS[curve.weighting])
        axes.axhline(own[0].errors[0], color="grey", linestyle=":", label="plain K-means")
        axes.set(title=f"{name}, standardised", xlabel="exponent", xticks=own[0].exponents)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set(ylabel="mean error (%)", ylim=(0, None))
    panels[0].legend(frameon=False)
    figure.savefig(path, dpi=DPI)


def plot_denoising(data: Labelled, runs: Sequence[tuple[Denoising, DImpact]], path: Path) -> None:
    figure = Figure(figsize=(13, 3.2), layout="constrained")
    before, *afters = figure.subplots(1, len(runs) + 1, sharex=True, sharey=True, squeeze=False)[0]
    _scatter(before, data.X, data.classes, f"{runs[0][0].dataset} before\nlabelled noise in black")
    for axes, (result, model) in zip(afters, runs, strict=True):
        kept = ~(model.noise_mask_ | model.outlier_mask_)
        title = (
            f"after, {'tuned' if result.tuned else 'the paper’s'} threshold of "
            f"{model.noise_threshold}\n{result.noise_removed_percent:.0f}% of the noise removed"
        )
        _scatter(axes, model.embedding_[kept], data.classes[kept], title)
    figure.savefig(path, dpi=DPI, bbox_inches="tight")


def _scatter(
    axes: Axes, points: NDArray[np.float64], classes: NDArray[np.int64], title: str
) -> None:
    colours = colormaps["tab10"]((classes - 1) % 10)
    colours[classes == 0] = (0, 0, 0, 1)
    axes.scatter(points[:, 0], points[:, 1], s=3, c=colours, linewidths=0)
    axes.set(title=title, xticks=[], yticks=[], aspect="equal")
