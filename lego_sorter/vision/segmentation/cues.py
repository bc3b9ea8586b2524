"""What speaks for an object at each pixel, rather than for a shadow or a mark in the table."""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.background import BLACK_OFFSET, NARROWEST, Background
from lego_sorter.vision.segmentation.contrast import USUAL_SHADOW, Contrast

SMALLEST = 0.6 * NARROWEST**2  # pixels in an object
HALO = 2  # pixels by which an edge's blur reaches past the edge
DARKER = 0.75  # than the picture's shadows: what is, is a dark object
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
    """Masks of what speaks for an object, pixel by pixel."""

    edges: Array  # their strength, scaled so that the table's grain does not count
    enclosed: Array  # no bare table, nor the blur around it
    vivid: Array  # another colour than the table's
    plain: Array  # vivid, or brighter than the table, or darker than a shadow
    faint: Array  # full of studs, or sharply outlined and no shadow


def foreground_cues(
    ground: Background, contrast: Contrast, searched: Array, witnesses: int
) -> Cues:
    apart = searched & (ground.bare == 0)
    edges = ground.edges / _roughness(ground.edges, searched & contrast.even, apart)
    vivid = _solid(contrast.vivid & searched, contrast.tint)
    plain = vivid | _solid(contrast.bright & apart, contrast.shade - 1)
    dark = contrast.shade < DARKER * _shadow_depth(plain, apart, contrast, witnesses)
    plain = masks.closed(plain | _solid(contrast.dim & dark & apart, 1 - contrast.shade), 1)
    for window, part in masks.parts(plain, margin=HALO):
        level = ground.smooth[window][part].mean() + BLACK_OFFSET / 3
        tinted = np.median(contrast.tint[window][part]) > PLAINLY_TINTED * level
        if not tinted and sharpness(part, edges[window], 60) < OUTLINED:
            plain[window] &= ~part  # a stain, or glare
    enclosed = masks.shrunk(apart, HALO)
    unshaded = enclosed & contrast.even & ~plain & ~contrast.dim
    faint = _studded(edges, enclosed, plain) | _pale(ground, edges, unshaded)
    return Cues(edges, enclosed, vivid & plain, plain, faint)


def sharpness(shape: Array, edges: Array, percentile: float) -> float:
    """The strength of the edge along the shape's outline, at a percentile of its length."""
    return float(np.percentile(cv2.dilate(edges, masks.disc(HALO))[masks.rim(shape)], percentile))


def _roughness(edges: Array, searched: Array, apart: Array) -> float:
    """How far the strongest lines of a wood or a carpet pass the threshold for edges."""
    table = searched & ~masks.grown(masks.opened(apart, 6) | (edges > GRAIN_LIMIT), 4)
    samples = edges[::2, ::2][table[::2, ::2]]
    return max(1.0, float(np.percentile(samples, ROUGHEST)) / 1.2) if len(samples) else 1.0


def _solid(mask: Array, strength: Array) -> Array:
    """The mask less specks and lines, and less the blur where it has under half its strength."""
    strong = strength > 0.45 * cv2.dilate(strength, masks.disc(HALO))
    mask = masks.opened(mask & (strong | masks.shrunk(mask, HALO)), 1)
    solid = np.zeros_like(mask)
    for window, part in masks.parts(mask, SMALLEST, margin=1):
        if masks.thickness(masks.filled(part)) >= 0.7 * NARROWEST:
            solid[window] |= part
    return solid


def _shadow_depth(bodies: Array, apart: Array, contrast: Contrast, witnesses: int) -> float:
    """The brightness left in the deepest part of a typical body's shadow.

    What is very dark beside a body is its shadow or a black neighbour. It is a neighbour if the
    picture has lighter shadows too, if fewer than `witnesses` bodies have it, or if over a
    quarter of them have nothing of the kind: a lamp gives every body a shadow.
    """
    dark = masks.opened(apart & (contrast.shade < BLACK), 1) & ~bodies
    lighter = _darkest_beside(bodies | dark, masks.grown(dark, HALO), contrast.shade)
    depths = lighter[lighter < PLAIN_SHADOW]
    if len(depths) <= len(lighter) / 2:
        depths = _darkest_beside(bodies, np.zeros_like(bodies), contrast.shade)
        if len(depths) < witnesses or np.mean(depths > USUAL_SHADOW) > 0.25:
            return USUAL_SHADOW
    return min(float(np.median(depths)), USUAL_SHADOW) if len(depths) else USUAL_SHADOW


def _darkest_beside(bodies: Array, ignored: Array, shade: Array) -> Array:
    darkest = []
    for window, part in masks.parts(bodies, SMALLEST, margin=6):
        beside = masks.grown(part, 5) & ~masks.grown(bodies[window], 1) & ~ignored[window]
        if beside.any():
            darkest.append(np.percentile(shade[window][beside], 5))
    return np.array(darkest)


def _studded(edges: Array, enclosed: Array, plain: Array) -> Array:
    """Surfaces full of edges. A shadow has none inside it."""
    thick = masks.opened(masks.filled(plain), 3)
    inside = masks.shrunk(enclosed, HALO) & ~masks.grown(thick, HALO + 1)
    marked = masks.opened(masks.closed(inside & (edges > MARKED), 6) & inside, 3)
    return masks.grown(marked, 2 * HALO) & enclosed


def _pale(ground: Background, edges: Array, unshaded: Array) -> Array:
    """Surfaces with an edge all around that are a little brighter than the table."""
    pale = np.zeros_like(unshaded)
    for window, part in masks.parts(masks.opened(unshaded, HALO), SMALLEST, margin=4):
        core = masks.shrunk(part, HALO)
        if core.sum() < NARROWEST:
            continue
        own = np.median(ground.smooth[window][core], axis=0)
        table = np.median(ground.colour[window][core], axis=0)
        paler = (own - table).max() > PALER * (table.mean() + BLACK_OFFSET)
        if paler and sharpness(part, edges[window], 30) > 1.2:
            pale[window] |= part
    return pale
