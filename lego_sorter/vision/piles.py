"""Find the piles: where pieces lie so thick that none is judged until they are raked apart."""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.fitting import rectangles
from lego_sorter.vision.look import Look
from lego_sorter.vision.masks import COARSE, coarse
from lego_sorter.vision.obstacles import TALLEST_PIECE
from lego_sorter.vision.wide_view import pixels_of

# Metres, all of them.
THINNEST_PILE = 0.036  # across, with no gap: a Duplo brick is 0.032
GAP = 0.003  # half the widest chink between its pieces
HIGHEST_PILE = 0.075
ONE_LAYER = 0.014  # that a pile rises above, somewhere
WIDEST_FACE = 0.024  # with no edge on it: a larger one is no brick's
RAGGED = 0.004  # the depth of a notch in a pile's outline
RELIEF_ERROR, RELIEF_BLUR = 0.005, 0.004  # upwards and sideways
LOWEST_CEILING = 0.015
FEWEST_NOTCHES = 3
MOST_PLAIN = 0.15  # of a pile: such faces, as of a few caps in it


@dataclass(frozen=True, eq=False)
class Pile:
    """Masks and arrays are in the height map's cells."""

    silhouette: Array
    ceiling: Array  # metres above the table, wherever it stands or hides something; else 0


def piles_in(look: Look, clusters: Array) -> list[Pile]:
    """Among the coarse mask `clusters`. A pile is thick, ragged, full of edges, and no tower."""
    pitch = COARSE * look.orthophoto.pitch
    packed = masks.closed(clusters, round(GAP / pitch))
    packed = masks.without_holes(packed, (THINNEST_PILE / pitch) ** 2 / 4)
    cores = _thicker_than(packed, THINNEST_PILE / pitch)
    piles = []
    for core in masks.component_masks(cores) if look.heights else ():
        whole = masks.reached_from(core, packed)
        if whole[coarse(look.orthophoto.edge)].sum() * pitch > 3 * THINNEST_PILE:
            continue  # it may go on out of view, as an arm does
        if _notches(whole, RAGGED / pitch) >= FEWEST_NOTCHES and (pile := _pile(look, core, pitch)):
            piles.append(pile)
    return piles


def _pile(look: Look, core: Array, pitch: float) -> Pile | None:
    assert look.heights
    heights = look.heights.relief(masks.dilated(core, round(THINNEST_PILE / 2 / pitch)))
    plain = _thicker_than(core & (look.seeds.background.edges < 1), WIDEST_FACE / pitch)
    tall = masks.opened(core & (heights > TALLEST_PIECE), 2)
    known = heights[core & np.isfinite(heights)]
    if len(known) < core.sum() / 3 or plain.sum() > MOST_PLAIN * core.sum():
        return None
    if not ONE_LAYER < np.percentile(known, 98) < HIGHEST_PILE:
        return None
    if (tall & plain).any() or tall.sum() > core.sum() / 3:
        return None
    return Pile(core, _ceiling(look, core, heights, pitch))


def grown(look: Look, pile: Pile, silhouette: Array) -> Pile:
    """The pile with the pieces on its rim, which the coarse mask `silhouette` adds."""
    assert look.heights
    pitch, whole = COARSE * look.orthophoto.pitch, masks.filled(silhouette | pile.silhouette)
    return Pile(whole, _ceiling(look, whole, look.heights.relief(whole), pitch))


def _ceiling(look: Look, silhouette: Array, heights: Array, pitch: float) -> Array:
    """Each reading stands over where its ray is at that height, and hides the table behind."""
    blur = masks.disc(round(RELIEF_BLUR / pitch))
    known = np.where(silhouette, np.nan_to_num(heights), 0).astype(np.float32)
    known = cv2.medianBlur(known.clip(0, HIGHEST_PILE), 3)
    levels = np.where(np.isnan(heights), cv2.dilate(known, blur, iterations=2), known)[silhouette]
    nadir = look.perspective.nadir / COARSE
    below = nadir + (pixels_of(silhouette) - nadir) * (1 - levels[:, None] / look.plane.altitude)
    x, y = np.rint(below).astype(int).clip(0, np.subtract(silhouette.shape[::-1], 1)).T
    ceiling = np.zeros(silhouette.shape, np.float32)
    ceiling[silhouette] = levels
    np.maximum.at(ceiling, (y, x), levels.astype(np.float32))
    base = masks.filled(masks.dilated(masks.closed(silhouette | (ceiling > 0), 2), 1))
    return (cv2.dilate(ceiling, blur) + RELIEF_ERROR).clip(LOWEST_CEILING) * base


def _thicker_than(mask: Array, diameter: float) -> Array:
    """An opening, by distances, which take no longer for a big disc."""
    middles = masks.depth(mask) > diameter / 2
    return mask & (masks.distance_to(middles) < diameter / 2 + 1) if middles.any() else middles


def _notches(mask: Array, depth: float) -> int:
    """How many bays of at least this depth the outline has. A box or a mug has next to none."""
    if rectangles.deepest_concavity(mask) < depth:
        return 0
    hull = masks.hull(mask)
    bays = hull & ~masks.filled(mask) & (masks.depth(hull) > depth)
    return cv2.connectedComponents(bays.view(np.uint8))[0] - 1
