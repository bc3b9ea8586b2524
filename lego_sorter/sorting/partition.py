"""Split measured objects into groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.clustering import WeightedKMeans
from lego_sorter.sorting import features as f
from lego_sorter.vision.measured import MeasuredObject


@dataclass(frozen=True)
class Partition:
    labels: tuple[int, ...]  # one per object; groups count from 0 in order of first member
    features: tuple[str, ...]
    weights: tuple[float, ...]  # one per feature; they sum to 1
    doubtful: bool = False
    outliers: tuple[int, ...] = ()  # indices of the objects that D-IMPACT set apart


def partition(
    objects: Sequence[MeasuredObject], settings: GroupingSettings, n_groups: int
) -> Partition:
    robust = settings.method == "robust"
    names = (f.ROBUST_FEATURES if robust else f.RAW_FEATURES)[f.COLUMNS[settings.by]]
    rows = (f.robust_features if robust else f.raw_features)(objects, settings.by)
    if robust and len(rows) > 1:
        kinds = fcluster(linkage(rows, "average"), f.ALIKE, "distance") - 1
        rows = np.array([rows[kinds == k].mean(axis=0) for k in range(kinds.max() + 1)])[kinds]
    count = min(n_groups, len(np.unique(rows, axis=0)))
    if count < 2:
        return Partition((0,) * len(rows), names, (1 / len(names),) * len(names))
    model = WeightedKMeans(
        count, weighting=settings.weighting, exponent=settings.exponent, random_state=0
    )
    if robust:
        model.set_params(n_gaps="k-1", noise_floors=np.ones(len(names)))
    try:
        model.fit(rows)
    except ValueError as error:
        raise BadInput(str(error)) from None
    order = list(dict.fromkeys(model.labels_))
    return Partition(tuple(map(order.index, model.labels_)), names, tuple(model.weights_.tolist()))
