"""Measure the objects that have the table's colour, by their edges, studs and shadows."""

from collections.abc import Sequence

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.studs import is_studded, stud_marks
from lego_sorter.vision.fitting import rectangles
from lego_sorter.vision.fitting.cuboid import (
    TABLE,
    TOP,
    Cuboid,
    Evidence,
    Shadow,
    fit_cuboid,
    fit_shadow,
)
from lego_sorter.vision.fitting.footprints import Footprint, as_clump, as_convex, union_mask
from lego_sorter.vision.segmentation.contrast import CLIPPED
from lego_sorter.vision.segmentation.cues import PLAINLY_TINTED
from lego_sorter.vision.segmentation.patch import STUD, Patch

MIN_EXPLAINED = 0.6  # of the squared difference from the table, which a true cuboid explains
GOOD_FIT = 0.75  # and with this much, no other is looked for
FAR_BETTER = 0.1  # the gain for which a cuboid may have a shadow unlike the others
STRONG = 0.2  # of the table's level: a cuboid must account for whatever differs by this much
BRIGHT = 0.1  # likewise: what is brighter by this is neither table nor shadow
OVER_GRAIN = (
    3.0  # times the table's own unevenness: what differs so much is reported, cuboid or not
)
ROUND = 0.75  # of the disc around it, which a round object fills even with its shadow
SHADOW_SAMPLES = 5  # objects


def unmeasured_in(patch: Patch, found: Sequence[Footprint]) -> list[Array]:
    """Masks of the objects, with their shadows, that colour did not set apart."""
    if not found:
        return list(
            masks.component_masks(masks.closed(patch.faint | patch.salient, 4), STUD**2 / 2)
        )
    if patch.uneven:
        return []
    taken = union_mask(found, patch)
    left = masks.opened((patch.faint | patch.salient) & ~masks.dilated(taken, 3), 5)
    # Next to other objects, one more is told from their shadows and the gaps by its studs, or by
    # being brighter than the table, as the rim of an overturned brick is.
    bright = masks.opened(patch.image.sum(axis=2) > (1 + BRIGHT) * patch.table.sum(axis=2), 1)
    return [
        blob
        for blob in masks.component_masks(left, STUD**2 / 2)
        if is_studded(patch.image, blob) or np.count_nonzero(bright & blob) > STUD**2 / 4
    ]


def lamp_shadow(measured: Sequence[tuple[Patch, Sequence[Footprint]]]) -> Shadow | None:
    """The median shadow of the objects measured so far; None if there are none."""
    shadows: list[Shadow] = []
    for patch, found in sorted(measured, key=lambda pair: len(pair[1])):
        if found and len(shadows) < SHADOW_SAMPLES:
            evidence = Evidence.around(patch, found[0].silhouette, union_mask(found[1:], patch))
            shadows.append(fit_shadow(evidence, found[0].box))
    if not shadows:
        return None
    offset = np.median([each.offset for each in shadows], axis=0)
    return Shadow(offset, float(np.median([each.depth for each in shadows])))


def measure_blob(
    patch: Patch, blob: Array, found: Sequence[Footprint], shadow: Shadow | None
) -> Footprint | None:
    """Fit a footprint to a blob. None if it is table texture, or the shadow of what was `found`."""
    others = union_mask(found, patch)
    if found and shadow:
        for each in found:
            cast = np.vstack([each.polygon, each.polygon + shadow.offset])
            hull = cv2.convexHull(cast.astype(np.float32))[:, 0]
            others |= masks.rasterised(blob.shape, hull)
        if not (blob := _apart_from(others, blob, patch)).any():
            return None
    if _is_bleached(patch, blob):
        shadow = Shadow(np.zeros(2), 0.0)
    evidence = Evidence.around(patch, blob, others)
    cuboid = _best_cuboid(evidence, blob, shadow)
    parts = cuboid.rendered(blob.shape, patch.perspective)
    contrast = np.abs(evidence.shade - 1)
    peak = np.percentile(contrast[blob], 90)
    if evidence.explained(cuboid) > MIN_EXPLAINED * evidence.total and (parts >= TOP).any():
        unexplained = blob & (parts == TABLE) & (contrast > min(STRONG, peak / 2))
        borrowed = (parts >= TOP) & union_mask(found, patch)
        if not masks.opened(unexplained | borrowed, 3).any():
            return Footprint(cuboid.base, cuboid.base.corners, parts >= TOP)
    elif not blob.all() and peak < OVER_GRAIN * np.percentile(contrast[~blob], 75):
        return None
    outline = masks.contours(blob)[0]
    disc = np.pi / 4 * rectangles.around(outline).size.max() ** 2
    # What neighbours leave of an object can look round without being so.
    if found or blob.sum() < ROUND * disc or masks.solidity(blob) < 0.97:
        # Its hull, since a bay in so faint an outline may be a top that does not show.
        base = blob | masks.rasterised(blob.shape, patch.perspective.lowered(outline))
        return as_clump(masks.hull(base), blob)
    return as_convex(outline, blob)


def _apart_from(others: Array, blob: Array, patch: Patch) -> Array:
    """The blob less its neighbours, and less the bare table between it and them."""
    differs = np.abs(patch.image - patch.table).max(axis=2) > STRONG * patch.table.max(axis=2)
    shows = (differs | (stud_marks(patch.image) > 0)) & blob & ~masks.dilated(others, 3)
    left = masks.opened(blob & masks.closed(shows, round(STUD / 2)), 3)
    return masks.rasterised(blob.shape, *masks.contours(left)[:1])


def _is_bleached(patch: Patch, blob: Array) -> bool:
    """Whether this is a coloured object in glare, which clips the table and erases the shadow."""
    colour, table = np.median(patch.image[blob], axis=0), np.median(patch.table[blob], axis=0)
    return bool(table.min() > CLIPPED and colour.std() > PLAINLY_TINTED * colour.mean())


def _best_cuboid(evidence: Evidence, blob: Array, shadow: Shadow | None) -> Cuboid:
    cuboid = fit_cuboid(evidence, blob, shadowed=True, shadow=shadow)
    explained = evidence.explained(cuboid)
    if shadow is None or explained > GOOD_FIT * evidence.total:
        return cuboid
    # Another height or a second lamp may have given this one another shadow than the rest.
    free = fit_cuboid(evidence, blob, shadowed=True)
    return free if evidence.explained(free) > explained + FAR_BETTER * evidence.total else cuboid
