"""Turn what is too big to be pieces into obstacles, and say whether one reaches in."""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import TALLEST
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.colour import as_rgb, own_colour
from lego_sorter.vision.detection import Detection
from lego_sorter.vision.fitting import rectangles
from lego_sorter.vision.height.depth import LEAST_READ
from lego_sorter.vision.height.outline import worst_height
from lego_sorter.vision.height.parallax import Parallax
from lego_sorter.vision.heights import Height
from lego_sorter.vision.look import Look
from lego_sorter.vision.obstacles import (
    LOWEST_READING,
    Obstacle,
    by_depth,
    by_outline,
    is_cut,
    is_limb,
)
from lego_sorter.vision.segmentation.background import BLACK_OFFSET
from lego_sorter.vision.segmentation.contrast import off_hue
from lego_sorter.vision.segmentation.covers import SHADOW_TINT
from lego_sorter.vision.segmentation.perspective import Perspective
from lego_sorter.vision.upright import THICKEST_HAND, has_wall, upright_rise

THICKEST_HANDLE = 0.024  # metres
BIGGEST_HANDLE = 0.002  # m² that a thing which stands may overhang the table that shows
# Metres through which an upright edge must rise: if the top is measured above a hand, and if not.
LEAST_RISE, SURE_RISE = 0.045, 0.078
LIKE_THE_TABLE, FRAGMENT = 0.2, 0.25  # of the level, and the share of a hull within that
EVERYWHERE = np.s_[0:, 0:]
REACHES_IN = 0.01  # metres over the work area's edge
BRICK = 0.015  # metres: what reads lower is neither a hand nor a part of anything tall
GAP = 6  # pixels: parts up to twice this apart are one thing


def obstacles_in(look: Look, bulk: Array) -> list[Obstacle]:
    """Those of the orthophoto's mask `bulk`, and those that hang over the map from beyond it."""
    if not (bulk.any() or (look.depth and look.tall.any())):
        return []
    view, obstacles = look.wide, []
    joined = masks.filled(masks.closed(view.widened(bulk) | look.tall, GAP)) & ~view.unseen
    if view.depth:  # what is low goes on beyond the map too
        beyond = masks.opened(~(view.depth.heights < LOWEST_READING), 2) & ~view.unseen
        joined = masks.reached_from(joined, joined | (beyond & ~masks.eroded(view.mapped, 2)))
    for silhouette in masks.component_masks(joined):
        if view.depth and np.isfinite(view.depth.heights[silhouette]).mean() > LEAST_READ:
            obstacles.append(by_depth(view, view.depth, silhouette))
        else:
            obstacles.append(_without_depth(look, silhouette, view.mapped & ~joined & ~view.unseen))
    return [each for each in obstacles if each.ceiling[each.window].any()]


def _without_depth(look: Look, silhouette: Array, table: Array) -> Obstacle:
    view = look.wide
    unseen, height = view.unseen | ~view.mapped, None
    if not is_cut(silhouette, unseen):
        # A studded piece against it has more edges than a plain thing, and would outvote them.
        parts = silhouette, _core(silhouette, view.pitch)
        readings = [_measured(look, part) for part in parts if part.any()]
        if all(readings):
            height = max(filter(None, readings), key=lambda each: each.upper)
    elif not is_limb(whole := view.completed(silhouette, table), view.unseen, view.pitch):
        silhouette, unseen = whole, view.unseen
    if height:
        top = view.perspective.at(height.value / view.pitch)
        body = _swept(silhouette & top.lowered_mask(silhouette), top)
    else:
        worst = TALLEST
        if not is_cut(silhouette, unseen):
            worst = worst_height(silhouette, view.perspective, view.pitch, view.altitude)
        seen = _in_view(look, silhouette)
        height = Height(min(seen.value, worst) if seen else worst, worst)
        thick = _core(silhouette, view.pitch)
        body = masks.dilated(thick | unseen, round(THICKEST_HANDLE / 4 / view.pitch))
    # What no upright body explains may be a handle, or a piece beside it.
    loose = []
    for part in masks.component_masks(masks.opened(silhouette & ~body, 2)):
        own = _measured(look, part)
        loose.append((part, min(own.upper, height.upper) if own else height.upper))
    pale = _is_pale(view.orthophoto.image, silhouette, table)
    return by_outline(view, silhouette, height, unseen, loose, pale)


def _core(silhouette: Array, pitch: float) -> Array:
    """Without its handles."""
    return masks.opened(silhouette, round(THICKEST_HANDLE / 2 / pitch))


def _is_pale(image: Array, silhouette: Array, table: Array) -> bool:
    """Whether a thing has the table's hue, as a shadow has."""
    if not table.any():
        return True
    own, lit = (np.median(image[mask][::7], axis=0) for mask in (silhouette, table))
    return bool(off_hue(own, lit) < SHADOW_TINT * (np.linalg.norm(own) + BLACK_OFFSET))


def _measured(look: Look, silhouette: Array) -> Height | None:
    """The height of what a mask of the wide view shows."""
    if look.heights is None:
        return None
    return look.heights.height_of(EVERYWHERE, look.wide.narrowed(silhouette))


def _in_view(look: Look, silhouette: Array) -> Height | None:
    """The height of as much of it as two views show."""
    if not isinstance(look.heights, Parallax):
        return None
    return look.heights.height_in_view(EVERYWHERE, look.wide.narrowed(silhouette))


def _swept(base: Array, top: Perspective) -> Array:
    """The silhouette of an upright body on `base`, as high as the perspective's objects."""
    levels = np.linspace(0, top.height, 12)
    return np.any([top.at(level).raised_mask(base) for level in levels], axis=0)


def reaches_in(look: Look, obstacle: Obstacle) -> bool:
    """Whether it runs from out of view into the work area, and is not seen to stand there.

    So may any thing of which only a part shows.
    """
    view, silhouette = look.wide, obstacle.silhouette
    inner = masks.eroded(view.widened(look.work_area), round(REACHES_IN / view.pitch))
    brick = obstacle.height.value < BRICK and not obstacle.cut
    if view.depth is None and not brick and _is_fragment(look, silhouette):
        return True
    if not (obstacle.limb and (obstacle.ceiling > 0)[inner].any()):
        return False
    if view.depth and np.isfinite(view.depth.heights[silhouette]).any():
        hanging = obstacle.base & ~masks.dilated(silhouette | view.unseen, GAP)
        if hanging.sum() * view.pitch**2 > BIGGEST_HANDLE:
            return True
        return not has_wall(view, silhouette, view.depth.heights)
    if not isinstance(look.heights, Parallax):
        return True
    rise = upright_rise(view, silhouette, look.heights.side)
    seen = _in_view(look, silhouette)
    return rise < (LEAST_RISE if seen and seen.value > THICKEST_HAND else SURE_RISE)


def _is_fragment(look: Look, silhouette: Array) -> bool:
    """Whether so much within a thing's hull looks like the table that it may go on anywhere."""
    view, seeds = look.wide, look.seeds
    image, table = view.orthophoto.image, view.mapped & ~view.unseen & ~silhouette
    if not _is_pale(image, silhouette, table):
        return False
    hull = masks.eroded(masks.hull(silhouette), 2) & view.mapped
    lit = np.median(image[table][::7].mean(axis=1)) if table.any() else 0
    like = np.abs(image[hull].mean(axis=1) - lit) < LIKE_THE_TABLE * lit
    like &= ~view.widened(seeds.salient | look.comparison.covered)[hull]
    return bool(like.sum() > FRAGMENT * len(like))


def obstacle_detection(look: Look, obstacle: Obstacle) -> Detection:
    ortho, silhouette = look.wide.orthophoto, obstacle.silhouette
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
