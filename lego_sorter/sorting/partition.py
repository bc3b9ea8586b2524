"""Split measured objects into groups. docs/grouping.md describes both methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.sorting import ward
from lego_sorter.sorting.confidence import is_doubtful
from lego_sorter.sorting.explanation import Decider
from lego_sorter.sorting.features import (
    ALIKE,
    feature_names,
    raw_features,
    raw_noise,
    robust_features,
)
from lego_sorter.sorting.linkage import centres, in_order, kinds_for, kinds_of
from lego_sorter.vision.detection import Detection

# Imported where it is used: scikit-learn takes a second, and linkage often decides without it.
if TYPE_CHECKING:
    from lego_sorter.clustering import WeightedKMeans

# Of the heaviest feature's scale. No exponent makes a robust feature lighter than this, so that
# kinds which differ only in a light feature can still be told apart in floating point.
LIGHTEST = 1e-3


@dataclass(frozen=True)
class Partition:
    """The groups of a set of objects, and the features that decided them."""

    labels: tuple[int, ...]  # one per object; groups count from 0 in order of first member
    features: tuple[str, ...]
    weights: tuple[float, ...]  # each feature's share of the variance that `decided_by` saw
    doubtful: bool = False
    outliers: tuple[int, ...] = ()  # indices of the objects that D-IMPACT set apart
    decided_by: Decider = ""


def partition(objects: Sequence[Detection], settings: GroupingSettings, n_groups: int) -> Partition:
    """Cluster objects into at most `n_groups` groups, by the method that `settings` names.

    The same objects in the same order give the same answer.
    """
    if n_groups < 1:
        raise BadInput(f"the number of groups should be at least 1, not {n_groups}")
    if settings.by == "kind":
        return partition_by_kind(objects, n_groups)
    robust = settings.method == "robust"
    names = feature_names(settings, objects)
    if len(objects) < 2:
        return Partition((0,) * len(objects), names, shares(np.zeros(len(names))))

    strict = kinds_of(objects, settings.by)
    kinds = kinds_for(objects, settings.by, strict, n_groups) if robust else strict
    rows = robust_features(objects, settings.by) if robust else raw_features(objects, settings.by)
    outliers = np.zeros(len(rows), bool)
    if settings.d_impact:
        rows, outliers = _d_impact(rows, 1.0 if robust else raw_noise(objects, settings.by))
    by_linkage = robust and kinds.max() < n_groups
    if by_linkage:
        labels, variances = kinds, rows.var(axis=0)
    elif robust:
        labels, variances = _robust(rows, kinds, outliers, settings, n_groups)
    else:
        labels, variances = _published(rows, names, outliers, settings, n_groups)
    labels = in_order(labels)

    doubtful = is_doubtful(objects, settings.by, strict, labels, n_groups)
    set_apart = tuple(np.flatnonzero(outliers).tolist())
    decider: Decider = "linkage" if by_linkage else "k-means"
    return Partition(
        tuple(labels.tolist()),
        names,
        shares(variances),
        doubtful,
        set_apart,
        decider if labels.any() else "",
    )


def partition_by_kind(
    objects: Sequence[Detection], n_groups: int, seeds: Array | None = None
) -> Partition:
    """By the objects' vectors. Those of one seed stay together, and apart from other seeds."""
    if len(objects) < 2:
        return Partition((0,) * len(objects), ward.FEATURES, shares(np.zeros(len(ward.FEATURES))))
    rows = ward.kind_features(objects)
    labels = in_order(ward.groups_of(rows, n_groups, seeds))
    weights, doubtful = shares(ward.kind_variances(rows)), ward.is_close_call(rows, labels)
    decider: Decider = "ward" if labels.any() else ""
    return Partition(tuple(labels.tolist()), ward.FEATURES, weights, doubtful, (), decider)


def _robust(
    rows: Array, kinds: Array, outliers: Array, settings: GroupingSettings, n_groups: int
) -> tuple[Array, Array]:
    """Weigh the features on the objects as measured, then run K-means on whole kinds."""
    # Only the scales of this fit are wanted, and one cluster is the quickest way to them.
    weigher = _model(settings, 1).set_params(
        n_gaps=max(n_groups - 1, 1), noise_floors=np.ones(rows.shape[1]), n_init=1
    )
    scale = np.maximum(weigher.fit(rows).scale_, LIGHTEST)
    variances = (rows * scale).var(axis=0)
    at_centres = centres(rows * scale, kinds)[kinds]
    plain = _model(GroupingSettings(weighting="uniform"), n_groups).set_params(standardize=False)
    plain.fit(_training_rows(at_centres, outliers, n_groups))
    return plain.predict(at_centres), variances


def _published(
    rows: Array, names: Sequence[str], outliers: Array, settings: GroupingSettings, n_groups: int
) -> tuple[Array, Array]:
    """The paper's weighted K-means on raw features: labels, and the weighted variances."""
    count = min(n_groups, len(np.unique(rows, axis=0)))
    training = _training_rows(rows, outliers, count)
    if settings.weighting == "cv" and count > 1:
        for name, mean in zip(names, training.mean(axis=0), strict=True):
            if mean <= 0:
                raise BadInput(
                    f"cv weights divide by the mean, and that of {name} is 0; use gap_ratio"
                )
    if count == 1:
        return np.zeros(len(rows), int), np.zeros(len(names))
    try:
        model = _model(settings, count).fit(training)
    except ValueError as error:
        raise BadInput(f"the published method cannot group these objects: {error}") from None
    return model.predict(rows), model.weigh(training).var(axis=0)


def _model(settings: GroupingSettings, count: int) -> "WeightedKMeans":
    from lego_sorter.clustering import WeightedKMeans

    return WeightedKMeans(
        count, weighting=settings.weighting, exponent=settings.exponent, random_state=0
    )


def _d_impact(rows: Array, noise: Array | float) -> tuple[Array, Array]:
    """The rows after D-IMPACT, and which are outliers: those with no other row alike."""
    from lego_sorter.clustering import DImpact

    points = rows / noise
    diameter = pdist(points).max()
    if diameter <= ALIKE:
        return rows, np.zeros(len(rows), bool)
    # Density is a count of neighbours over the highest count, and a lone row counts only itself.
    densest = KDTree(points).query_ball_point(points, ALIKE, return_length=True).max()
    model = DImpact(ALIKE / diameter, noise_threshold=min(1.5 / densest, 1), n_jobs=1)
    return model.fit_transform(points) * noise, model.outlier_mask_


def _training_rows(rows: Array, outliers: Array, count: int) -> Array:
    """The rows that place the centres: outliers do so only if a group would be left empty."""
    kept = rows[~outliers]
    return kept if len(np.unique(kept, axis=0)) >= count else rows


def shares(variances: Array) -> tuple[float, ...]:
    """Each variance as a share of their sum; equal shares if all are zero."""
    parts = variances if variances.any() else np.ones_like(variances)
    return tuple((parts / parts.sum()).tolist())
