"""The D-IMPACT paper's experiments, with its own settings and with settings tuned on the labels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score, f1_score
from sklearn.model_selection import ParameterGrid
from sklearn.preprocessing import minmax_scale

from lego_sorter.bench.papers.datasets import UNLISTED, Labelled, iris, wine
from lego_sorter.clustering import DImpact

Floats = NDArray[np.float64]
Settings = dict[str, Any]

# Every value that the paper uses somewhere, plus larger radii and a longer run.
GRID = ParameterGrid(
    {
        "q": [0.01, 0.03, 0.05, 0.1, 0.2],
        "p": [2, 4],
        "n_iter": [2, 5],
        "density": ["den1", "den2"],
        "attraction": ["aff1", "aff2", "aff3", "aff4"],
    }
)
NOISE_SETTINGS: Settings = {"q": 0.03, "noise_threshold": 0.1}  # the paper's, for both noisy sets
NOISE_THRESHOLDS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5)
LUNG_CANDIDATES = frozenset({18, 19, 23, 26, 29})  # the paper's sample numbers, counted from 1
KMEANS_SEEDS = range(100)  # as many runs as the paper averages
# Other seeds choose the tuned settings, so that their luck is not in the score.
SEARCH_SEEDS = range(100, 105)
TOLERANCE = 0.01  # of the adjusted Rand index: less than one sample of Iris or Wine is worth


@dataclass(frozen=True)
class Comparison:
    """One score, higher being better. The settings are those that differ from the defaults."""

    dataset: str
    measure: str
    paper: float
    raw: float
    paper_settings: Settings
    with_paper_settings: float
    reproduced: bool
    tuned_settings: Settings
    with_tuned_settings: float
    settings_tried: int
    better_than_raw: int
    worse_than_raw: int


@dataclass(frozen=True)
class Denoising:
    dataset: str
    tuned: bool
    settings: Settings
    noise_removed_percent: float
    cluster_points_lost_percent: float
    reproduced: bool  # the paper says only that most of the noise goes


def on_iris() -> Comparison:
    data = iris()
    score = partial(_linkage_score, data.classes, "average")
    return _compare("Iris", "ARI, average linkage", 0.835, data.X, {}, score)


def on_wine() -> Comparison:
    data = wine()
    score = partial(_linkage_score, data.classes, "complete")
    return _compare("Wine", "ARI, complete linkage", 0.899, minmax_scale(data.X), {"p": 4}, score)


def on_water_treatment(data: Labelled) -> Comparison:
    return _compare(
        "Water Treatment",
        "mean ARI, K-means",
        0.217,
        minmax_scale(data.X),
        {"attraction": "aff2"},
        partial(_kmeans_score, data.classes, KMEANS_SEEDS),
        search_score=partial(_kmeans_score, data.classes, SEARCH_SEEDS),
    )


def on_lung_cancer(data: Labelled) -> list[Comparison]:
    """The paper says that it scales this set, but its candidates fit the unscaled one better."""
    measure = "outlier candidates found"
    return [
        _compare(name, measure, len(LUNG_CANDIDATES), X, {}, _candidates_found)
        for name, X in (("Lung Cancer", minmax_scale(data.X)), ("Lung Cancer, unscaled", data.X))
    ]


def on_noisy_set(name: str, data: Labelled) -> list[tuple[Denoising, DImpact]]:
    """With the paper's settings, then with the threshold that best picks out the labelled noise."""
    is_noise = data.classes == 0
    published = DImpact(**NOISE_SETTINGS).fit(data.X)
    best = max(NOISE_THRESHOLDS, key=lambda limit: f1_score(is_noise, published.density_ < limit))
    settings: Settings = NOISE_SETTINGS | {"noise_threshold": best}

    def judged(model: DImpact, used: Settings, tuned: bool) -> tuple[Denoising, DImpact]:
        flagged = model.noise_mask_ | model.outlier_mask_
        removed, lost = (float(100 * flagged[rows].mean()) for rows in (is_noise, ~is_noise))
        return Denoising(name, tuned, used, removed, lost, removed > 50), model

    return [
        judged(published, NOISE_SETTINGS, tuned=False),
        judged(DImpact(**settings).fit(data.X), settings, tuned=True),
    ]


def _compare(
    dataset: str,
    measure: str,
    paper: float,
    X: Floats,
    paper_settings: Settings,
    score: Callable[[Floats], float],
    search_score: Callable[[Floats], float] | None = None,
) -> Comparison:
    search_score = search_score or score
    gains = np.array([search_score(DImpact(**settings).fit_transform(X)) for settings in GRID])
    gains -= search_score(X)
    defaults = DImpact().get_params()
    tuned = {name: value for name, value in GRID[gains.argmax()].items() if value != defaults[name]}
    with_paper_settings = score(DImpact(**paper_settings).fit_transform(X))
    return Comparison(
        dataset,
        measure,
        paper,
        raw=score(X),
        paper_settings=paper_settings,
        with_paper_settings=with_paper_settings,
        reproduced=with_paper_settings >= paper - TOLERANCE,
        tuned_settings=tuned,
        with_tuned_settings=score(DImpact(**tuned).fit_transform(X)),
        settings_tried=len(GRID),
        better_than_raw=int((gains > 0).sum()),
        worse_than_raw=int((gains < 0).sum()),
    )


def _linkage_score(classes: NDArray[np.int64], linkage: str, X: Floats) -> float:
    labels = AgglomerativeClustering(len(set(classes)), linkage=linkage).fit_predict(X)
    return float(adjusted_rand_score(classes, labels))


def _kmeans_score(classes: NDArray[np.int64], seeds: range, X: Floats) -> float:
    listed = classes != UNLISTED
    models = (KMeans(len(set(classes[listed])), n_init=1, random_state=seed) for seed in seeds)
    scores = [adjusted_rand_score(classes[listed], each.fit_predict(X)[listed]) for each in models]
    return float(np.mean(scores))


def _candidates_found(X: Floats) -> float:
    """How many of the paper's candidates are among as many rows furthest from any other."""
    distances, _ = KDTree(X).query(X, k=2)
    loneliest = np.argsort(-distances[:, 1], kind="stable")[: len(LUNG_CANDIDATES)] + 1
    return len(LUNG_CANDIDATES.intersection(loneliest.tolist()))
