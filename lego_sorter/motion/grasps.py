"""Parallel-jaw grasp candidates, and their clearance. Metres and radians, in the base frame."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, Box, about_z, pointing_down, transform
from lego_sorter.cell.height_map import NOBODY
from lego_sorter.motion import margins
from lego_sorter.motion.collision import MARGIN
from lego_sorter.motion.margins import HEIGHT_ERROR, MIN_GRIP, OUTLINE_ERROR, TRACKING, SideMargins
from lego_sorter.motion.occupancy import HEADROOM, Occupancy, upper_tiers
from lego_sorter.motion.outlines import holds_on

PLATE = 0.0032  # the thinnest piece, which is less than a height's error can tell from nothing
OUTLINE_SLACK = 0.0015  # by which an outline that nothing was fitted to is too wide
GRIP_DEPTH = 0.003  # of a piece's side, that the pads hold well; of a tall one they take half
SPARE_CLEARANCES = (0.0015, 0.0)  # in each jaw beyond what the errors need, preferred first
# Likewise, to land past the strip that an object hides. Each millimetre takes 13 ms to close.
WIDE_CLEARANCES = (0.003, 0.0045, 0.006, 0.008, 0.01, 0.012, 0.015, 0.018, 0.022)
# Of the jaws' width, the most that hangs below the fingertips. So even a load of unknown height
# can be set down, and nothing is carried that would rather topple.
MAX_OVERHANG = 0.75
# How far from an object's middle it may be gripped, as shares of the room that the finger has.
OFF_CENTRE = (0, 0.4, -0.4, 0.8, -0.8)
# Radians between a side's normal and the line through the pads' two first contacts. With less,
# friction may hold a box by its corners, and it does not turn flat between the jaws.
JAMMING = np.radians(32)
LEAST_SKEW, MOST_SKEW = np.radians([8, 22])
# On a brick on its side the lowest studs end at this ledge; on Duplo, which is that wide, at twice
# it. Tips sink as they close, so those that only graze it press down on it.
LEDGE, LEDGE_ROOM, DUPLO_WIDTH = 0.00625, 0.0015, 0.015


@dataclass(frozen=True, eq=False)
class Shape:
    """An object, as the box around it."""

    position: tuple[float, float]
    yaw: float
    length: float
    width: float
    height: float  # as measured
    max_height: float  # that no part of it passes
    outline: Array | None = None  # around it, if it is far from filling that box

    @property
    def least_height(self) -> float:
        """That it is likely to reach. If it does not, the pick misses, and the next goes deeper."""
        return max(self.height - max(HEIGHT_ERROR, (self.max_height - self.height) / 2), PLATE)


@dataclass(frozen=True, eq=False)
class Grasp:
    position: Array  # of the tool, on the table
    height: float  # the tool's z
    yaw: float  # of the tool's x; the jaws close across it
    width: float  # of the object between the jaws
    opening: float
    spare: float  # in each jaw, beyond what the errors need
    margins: Array  # from whatever else stands there, along the tool's x and y
    carried: Box  # the object, in the tool's frame

    def tool_poses(self, height: float | None = None) -> Array:
        """The grasp and its mirror image; with `height`, at that z."""
        at = (*self.position, self.height if height is None else height)
        return np.array([pointing_down(at, self.yaw + turn) for turn in (0, np.pi)])


def fits_jaws(shape: Shape, cell: Cell, sides: SideMargins) -> bool:
    """Whether either side of the object fits between the open jaws, with clearance."""
    clearances = sides.along(shape.position, shape.yaw + np.array([np.pi / 2, 0])) + TRACKING
    widths = np.array([shape.width, shape.length])
    if shape.outline is not None and _outline_grasps(shape, cell, sides, (0.0,)):
        return True
    gripper = cell.gripper
    return bool(
        ((widths > gripper.min_width) & (widths + 2 * clearances <= gripper.max_width)).any()
    )


def is_too_thin(shape: Shape, cell: Cell) -> bool:
    """Whether the jaws may pass over it. In a surveyed cell everything is worth a try."""
    thinnest = margins.thinnest_at(cell, shape.position, shape.width)
    return cell.survey is None and bool(shape.height < thinnest)


def grasp_options(
    shape: Shape, cell: Cell, sides: SideMargins, deep: bool = False, wide: bool = False
) -> list[Grasp]:
    """Every grasp of an object that stands alone, the surest first.

    With `deep` the fingers go as low as they may: for an object that they have missed before.
    With `wide` there are also grasps with the jaws opened further.
    """
    spares = SPARE_CLEARANCES + (WIDE_CLEARANCES if wide else ())
    if shape.outline is not None and (found := _outline_grasps(shape, cell, sides, spares)):
        return found
    tight = []
    errors = sides.along(shape.position, shape.yaw + np.array([0, np.pi / 2])) + TRACKING
    ways = [(0.0, shape.length, shape.width, errors)]
    if _reaches_down(shape, cell, shape.length, shape.width):
        ways.append((np.pi / 2, shape.width, shape.length, errors[::-1]))
    for turn, along, across, error in ways:
        height = _tip_height(shape, cell, across, deep)
        if across <= cell.gripper.min_width or height is None:
            continue
        yaw, opening = shape.yaw + turn, across + 2 * error[1]
        # A round or irregular object must have its middle between the pads; a long one not.
        room = (along if along > 1.4 * across else cell.tool.finger[0]) / 2 - error[0]
        for offset in dict.fromkeys(share * max(room, 0) for share in OFF_CENTRE):
            position = shape.position + offset * np.array([np.cos(yaw), np.sin(yaw)])
            z = max(height, float(margins.least_tip_height(cell, position)))
            # Long enough for both the grasp and its mirror image.
            extent = along + 2 * (abs(offset) + error[0])
            carried = _carried(shape, cell, z, extent, across)
            tight.append(Grasp(position, z, yaw, across, opening, 0.0, error, carried))
    return _opened(tight, spares, cell)


def _opened(tight: list[Grasp], spares: tuple[float, ...], cell: Cell) -> list[Grasp]:
    """The grasps with each of the `spares` in turn, as far as the jaws open."""
    return [
        replace(grasp, opening=grasp.opening + 2 * spare, spare=spare)
        for spare, grasp in product(spares, tight)
        if grasp.opening + 2 * spare <= cell.gripper.max_width
    ]


def _reaches_down(shape: Shape, cell: Cell, width: float, narrowest: float) -> bool:
    """Whether a grip this wide catches the object, or does so as well as its `narrowest`.

    The tips rise as they open. If they pass over a thin object, they sink on to it as they close.
    """
    caught = shape.least_height >= margins.thinnest_at(cell, shape.position, width)
    return bool(caught or cell.gripper.rise_at(width) < cell.gripper.rise_at(narrowest) + TRACKING)


def _outline_grasps(
    shape: Shape, cell: Cell, sides: SideMargins, spares: tuple[float, ...]
) -> list[Grasp]:
    assert shape.outline is not None
    holds = holds_on(shape.outline, shape.yaw, cell.tool.finger[0], sides.widest)
    narrowest = min((hold.width for hold in holds), default=0.0)
    holds = [hold for hold in holds if _reaches_down(shape, cell, hold.width, narrowest)]
    tight = []
    for hold in holds:
        errors = sides.along(hold.position, hold.yaw + np.array([0, np.pi / 2])) + TRACKING
        opening, width = hold.span + 2 * errors[1], hold.width - OUTLINE_SLACK
        height = _tip_height(shape, cell, width, deep=True)  # it may be lower there
        if height is not None and cell.gripper.min_width < width:
            z = max(height, float(margins.least_tip_height(cell, hold.position)))
            carried = _carried(shape, cell, z, hold.extent[0] + 2 * errors[0], hold.extent[1])
            tight.append(Grasp(hold.position, z, hold.yaw, width, opening, 0.0, errors, carried))
    return _opened(tight, spares, cell)


def skewed(grasp: Grasp, shape: Shape, cell: Cell) -> list[Grasp]:
    """The same grasp turned either way, as far as the closing jaws still turn the object flat."""
    offset = grasp.position - shape.position
    along, pad = shape.length + shape.width - grasp.width, cell.tool.finger[0]
    held = min(along / 2 - np.linalg.norm(offset), pad / 2) + min(along, pad) / 2
    skew = min(np.arctan2(held, grasp.width) - JAMMING, MOST_SKEW)
    opening = (grasp.opening + (pad + 2 * grasp.margins[0]) * np.sin(skew)) / np.cos(skew)
    if skew < LEAST_SKEW or opening > cell.gripper.max_width:
        return []
    margins = np.full(2, grasp.margins.max())
    return [
        replace(grasp, yaw=grasp.yaw + way * skew, opening=float(opening), margins=margins)
        for way in (-1, 1)
    ]


def _tip_height(shape: Shape, cell: Cell, across: float, deep: bool) -> float | None:
    """The tool's z for a grip `across` wide; None if the object is too tall for that grip."""
    error = float(margins.table_error(cell, shape.position))
    rise = cell.gripper.rise_at(across)
    needed = shape.least_height - max(GRIP_DEPTH, shape.least_height / 2) - rise - error
    body_clear = shape.max_height + MARGIN + error + HEADROOM - cell.tool.finger[2]
    if body_clear > min(MAX_OVERHANG * across, shape.height - MIN_GRIP - rise - error):
        return None
    preferred = 0 if deep else min(needed, MAX_OVERHANG * across)
    tips, room = max(preferred, body_clear), LEDGE_ROOM + error
    ledge = LEDGE if across < DUPLO_WIDTH else 2 * LEDGE
    if shape.height > max(2 * ledge - error, across) and abs(tips + rise - ledge) < room:
        tips = ledge + room - rise
    return float(cell.touch_height(shape.position)) + tips


def _carried(shape: Shape, cell: Cell, z: float, length: float, width: float) -> Box:
    error = float(margins.table_error(cell, shape.position))
    below = z - float(cell.touch_height(shape.position)) + error
    size = np.array([length, width, shape.max_height + 2 * error])
    return Box("the object", transform((0, 0, below - size[2] / 2)), size)


def spare_room(grasp: Grasp, others: Occupancy, cell: Cell, owner: int | None = None) -> Array:
    """How much nearer each cell of `others` could be; negative if it is in the way.

    The jaws may close over the cells of `owner`.
    """
    width, thickness, _ = cell.tool.finger
    points = np.abs((others.points - grasp.position) @ about_z(grasp.yaw)[:2, :2])

    def outside(half: Array, centre: float = 0.0) -> Array:
        return np.maximum(points[:, 0] - half[0], np.abs(points[:, 1] - centre) - half[1])

    pad = np.array([width, thickness]) / 2 + grasp.margins
    landing = outside(pad, (grasp.opening + thickness) / 2)
    # As the jaws close, a touch would only nudge a piece. Anything else keeps its full margin.
    closing = outside(np.array([width, grasp.opening]) / 2)
    closing -= np.where(others.owners == NOBODY, grasp.margins[0], OUTLINE_ERROR)
    room = np.where(others.owners == owner, landing, np.minimum(landing, closing))
    body, *roots = upper_tiers(cell, grasp.position, grasp.height, grasp.opening)
    under_body = outside(body[1] + grasp.margins)
    for clears, half in roots:
        root = np.array([half[0], half[1] / 2 - grasp.opening / 4])
        beside = outside(root + grasp.margins, half[1] - root[1])
        above = np.where(others.owners == owner, beside, outside(half + grasp.margins))
        room = np.where(others.ceilings > clears, np.minimum(room, above), room)
    return np.where(others.ceilings > body[0], np.minimum(room, under_body), room)
