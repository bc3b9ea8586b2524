"""Measure the objects that have the table's colour, by their edges, studs and shadows."""

from collections.abc import Sequence

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks, rectangles
from lego_sorter.vision.block import TABLE, TOP, Shadow, fit_block, fit_shadow
from lego_sorter.vision.clues import PLAINLY_TINTED
from lego_sorter.vision.contrast import CLIPPED
from lego_sorter.vision.patch import STUD, Footprint, Patch, as_drawn
from lego_sorter.vision.studs import stud_marks

STUDDED = 0.02  # of a top's pixels, at least, are marks of studs
BLOCK_LIKE = 0.6  # of the squared difference from the table, which a true block explains
GOOD_FIT = 0.75  # and with this much, no other is looked for
FAR_BETTER = 0.1  # the gain for which a block may have a shadow unlike the others
STRONG = 0.2  # of the table's level: a block must account for whatever differs by this much
OVER_GRAIN = 3.0  # times the table's own unevenness: what differs so much is reported, block or not
ROUND = 0.75  # of the disc around it, which a round object fills even with its shadow
SHADOW_SAMPLES = 5  # objects


def unmeasured_in(patch: Patch, found: Sequence[Footprint]) -> list[Array]:
    """Masks of the objects, with their shadows, that colour did not set apart."""
    if not found:
        return list(masks.separated(masks.closed(patch.faint | patch.plain, 4), STUD**2 / 2))
    if patch.uneven:
        return []
    taken = patch.union(found)
    left = masks.opened((patch.faint | patch.plain) & ~masks.grown(taken, 3), 5)
    # Next to other objects, only studs tell one more from their shadows and the gaps.
    return [
        blob
        for blob in masks.separated(left, STUD**2 / 2)
        if np.count_nonzero(stud_marks(patch.image)[masks.shrunk(blob, 3)])
        > max(12, STUDDED * blob.sum())
    ]


def lamp_shadow(measured: Sequence[tuple[Patch, Sequence[Footprint]]]) -> Shadow | None:
    """The shadow that the objects measured so far agree on, if there are any."""
    shadows: list[Shadow] = []
    for patch, found in sorted(measured, key=lambda pair: len(pair[1])):
        if found and len(shadows) < SHADOW_SAMPLES:
            evidence = patch.evidence(found[0].seen, patch.union(found[1:]))
            shadows.append(fit_shadow(evidence, found[0].box))
    if not shadows:
        return None
    offset = np.median([each.offset for each in shadows], axis=0)
    return Shadow(offset, float(np.median([each.depth for each in shadows])))


def measure_blob(
    patch: Patch, blob: Array, found: Sequence[Footprint], shadow: Shadow | None
) -> list[Footprint]:
    """One footprint, or none if the blob is only a pattern in the table or a shadow."""
    others = patch.union(found)
    if found and shadow:
        casts = (np.vstack([each.polygon, each.polygon + shadow.offset]) for each in found)
        hulls = (cv2.convexHull(cast.astype(np.float32))[:, 0] for cast in casts)
        others |= masks.painted(blob.shape, *hulls)
        marks = stud_marks(patch.image) > 0
        differs = np.abs(patch.image - patch.table).max(axis=2) > STRONG * patch.table.max(axis=2)
        blob = blob & masks.closed((differs | marks) & blob & ~masks.grown(others, 3), 8)
        if not (blob := masks.opened(blob, 3)).any():
            return []
        blob = masks.painted(blob.shape, masks.contours(blob)[0])
    evidence = patch.evidence(blob, others)
    if np.percentile(patch.table[blob].min(axis=1), 50) > CLIPPED and _is_tinted(patch.image[blob]):
        shadow = Shadow(np.zeros(2), 0.0)  # glare that bleaches a colour drowns its shadow
    block = fit_block(evidence, blob, shadowed=True, shadow=shadow)
    if shadow and evidence.explained(block) < GOOD_FIT * evidence.total:
        # Glare or a second lamp may have given this one another shadow than the rest.
        free = fit_block(evidence, blob, shadowed=True)
        if evidence.explained(free) > evidence.explained(block) + FAR_BETTER * evidence.total:
            block = free
    parts = block.drawn(blob.shape, patch.view)
    fits = evidence.explained(block) > BLOCK_LIKE * evidence.total and (parts >= TOP).any()
    contrast = np.abs(evidence.shade - 1)
    strong = contrast > min(STRONG, np.percentile(contrast[blob], 90) / 2)
    if fits and not masks.opened(blob & (parts == TABLE) & strong, 3).any():
        return [Footprint(block.base, block.base.corners, parts >= TOP)]
    if not fits and np.percentile(contrast[blob], 90) < OVER_GRAIN * np.percentile(
        contrast[~blob], 75
    ):
        return []
    outline = masks.contours(blob)[0]
    box = rectangles.around(outline)
    is_round = blob.sum() > ROUND * np.pi / 4 * box.size.max() ** 2 and masks.solidity(blob) > 0.97
    return [as_drawn(outline, blob, clump=not is_round)]


def _is_tinted(pixels: Array) -> bool:
    colour = np.median(pixels, axis=0)
    return bool(colour.std() > PLAINLY_TINTED * colour.mean())
