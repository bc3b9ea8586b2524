"""Turn a look's evidence into detections: first the obstacles, then the pieces around them."""

from dataclasses import dataclass
from itertools import compress
from math import dist

import cv2
import numpy as np
import shapely

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.colour import as_rgb, own_colour, top_colour
from lego_sorter.vision.bare_table import could_hold_a_piece
from lego_sorter.vision.bulk import FRINGE, bulk_in, is_too_big
from lego_sorter.vision.detection import Detection
from lego_sorter.vision.fitting import rectangles
from lego_sorter.vision.fitting.clusters import footprints_of
from lego_sorter.vision.fitting.footprints import Footprint
from lego_sorter.vision.height.outline import worst_height
from lego_sorter.vision.heights import Height
from lego_sorter.vision.look import Look
from lego_sorter.vision.masks import COARSE, coarse, fine
from lego_sorter.vision.obstacle_shapes import obstacle_detection, obstacles_in, reaches_in
from lego_sorter.vision.obstacles import (
    Obstacle,
    is_tall,
)
from lego_sorter.vision.piles import RELIEF_ERROR, Pile, grown, piles_in
from lego_sorter.vision.segmentation.patch import Patch

# A box this many times as high as it is wide may be a brick on its side. Its studs stick out by
# this share of its width, on a flank that need not show them.
SIDELONG, SIDE_STUDS = 1.4, 0.18
OVERHANG = 0.03  # metres past the work area's edge, up to which a piece counts as whole
RIM = 2  # coarse pixels from a pile's core, within which a piece may go on inside it

Fitted = tuple[Detection, Patch, Footprint]


@dataclass(frozen=True, eq=False)
class Objects:
    inside: list[Detection]  # in the work area, at least in part
    beyond: list[Detection]
    obstacles: list[Obstacle]
    piles: list[Pile]
    explained: Array  # masks: what shows any of these
    behind: Array  # table that a piece hides, and on which another could lie
    intrusion: bool  # something big reaches in from outside the view


def find_objects(look: Look) -> Objects:
    ortho, seeds = look.orthophoto, look.seeds
    piles = piles_in(look, coarse(seeds.salient | seeds.studded | look.vetoed))
    for pile in piles:
        look.piled |= fine(pile.silhouette)
    bulk = bulk_in(look)
    free = ortho.search_mask & ~masks.dilated(bulk, FRINGE) if bulk.any() else ortho.search_mask
    fitted = footprints_of(
        look.comparison.unmarked,
        look.seeds,
        look.vetoed,
        free & ~look.piled,
        look.perspective,
        ortho.pitch,
        look.heights,
    )
    pieces = [(_detection(look, *each), *each) for each in fitted]
    piles, pieces = _with_rims(look, piles, pieces)
    for item, patch, footprint in pieces:
        if is_tall(Height(item.height, item.max_height)) or is_too_big(
            item, patch, footprint, look
        ):
            bulk[patch.window] |= footprint.silhouette
    # A tall thing's shaded flank can pass for a piece beside it.
    touched = masks.dilated(bulk, FRINGE + 2 * COARSE + 1) if bulk.any() else bulk
    explained, standing, items = bulk.copy(), np.zeros_like(bulk), []
    for item, patch, footprint in pieces:
        explained[patch.window] |= footprint.silhouette
        if touched[patch.window][footprint.silhouette].any():
            bulk[patch.window] |= footprint.silhouette
        else:
            standing[patch.window] |= masks.rasterised(patch.salient.shape, footprint.polygon)
            items.append(item)
    for pile in piles:
        explained |= fine(pile.silhouette)
        standing |= fine(pile.ceiling > 0)
    behind = could_hold_a_piece(explained & ~bulk & ~standing)
    obstacles = obstacles_in(look, bulk)
    items = _outside_clumps(_without_duplicates(items) + [_of_pile(look, p) for p in piles])
    items += [obstacle_detection(look, each) for each in obstacles]
    area = look.cell.table.work_area.corners
    inside = [item for item in items if _shared_area(item.footprint, area) > 0]
    beyond = [item for item in items if item not in inside]
    intrusion = any(reaches_in(look, each) for each in obstacles)
    return Objects(inside, beyond, obstacles, piles, explained | bulk, behind, intrusion)


def _with_rims(
    look: Look, piles: list[Pile], pieces: list[Fitted]
) -> tuple[list[Pile], list[Fitted]]:
    """The piles with all that they cut off or touch, and the pieces that are left."""
    whole = []
    for pile in piles:
        near, rim = fine(masks.dilated(pile.silhouette, RIM)), np.zeros_like(look.piled)
        joined = [near[patch.window][each.silhouette].any() for _, patch, each in pieces]
        for _, patch, footprint in compress(pieces, joined):
            rim[patch.window] |= footprint.silhouette
        pieces = [piece for piece, is_joined in zip(pieces, joined, strict=True) if not is_joined]
        whole.append(grown(look, pile, masks.closed(coarse(rim) | pile.silhouette, RIM)))
    return whole, pieces


def _of_pile(look: Look, pile: Pile) -> Detection:
    ortho, silhouette = look.orthophoto, fine(pile.silhouette)
    base = cv2.approxPolyDP(masks.contours(fine(pile.ceiling > 0))[0], 1, True)[:, 0]
    box, polygon = rectangles.around(base), ortho.to_table(base)
    outline = cv2.approxPolyDP(masks.contours(silhouette)[0], 1, True)[:, 0]
    x, y = ortho.to_table(box.centre).tolist()
    return Detection(
        rgb=own_colour(ortho.image, silhouette),
        table_rgb=as_rgb(np.median(look.seeds.background.colour[pile.silhouette], axis=0)),
        length=float(box.size.max() * ortho.pitch),
        width=float(box.size.min() * ortho.pitch),
        position=(x, y),
        yaw=rectangles.yaw_of(ortho.table_from_pixels[:, :2] @ box.long_axis),
        whole=look.cell.table.work_area.depth_of(polygon).min().item() >= 0,
        clump=True,
        outline=look.plane.to_pixels(ortho.to_table(outline)),
        footprint=polygon,
        height=float(pile.ceiling.max() - RELIEF_ERROR),
        max_height=float(pile.ceiling.max()),
    )


def _detection(look: Look, patch: Patch, footprint: Footprint) -> Detection:
    """Convert a footprint from its patch's pixels to metres in the base frame."""
    ortho, silhouette, height = look.orthophoto, footprint.silhouette, footprint.height
    if height is None:
        assumed = look.cell.table.object_height
        worst = worst_height(silhouette, patch.perspective, ortho.pitch, look.plane.altitude)
        height = Height(assumed, max(assumed, worst))
    corner = np.array([patch.window[1].start, patch.window[0].start])
    box = footprint.box
    x, y = ortho.to_table(box.centre + corner).tolist()
    polygon = footprint.polygon
    if len(polygon) == 4 and height.value > SIDELONG * box.size.min() * ortho.pitch:
        polygon = box.moved(
            SIDE_STUDS * box.size.min() * (box.size[[0, 1, 0, 1]] < box.size.max())
        ).corners
    polygon = ortho.to_table(polygon + corner)
    parts = masks.contours(silhouette)
    is_patchy = footprint.clump and len(parts) > 1  # as of a grey nut, whose top passes for table
    around = cv2.convexHull(np.vstack(parts)) if is_patchy else parts[0]
    outline = cv2.approxPolyDP(around, 0.8, True)[:, 0]
    inside = look.cell.table.work_area.depth_of(polygon).min().item() >= -OVERHANG
    return Detection(
        rgb=top_colour(patch.image, silhouette),
        table_rgb=as_rgb(np.median(patch.table[silhouette], axis=0)),
        length=float(box.size.max() * ortho.pitch),
        width=float(box.size.min() * ortho.pitch),
        position=(x, y),
        yaw=rectangles.yaw_of(ortho.table_from_pixels[:, :2] @ box.long_axis),
        whole=inside and not ortho.edge[patch.window][silhouette].any(),
        clump=footprint.clump,
        outline=look.plane.to_pixels(ortho.to_table(outline + corner)),
        footprint=polygon,
        height=height.value,
        max_height=height.upper,
        height_assumed=footprint.height is None,
        two_coloured=footprint.two_coloured,
    )


def _without_duplicates(objects: list[Detection]) -> list[Detection]:
    """Keep the larger of two overlapping fits: two marks on a white brick can each start one."""
    kept: list[Detection] = []
    for item in sorted(objects, key=lambda item: -item.length * item.width):
        if item.clump or not any(_is_duplicate(item, other) for other in kept):
            kept.append(item)
    return [item for item in objects if item in kept]


def _is_duplicate(item: Detection, larger: Detection) -> bool:
    if larger.clump or dist(larger.position, item.position) >= larger.length / 2:
        return False
    return _shared_area(item.footprint, larger.footprint) >= item.length * item.width / 2


def _outside_clumps(objects: list[Detection]) -> list[Detection]:
    """Drop objects centred inside a clump: no footprint says where fingers would fit in there."""
    # Fewer than three corners enclose nothing, and Shapely refuses them.
    outlines = [item.footprint for item in objects if item.clump and len(item.footprint) >= 3]
    clumps = [shapely.Polygon(outline) for outline in outlines]
    return [
        item
        for item in objects
        if item.clump or not any(shapely.intersects_xy(clump, *item.position) for clump in clumps)
    ]


def _shared_area(first: Array, second: Array) -> float:
    """The overlap of two polygons' convex hulls, in m². A hull is valid where they may not be."""
    first_hull = shapely.multipoints(first).convex_hull
    second_hull = shapely.multipoints(second).convex_hull
    return float(first_hull.intersection(second_hull).area)
