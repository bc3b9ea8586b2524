"""Cover the residual foreground, which no fitted footprint explains, with clumps.

The fingers come down wherever nothing is reported, so no salient pixel may be left out.
"""

from collections.abc import Sequence

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.fitting.footprints import Footprint, as_clump, union_mask
from lego_sorter.vision.segmentation.colour_regions import SAME_TOP, colour_distance
from lego_sorter.vision.segmentation.patch import STUD, Patch

SLACK = 3  # pixels by which the coarse mask of an object may pass its true outline
SLIVER = 2  # pixels: the radius of the thinnest leftover that is more than blur


def with_residuals(patch: Patch, found: Sequence[Footprint]) -> list[Footprint]:
    """`found`, plus a clump for each residual, which absorbs touching footprints of its colour."""
    footprints, shape = list(found), patch.salient.shape
    outlines = [
        level for each in found for level in patch.seen_at(each.height).slices(each.polygon)
    ]
    explained = masks.rasterised(shape, *outlines)
    residual = masks.opened(patch.salient & ~masks.dilated(explained, SLACK), SLIVER)
    for piece in masks.component_masks(residual, STUD**2 / 5):
        silhouette = masks.dilated(piece, SLACK) & patch.salient
        owners = [each for each in footprints if _is_part_of(each, piece, patch)]
        tops = [patch.perspective.lowered(outline) for outline in masks.contours(silhouette)]
        base = masks.rasterised(shape, *tops, *(each.polygon for each in owners))
        footprints = [each for each in footprints if each not in owners]
        silhouette |= union_mask(owners, patch)
        footprints.append(as_clump(base | silhouette, silhouette, patch.height_of(silhouette)))
    return footprints


def _is_part_of(footprint: Footprint, piece: Array, patch: Patch) -> bool:
    if not footprint.silhouette[masks.dilated(piece, SLACK + SLIVER)].any():
        return False
    colours = (np.median(patch.image[mask], axis=0) for mask in (piece, footprint.silhouette))
    return bool(colour_distance(*colours) < SAME_TOP)
