"""Tell the things on the table from their shadows."""

from dataclasses import replace

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.contrast import USUAL_SHADOW, Contrast
from lego_sorter.vision.ground import NARROWEST, Ground
from lego_sorter.vision.necks import split_at_necks

COVERED = 0.25
SMALLEST = 0.6 * NARROWEST**2  # pixels
HALO = 2  # pixels by which an edge's blur reaches past the edge
MARKED = 2.0
EVEN = 1.3
DARKER = 0.75  # than the picture's shadows: what is, is a dark object


def find_bodies(ground: Ground, contrast: Contrast, searched: Array) -> tuple[Array, Array]:
    """Two masks: what no shadow could explain, and what stands out only by its edges."""
    apart = searched & (ground.bare == 0)
    vivid = _solid(contrast.vivid & searched, contrast.tint)
    plain = vivid | _solid(contrast.bright & apart, contrast.shade - 1)
    darkest = DARKER * _shadow_depth(plain, contrast)
    plain |= _solid(contrast.dim & apart & (contrast.shade < darkest), 1 - contrast.shade)
    plain = masks.closed(plain, 1)
    enclosed = masks.shrunk(apart, HALO)
    open_table = searched & (contrast.uneven < EVEN) & ~masks.grown(masks.opened(apart, 6), 4)
    rough = (
        np.percentile(ground.edges[::2, ::2][open_table[::2, ::2]], 99.5)
        if open_table[::2, ::2].any()
        else 1
    )
    ground = replace(ground, edges=ground.edges / max(1, rough / 1.2))
    faint = _studded(ground.edges, enclosed, plain) | _pale(ground, contrast, enclosed & ~plain)
    marked = masks.filled(plain | faint)
    kept, whole = np.zeros_like(plain), np.zeros_like(plain)
    blobs = masks.filled(masks.opened(enclosed, 3) | plain)
    for window, blob in masks.parts(blobs, SMALLEST, margin=4):
        for lobe in split_at_necks(blob, 0.4):
            radius = int(np.clip(0.3 * masks.depth(lobe).max(), 2, 8))
            core = (masks.opened(marked[window], radius) | masks.opened(vivid[window], 2)) & lobe
            lit = (core & (vivid[window] | ~contrast.dim[window])).sum() >= COVERED * lobe.sum()
            solid = core.sum() > 0.4 * lobe.sum() and masks.solidity(core) > 0.88
            if (
                not (lit or solid)
                and (vivid[window] & core).sum() < max(SMALLEST, 0.1 * lobe.sum())
                and _stands_out(lobe, ground, contrast, window)
            ):
                whole[window] |= lobe
            else:
                kept[window] |= core
                thick = masks.opened(masks.filled(plain[window]), radius)
                for inner, rest in masks.parts(masks.opened(lobe & ~thick, radius), SMALLEST, 1):
                    inside = masks.shrunk(rest, 4)
                    if (
                        inside.sum() < NARROWEST**2
                        or masks.grown(thick, 2)[inner][masks.rim(rest)].mean() > 0.4
                    ):
                        continue
                    if (ground.edges[window][inner][inside] > 2 * MARKED).mean() > 0.15:
                        faint[window][inner] |= rest
                        kept[window][inner] |= rest
    kept = masks.reached_from(kept, marked | faint)
    return plain & kept & ~whole, (faint & kept & ~plain) | whole


def _studded(edges: Array, enclosed: Array, plain: Array) -> Array:
    """Surfaces full of edges. A shadow has none inside it."""
    thick = masks.opened(masks.filled(plain), 3)
    inside = masks.shrunk(enclosed, HALO) & ~masks.grown(thick, HALO + 1)
    marked = masks.opened(masks.closed(inside & (edges > MARKED), 6) & inside, 3)
    return masks.grown(marked, 4) & enclosed


def _pale(ground: Ground, contrast: Contrast, enclosed: Array) -> Array:
    """Surfaces with a sharp outline that are as bright as the table, so are no shadow."""
    pale = np.zeros_like(enclosed)
    even = contrast.uneven < EVEN
    for window, part in masks.parts(masks.opened(enclosed & even & ~contrast.dim, 2), SMALLEST, 4):
        core = masks.shrunk(part, 2)
        if core.sum() < 6:
            continue
        own, table = (
            np.median(each[window][core], axis=0) for each in (ground.smooth, ground.colour)
        )
        differs = (own - table).max() > 0.02 * (table.mean() + 15)
        if differs and _sharpness(part, ground.edges[window], 30) > 1.2:
            pale[window] |= part
    return pale


def _sharpness(part: Array, edges: Array, percentile: float) -> float:
    return float(np.percentile(cv2.dilate(edges, masks.disc(HALO))[masks.rim(part)], percentile))


def _stands_out(part: Array, ground: Ground, contrast: Contrast, window: masks.Window) -> bool:
    differs = (contrast.dim[window] | contrast.bright[window])[part].mean()
    edges, even = ground.edges[window], contrast.uneven[window][part].max() < EVEN
    ringed = even and _sharpness(part, edges, 20) > 1.5
    return bool((differs > 0.1 or ringed) and _sharpness(part, edges, 70) > 2.5)


def _solid(mask: Array, strength: Array) -> Array:
    """The mask less specks and lines, and less the blur around it."""
    strong = strength > 0.45 * cv2.dilate(strength, masks.disc(HALO))
    mask = mask & (strong | masks.shrunk(mask, HALO))
    solid = np.zeros_like(mask)
    for window, part in masks.parts(masks.opened(mask, 1), SMALLEST, margin=1):
        if masks.depth(masks.filled(part)).max() >= 2.8:
            solid[window] |= part
    return solid


def _shadow_depth(bodies: Array, contrast: Contrast) -> float:
    """The brightness left in the deepest part of a typical body's shadow."""
    depths = []
    for window, part in masks.parts(bodies, SMALLEST, margin=6):
        beside = masks.grown(part, 5) & ~masks.grown(bodies[window], 1)
        if beside.any():
            depths.append(np.percentile(contrast.shade[window][beside], 5))
    return min(float(np.median(depths)), USUAL_SHADOW) if depths else USUAL_SHADOW
