"""The last word on a cluster: whatever is plainly no table lies within some footprint.

The fingers come down wherever nothing is reported, so what no fit explains becomes a clump.
"""

from collections.abc import Sequence

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.fitting.footprints import Footprint, as_clump, union_mask
from lego_sorter.vision.segmentation.colour_regions import SAME_TOP, unlikeness
from lego_sorter.vision.segmentation.patch import STUD, Patch

SLACK = 3  # pixels by which the coarse mask of an object may pass its true outline
SLIVER = 2  # pixels: the radius of the thinnest leftover that is more than blur


def with_residuals(patch: Patch, found: Sequence[Footprint]) -> list[Footprint]:
    """`found`, and clumps. One takes in the footprints of its own colour that it touches."""
    footprints, shape = list(found), patch.plain.shape
    outlines = [outline for each in found for outline in patch.view.slices(each.polygon)]
    explained = masks.painted(shape, *outlines)
    left = masks.opened(patch.plain & ~masks.grown(explained, SLACK), SLIVER)
    for piece in masks.separated(left, STUD**2 / 5):
        seen = masks.grown(piece, SLACK) & patch.plain
        owners = [each for each in footprints if _is_part_of(each, piece, patch)]
        tops = [patch.view.lowered(outline) for outline in masks.contours(seen)]
        base = masks.painted(shape, *tops, *(each.polygon for each in owners))
        footprints = [each for each in footprints if each not in owners]
        footprints.append(as_clump(base, seen | union_mask(owners, patch)))
    return footprints


def _is_part_of(footprint: Footprint, piece: Array, patch: Patch) -> bool:
    if not footprint.seen[masks.grown(piece, SLACK + SLIVER)].any():
        return False
    colours = (np.median(patch.image[mask], axis=0) for mask in (piece, footprint.seen))
    return bool(unlikeness(*colours) < SAME_TOP)
