"""Find what is too big to be a few pieces: sheets, tall things, and arms that reach in."""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.colour import as_rgb, own_colour
from lego_sorter.vision.appearance.studs import is_studded
from lego_sorter.vision.detection import Detection
from lego_sorter.vision.fitting import rectangles
from lego_sorter.vision.fitting.footprints import Footprint
from lego_sorter.vision.fitting.tiling import tiled
from lego_sorter.vision.height.outline import worst_height
from lego_sorter.vision.heights import Height
from lego_sorter.vision.look import LONGEST_OBJECT, Look
from lego_sorter.vision.masks import coarse, fine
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
REACHES_IN = 0.01  # metres over the work area's edge


def bulk_in(look: Look) -> Array:
    """A mask of the sheets and the tall things, which would mislead the search for pieces."""
    seeds, pitch = look.seeds, look.orthophoto.pitch
    evidence = look.work_area, look.comparison.recognised, look.vetoed, look.shaded
    covers = covers_in(seeds.background, *map(coarse, evidence))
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


def obstacles_in(look: Look, bulk: Array) -> list[Obstacle]:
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


def reaches_in(look: Look, obstacle: Obstacle) -> bool:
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


def obstacle_detection(look: Look, obstacle: Obstacle) -> Detection:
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
