"""Parallel-jaw grasp candidates, and their clearance. Metres and radians, in the base frame."""

from dataclasses import dataclass

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, Box, about_z, pointing_down, transform

# A plate or an overturned brick is not of the height that it is measured at, and reaches up to
# about 3.5 mm past its footprint. No camera above it can tell, so every finger keeps that far off.
JAW_CLEARANCES = (0.005, 0.004)  # between a finger and the object on the way down, preferred first
FINGER_CLEARANCE = 0.0035  # between a finger and a neighbour
SWEEP_CLEARANCE = 0.0013  # likewise as the jaws close, when a touch would only nudge it
# How far from an object's middle it may be gripped, as shares of the room that the finger has.
OFF_CENTRE = (0, 0.4, -0.4, 0.8, -0.8)
POINT_SPACING = 0.001


@dataclass(frozen=True)
class Shape:
    """An object seen from above, as the rectangle around it."""

    position: tuple[float, float]
    yaw: float
    length: float
    width: float


@dataclass(frozen=True, eq=False)
class Grasp:
    position: Array  # of the tool, on the table
    yaw: float  # of the tool's x; the jaws close across it
    width: float  # of the object between the jaws
    opening: float
    carried: Box  # the object, in the tool's frame

    def tool_poses(self, height: float) -> Array:
        """The grasp and its mirror image, with the fingertips at `height`."""
        at = (*self.position, height)
        return np.array([pointing_down(at, self.yaw + turn) for turn in (0, np.pi)])


def outline_points(polygon: Array) -> Array:
    """Points along a polygon, close enough that no finger fits between two."""
    closed = np.vstack([polygon, polygon[:1]])
    along = np.append(0, np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum())
    steps = np.union1d(np.arange(0, along[-1], POINT_SPACING), along)
    return np.column_stack([np.interp(steps, along, closed[:, axis]) for axis in (0, 1)])


def fits_jaws(shape: Shape, cell: Cell) -> bool:
    """Whether either side of the object fits between the open jaws, with clearance."""
    gripper = cell.gripper
    return any(
        gripper.min_width < side <= gripper.max_width - 2 * JAW_CLEARANCES[-1]
        for side in (shape.width, shape.length)
    )


def grasp_options(shape: Shape, cell: Cell) -> list[Grasp]:
    """Every grasp of an object that stands alone, the surest first."""
    options = []
    height = cell.table.object_height
    sides = ((0, shape.length, shape.width), (np.pi / 2, shape.width, shape.length))
    for clearance in JAW_CLEARANCES:
        for turn, along, across in sides:
            opening = across + 2 * clearance
            if across <= cell.gripper.min_width or opening > cell.gripper.max_width:
                continue
            yaw = shape.yaw + turn
            # Off its middle, a round or irregular object would slip out; a long one does not.
            room = (along - cell.tool.finger[0]) / 2 if along > 1.4 * across else 0
            for offset in dict.fromkeys(share * max(room, 0) for share in OFF_CENTRE):
                position = shape.position + offset * np.array([np.cos(yaw), np.sin(yaw)])
                # Long enough for both the grasp and its mirror image.
                size = np.array([along + 2 * abs(offset), across, height])
                carried = Box("the object", transform((0, 0, -height / 2)), size)
                options.append(Grasp(position, yaw, across, opening, carried))
    return options


def spare_room(grasp: Grasp, neighbour: Array, cell: Cell) -> float:
    """How much nearer a neighbour's outline points could be; negative if they are in the way."""
    finger_width, thickness, _ = cell.tool.finger
    points = np.abs((neighbour - grasp.position) @ about_z(grasp.yaw)[:2, :2])
    from_finger = points - (0, (grasp.opening + thickness) / 2)
    landing = distance_to_rectangle(from_finger, np.array([finger_width, thickness]) / 2)
    closing = distance_to_rectangle(points, np.array([finger_width, grasp.opening]) / 2)
    return min(landing - FINGER_CLEARANCE, closing - SWEEP_CLEARANCE)


def distance_to_rectangle(points: Array, half: Array) -> float:
    """From the nearest of the points to a rectangle that is centred on the origin."""
    return float(np.linalg.norm((np.abs(points) - half).clip(0), axis=1).min(initial=np.inf))
