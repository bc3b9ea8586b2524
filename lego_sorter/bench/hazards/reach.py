"""Which pieces cannot be seen or reached, by the simulator's truth and plain geometry alone."""

from collections.abc import Iterator
from enum import Enum
from itertools import product

import cv2
import numpy as np
from shapely import MultiPoint, Point, Polygon, get_coordinates

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, apply, pointing_down
from lego_sorter.cell.layout import BIN_WALL, Bin
from lego_sorter.cell.lens import Frame
from lego_sorter.motion.body import Hand, hand_boxes
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.rendering.camera import SimulatedCamera
from lego_sorter.sim.rendering.shooting import shoot
from lego_sorter.sim.scenes.pieces import Brick, Other
from lego_sorter.sim.scenes.scatter import Placed
from lego_sorter.sim.scenes.scene import Scene
from lego_sorter.vision.camera.plane import TablePlane

JAW_ROOM = 0.002  # metres on each side of a piece, between it and the open jaws
WRIST_RADIUS = 0.05  # metres: the arm's last link, above the flange
SURROUND = 0.01  # metres of table around a piece, against which it is seen
BURNT_LEVEL = 250  # in all three channels: the sensor's ceiling, less its noise
LEAST_GRIP = 0.0005  # metres of a piece's side
# Of a bin's volume up to its rim. Boxes poured in loosely fill about half, and then some stand out.
WELL_FILLED = 1 / 3


class Excuse(Enum):
    KEEP_AWAY = "a hand or a cloth is there"
    HIDDEN = "behind a big thing"
    NO_GRASP = "no grasp clears a big thing"
    BURNT_OUT = "burnt out"
    TOO_THIN = "too thin for the cell's errors"
    BIN_FULL = "its bin is well filled"


def excuses(cell: Cell, scene: Scene, seed: int) -> list[Excuse | None]:
    """For each piece as it lies at the start, in the order of `World.truth`."""
    with World(cell, scene, seed) as world:
        world.robot.put_arm(look_pose(cell))
        frame, layout = shoot(SimulatedCamera(world), cell), list(world.pieces.values())
    big = [each for each in layout if each.piece.is_bulky]

    def excuse(placed: Placed) -> Excuse | None:
        if not isinstance(placed.piece, Brick):
            return None
        if any(is_behind(placed, thing, frame.base_from_camera[:3, 3]) for thing in big):
            return Excuse.HIDDEN
        if big and not can_be_grasped(cell, placed, big):
            return Excuse.NO_GRASP
        if is_burnt_out(placed, frame, cell.table.height):
            return Excuse.BURNT_OUT
        if scene.errors == "poor" and is_too_thin(cell, placed):
            return Excuse.TOO_THIN
        return None

    return [excuse(each) for each in layout]


def is_behind(placed: Placed, thing: Placed, lens: Array) -> bool:
    """Whether `thing` hides the middle of the piece's top from a lens at x, y and z."""
    base = get_coordinates(_footprint(thing))
    spread = (lens[2] - placed.piece.extent[2]) / (lens[2] - thing.piece.extent[2])
    top = lens[:2] + (base - lens[:2]) * max(spread, 1)
    return bool(MultiPoint(np.vstack([base, top])).convex_hull.contains(Point(placed.position)))


def can_be_grasped(cell: Cell, placed: Placed, things: list[Placed]) -> bool:
    """Whether the gripper, the camera and the wrist miss every thing in some grasp from above."""
    standing = [(_footprint(thing), thing.piece.extent[2]) for thing in things]
    return any(
        not any(
            bottom < height and outline.intersects(footprint)
            for (outline, bottom), (footprint, height) in product(parts, standing)
        )
        for parts in _grasps(cell, placed)
    )


def is_burnt_out(placed: Placed, frame: Frame, table_height: float) -> bool:
    """Whether most of the table around the piece is burnt out. `frame` has the true pose."""
    plane, footprint = TablePlane(frame, table_height), _footprint(placed)
    ring = np.zeros(frame.image.shape[:2], np.uint8)
    for outline, fill in ((footprint.buffer(SURROUND), 1), (footprint, 0)):
        pixels = plane.to_pixels(get_coordinates(outline))
        cv2.fillPoly(ring, [pixels.round().astype(np.int32)], fill)
    return bool(np.median(frame.image[ring > 0].min(axis=1)) >= BURNT_LEVEL)


def is_too_thin(cell: Cell, placed: Placed) -> bool:
    """Whether fingers that clear the highest table miss the piece on the lowest one."""
    offset = np.abs(np.subtract(placed.position, cell.table.work_area.centre)).sum()
    error = cell.accuracy.height + cell.accuracy.tilt * offset
    return bool(placed.piece.extent[2] < 2 * error + LEAST_GRIP)


def is_well_filled(container: Bin, contents: list[Brick | Other]) -> bool:
    room = np.prod(np.subtract(container.size, 2 * BIN_WALL)) * (container.height - BIN_WALL)
    return bool(sum(np.prod(piece.extent) for piece in contents) >= WELL_FILLED * room)


def _footprint(placed: Placed) -> Polygon:
    if placed.piece.label == "cylinder":
        return Point(placed.position).buffer(placed.piece.extent[0] / 2)
    return Polygon(placed.corners)


def _grasps(cell: Cell, placed: Placed) -> Iterator[list[tuple[Polygon, float]]]:
    """For each grasp, the outline and lowest height of each part of the robot.

    The jaws close across either side, either way round, at the middle or halfway to an end.
    """
    tool_from_flange = np.linalg.inv(cell.tool.flange_from_tool)
    for quarter, shift in product(range(4), (0, -0.25, 0.25)):
        along, across = np.roll(placed.piece.extent[:2], quarter)
        opening, yaw = across + 2 * JAW_ROOM, placed.yaw + quarter * np.pi / 2
        if opening > cell.gripper.max_width:
            continue
        at = placed.position + shift * along * np.array([np.cos(yaw), np.sin(yaw)])
        flange = pointing_down((*at, placed.piece.extent[2] / 2), yaw) @ tool_from_flange
        boxes = [apply(flange, box.corners) for box in hand_boxes(cell, Hand(opening))]
        parts = [(MultiPoint(box[:, :2]).convex_hull, box[:, 2].min()) for box in boxes]
        yield [*parts, (Point(at).buffer(WRIST_RADIUS), flange[2, 3])]
