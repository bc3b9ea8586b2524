"""Measure what lies in a cell's work area, from one frame."""

from collections.abc import Iterator, Sequence
from math import dist

import cv2
import numpy as np

from lego_sorter.cell.cell import MAX_OBJECTS, Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array, Box
from lego_sorter.cell.lens import Frame
from lego_sorter.vision import masks
from lego_sorter.vision.camouflage import lamp_shadow, measure_blob, unmeasured_in
from lego_sorter.vision.colours import as_rgb, own_colour
from lego_sorter.vision.cover import is_covered
from lego_sorter.vision.finder import Findings, find
from lego_sorter.vision.footprints import footprints_in
from lego_sorter.vision.measured import MeasuredObject, View
from lego_sorter.vision.overhead import Overhead
from lego_sorter.vision.patch import Footprint, Patch
from lego_sorter.vision.perspective import Perspective
from lego_sorter.vision.plane import TablePlane
from lego_sorter.vision.rectangles import yaw_of
from lego_sorter.vision.sight import check_exposure, sight_of

LONGEST_OBJECT = 0.15  # metres
WIDEST_HEAP = 0.04  # metres: a clump may be longer than any object, but then not also this wide
COARSE = 2  # objects are found in a map this much coarser than the one they are measured in
COVERED = "something too big to be an object covers part of the work area"


def measure_table(frame: Frame, cell: Cell, occluders: Sequence[Box] = ()) -> View:
    """The objects in the work area, in the base frame. `occluders` are never objects.

    Raises Fault if the frame cannot show whether the table is empty, or shows too many objects.
    """
    area = cell.table.work_area
    plane = TablePlane(frame, cell.table.height)
    sight = sight_of(plane, cell, occluders)
    check_exposure(frame.image, sight.work_area)
    overhead = Overhead.of(plane, area, sight.clear)
    coarse = cv2.resize(
        overhead.image, None, fx=1 / COARSE, fy=1 / COARSE, interpolation=cv2.INTER_AREA
    )
    searched = masks.shrunk(overhead.searched, 1)[::COARSE, ::COARSE].copy()
    if not searched.any():
        return View((), sight.hidden)
    found = find(coarse, searched, (LONGEST_OBJECT / overhead.pitch / COARSE) ** 2)
    work_area = masks.painted(searched.shape, overhead.to_map(area.corners) / COARSE)
    hidden = sight.hidden or (COVERED if is_covered(found.ground, work_area) else "")
    edge = masks.grown(masks.rim(overhead.searched), 3)
    objects = []
    for patch, footprint in _footprints(list(_patches(overhead, found, work_area, plane, cell))):
        item = _measured(footprint, patch, overhead, plane, cell, edge)
        if not _shared_area(item.footprint, area.corners):
            continue
        wide = masks.thickness(footprint.seen) * overhead.pitch > WIDEST_HEAP
        if item.length > LONGEST_OBJECT and (wide or not item.clump or not item.whole):
            hidden = hidden or COVERED
        else:
            objects.append(item)
    if len(objects) > MAX_OBJECTS:
        raise Fault(f"{len(objects)} objects are in view, over the limit of {MAX_OBJECTS}")
    return View(_without_doubles(objects), hidden)


def _patches(
    overhead: Overhead, found: Findings, work_area: Array, plane: TablePlane, cell: Cell
) -> Iterator[Patch]:
    """A window of the map around each cluster of objects that may reach into the work area."""
    height = cell.table.object_height
    margin = 4 + round(0.8 * height / overhead.pitch / COARSE)
    near = masks.grown(work_area, margin)
    bodies = found.plain | found.faint
    joined = masks.closed(bodies, 6) & masks.shrunk(found.ground.bare == 0, 2)
    for coarse, cluster in masks.parts(masks.closed(bodies, 2) | joined, margin=margin):
        plain, faint = cluster & found.plain[coarse], cluster & found.faint[coarse]
        if not ((plain | faint) & near[coarse]).any():
            continue
        rows, columns = (slice(each.start * COARSE, each.stop * COARSE) for each in coarse)
        nadir = overhead.to_map(plane.nadir) - (columns.start, rows.start)
        yield Patch(
            window=(rows, columns),
            image=overhead.image[rows, columns].astype(np.float32),
            table=cv2.resize(found.ground.colour[coarse], None, fx=COARSE, fy=COARSE),
            plain=plain.repeat(COARSE, 0).repeat(COARSE, 1),
            faint=faint.repeat(COARSE, 0).repeat(COARSE, 1),
            covered=(found.ground.bare[coarse] == 0).repeat(COARSE, 0).repeat(COARSE, 1),
            view=Perspective(nadir, plane.spread(height), height / overhead.pitch),
            uneven=not found.contrast.even[coarse][cluster].all(),
        )


def _footprints(patches: list[Patch]) -> Iterator[tuple[Patch, Footprint]]:
    """First what colour sets apart: its shadows help to measure the rest."""
    measured = [(patch, footprints_in(patch)) for patch in patches]
    yield from ((patch, footprint) for patch, found in measured for footprint in found)
    blobs = [
        (patch, found, blob) for patch, found in measured for blob in unmeasured_in(patch, found)
    ]
    shadow = lamp_shadow(measured) if blobs else None
    for patch, found, blob in blobs:
        yield from ((patch, each) for each in measure_blob(patch, blob, found, shadow))


def _measured(
    footprint: Footprint,
    patch: Patch,
    overhead: Overhead,
    plane: TablePlane,
    cell: Cell,
    edge: Array,
) -> MeasuredObject:
    window = patch.window
    corner = np.array([window[1].start, window[0].start])
    box, seen = footprint.box, footprint.seen
    x, y = overhead.to_table(box.centre + corner).tolist()
    polygon = overhead.to_table(footprint.polygon + corner)
    outline = cv2.approxPolyDP(masks.contours(seen)[0], 0.8, True)[:, 0]
    return MeasuredObject(
        rgb=own_colour(patch.image, seen),
        table_rgb=as_rgb(np.median(patch.table[seen], axis=0)),
        length=float(box.size.max() * overhead.pitch),
        width=float(box.size.min() * overhead.pitch),
        position=(x, y),
        yaw=yaw_of(overhead.table_from_map[:, :2] @ box.long_axis),
        whole=bool(
            cell.table.work_area.depth_of(polygon).min() >= 0 and not edge[window][seen].any()
        ),
        clump=footprint.clump,
        outline=plane.to_pixels(overhead.to_table(outline + corner)),
        footprint=polygon,
    )


def _without_doubles(objects: list[MeasuredObject]) -> tuple[MeasuredObject, ...]:
    """Two marks of one white brick can each lead to it. The bigger fit stands."""
    kept: list[MeasuredObject] = []
    for item in sorted(objects, key=lambda item: -item.length * item.width):
        near = (o for o in kept if not o.clump and dist(o.position, item.position) < o.length / 2)
        half = item.length * item.width / 2
        if all(_shared_area(item.footprint, other.footprint) < half for other in near):
            kept.append(item)
    return tuple(item for item in objects if item in kept)


def _shared_area(first: Array, second: Array) -> float:
    # In millimetres, since OpenCV's tolerances are meant for pixels.
    polygons = ((each * 1000).astype(np.float32) for each in (first, second))
    return max(cv2.intersectConvexConvex(*polygons)[0], 0) / 1e6
