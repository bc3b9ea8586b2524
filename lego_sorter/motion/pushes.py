"""Where no grasp fits: a stroke of the closed fingers that moves objects apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, about_z, pointing_down
from lego_sorter.motion.grasps import JAW_CLEARANCES, Shape, distance_to_rectangle

PUSH_DEPTH = 0.025  # metres that the fingers go on after they meet the object
PUSH_SPEED = 0.12  # m/s: a brick then slides no more than 2 mm after the fingers stop
LANDING_CLEARANCE = JAW_CLEARANCES[0]
MAX_RUN_UP = 0.06
EDGE_ROOM = 0.008  # left between whatever is pushed and the edge of the work area
SWING = 0.015  # by which what is pushed off its middle may turn aside
DIRECTIONS = np.radians(np.arange(0, 360, 22.5))
AIMS = (-0.8, -0.5, 0.5, 0.8)  # across the stroke, as shares of the object's half extent


@dataclass(frozen=True, eq=False)
class Push:
    start: Array  # of the tool, on the table
    stroke: Array

    def tool_poses(self, height: float) -> Array:
        """The fingers push with their edges, where they are stiff."""
        yaw = np.arctan2(self.stroke[1], self.stroke[0])
        return np.array([pointing_down((*self.start, height), yaw + turn) for turn in (0, np.pi)])


def push_options(
    shape: Shape, own: Array, others: Sequence[Array], cell: Cell, lengthwise: bool = False
) -> list[Push]:
    """Strokes that shear an end off an object or a heap, or else a side; the best first."""
    width, thickness, _ = cell.tool.finger
    half = np.array([width / 2, thickness + cell.gripper.min_width / 2])
    outlines = [own, *others]
    scored = []
    for direction, aim in product(DIRECTIONS + shape.yaw, AIMS):
        turn = about_z(direction)[:2, :2]
        local = [(points - shape.position) @ turn for points in outlines]
        lane = aim * np.abs(local[0][:, 1]).max()
        met = local[0][np.abs(local[0][:, 1] - lane) < half[1], 0]
        if not len(met):
            continue
        contact = met.min() - half[0]
        landing = _landing(local, contact, lane, half)
        if landing is None:
            continue
        start = shape.position + turn @ (landing, lane)
        stroke = turn[:, 0] * (contact - landing + PUSH_DEPTH)
        shoved = _shoved(local, landing, contact + PUSH_DEPTH, lane, half)
        ends = np.vstack([outlines[index] + turn[:, 0] * way for index, way in shoved.items()])
        area = cell.table.work_area
        spare = area.depth_of(ends).min() - EDGE_ROOM
        if min(spare, area.depth_of(start) - width / 2) < 0:
            continue
        risk = max(1 - spare / SWING, 0)
        astray = abs(np.cos(direction - shape.yaw + lengthwise * np.pi / 2))
        cost = 0.3 * len(shoved) + astray - 0.3 * abs(aim) + 2 * risk
        scored.append((cost, Push(start, stroke)))
    return [push for _, push in sorted(scored, key=lambda pair: pair[0])]


def _landing(local: list[Array], contact: float, lane: float, half: Array) -> float | None:
    """The nearest place before `contact` at which the fingers can come down."""
    beside = [points[np.abs(points[:, 1] - lane) < half[1] + LANDING_CLEARANCE] for points in local]
    beside = [points for points in beside if len(points)]
    for x in contact - np.arange(LANDING_CLEARANCE + 0.001, MAX_RUN_UP, 0.003):
        inside = any(points[:, 0].min() < x < points[:, 0].max() for points in beside)
        gap = distance_to_rectangle(np.vstack(beside) - (x, lane), half)
        if not inside and gap >= LANDING_CLEARANCE:
            return float(x)
    return None


def _shoved(
    local: list[Array], start: float, end: float, lane: float, half: Array
) -> dict[int, float]:
    """How far each outline could be moved, by the fingers or by what they push ahead."""
    ways: dict[int, float] = {}
    fronts = [(start, end + half[0], lane - half[1], lane + half[1])]
    while fronts:
        back, front, right, left = fronts.pop()
        for index, points in enumerate(local):
            x, y = points.T
            met = x[(x > back) & (x < front) & (y > right) & (y < left)]
            if index not in ways and len(met):
                ways[index] = min(front - met.min(), end - start)
                fronts.append((x.mean(), x.max() + ways[index], y.min(), y.max()))
    return ways
