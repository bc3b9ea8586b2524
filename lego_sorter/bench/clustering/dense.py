"""D-IMPACT written plainly with n × n matrices: the yardstick for DImpact's result and speed."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def dense_d_impact(
    X: Floats,
    q: float = 0.01,
    p: float = 2,
    n_iter: int = 2,
    noise_threshold: float = 0.0,
    density: str = "den1",
    attraction: str = "aff1",
) -> tuple[Floats, Mask, Mask]:
    """The moved rows, the noise mask and the outlier mask."""
    distances = cdist(X, X)
    near = distances <= q * distances.max()
    flagged = _density(distances, near, density) < noise_threshold
    alone = near.sum(axis=1) == 1

    points = X[~flagged]
    if flagged.any():
        distances = cdist(points, points)
    radius = q * distances.max()
    for iteration in range(n_iter):
        if iteration:
            distances = cdist(points, points)
        points = points + _steps(points, distances, radius, p, density, attraction)

    moved = X.copy()
    moved[~flagged] = points
    return moved, flagged & ~alone, flagged & alone


def _density(distances: Floats, near: Mask, density: str) -> Floats:
    counts = near.sum(axis=1)
    if density == "den1":
        return counts / counts.max()
    sums = distances.sum(axis=1, where=near)
    values = np.divide((counts - 1) ** 2, sums, out=np.zeros_like(sums), where=sums > 0)
    return values / values.max()


def _steps(
    points: Floats, distances: Floats, radius: float, p: float, density: str, attraction: str
) -> Floats:
    near = distances <= radius
    delta = _density(distances, near, density)
    with np.errstate(divide="ignore", invalid="ignore"):
        pull = 1 / (distances**p * cdist(points, points, "cityblock"))
        pull[near] = 0
        if attraction in ("aff2", "aff4"):
            pull *= delta
        if attraction in ("aff3", "aff4"):
            ratio = np.minimum.outer(delta, delta) / np.maximum.outer(delta, delta)
            pull *= np.nan_to_num(ratio, nan=1.0)
    vectors = pull @ points - pull.sum(axis=1)[:, None] * points
    inertia = np.ones_like(delta) if (delta == 1).all() else 1 - delta
    return radius / np.linalg.norm(vectors, axis=1).max() * inertia[:, None] * vectors
