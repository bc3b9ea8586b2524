"""Table 2 of the gap-ratio paper, and error against exponent."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from lego_sorter.bench.papers.datasets import Labelled, iris, wine
from lego_sorter.clustering import WeightedKMeans

# Weighting and exponent, by the paper's name for the method.
METHODS = {
    "K-means": ("uniform", 1),
    "gr": ("gap_ratio", 1),
    "cv": ("cv", 1),
    "gr²": ("gap_ratio", 2),
    "cv²": ("cv", 2),
}
# The paper's mean errors in percent, in the order of METHODS, by data set and scaling.
PUBLISHED = {
    ("Iris", True): (17.05, 11.73, 4.12, 4.01, 4.01),
    ("Iris", False): (10.67, 8.66, 5.62, 5.33, 4.12),
    ("Wine", True): (3.36, 5.11, 7.01, 7.87, 7.30),
    ("Wine", False): (29.78, 29.78, 29.78, 29.78, 29.78),
}
TOLERANCE_POINTS = 0.5  # less than one sample of either data set
EXPONENTS = (0, 1, 2, 3, 4, 6, 9, 12, 16, 20)  # the paper's own plot reaches about 20


@dataclass(frozen=True)
class Cell:
    """Errors in percent."""

    dataset: str
    scaled: bool
    method: str
    paper: float
    ours: float
    standard_error: float
    reproduced: bool


@dataclass(frozen=True)
class Curve:
    dataset: str
    weighting: str
    exponents: tuple[int, ...]
    errors: list[float]


def error_percent(classes: NDArray[np.int64], labels: NDArray[np.int64]) -> float:
    """The share of rows misplaced under the best matching of clusters to classes."""
    overlaps = contingency_matrix(classes, labels)
    matched = overlaps[linear_sum_assignment(overlaps, maximize=True)].sum()
    return float(100 * (1 - matched / len(classes)))


def table_2(runs: int) -> list[Cell]:
    datasets = {"Iris": iris(), "Wine": wine()}
    cells = []
    for (name, scaled), column in PUBLISHED.items():
        for (method, (weighting, exponent)), paper in zip(METHODS.items(), column, strict=True):
            errors = _errors(datasets[name], weighting, exponent, scaled, runs)
            ours, spread = float(np.mean(errors)), float(np.std(errors) / np.sqrt(runs))
            close = abs(ours - paper) <= TOLERANCE_POINTS
            cells.append(Cell(name, scaled, method, paper, ours, spread, close))
    return cells


def exponent_curves(runs: int) -> list[Curve]:
    """On scaled Iris and Wine, since the bricks behind the paper's own plot are not public."""
    return [
        Curve(
            name,
            weighting,
            EXPONENTS,
            [float(np.mean(_errors(data, weighting, p, True, runs))) for p in EXPONENTS],
        )
        for name, data in (("Iris", iris()), ("Wine", wine()))
        for weighting in ("gap_ratio", "cv")
    ]


def _errors(data: Labelled, weighting: str, exponent: int, scaled: bool, runs: int) -> list[float]:
    model = WeightedKMeans(3, weighting=weighting, exponent=exponent, standardize=scaled)
    return [
        error_percent(data.classes, model.set_params(random_state=seed).fit_predict(data.X))
        for seed in range(runs)
    ]
