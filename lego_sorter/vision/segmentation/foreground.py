"""Foreground segmentation: the mask of what lies on a table, in any image of it.

Edges enclose blobs, each one or more objects with their shadows. Where the cues show which part of
a blob is object, that part is kept. A blob with few cues is an object of the table's colour.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.background import NARROWEST, Background, estimate_background
from lego_sorter.vision.segmentation.contrast import Contrast, contrast_with
from lego_sorter.vision.segmentation.cues import (
    HALO,
    MIN_AREA,
    OUTLINED,
    Cues,
    foreground_cues,
    sharpness,
)
from lego_sorter.vision.segmentation.watershed import split_at_necks

NECK = 0.4  # of a blob's thickness: where shadows join two objects, it is no wider
# Shares of a blob that, taken alone, show where in it the object is.
CHROMATIC_SHARE, LIT_SHARE, DARK_SHARE = 0.1, 0.25, 0.4
CONVEX = 0.88  # of the hull; a shadow bends around its object
STARK = 1.7  # a shadow is at least this much brighter than a black brick
HUG = 0.4  # of an outline: what runs further along an object is its shadow
SHARP, BOLD = 2.5, 4.0  # strengths of edges: an object's outline, and its studs or corners
FRAGMENT_GAP = 6  # pixels: marks up to twice this apart belong to one object


@dataclass(frozen=True, eq=False)
class Foreground:
    """The foreground masks of one image, and the background model that they come from."""

    background: Background
    contrast: Contrast
    salient: Array  # masks: objects that no shadow could be taken for
    faint: Array  # objects that show by their edges; their own shadows may be included


def segment_foreground(image: Array, search_mask: Array, max_area: float) -> Foreground:
    """Segment the objects of at most `max_area` pixels in an RGB image, within the search mask.

    The caller scales the image so that the narrowest object is NARROWEST pixels across.
    """
    background = estimate_background(image, search_mask, max_area)
    contrast = contrast_with(background)
    cues = foreground_cues(background, contrast, search_mask)
    marked = masks.filled(cues.salient | cues.faint)
    cores, studded, camouflaged = np.zeros((3, *search_mask.shape), bool)
    blobs = masks.filled(masks.opened(cues.enclosed, 3) | cues.salient)
    for window, blob in masks.components(blobs, MIN_AREA, margin=4):
        for lobe in split_at_necks(blob, NECK):
            # Cues much thinner than their blob are fringes of it.
            radius = int(np.clip(0.15 * masks.thickness(lobe), HALO, NARROWEST))
            core = masks.opened(marked[window], radius) | masks.opened(cues.chromatic[window], HALO)
            if _is_camouflaged(lobe, core & lobe, window, cues, contrast):
                camouflaged[window] |= lobe
            else:
                cores[window] |= (core | masks.opened(cues.salient[window], 3)) & lobe
                studded[window] |= _studded_neighbours(lobe, radius, window, cues)
    edges = np.where(search_mask & contrast.even, cues.edges, 0)
    camouflaged = _with_edge_fragments(camouflaged, cores | studded, blobs, edges)
    kept = masks.reached_from(cores | studded, marked | studded)
    faint = (cues.faint | studded) & kept & ~cues.salient
    return Foreground(background, contrast, cues.salient & kept & ~camouflaged, faint | camouflaged)


def _is_camouflaged(
    lobe: Array, core: Array, window: masks.Window, cues: Cues, contrast: Contrast
) -> bool:
    """Whether the lobe is an object, and the cues in `core` do not show its shape."""
    area, chromatic, dim = lobe.sum(), cues.chromatic[window], contrast.dim[window]
    dark = core & masks.filled(cues.salient[window])
    if (
        (core & chromatic).sum() >= max(MIN_AREA, CHROMATIC_SHARE * area)
        or (core & (chromatic | ~dim)).sum() >= LIT_SHARE * area
        or _is_dark_object(dark, lobe, contrast.shade[window])
    ):
        return False
    edges = cues.edges[window]
    differs = (dim | contrast.bright[window])[lobe].mean() > CHROMATIC_SHARE
    ringed = contrast.even[window][lobe].all() and sharpness(lobe, edges, 20) > OUTLINED
    return bool((differs or ringed) and sharpness(lobe, edges, 70) > SHARP)


def _is_dark_object(core: Array, lobe: Array, shade: Array) -> bool:
    """Whether `core` is a whole dark object. The darkest parts of a paler one are ragged."""
    share = core.sum() / lobe.sum()
    if share < LIT_SHARE:
        return False
    convex = masks.solidity(core) > CONVEX
    rest = shade[masks.eroded(lobe & ~core, 1)]
    stark = len(rest) > 0 and np.percentile(rest, 25) > STARK * np.percentile(shade[core], 75)
    if share > DARK_SHARE:
        return bool(convex or stark)
    return bool(convex and stark and np.median(rest) < 0.85)  # the rest is its long shadow


def _studded_neighbours(lobe: Array, radius: int, window: masks.Window, cues: Cues) -> Array:
    """A mask of grey objects that share the lobe. Unlike shadows, they have edges inside."""
    salient = masks.opened(masks.filled(cues.salient[window]), radius)
    found = np.zeros_like(lobe)
    for rest in masks.component_masks(masks.opened(lobe & ~salient, radius), MIN_AREA):
        inside = masks.eroded(rest, 2 * HALO)
        if (
            inside.sum() >= NARROWEST**2
            and masks.dilated(salient, HALO)[masks.rim(rest)].mean() < HUG
            and np.percentile(cues.edges[window][inside], 85) > BOLD
        ):
            found |= rest
    return found


def _with_edge_fragments(camouflaged: Array, others: Array, blobs: Array, edges: Array) -> Array:
    """Add to `camouflaged` the objects that show only as edge fragments, such as white on white."""
    fragments = (edges > OUTLINED) & ~masks.dilated(others, NARROWEST)
    found = camouflaged.copy()
    groups = masks.closed(fragments | camouflaged, FRAGMENT_GAP) & ~_voronoi_boundaries(
        masks.opened(blobs, 4)
    )
    for window, group in masks.components(groups, MIN_AREA, margin=4):
        outline = masks.eroded(masks.hull(group), 1)
        alone = not masks.dilated(others[window], NARROWEST + 3)[group].any()
        compact = alone and group.sum() > 0.6 * outline.sum()
        if camouflaged[window][group].any():
            opening = 3 if alone else 6
            found[window] |= outline if compact else masks.opened(group, opening)
        elif compact and masks.thickness(outline) > 1.5 * NARROWEST:
            strength = np.percentile(edges[window][group], 80)
            if strength > BOLD:
                found[window] |= outline
    return found


def _voronoi_boundaries(blobs: Array) -> Array:
    """A mask of the Voronoi boundaries between blobs, across which edges are not joined."""
    zones = cv2.distanceTransformWithLabels((~blobs).view(np.uint8), cv2.DIST_L2, 3)[1]
    return cv2.morphologyEx(zones.astype(np.float32), cv2.MORPH_GRADIENT, masks.disc(HALO)) > 0
