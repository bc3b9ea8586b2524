"""The paper's experiment: how often each weighted K-means fails, against its exponent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from lego_sorter.bench.lighting.trial import Trial
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.clustering import WeightedKMeans
from lego_sorter.sorting.features import raw_features
from lego_sorter.sorting.partition import partition

EXPONENTS = (1, 2, 3, 5, 9, 14, 20)
BLUE_OFFSETS = (0, 50)  # levels off each brick's blue: the paper's "slightly different" bricks
WEIGHTINGS = ("uniform", "cv", "gap_ratio")
DEFAULT = "default"


@dataclass(frozen=True)
class Curve:
    method: str  # a weighting of the published method, or DEFAULT
    scaled: bool
    blue_offset: int
    failed_percent: tuple[float, ...]  # at each of EXPONENTS


VARIANTS = tuple(product((*WEIGHTINGS, DEFAULT), (True, False), BLUE_OFFSETS))


def failures(trial: Trial) -> Array:
    """Whether each of VARIANTS fails this trial at each of EXPONENTS."""
    failed = np.ones((len(VARIANTS), len(EXPONENTS)), bool)
    if trial.classes is None:
        return failed
    for row, (method, scaled, offset) in zip(failed, VARIANTS, strict=True):
        shifted = _less_blue(trial, offset)
        if method == DEFAULT:
            labels = partition(shifted.objects, GroupingSettings(), trial.bins).labels
            row[:] = not trial.is_right(labels)
        elif method == "uniform":  # equal weights stay equal at any exponent
            row[:] = _fails(shifted, method, scaled, 1)
        else:
            row[:] = [_fails(shifted, method, scaled, exponent) for exponent in EXPONENTS]
    return failed


def curves(failed: Sequence[Array]) -> list[Curve]:
    """From the `failures` of every trial."""
    percents = (100 * np.mean(failed, axis=0)).round(2).tolist()
    return [Curve(*variant, tuple(row)) for variant, row in zip(VARIANTS, percents, strict=True)]


def _less_blue(trial: Trial, offset: int) -> Trial:
    """Levels stop at zero, as those of a real brick with less blue would."""
    objects = (
        replace(item, rgb=(*item.rgb[:2], max(item.rgb[2] - offset, 0))) for item in trial.objects
    )
    return replace(trial, objects=tuple(objects))


def _fails(trial: Trial, weighting: str, scaled: bool, exponent: float) -> bool:
    rows = raw_features(trial.objects, "both") * (1, 1, 1, 1000, 1000)  # levels and millimetres
    model = WeightedKMeans(
        trial.bins, weighting=weighting, exponent=exponent, standardize=scaled, random_state=0
    )
    try:
        return not trial.is_right(model.fit(rows).labels_.tolist())
    except ValueError:  # cv of a channel that is all zero, or too few distinct rows once weighted
        return True
