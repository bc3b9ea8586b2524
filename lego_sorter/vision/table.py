"""Measure what lies in a cell's work area: its objects, and the height map."""

from collections.abc import Sequence

import numpy as np

from lego_sorter.cell.cell import MAX_OBJECTS, Cell
from lego_sorter.cell.geometry import Array, Box
from lego_sorter.cell.lens import Frame
from lego_sorter.vision import masks
from lego_sorter.vision.bare_table import SMALLEST_PIECE, could_hold_a_piece, exposure_gaps
from lego_sorter.vision.camera import faults
from lego_sorter.vision.camera.plane import TablePlane
from lego_sorter.vision.camera.visibility import check_exposure, check_features, visibility_of
from lego_sorter.vision.detection import View
from lego_sorter.vision.look import Look
from lego_sorter.vision.mapping import height_map
from lego_sorter.vision.objects import find_objects
from lego_sorter.vision.obstacles import readings_above
from lego_sorter.vision.uncertain_cells import mark_uncertain


def measure_table(
    frame: Frame,
    cell: Cell,
    occluders: Sequence[Box] = (),
    empty: Frame | None = None,
    side: Frame | None = None,
) -> View:
    """The objects in the work area and the height map, in the base frame.

    `occluders` are never objects. `empty` is the survey's picture of the bare table, and `side` a
    second view that gives heights to a frame with no depth. Raises Fault if the frame cannot show
    whether the table is empty, or shows too many objects.
    """
    plane = TablePlane(frame, cell.table.height)
    visibility = visibility_of(plane, cell, occluders)
    check_exposure(frame.image, visibility.work_area)
    look = Look(cell, plane, visibility.clear, empty, side)
    if not (look.comparison.same_table or (look.depth and np.isfinite(look.depth.noise))):
        check_features(frame.image)
    if not masks.eroded(look.orthophoto.search_mask, 8).any():
        return View((), str(visibility.hidden or faults.OutOfSight()), blocked=True)

    found = find_objects(look)
    if len(found.inside) > MAX_OBJECTS:
        raise faults.TooManyObjects(len(found.inside), MAX_OBJECTS)
    gaps = _gaps(look, found.explained)
    unknown = np.any([~look.orthophoto.search_mask, found.behind, *gaps.values()], axis=0)
    readings = readings_above(look.wide) if look.depth else None
    grid = height_map(
        look.orthophoto, unknown, found.obstacles, found.inside, found.beyond, readings, found.piles
    )
    mark_uncertain(grid, look, found.inside)

    causes = [faults.ReachesIn() if found.intrusion else None, visibility.hidden]
    causes += [cause for cause, mask in gaps.items() if (mask & look.work_area).any()]
    # The cause becomes text here, because a View crosses a ROS message.
    hidden = next((str(cause) for cause in causes if cause), "")
    return View(tuple(found.inside), hidden, tuple(found.beyond), found.intrusion, grid)


def _gaps(look: Look, explained: Array) -> dict[faults.Hidden, Array]:
    """Masks of what is neither an object nor bare table, by cause."""
    search_mask = look.orthophoto.search_mask
    gaps = exposure_gaps(look.plane.frame.image, look.seeds.background.colour, search_mask)
    near = masks.dilated(explained, 6)
    # A shadow begins at what casts it, and that may be all that shows of a thin piece.
    differs = look.seeds.differs
    strays = differs & ~masks.reached_from(
        near | look.shaded | look.comparison.marks, masks.dilated(differs, 6)
    )
    gaps[faults.Unexplained()] = (look.vetoed & ~near) | masks.dilated(strays, SMALLEST_PIECE + 2)
    return {cause: could_hold_a_piece(mask & ~explained) for cause, mask in gaps.items()}
