"""Illumination: find objects that differ only by shadow, glare or clipping.

The table beside each object shows how its light differs from another's, but not how much of
that is more light and how much is glare. So every mix of the two is tried.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.features import (
    ALIKE,
    By,
    colour_features,
    raw_features,
    robust_features,
    table_levels,
)
from lego_sorter.vision.appearance.colour import as_rgb
from lego_sorter.vision.detection import Detection

LIGHT_REACH = 6 * ALIKE  # noise units: harsh light moves a colour by up to about two thirds of this
# The share of a table's extra brightness that is more light. Glare makes up the rest; above 1,
# it is the dimmer object that lies in the glare.
GAIN_SHARES = np.linspace(0, 2, 21)
READING_ERROR = 1.5  # levels: rounding, and noise clipped at 0, which matter in deep shadow
FULL = 255  # the level at which a channel clips
CAST_PEDESTAL = 3  # levels, so that a channel in which the table is black can be divided by
SAME_CAST = 0.03  # by which a channel's share varies with what lies where, in one light

Cast = tuple[float, float, float]
WHITE: Cast = (1.0, 1.0, 1.0)


def alike_when_relit(
    objects: Sequence[Detection], by: By, kinds: Array, tolerance: float, slack: float = 1.0
) -> Array:
    """Index pairs (n, 2) of objects of different kinds that match under equal illumination.

    The dimmer object comes first. `tolerance` is the colour difference, in noise units, that may
    remain once it is given the brighter one's light. `slack` multiplies the one of size.
    """
    if by in ("size", "kind"):
        return np.empty((0, 2), int)
    rows = robust_features(objects, by)
    colours, sizes = np.hsplit(rows, [3])
    rgb, tables = raw_features(objects, "colour"), table_levels(objects)
    representatives = _representatives(kinds, tables.sum(axis=1))
    near = KDTree(rows[representatives]).query_pairs(LIGHT_REACH, output_type="ndarray")
    pairs = representatives[near]
    dim, bright = pairs.T
    same_size = np.linalg.norm(sizes[dim] - sizes[bright], axis=1) < slack * ALIKE
    pairs = pairs[same_size & (kinds[dim] != kinds[bright])]

    dim, bright = pairs.T
    ratio = np.maximum((tables[bright] + 1) / (tables[dim] + 1), 1).max(axis=1, keepdims=True)
    explained = np.zeros(len(pairs), bool)
    for share in GAIN_SHARES:
        gain = ratio**share
        glare = tables[bright] - tables[dim] * gain
        if share <= 1:  # a clipped channel of the table only seems to have lost some
            glare = np.maximum(glare, 0)
        least = (rgb[dim] - READING_ERROR) * gain + glare
        most = (rgb[dim] + READING_ERROR) * gain + glare
        relit = np.clip(np.clip(rgb[bright], least, most), 0, FULL)
        difference = colour_features(relit, tables[bright]) - colours[bright]
        explained |= np.linalg.norm(difference, axis=1) < tolerance
    return pairs[explained]


def cast_of(objects: Sequence[Detection]) -> Cast:
    """The light's colour in one look: the table's, beside its objects, over its own mean."""
    levels = np.median(table_levels(objects), axis=0) + CAST_PEDESTAL
    red, green, blue = (levels / levels.mean()).tolist()
    return red, green, blue


def recast(obj: Detection, then: Cast, now: Cast) -> Detection:
    """An object as it would look on the same table, now that the light has another colour."""
    gains = np.divide(now, then)
    if np.abs(gains - 1).max() < SAME_CAST:
        return obj
    return replace(obj, rgb=as_rgb(gains * obj.rgb), table_rgb=as_rgb(gains * obj.table_rgb))


def _representatives(kinds: Array, light: Array) -> Array:
    """The dimmest and the brightest member of each kind, all in order of light."""
    order = light.argsort(kind="stable")
    _, firsts = np.unique(kinds[order], return_index=True)
    _, lasts = np.unique(kinds[order[::-1]], return_index=True)
    return order[np.union1d(firsts, len(order) - 1 - lasts)]
