"""Measured objects as rows of numbers: raw for the published method, else in units of noise."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.colour import lab, linear
from lego_sorter.vision.measured import MeasuredObject

By = Literal["colour", "size", "both"]

RAW_FEATURES = ("red", "green", "blue", "length", "width")
ROBUST_FEATURES = ("lightness", "green-red", "blue-yellow", "length", "width")
COLUMNS = {"colour": slice(0, 3), "size": slice(3, 5), "both": slice(0, 5)}

ALIKE = 3.0  # noise units: two objects nearer than this differ by no more than noise
FLOORS = np.array([10, 6, 6, 0.04, 0.04])


def raw_features(objects: Sequence[MeasuredObject], by: By) -> Array:
    rows = np.array([(*item.rgb, item.length, item.width) for item in objects], float)
    return rows.reshape(-1, 5)[:, COLUMNS[by]]


def robust_features(objects: Sequence[MeasuredObject], by: By) -> Array:
    """One row per object, in which 1 is the measurement noise of every column."""
    if not objects:
        return raw_features(objects, by)
    table = linear([item.table_rgb for item in objects]) + 0.005
    colours = lab(linear([item.rgb for item in objects]) / table * np.median(table, axis=0))
    sizes = np.log(np.maximum(raw_features(objects, "size"), 1e-9))
    return (np.hstack([colours, sizes]) / FLOORS)[:, COLUMNS[by]]


def unlikeness(first: Sequence[MeasuredObject], second: Sequence[MeasuredObject], by: By) -> Array:
    """The distance in noise units from each of `first` to each of `second`."""
    rows = robust_features([*first, *second], by)
    return cdist(rows[: len(first)], rows[len(first) :])


def raw_noise(objects: Sequence[MeasuredObject], by: By) -> Array:
    """About how much each raw feature varies within a class in ordinary light."""
    return np.array([10, 10, 10, *0.05 * np.median(raw_features(objects, "size"), axis=0)])[
        COLUMNS[by]
    ]
