"""Objects, groups and weights in words."""

from collections.abc import Sequence
from itertools import compress
from typing import Literal

import numpy as np

from lego_sorter.sorting.colour_names import colour_name
from lego_sorter.sorting.features import By
from lego_sorter.sorting.kinds import kinds_of
from lego_sorter.vision.measured import MeasuredObject

Unit = Literal["m", "px"]  # of the objects' lengths; metres are told as millimetres

MOST_COLOURS, MOST_SIZES = 3, 2  # that are listed for one group, to keep it to a line
SLIGHT = 0.02  # a feature with less than this share of the weight is not said to have decided


def name_object(obj: MeasuredObject, unit: Unit = "m") -> str:
    """Such as "green 32 × 16 mm"."""
    return f"{_colours([obj])} {_sizes([obj], unit)}"


def describe(objects: Sequence[MeasuredObject], unit: Unit = "m") -> str:
    """Such as "green, 32 × 16 mm, 3 objects". The commonest colour comes first."""
    if not objects:
        return "no objects"
    count = f"{len(objects)} object{'s' * (len(objects) > 1)}"
    return f"{_colours(objects)}, {_sizes(objects, unit)}, {count}"


def deciding_features(features: Sequence[str], weights: Sequence[float]) -> str:
    """Such as "length 55%, green-red 41%", the heaviest first."""
    ranked = sorted(zip(features, weights, strict=True), key=lambda pair: -pair[1])
    return ", ".join(f"{name} {weight:.0%}" for name, weight in ranked if weight >= SLIGHT)


def _colours(objects: Sequence[MeasuredObject]) -> str:
    named = (
        colour_name(*np.median([(item.rgb, item.table_rgb) for item in kind], axis=0))
        for kind in sorted(_kinds(objects, "colour"), key=len, reverse=True)
    )
    *names, last = dict.fromkeys(named)
    if len(names) >= MOST_COLOURS:
        return f"{len(names) + 1} colours"
    return f"{', '.join(names)} and {last}" if names else last


def _sizes(objects: Sequence[MeasuredObject], unit: Unit) -> str:
    factor, symbol = (1000, "mm") if unit == "m" else (1, "px")
    sides = [
        factor * np.median([(item.length, item.width) for item in kind], axis=0)
        for kind in _kinds(objects, "size")
    ]
    sizes = ["{:.0f} × {:.0f}".format(*size) for size in sorted(sides, key=np.prod)]
    if len(sizes) > MOST_SIZES:
        return f"{sizes[0]} to {sizes[-1]} {symbol}"
    return f"{' and '.join(sizes)} {symbol}"


def _kinds(objects: Sequence[MeasuredObject], by: By) -> list[list[MeasuredObject]]:
    kinds = kinds_of(objects, by)
    return [list(compress(objects, kinds == kind)) for kind in range(kinds.max() + 1)]
