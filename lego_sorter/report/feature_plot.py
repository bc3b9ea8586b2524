"""Lay each feature out along a line, with its biggest gaps: why the groups fell as they did."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.sorting.features import (
    ALIKE,
    feature_names,
    raw_features,
    raw_noise,
    robust_features,
)
from lego_sorter.vision.detection import Detection

# Noise units across a line, at least: a feature that holds only noise should look like one heap.
MIN_SPAN = 4 * ALIKE


@dataclass(frozen=True)
class Gap:
    start: float  # percent along the line
    width: float
    size: float  # in noise units


@dataclass(frozen=True)
class Strip:
    feature: str
    weight: float
    places: list[float]  # percent along the line, one per object
    gaps: list[Gap]


def feature_strips(
    objects: Sequence[Detection],
    settings: GroupingSettings,
    weights: dict[str, float],
    n_groups: int,
) -> list[Strip]:
    if len(objects) < 2 or settings.by == "kind":  # whose groups are shown by their pictures
        return []
    if settings.method == "robust":
        rows, counted_gaps = robust_features(objects, settings.by), max(n_groups - 1, 1)
    else:
        rows, counted_gaps = raw_features(objects, settings.by) / raw_noise(objects, settings.by), 1
    strips = []
    for name, values in zip(feature_names(settings, objects), rows.T, strict=True):
        span = max(np.ptp(values), MIN_SPAN)
        places = 50 + 100 * (values - (values.min() + values.max()) / 2) / span
        ordered = np.sort(places)
        widths = np.diff(ordered)
        gaps = [
            Gap(ordered[index], widths[index], widths[index] * span / 100)
            for index in np.argsort(-widths)[:counted_gaps]
        ]
        real = [gap for gap in gaps if gap.size >= 1]
        strips.append(Strip(name, weights.get(name, 0.0), places.tolist(), real))
    return strips
