"""Group objects by kind: Ward's clustering of the model's vectors, with their sizes."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.sides import ALIKE, log_outlines
from lego_sorter.vision.detection import Detection

FEATURES = ("appearance", "length", "width")
SIZE_WEIGHT = 0.25  # of a side's logarithm, beside a unit vector: a crop forgets the size
SAME_KIND = 0.55  # the distance between two means, within which they are of one kind
FREE = -1  # the seed of an object that is no example
CLOSE_CALL = 1.12  # the ratio of two distances, under which either might have been the less


def has_vector(item: Detection) -> bool:
    return item.appearance is not None and len(item.appearance.vector) > 0


def kind_features(objects: Sequence[Detection]) -> Array:
    """The vector, and then the two sides, in units in which ALIKE is alike."""
    vectors = [item.appearance.vector for item in objects if item.appearance and has_vector(item)]
    if len(vectors) < len(objects):
        raise BadInput(
            "an object has no picture to tell its kind by; empty the bins, and look again"
        )
    rows = np.hstack([np.reshape(vectors, (len(objects), -1)), SIZE_WEIGHT * log_outlines(objects)])
    return rows * ALIKE / SAME_KIND


def kind_variances(rows: Array) -> Array:
    """Of each of FEATURES."""
    variances = rows.var(axis=0)
    return np.append(variances[:-2].sum(), variances[-2:])


def groups_of(rows: Array, n_groups: int, seeds: Array | None = None) -> Array:
    """A group for each row: `n_groups` of them, or fewer if more would part what is alike.

    Rows with the same seed start as one group, and no two such groups are ever joined.
    """
    seeds = np.full(len(rows), FREE) if seeds is None else seeds
    if (seeds == FREE).all() and len(rows) > 1:
        labels = fcluster(linkage(rows, "ward"), n_groups, "maxclust")
    else:
        labels = np.where(seeds == FREE, np.arange(len(rows)) + seeds.max() + 1, seeds)
    return _merged(rows, np.unique(labels, return_inverse=True)[1], seeds != FREE, n_groups)


def is_close_call(rows: Array, labels: Array) -> bool:
    """Whether an object is about as near to another group as to the rest of its own."""
    if not labels.any():
        return False
    members = np.eye(labels.max() + 1)[labels]
    others = members.sum(axis=0) - members
    means = cdist(rows, rows) @ members / np.maximum(others, 1)
    own = means[members > 0]
    return bool((own * CLOSE_CALL > np.where(members > 0, np.inf, means).min(axis=1)).any())


def cheapest_pair(squares: Array, sizes: Array, allowed: Array) -> list[int]:
    """The two groups whose joining adds the least variance, given their squared distances.

    Empty if no two are `allowed` (n, n).
    """
    costs = np.where(np.triu(allowed, 1), squares / np.add.outer(1 / sizes, 1 / sizes), np.inf)
    return list(divmod(int(costs.argmin()), len(sizes))) if np.isfinite(costs).any() else []


def _merged(rows: Array, labels: Array, seeded: Array, n_groups: int) -> Array:
    sizes = np.bincount(labels).astype(float)
    fixed = np.bincount(labels, seeded) > 0
    middles = np.eye(len(sizes))[labels].T @ rows / sizes[:, None]
    apart, alive = cdist(middles, middles, "sqeuclidean"), np.ones(len(sizes), bool)
    while True:
        allowed = np.outer(alive, alive) & ~np.outer(fixed, fixed)
        if alive.sum() <= n_groups:
            allowed &= apart < ALIKE**2
        if not (pair := cheapest_pair(apart, sizes, allowed)):
            return labels
        first, second = pair
        middles[first] = np.average(middles[pair], axis=0, weights=sizes[pair])
        sizes[first], fixed[first], alive[second] = sizes[pair].sum(), fixed[pair].any(), False
        apart[first] = apart[:, first] = np.square(middles - middles[first]).sum(axis=1)
        labels = np.where(labels == second, first, labels)
