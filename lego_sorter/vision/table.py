"""Measure what lies in a cell's work area, from one frame."""

from collections.abc import Sequence
from dataclasses import replace
from math import dist

import cv2
import numpy as np
import shapely

from lego_sorter.cell.cell import MAX_OBJECTS, Cell
from lego_sorter.cell.geometry import Array, Box
from lego_sorter.cell.layout import Area
from lego_sorter.cell.lens import Frame
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.colour import as_rgb, own_colour
from lego_sorter.vision.appearance.studs import is_studded
from lego_sorter.vision.camera import faults
from lego_sorter.vision.camera.orthophoto import Orthophoto
from lego_sorter.vision.camera.plane import TablePlane
from lego_sorter.vision.camera.visibility import check_exposure, is_covered, visibility_of
from lego_sorter.vision.detection import Detection, View
from lego_sorter.vision.fitting.clusters import COARSE, footprints_of
from lego_sorter.vision.fitting.footprints import Footprint
from lego_sorter.vision.fitting.rectangles import yaw_of
from lego_sorter.vision.fitting.tiling import tiled
from lego_sorter.vision.mapping import height_map
from lego_sorter.vision.segmentation.foreground import segment_foreground
from lego_sorter.vision.segmentation.patch import STUD, Patch
from lego_sorter.vision.segmentation.perspective import Perspective

LONGEST_OBJECT = 0.15  # metres
MIN_HEAP_TILES = 3  # in a heap that is longer: two of 2x8 are not
# To take a black brick for a shadow brings a finger down on it; the reverse only costs a look.
SHADOW_VOTES = 5


def measure_table(
    frame: Frame,
    cell: Cell,
    occluders: Sequence[Box] = (),
    empty: Frame | None = None,
    side: Frame | None = None,
) -> View:
    """The objects in the work area, in the base frame. `occluders` are never objects.

    Raises Fault if the frame cannot show whether the table is empty, or shows too many objects.
    """
    area, height = cell.table.work_area, cell.table.object_height
    plane = TablePlane(frame, cell.table.height)
    visibility = visibility_of(plane, cell, occluders)
    check_exposure(frame.image, visibility.work_area)
    orthophoto = Orthophoto.of(plane, area, visibility.clear)
    search_mask = masks.eroded(orthophoto.search_mask, 1)[::COARSE, ::COARSE].copy()
    if not search_mask.any():
        return _as_view([], [], visibility.hidden or faults.OutOfSight())
    coarse = cv2.resize(orthophoto.image, search_mask.shape[::-1], interpolation=cv2.INTER_AREA)
    max_area = (LONGEST_OBJECT / orthophoto.pitch / COARSE) ** 2
    foreground = segment_foreground(coarse, search_mask, max_area, SHADOW_VOTES)
    work_area = masks.rasterised(search_mask.shape, orthophoto.to_pixels(area.corners) / COARSE)
    perspective = Perspective(
        orthophoto.to_pixels(plane.nadir), plane.spread(height), height / orthophoto.pitch
    )

    objects, beyond = [], []
    covered = is_covered(foreground.background, work_area)
    for patch, footprint in footprints_of(orthophoto.image, foreground, work_area, perspective):
        item = _in_base_frame(footprint, patch, orthophoto, plane, area)
        if _shared_area(item.footprint, area.corners) == 0:
            beyond.append(item)
        elif item.length <= LONGEST_OBJECT or _is_heap(footprint, patch):
            objects.append(item)
        else:
            covered = True
    if len(objects) > MAX_OBJECTS:
        raise faults.TooManyObjects(len(objects), MAX_OBJECTS)
    hidden = visibility.hidden
    if hidden is None and covered:
        hidden = faults.Covered()
    objects = [
        replace(o, height=height, max_height=height + 0.004)
        for o in _outside_clumps(_without_duplicates(objects))
    ]
    beyond = [replace(o, height=height, max_height=height + 0.004) for o in beyond]
    view = _as_view(objects, beyond, hidden)
    return replace(view, height_map=height_map(orthophoto, objects, beyond))


def _as_view(
    objects: list[Detection], beyond: list[Detection], hidden: faults.Hidden | None
) -> View:
    """The reason becomes text here, because a View crosses a ROS message."""
    reason = "" if hidden is None else str(hidden)
    return View(tuple(objects), reason, tuple(beyond), blocked=hidden is not None)


def _is_heap(footprint: Footprint, patch: Patch) -> bool:
    """Whether an overlong footprint is a heap: unlike a hand, it has studs or tiles into bricks."""
    return footprint.clump and (
        is_studded(patch.image, footprint.silhouette)
        or len(tiled(footprint.silhouette, STUD)) >= MIN_HEAP_TILES
    )


def _in_base_frame(
    footprint: Footprint, patch: Patch, orthophoto: Orthophoto, plane: TablePlane, area: Area
) -> Detection:
    """Convert a footprint from its patch's pixels to metres in the base frame."""
    corner = np.array([patch.window[1].start, patch.window[0].start])
    box, silhouette = footprint.box, footprint.silhouette
    x, y = orthophoto.to_table(box.centre + corner).tolist()
    polygon = orthophoto.to_table(footprint.polygon + corner)
    outline = cv2.approxPolyDP(masks.contours(silhouette)[0], 0.8, True)[:, 0]
    inside = area.depth_of(polygon).min().item() >= 0
    cut_off = orthophoto.edge[patch.window][silhouette].any()
    return Detection(
        rgb=own_colour(patch.image, silhouette),
        table_rgb=as_rgb(np.median(patch.table[silhouette], axis=0)),
        length=float(box.size.max() * orthophoto.pitch),
        width=float(box.size.min() * orthophoto.pitch),
        position=(x, y),
        yaw=yaw_of(orthophoto.table_from_pixels[:, :2] @ box.long_axis),
        whole=inside and not cut_off,
        clump=footprint.clump,
        outline=plane.to_pixels(orthophoto.to_table(outline + corner)),
        footprint=polygon,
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
