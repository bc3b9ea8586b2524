"""Find what is too big to be a few pieces: sheets, tall things, and arms that reach in."""

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.studs import is_studded
from lego_sorter.vision.detection import Detection
from lego_sorter.vision.fitting.footprints import Footprint
from lego_sorter.vision.fitting.tiling import tiled
from lego_sorter.vision.look import LONGEST_OBJECT, Look
from lego_sorter.vision.masks import COARSE, coarse, fine
from lego_sorter.vision.obstacles import (
    WRIST,
    is_tall,
)
from lego_sorter.vision.segmentation.contrast import CLIPPED
from lego_sorter.vision.segmentation.covers import RAISED_EDGE, covers_in
from lego_sorter.vision.segmentation.patch import STUD, Patch

MIN_HEAP_TILES = 3  # in a heap that is longer than any object: two of 2x8 are not
THICKEST_HEAP = 0.075  # metres across what has one colour and no gap, if it is a few pieces
BULKY = 0.03  # metres across a cluster, from which it is asked whether it is one tall thing
FRINGE = 6  # pixels around an obstacle that are its blur and its edge
INK = 0.2  # of the table's level: hardly a shadow is darker
FLAT = 0.15  # of a cluster: with less of it raised, it is no heap


def bulk_in(look: Look) -> Array:
    """A mask of the sheets and the tall things, which would mislead the search for pieces."""
    seeds, pitch = look.seeds, look.orthophoto.pitch
    evidence = look.work_area, look.comparison.recognised, look.vetoed, look.shaded
    covers = covers_in(seeds.background, *map(coarse, evidence))
    bulk = fine(masks.filled(masks.dilated(covers, 3))) & look.orthophoto.search_mask
    clusters = masks.filled(masks.closed(coarse(seeds.salient | look.vetoed), 3))
    clusters |= _burnt_out_tops(look)
    bulk |= fine(_limbs(clusters, coarse(look.orthophoto.search_mask), COARSE * pitch))
    bulk |= fine(_sheets(look, clusters & ~coarse(look.piled)))
    if look.depth:
        return bulk | look.wide.narrowed(look.tall)
    clusters = fine(clusters) & ~bulk & ~fine(masks.reached_from(coarse(look.piled), clusters))
    for window, cluster in masks.components(clusters, (BULKY / pitch) ** 2, margin=FRINGE):
        if look.heights and masks.thickness(cluster) * pitch > BULKY:
            height = look.heights.height_of(window, cluster)
            if height and is_tall(height):
                bulk[window] |= cluster
    return bulk


def _sheets(look: Look, clusters: Array) -> Array:
    """A coarse mask of what is broader than a few pieces and has no height, whatever its print."""
    sheets, pitch = np.zeros_like(clusters), COARSE * look.orthophoto.pitch
    level = look.seeds.background.smooth[..., 1]
    printed = masks.filled(masks.closed(clusters | (level < INK * np.median(level[::8, ::8])), 5))
    for window, cluster in masks.components(printed, (THICKEST_HEAP / pitch) ** 2):
        broad = masks.thickness(cluster) * pitch > THICKEST_HEAP
        if broad and look.heights and coarse(look.raised)[window][cluster].mean() < FLAT:
            sheets[window] |= cluster
    return sheets


def _burnt_out_tops(look: Look) -> Array:
    """A coarse mask of the broad burnt-out patches that have a raised edge, as sunlight has not."""
    burnt = look.orthophoto.image[::COARSE, ::COARSE] >= CLIPPED
    burnt = burnt[..., 0] & burnt[..., 1] & burnt[..., 2] & coarse(look.orthophoto.search_mask)
    tops, least = np.zeros_like(burnt), (BULKY / look.orthophoto.pitch / COARSE) ** 2
    for window, patch in masks.components(burnt, least, margin=1):
        raised = masks.dilated(coarse(look.vetoed)[window], FRINGE // COARSE)
        if raised[masks.rim(patch)].mean() > RAISED_EDGE / 2:
            tops[window] |= masks.dilated(masks.filled(patch), 1)
    return tops


def _limbs(clusters: Array, seen: Array, pitch: float) -> Array:
    """The clusters that leave the mask `seen` as broadly as a wrist, however low they are."""
    limbs, border = np.zeros_like(clusters), masks.dilated(masks.rim(seen), 2) & seen
    for window, cluster in masks.components(clusters & seen, (WRIST / pitch) ** 2, margin=1):
        leaves = (cluster & border[window]).sum() / 3 * pitch > WRIST
        if leaves and masks.thickness(cluster) * pitch > BULKY:
            limbs[window] |= cluster
    return limbs


def is_too_big(item: Detection, patch: Patch, footprint: Footprint, look: Look) -> bool:
    """Whether it is neither a piece nor a heap, which has studs or tiles into bricks."""
    silhouette = footprint.silhouette
    if item.width > THICKEST_HEAP and masks.thickness(silhouette) * patch.pitch > THICKEST_HEAP:
        return True
    if item.length <= LONGEST_OBJECT:
        return False
    return not footprint.clump or not (
        is_studded(patch.image, silhouette) or len(tiled(silhouette, STUD)) >= MIN_HEAP_TILES
    )
