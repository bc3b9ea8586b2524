"""Objects, groups and weights in words."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from lego_sorter.sorting.colour import lab, linear
from lego_sorter.vision.measured import MeasuredObject

Unit = Literal["m", "px"]
HUES = {
    15: "pink",
    50: "red",
    75: "orange",
    105: "yellow",
    190: "green",
    305: "blue",
    360: "purple",
}


def name_object(obj: MeasuredObject, unit: Unit = "m") -> str:
    return f"{_colour(obj)} {_size([obj], unit)}"


def describe(objects: Sequence[MeasuredObject], unit: Unit = "m") -> str:
    if not objects:
        return "no objects"
    colours = " and ".join(dict.fromkeys(map(_colour, objects)))
    return f"{colours}, {_size(objects, unit)}, {len(objects)} object{'s' * (len(objects) > 1)}"


def deciding_features(features: Sequence[str], weights: Sequence[float]) -> str:
    ranked = sorted(zip(features, weights, strict=True), key=lambda pair: -pair[1])
    return ", ".join(f"{name} {weight:.0%}" for name, weight in ranked)


def _colour(obj: MeasuredObject) -> str:
    lightness, a, b = lab(linear(obj.rgb))
    if np.hypot(a, b) < 15:
        return "black" if lightness < 30 else "grey" if lightness < 75 else "white"
    return next(name for end, name in HUES.items() if np.degrees(np.arctan2(b, a)) % 360 <= end)


def _size(objects: Sequence[MeasuredObject], unit: Unit) -> str:
    sides = np.median([(item.length, item.width) for item in objects], axis=0)
    length, width = sides * (1000 if unit == "m" else 1)
    return f"{length:.0f} × {width:.0f} {'mm' if unit == 'm' else 'px'}"
