"""Foreground cues: masks of the pixels whose colour, brightness or texture marks an object."""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.background import BLACK_OFFSET, NARROWEST, Background
from lego_sorter.vision.segmentation.contrast import USUAL_SHADOW, Contrast

MIN_AREA = 0.6 * NARROWEST**2  # pixels in an object
HALO = 2  # pixels by which an edge's blur reaches past the edge
DARKER = 0.75  # than the picture's shadows: anything darker still is an object
BLACK = DARKER * USUAL_SHADOW  # of the level
PLAIN_SHADOW = 0.85  # of the level: the blur of a dark edge leaves more than this, past its HALO
PLAINLY_TINTED = 0.2  # radians from the table's colour: an object, however soft its outline
PALER = 0.02  # of the level, in any channel: the least by which white differs from a pale table
# Strengths of edges, 1 being the faintest that counts.
OUTLINED, MARKED = 1.5, 2.0
GRAIN_LIMIT = 6.0  # a stronger line is no grain, however thin
ROUGHEST = 99.5  # the percentile of the bare table's own edges that is scaled to just over 1


@dataclass(frozen=True, eq=False)
class Cues:
    """Edge strength, and one foreground mask for each kind of cue."""

    edges: Array  # their strength, scaled so that the table's grain does not count
    enclosed: Array  # no bare table, nor the blur around it
    chromatic: Array  # another colour than the table's
    salient: Array  # chromatic, or brighter than the table, or darker than a shadow
    faint: Array  # full of studs, or sharply outlined and no shadow


def foreground_cues(background: Background, contrast: Contrast, search_mask: Array) -> Cues:
    """Threshold the contrast and the edges into masks, leaving out shadows, stains and glare."""
    apart = search_mask & (background.bare == 0)
    edges = background.edges / _roughness(background.edges, search_mask & contrast.even, apart)
    chromatic = solid(contrast.chromatic & search_mask, contrast.tint)
    salient = chromatic | solid(contrast.bright & apart, contrast.shade - 1)
    dark = contrast.shade < DARKER * _shadow_depth(salient, apart, contrast)
    salient = masks.closed(salient | solid(contrast.dim & dark & apart, 1 - contrast.shade), 1)
    for window, part in masks.components(salient, margin=HALO):
        level = background.smooth[window][part].mean() + BLACK_OFFSET / 3
        tinted = np.median(contrast.tint[window][part]) > PLAINLY_TINTED * level
        if not tinted and sharpness(part, edges[window], 60) < OUTLINED:
            salient[window] &= ~part  # a stain, or glare
    enclosed = masks.eroded(apart, HALO)
    unshaded = enclosed & contrast.even & ~salient & ~contrast.dim
    faint = _studded(edges, enclosed, salient) | _pale(background, edges, unshaded)
    return Cues(edges, enclosed, chromatic & salient, salient, faint)


def sharpness(shape: Array, edges: Array, percentile: float) -> float:
    """The strength of the edge along the shape's outline, at a percentile of its length."""
    return float(np.percentile(cv2.dilate(edges, masks.disc(HALO))[masks.rim(shape)], percentile))


def _roughness(edges: Array, search_mask: Array, apart: Array) -> float:
    """How far the strongest lines of a wood or a carpet pass the threshold for edges."""
    table = search_mask & ~masks.dilated(masks.opened(apart, 6) | (edges > GRAIN_LIMIT), 4)
    samples = edges[::2, ::2][table[::2, ::2]]
    return max(1.0, float(np.percentile(samples, ROUGHEST)) / 1.2) if len(samples) else 1.0


def solid(mask: Array, strength: Array, thinnest: float = 0.7 * NARROWEST) -> Array:
    """The mask less specks and lines, and less the blur where it has under half its strength."""
    strong = strength > 0.45 * cv2.dilate(strength, masks.disc(HALO))
    mask = masks.opened(mask & (strong | masks.eroded(mask, HALO)), 1)
    solid = np.zeros_like(mask)
    for window, part in masks.components(mask, MIN_AREA, margin=1):
        if masks.thickness(masks.filled(part)) >= thinnest:
            solid[window] |= part
    return solid


def _shadow_depth(occupied: Array, apart: Array, contrast: Contrast) -> float:
    """The brightness left in the deepest part of a typical object's shadow.

    What is very dark beside an object is its shadow or a black neighbour. It is a neighbour if the
    picture has lighter shadows too, or if over a quarter of the objects have nothing of the kind:
    a lamp gives every object a shadow.
    """
    dark = masks.opened(apart & (contrast.shade < BLACK), 1) & ~occupied
    lighter = _darkest_beside(occupied | dark, masks.dilated(dark, HALO), contrast.shade)
    depths = lighter[lighter < PLAIN_SHADOW]
    if len(depths) <= len(lighter) / 2:
        depths = _darkest_beside(occupied, np.zeros_like(occupied), contrast.shade)
        if not len(depths) or np.mean(depths > USUAL_SHADOW) > 0.25:
            return USUAL_SHADOW
    return min(float(np.median(depths)), USUAL_SHADOW)


def _darkest_beside(occupied: Array, ignored: Array, shade: Array) -> Array:
    """For each component, the 5th percentile of `shade` in a 5-pixel band around it."""
    darkest = []
    for window, part in masks.components(occupied, MIN_AREA, margin=6):
        beside = masks.dilated(part, 5) & ~masks.dilated(occupied[window], 1) & ~ignored[window]
        if beside.any():
            darkest.append(np.percentile(shade[window][beside], 5))
    return np.array(darkest)


def _studded(edges: Array, enclosed: Array, salient: Array) -> Array:
    """A mask of the surfaces that are dense with edges. A shadow has none inside it."""
    thick = masks.opened(masks.filled(salient), 3)
    inside = masks.eroded(enclosed, HALO) & ~masks.dilated(thick, HALO + 1)
    marked = masks.opened(masks.closed(inside & (edges > MARKED), 6) & inside, 3)
    return masks.dilated(marked, 2 * HALO) & enclosed


def _pale(background: Background, edges: Array, unshaded: Array) -> Array:
    """A mask of the outlined surfaces that are slightly brighter than the table."""
    pale = np.zeros_like(unshaded)
    for window, part in masks.components(masks.opened(unshaded, HALO), MIN_AREA, margin=4):
        core = masks.eroded(part, HALO)
        if core.sum() < NARROWEST:
            continue
        own = np.median(background.smooth[window][core], axis=0)
        table = np.median(background.colour[window][core], axis=0)
        paler = (own - table).max() > PALER * (table.mean() + BLACK_OFFSET)
        if paler and sharpness(part, edges[window], 30) > 1.2:
            pale[window] |= part
    return pale
