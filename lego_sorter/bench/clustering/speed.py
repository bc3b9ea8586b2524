"""Each estimator beside its yardstick, in one run, and DImpact's peak memory."""

import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from lego_sorter.bench.clustering.dense import Floats, dense_d_impact
from lego_sorter.clustering import DImpact, WeightedKMeans

KMEANS_ROWS, DENSE_ROWS, LARGE_ROWS = 1_000_000, 8_000, 80_000
KMEANS_TARGET, DENSE_TARGET, MEMORY_TARGET_MB = 1.2, 0.5, 1000
# The defaults, and the costliest of every choice.
D_IMPACT_SETTINGS: dict[str, dict[str, Any]] = {
    "defaults": {},
    "den2, aff4, p=4": {
        "q": 0.03,
        "noise_threshold": 0.1,
        "density": "den2",
        "attraction": "aff4",
        "p": 4,
    },
}
SAME_POSITION = 1e-9  # of the data's range; sums in another order differ by about 1e-15


@dataclass(frozen=True)
class Race:
    name: str
    yardstick: str
    rows: int
    seconds: float
    yardstick_seconds: float
    ratio: float
    target: float | None
    same_result: bool


@dataclass(frozen=True)
class Footprint:
    rows: int
    seconds: float
    peak_mb: float
    target_mb: float


@dataclass(frozen=True)
class SpeedResults:
    cores: int
    repeats: int
    races: list[Race]
    memory: Footprint


def run_speed(fraction: float, repeats: int) -> SpeedResults:
    """`fraction` scales every number of rows. The targets are set for 1."""
    points = noisy_blobs(round(DENSE_ROWS * fraction))
    races = [
        race_kmeans(round(KMEANS_ROWS * fraction), repeats),
        *(race_dense(points, name, repeats) for name in D_IMPACT_SETTINGS),
        race_threads(points, repeats),
    ]
    # A new process, so that the dense matrices above are not in its peak.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        memory = pool.submit(_footprint, round(LARGE_ROWS * fraction)).result()
    return SpeedResults(cpu_count(), repeats, races, memory)


def noisy_blobs(rows: int) -> Floats:
    """Six clusters in a plane under 10% of uniform noise, about as in t4.8k."""
    blobs, _ = make_blobs(rows - rows // 10, centers=6, random_state=0)
    noise = np.random.default_rng(0).uniform(blobs.min(axis=0), blobs.max(axis=0), (rows // 10, 2))
    return np.vstack([blobs, noise])


def race_kmeans(rows: int, repeats: int) -> Race:
    # Three distinct clusters: K-means converges at once, so the weights' cost shows the most.
    X, _ = make_blobs(rows, n_features=5, centers=3, random_state=0)
    ours = WeightedKMeans(3, n_init=10, random_state=0)
    plain = KMeans(3, n_init=10, random_state=0)
    weighted = ours.fit(X).weigh(X)
    return _race(
        "WeightedKMeans",
        "KMeans",
        rows,
        (lambda: ours.fit(X).labels_, lambda: plain.fit(weighted).labels_),
        lambda first, second: adjusted_rand_score(first, second) == 1,
        KMEANS_TARGET,
        repeats,
    )


def race_dense(points: Floats, name: str, repeats: int) -> Race:
    settings = D_IMPACT_SETTINGS[name]

    def same(model: DImpact, dense: tuple[Floats, Floats, Floats]) -> bool:
        moved, noise, outliers = dense
        return bool(
            np.abs(model.embedding_ - moved).max() <= SAME_POSITION * np.ptp(points)
            and np.array_equal(model.noise_mask_, noise)
            and np.array_equal(model.outlier_mask_, outliers)
        )

    runners = (lambda: DImpact(**settings).fit(points), lambda: dense_d_impact(points, **settings))
    return _race(f"DImpact, {name}", "dense", len(points), runners, same, DENSE_TARGET, repeats)


def race_threads(points: Floats, repeats: int) -> Race:
    runners = (
        lambda: DImpact().fit_transform(points),
        lambda: DImpact(n_jobs=1).fit_transform(points),
    )
    name = "DImpact, all cores"
    return _race(name, "one core", len(points), runners, np.array_equal, None, repeats)


def _race(
    name: str,
    yardstick: str,
    rows: int,
    runners: tuple[Callable[[], Any], Callable[[], Any]],
    same: Callable[[Any, Any], Any],
    target: float | None,
    repeats: int,
) -> Race:
    """The two take turns and each keeps its best time, since other load only ever adds to it."""
    turns = [[_timed(runner) for runner in runners] for _ in range(repeats)]
    ours, theirs = (min(turn[side][0] for turn in turns) for side in (0, 1))
    agree = bool(same(*(result for _, result in turns[-1])))
    return Race(name, yardstick, rows, ours, theirs, ours / theirs, target, agree)


def _timed(runner: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = runner()
    return time.perf_counter() - start, result


def _footprint(rows: int) -> Footprint:
    points = noisy_blobs(rows)
    seconds, _ = _timed(lambda: DImpact().fit(points))
    # Not getrusage, whose peak a new process inherits from its parent.
    (kib,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return Footprint(rows, seconds, int(kib) * 1024 / 1e6, MEMORY_TARGET_MB)
