"""Find the things that lie on a table, in any picture of it.

Edges enclose blobs, each an object or several with their shadows. Where clues show which part of
a blob is object, that part is kept. A blob with few clues is an object of the table's own colour.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.background import NARROWEST, Background, estimate_background
from lego_sorter.vision.segmentation.contrast import Contrast, contrast_with
from lego_sorter.vision.segmentation.cues import (
    BLACK,
    HALO,
    OUTLINED,
    SMALLEST,
    Cues,
    foreground_cues,
    sharpness,
)
from lego_sorter.vision.segmentation.watershed import split_at_necks

NECK = 0.4  # of a blob's thickness: where shadows join two objects, it is no wider
# Shares of a blob that, taken alone, show where in it the object is.
VIVID_SHARE, LIT_SHARE, DARK_SHARE = 0.1, 0.25, 0.4
CONVEX = 0.88  # of the hull; a shadow bends around its object
STARK = 1.7  # a shadow is at least this much brighter than a black brick
HUG = 0.4  # of an outline: what runs further along an object is its shadow
SHARP, BOLD = 2.5, 4.0  # strengths of edges: an object's outline, and its studs or corners
SKETCH_GAP = 6  # pixels: marks up to twice this apart belong to one object


@dataclass(frozen=True, eq=False)
class Foreground:
    ground: Background
    contrast: Contrast
    plain: Array  # masks: objects that no shadow could be taken for
    faint: Array  # objects that show by their edges; their own shadows may be included
    tops: Array  # what is as wide as a brick and like no shade of the table, in either of the two


def find(image: Array, searched: Array, largest: float, witnesses: int = 1) -> Foreground:
    """Look in the `searched` pixels of an RGB image for objects of at most `largest` pixels.

    The image is scaled so that the narrowest object is NARROWEST pixels across. Black counts as
    shadow only if it lies beside at least `witnesses` objects.
    """
    ground = estimate_background(image, searched, largest)
    contrast = contrast_with(ground)
    clues = foreground_cues(ground, contrast, searched, witnesses)
    marked = masks.filled(clues.plain | clues.faint)
    cores, studded, whole = np.zeros((3, *searched.shape), bool)
    blobs = masks.filled(masks.opened(clues.enclosed, 3) | clues.plain)
    for window, blob in masks.parts(blobs, SMALLEST, margin=4):
        for lobe in split_at_necks(blob, NECK):
            # Cues much thinner than their blob are fringes of it.
            radius = int(np.clip(0.15 * masks.thickness(lobe), HALO, NARROWEST))
            core = masks.opened(marked[window], radius) | masks.opened(clues.vivid[window], HALO)
            if _is_camouflaged(lobe, core & lobe, window, clues, contrast):
                whole[window] |= lobe
            else:
                cores[window] |= (core | masks.opened(clues.plain[window], 3)) & lobe
                studded[window] |= _studded_neighbours(lobe, radius, window, clues)
    edges = np.where(searched & contrast.even, clues.edges, 0)
    whole = _sketched(whole, cores | studded, blobs, edges)
    kept = masks.reached_from(cores | studded, marked | studded)
    faint = (clues.faint | studded) & kept & ~clues.plain
    stark = clues.plain & (clues.vivid | contrast.bright | (contrast.shade < BLACK))
    tops = masks.reached_from(masks.opened(stark, 3), stark)
    return Foreground(ground, contrast, clues.plain & kept & ~whole, faint | whole, tops)


def _is_camouflaged(
    lobe: Array, core: Array, window: masks.Window, clues: Cues, contrast: Contrast
) -> bool:
    """Whether the lobe is an object, and the clues in `core` do not show its shape."""
    area, vivid, dim = lobe.sum(), clues.vivid[window], contrast.dim[window]
    dark = core & masks.filled(clues.plain[window])
    if (
        (core & vivid).sum() >= max(SMALLEST, VIVID_SHARE * area)
        or (core & (vivid | ~dim)).sum() >= LIT_SHARE * area
        or _is_dark_object(dark, lobe, contrast.shade[window])
    ):
        return False
    edges = clues.edges[window]
    differs = (dim | contrast.bright[window])[lobe].mean() > VIVID_SHARE
    ringed = contrast.even[window][lobe].all() and sharpness(lobe, edges, 20) > OUTLINED
    return bool((differs or ringed) and sharpness(lobe, edges, 70) > SHARP)


def _is_dark_object(core: Array, lobe: Array, shade: Array) -> bool:
    """Rather than the darkest parts of one, which are ragged and fade into the rest."""
    share = core.sum() / lobe.sum()
    if share < LIT_SHARE:
        return False
    convex = masks.solidity(core) > CONVEX
    rest = shade[masks.shrunk(lobe & ~core, 1)]
    stark = len(rest) > 0 and np.percentile(rest, 25) > STARK * np.percentile(shade[core], 75)
    if share > DARK_SHARE:
        return bool(convex or stark)
    return bool(convex and stark and np.median(rest) < 0.85)  # the rest is its long shadow


def _studded_neighbours(lobe: Array, radius: int, window: masks.Window, clues: Cues) -> Array:
    """Grey objects that share a lobe with a plainer one. They have edges inside; shadows do not."""
    plain = masks.opened(masks.filled(clues.plain[window]), radius)
    found = np.zeros_like(lobe)
    for rest in masks.separated(masks.opened(lobe & ~plain, radius), SMALLEST):
        inside = masks.shrunk(rest, 2 * HALO)
        if (
            inside.sum() >= NARROWEST**2
            and masks.grown(plain, HALO)[masks.rim(rest)].mean() < HUG
            and np.percentile(clues.edges[window][inside], 85) > BOLD
        ):
            found |= rest
    return found


def _sketched(whole: Array, others: Array, blobs: Array, edges: Array) -> Array:
    """Add what shows only as loose strokes, as white does on white: a shadow and a few studs."""
    strokes = (edges > OUTLINED) & ~masks.grown(others, NARROWEST)
    found = whole.copy()
    sketches = masks.closed(strokes | whole, SKETCH_GAP) & ~_divides(masks.opened(blobs, 4))
    for window, sketch in masks.parts(sketches, SMALLEST, margin=4):
        outline = masks.shrunk(masks.hull(sketch), 1)
        alone = not masks.grown(others[window], NARROWEST + 3)[sketch].any()
        compact = alone and sketch.sum() > 0.6 * outline.sum()
        if whole[window][sketch].any():
            opening = 3 if alone else 6
            found[window] |= outline if compact else masks.opened(sketch, opening)
        elif compact and masks.thickness(outline) > 1.5 * NARROWEST:
            if np.percentile(edges[window][sketch], 80) > BOLD:
                found[window] |= outline
    return found


def _divides(blobs: Array) -> Array:
    """Lines midway between blobs, across which strokes are not joined."""
    zones = cv2.distanceTransformWithLabels((~blobs).view(np.uint8), cv2.DIST_L2, 3)[1]
    return cv2.morphologyEx(zones.astype(np.float32), cv2.MORPH_GRADIENT, masks.disc(HALO)) > 0
