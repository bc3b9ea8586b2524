"""Measured objects as rows of numbers: raw for the published method, else in units of noise.

docs/grouping.md gives the formulas and the evidence for them.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.sorting.sides import ALIKE as ALIKE
from lego_sorter.sorting.sides import has_heights, size_features
from lego_sorter.sorting.ward import kind_features
from lego_sorter.vision.detection import Detection

By = Literal["colour", "size", "both", "kind"]

RAW_FEATURES = ("red", "green", "blue", "length", "width")
ROBUST_FEATURES = ("lightness", "green-red", "blue-yellow", "length", "width", "height")
COLUMNS: dict[By, slice] = {"colour": slice(0, 3), "size": slice(3, 6), "both": slice(0, 6)}

# The noise of each colour feature. A face's tilt to the lamp changes its lightness and not its
# hue, so lightness has the higher floor; cameras are noisiest in blue.
FLOORS = np.array([0.058, 0.014, 0.02])

MID_GREY = 150  # levels: colours are brought towards what they would be beside such a table
TABLE_PEDESTAL = 10  # levels added to a table's, so that a black one can be divided by
# How much of a change in the table's level is put down to the light; the rest is its own sheen.
TABLE_TRUST = 0.8
LUMA = np.array([0.299, 0.587, 0.114])
# Levels added to an object's before any ratio is taken. Reflections add a few tens to a black
# brick, which would otherwise count as several times brighter.
SHEEN = 100
# Chroma beyond this counts by its logarithm: glare and clipping wash a vivid colour out.
VIVID = 0.23
RAW_LEVEL_NOISE, RAW_SIZE_NOISE = 10, 0.05  # levels, and a share of the size, in ordinary light


def feature_names(settings: GroupingSettings, objects: Sequence[Detection]) -> tuple[str, ...]:
    robust = ROBUST_FEATURES if has_heights(objects) else ROBUST_FEATURES[:-1]
    names: tuple[str, ...] = robust if settings.method == "robust" else RAW_FEATURES
    return names[COLUMNS[settings.by]]


def raw_features(objects: Sequence[Detection], by: By) -> Array:
    """The paper's features, a row per object: RGB in 8-bit levels, then length and width."""
    rows = np.array([(*item.rgb, item.length, item.width) for item in objects], float)
    return rows.reshape(-1, len(RAW_FEATURES))[:, COLUMNS[by]]


def raw_noise(objects: Sequence[Detection], by: By) -> Array:
    """The typical spread of each raw feature within a class, in that feature's unit."""
    sizes = RAW_SIZE_NOISE * np.median(raw_features(objects, "size"), axis=0)
    sizes = np.where(sizes > 0, sizes, 1)
    return np.append(np.full(3, RAW_LEVEL_NOISE), sizes)[COLUMNS[by]]


def robust_features(objects: Sequence[Detection], by: By) -> Array:
    """Lightness, two chromas and log sides, a row per object, each divided by its noise."""
    if by == "kind":
        return kind_features(objects)
    colours = colour_features(raw_features(objects, "colour"), table_levels(objects))
    if by == "colour":
        return colours
    return np.hstack([colours, size_features(objects, colours)])[:, COLUMNS[by]]


def unlikeness(first: Sequence[Detection], second: Sequence[Detection], by: By) -> Array:
    """The distance in noise units from each of `first` to each of `second`."""
    rows = robust_features([*first, *second], by)
    return cdist(rows[: len(first)], rows[len(first) :])


def table_levels(objects: Sequence[Detection]) -> Array:
    """The table's RGB (n, 3) beside each object, in 8-bit levels."""
    return np.array([item.table_rgb for item in objects], float).reshape(-1, 3)


def colour_features(rgb: Array, table_rgb: Array) -> Array:
    """Lightness and two opponent chromas in noise units, corrected for illumination.

    `rgb` and `table_rgb` are (n, 3), in 8-bit levels: each object, and the table beside it.
    """
    # One factor for all three channels: a coloured table has a channel too dark to divide by,
    # and a cast that all objects share moves them all alike.
    tables = table_rgb.mean(axis=1, keepdims=True)
    gains = ((MID_GREY + TABLE_PEDESTAL) / (tables + TABLE_PEDESTAL)) ** TABLE_TRUST
    levels = rgb * gains
    # Luma alone would make red as dark as black, and the top channel alone blue as light as grey.
    lightness = (levels.max(axis=1) + levels @ LUMA) / 2 + SHEEN
    red, green, blue = levels.T / lightness
    chroma = np.column_stack([red - green, (red + green) / 2 - blue])
    vividness = np.maximum(np.linalg.norm(chroma, axis=1, keepdims=True) / VIVID, 1e-9)
    chroma *= np.arcsinh(vividness) / vividness
    return np.column_stack([np.log(lightness), chroma]) / FLOORS
