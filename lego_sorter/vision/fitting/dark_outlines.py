"""Outline the things of the table's hue that are no cuboids, such as steel screws and nuts.

A cuboid fits only a part of one, or nothing. All that is darker than the table is then taken for
it, with its shadow unless it is black: too wide an outline keeps the fingers safe.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.studs import is_whole_studs
from lego_sorter.vision.fitting.footprints import Footprint, as_clump, union_mask
from lego_sorter.vision.fitting.low_contrast import SURELY_RAISED
from lego_sorter.vision.segmentation.background import level_of
from lego_sorter.vision.segmentation.contrast import LONGEST_SHADOW
from lego_sorter.vision.segmentation.patch import STUD, Patch

DARKER = 0.87  # of the table's level
DEEPEST_SHADOW = 0.35  # likewise, but in harsh light
LONGEST = 0.12  # metres
SAME_FACE = 0.06  # of the table's level, by which one face may vary
OPEN = 0.22  # of a fit's outline, across which its own level goes on if it is only a part
SMALL_FIT = 1.9  # studs long
STUDDED = 0.3  # of a brick's silhouette, at least
VETOED = 0.25  # of a thing, at least, is raised or hides the grain
GREATER = 1.5  # than its fits, that a thing is if they are only parts


def with_dark_outlines(
    patch: Patch, found: Sequence[Footprint], certain: Sequence[Footprint]
) -> list[Footprint]:
    """Both, with an outline in place of the `found` that are parts of one, or where none is."""
    level = cv2.GaussianBlur(level_of(patch.image), (0, 0), 0.8) / (level_of(patch.table) + 1)
    doubtful = [each for each in found if _may_be_a_part(patch, each, level)]
    sure = [*certain, *(each for each in found if each not in doubtful)]
    taken = masks.dilated(union_mask(sure, patch), 2)
    dark = masks.opened((level < DARKER) & masks.dilated(patch.differs, 3) & ~taken, 1)
    for region in masks.component_masks(dark, STUD**2 / 2):
        whole = _less_its_shadow(region, level)
        filled = masks.filled(whole)
        parts = [each for each in doubtful if filled[masks.dilated(each.silhouette, 1)].any()]
        if np.ptp(np.argwhere(whole), axis=0).max() * patch.pitch > LONGEST:
            continue
        if parts:
            is_thing = _goes_on(patch, whole, parts, level)
        else:
            is_thing = not masks.dilated(region, 3)[taken].any() and _is_solid(patch, whole, level)
        if is_thing:
            doubtful = [each for each in doubtful if each not in parts]
            sure.append(_outlined(patch, filled, parts))
    return sure + doubtful


def _may_be_a_part(patch: Patch, fit: Footprint, level: Array) -> bool:
    """Unless it is bright, has a hue, or is a brick by its sides."""
    own = np.median(level[fit.silhouette]) if fit.silhouette.any() else np.inf
    if own > 1 / DARKER or (own > DEEPEST_SHADOW and patch.salient[fit.silhouette].mean() > 0.5):
        return False
    is_whole = all(map(is_whole_studs, fit.box.size * patch.pitch))
    is_studded = patch.studded[fit.silhouette].mean() > STUDDED
    return fit.clump or not (is_whole and is_studded and fit.box.size.max() > SMALL_FIT * STUD)


def _less_its_shadow(region: Array, level: Array) -> Array:
    darkest, lightest = np.percentile(level[region], (20, 90))
    if darkest > DEEPEST_SHADOW:
        return region
    black = region & (level < (darkest + DEEPEST_SHADOW + lightest) / 3)
    black = masks.opened(masks.closed(black, 1), 1)
    return black if black.any() else region


def _goes_on(patch: Patch, whole: Array, parts: Sequence[Footprint], level: Array) -> bool:
    """Whether the dark region is more than these fits and their shadows."""
    fitted = union_mask(parts, patch)
    rest = whole & ~masks.dilated(fitted, 2)
    if all(each.clump or each.box.size.max() < SMALL_FIT * STUD for each in parts):
        is_cut_up = len(parts) > 1 and masks.thickness(whole) < SMALL_FIT * STUD
        if is_cut_up or (parts[0].clump and masks.opened(rest, 3).any()):
            return True
    if masks.filled(whole | fitted).sum() < GREATER * fitted.sum() or not rest.any():
        return False
    highest = max((each.height.upper for each in parts if each.height), default=np.inf)
    if masks.distance_to(fitted)[rest].max() * patch.pitch > LONGEST_SHADOW * highest:
        return True
    # A fit that ends within a face has no edge there.
    share = cv2.blur(fitted.astype(np.float32), (9, 9))
    inside = cv2.blur(level * fitted, (9, 9)) / (share + 1e-6)
    around = masks.rim(masks.dilated(fitted, 3))
    is_open = (whole & (np.abs(level - inside) < SAME_FACE))[around].mean() > OPEN
    return bool(is_open or _has_a_hole(whole) or np.median(level[rest]) < DEEPEST_SHADOW)


def _is_solid(patch: Patch, whole: Array, level: Array) -> bool:
    """Whether a region that touches nothing known, and so is no shadow, is no stain either."""
    height = patch.height_of(whole)
    proofs = (
        np.median(level[whole]) < DEEPEST_SHADOW,
        _has_a_hole(whole),
        patch.vetoed[whole].mean() > VETOED,
        height and height.value > SURELY_RAISED,
    )
    return any(proofs) and masks.thickness(whole) > STUD / 3


def _has_a_hole(mask: Array) -> bool:
    """One in its middle, which no shadow has."""
    filled = masks.filled(mask)
    hole = masks.opened(filled & ~mask, 2)
    return bool(hole.any() and masks.depth(filled)[hole].max() > 0.9 * masks.depth(filled).max())


def _outlined(patch: Patch, whole: Array, parts: Sequence[Footprint]) -> Footprint:
    whole = whole | masks.opened(union_mask(parts, patch) & patch.salient, 1)
    height = patch.height_of(whole)
    return as_clump(whole | patch.seen_at(height).lowered_mask(whole), whole, height)
