"""Turn a look's evidence into detections: first the obstacles, then the pieces around them."""

from dataclasses import dataclass
from math import dist

import cv2
import numpy as np
import shapely

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.colour import as_rgb, own_colour
from lego_sorter.vision.appearance.studs import is_studded
from lego_sorter.vision.bare_table import could_hold_a_piece
from lego_sorter.vision.detection import Detection
from lego_sorter.vision.fitting import rectangles
from lego_sorter.vision.fitting.clusters import footprints_of
from lego_sorter.vision.fitting.footprints import Footprint
from lego_sorter.vision.fitting.tiling import tiled
from lego_sorter.vision.height.outline import worst_height
from lego_sorter.vision.heights import Height
from lego_sorter.vision.look import LONGEST_OBJECT, Look
from lego_sorter.vision.masks import COARSE, coarse, fine
from lego_sorter.vision.obstacles import (
    TALLEST_PIECE,
    Obstacle,
    is_tall,
    obstacle_of,
    stands_upright,
    tall_by_depth,
)
from lego_sorter.vision.segmentation.covers import covers_in
from lego_sorter.vision.segmentation.patch import STUD, Patch

MIN_HEAP_TILES = 3  # in a heap that is longer than any object: two of 2x8 are not
THICKEST_HEAP = 0.075  # metres across what has one colour and no gap, if it is a few pieces
BULKY = 0.03  # metres across a cluster, from which it is asked whether it is one tall thing
FRINGE = 6  # pixels around an obstacle that are its blur and its edge
# A box this many times as high as it is wide may be a brick on its side. Its studs stick out by
# this share of its width, on a flank that need not show them.
ON_ITS_SIDE, SIDE_STUDS = 1.4, 0.18
REACHES_IN = 0.01  # metres over the work area's edge


@dataclass(frozen=True, eq=False)
class Objects:
    inside: list[Detection]  # in the work area, at least in part
    beyond: list[Detection]
    obstacles: list[Obstacle]
    explained: Array  # masks: what shows any of these
    behind: Array  # table that a piece hides, and on which another could lie
    intrusion: bool  # something big reaches in from outside the view


def find_objects(look: Look) -> Objects:
    bulk = _bulk(look)
    ortho = look.orthophoto
    free = ortho.search_mask & ~masks.dilated(bulk, FRINGE) if bulk.any() else ortho.search_mask
    fitted = footprints_of(
        look.comparison.unmarked,
        look.seeds,
        look.vetoed,
        free,
        look.perspective,
        ortho.pitch,
        look.heights,
    )
    pieces = [(_detection(look, *each), *each) for each in fitted]
    for item, patch, footprint in pieces:
        if is_tall(Height(item.height, item.max_height)) or _is_too_big(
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
    behind = could_hold_a_piece(explained & ~bulk & ~standing)
    obstacles = _obstacles(look, bulk)
    items = _outside_clumps(_without_duplicates(items))
    items += [_obstacle_detection(look, each) for each in obstacles]
    area = look.cell.table.work_area.corners
    inside = [item for item in items if _shared_area(item.footprint, area) > 0]
    beyond = [item for item in items if item not in inside]
    intrusion = any(_reaches_in(look, each) for each in obstacles)
    return Objects(inside, beyond, obstacles, explained | bulk, behind, intrusion)


def _bulk(look: Look) -> Array:
    """A mask of the sheets and the tall things, which would mislead the search for pieces."""
    seeds, pitch = look.seeds, look.orthophoto.pitch
    covers = covers_in(seeds.background, *map(coarse, (look.work_area, look.vetoed, look.shaded)))
    bulk = fine(masks.filled(masks.dilated(covers, 3))) & look.orthophoto.search_mask
    if look.depth:
        return bulk | tall_by_depth(look.depth, look.perspective, pitch)
    clusters = fine(masks.filled(masks.closed(coarse(seeds.salient | look.vetoed), 3))) & ~bulk
    for window, cluster in masks.components(clusters, (BULKY / pitch) ** 2, margin=FRINGE):
        if look.heights and masks.thickness(cluster) * pitch > BULKY:
            height = look.heights.height_of(window, cluster)
            if height and is_tall(height):
                bulk[window] |= cluster
    return bulk


def _obstacles(look: Look, bulk: Array) -> list[Obstacle]:
    if not bulk.any():
        return []
    ortho, everywhere = look.orthophoto, np.s_[0 : bulk.shape[0], 0 : bulk.shape[1]]
    unseen = ~ortho.search_mask | masks.rim(np.ones_like(bulk))
    obstacles = []
    for silhouette in masks.component_masks(masks.closed(bulk, 2 * FRINGE)):
        height = look.heights.height_of(everywhere, silhouette) if look.heights else None
        if height is None:
            worst = worst_height(silhouette, look.perspective, ortho.pitch, look.plane.altitude)
            height = Height(worst, worst)
        obstacles.append(
            obstacle_of(silhouette, height, unseen, look.depth, look.perspective, ortho.pitch)
        )
    return obstacles


def _reaches_in(look: Look, obstacle: Obstacle) -> bool:
    """Whether it runs from out of view into the work area, and does not stand there."""
    pitch = look.orthophoto.pitch
    inner = masks.eroded(look.work_area, round(REACHES_IN / pitch))
    if not (obstacle.cut and (obstacle.ceiling > 0)[inner].any()):
        return False
    if look.depth is None:
        return not stands_upright(obstacle.silhouette, look.perspective.nadir)
    # The flank of what stands runs up from the table, and an arm's top is level.
    heights = look.depth.heights[masks.eroded(obstacle.silhouette, 2 * FRINGE)]
    heights = heights[np.isfinite(heights)]
    return not (len(heights) and np.ptp(np.percentile(heights, (5, 95))) > TALLEST_PIECE)


def _is_too_big(item: Detection, patch: Patch, footprint: Footprint, look: Look) -> bool:
    """Whether it is neither a piece nor a heap, which has studs or tiles into bricks."""
    silhouette = footprint.silhouette
    if item.width > THICKEST_HEAP and masks.thickness(silhouette) * patch.pitch > THICKEST_HEAP:
        return True
    if item.length <= LONGEST_OBJECT:
        return False
    return not footprint.clump or not (
        is_studded(patch.image, silhouette) or len(tiled(silhouette, STUD)) >= MIN_HEAP_TILES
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
    if len(polygon) == 4 and height.value > ON_ITS_SIDE * box.size.min() * ortho.pitch:
        polygon = box.moved(
            SIDE_STUDS * box.size.min() * (box.size[[0, 1, 0, 1]] < box.size.max())
        ).corners
    polygon = ortho.to_table(polygon + corner)
    outline = cv2.approxPolyDP(masks.contours(silhouette)[0], 0.8, True)[:, 0]
    inside = look.cell.table.work_area.depth_of(polygon).min().item() >= 0
    return Detection(
        rgb=own_colour(patch.image, silhouette),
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
    )


def _obstacle_detection(look: Look, obstacle: Obstacle) -> Detection:
    ortho, silhouette = look.orthophoto, obstacle.silhouette
    base = np.vstack(masks.contours(obstacle.base if obstacle.base.any() else silhouette))
    box = rectangles.around(base)
    x, y = ortho.to_table(box.centre).tolist()
    polygon = ortho.to_table(cv2.approxPolyDP(cv2.convexHull(base), 1, True)[:, 0])
    outline = cv2.approxPolyDP(masks.contours(silhouette)[0], 1, True)[:, 0]
    return Detection(
        rgb=own_colour(ortho.image, silhouette),
        table_rgb=as_rgb(np.median(look.seeds.background.colour[::8, ::8], axis=(0, 1))),
        length=float(box.size.max() * ortho.pitch),
        width=float(box.size.min() * ortho.pitch),
        position=(x, y),
        yaw=rectangles.yaw_of(ortho.table_from_pixels[:, :2] @ box.long_axis),
        whole=not obstacle.cut and look.cell.table.work_area.depth_of(polygon).min().item() >= 0,
        outline=look.plane.to_pixels(ortho.to_table(outline)),
        footprint=polygon,
        height=obstacle.height.value,
        max_height=obstacle.height.upper,
        obstacle=True,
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
