"""Where no grasp fits: a stroke of the closed fingers that moves objects apart.

Metres and radians. Within a stroke, x runs along it and y across it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, about_z, pointing_down
from lego_sorter.cell.height_map import NOBODY
from lego_sorter.motion.grasps import PLATE, Shape
from lego_sorter.motion.margins import TRACKING, SideMargins, least_tip_height
from lego_sorter.motion.occupancy import Occupancy, half_extents, upper_tiers

PUSH_DEPTH = 0.042  # that the fingers go on after they meet the object: room for a finger
PUSH_SPEED = 0.25  # m/s: a brick slides no more than 6 mm, even if the fingers stop dead
# What stands higher than the pads may be struck by the underside of the fingers' roots.
GENTLE_SPEED = 0.12
# The share of their way by which fingers rise where pieces lie deep: a brick's friction on a table.
CLIMB = 0.5
SHOVE_OFF = 0.024  # that fingers go on level, to take a piece off a 2x2 by its diagonal
SLACK = 0.003  # by which a ceiling usually lies above the thing itself
MAX_RUN_UP = 0.06
EDGE_ROOM = 0.008  # left between whatever is pushed and the edge of the work area
SWING = 0.015  # by which what is pushed off its middle may turn aside
VEER = 0.5  # metres that a pushed piece may slide aside, for each metre that it goes ahead
DIRECTIONS = np.radians(np.arange(0, 360, 22.5))
AIMS = (-0.8, -0.5, 0.5, 0.8)  # across the stroke, as shares of the object's half extent
FINGER_ROOM = 0.018  # between two objects, from which more is no gain
NEAR = 0.15  # from an object: what is farther has no part in a push of it
BIG = 0.015, 0.06  # height and length. Pressed together, a few such would pass for an obstacle.
WHOLE_AIMS = (-0.9, 0.0, 0.9)
SAME_START, SAME_WAY = 0.012, 0.9  # metres, and a cosine
WAY_STEP = 0.01  # between the points of a stroke's way
EDGE_TAKEN = 0.005  # of an object by the fingers, where a seam may run down its middle


@dataclass(frozen=True, eq=False)
class Push:
    start: Array  # of the tool, on the table
    stroke: Array
    height: float  # the tool's z
    broadside: bool  # with the back of a finger, and not with the edges of both
    swept: Array  # points (n, 2) around all that it shoves, where that lies and may end
    speed: float = PUSH_SPEED
    is_rake: bool = False
    rise: float = 0.0  # of the tips, by its end. They stay level until they must climb to that.
    climb: float = CLIMB

    @property
    def offsets(self) -> Array:
        """Points (n, 3) on the tool's way, from its start."""
        length = np.hypot(*self.stroke)
        shares = np.linspace(0, 1, 4 + int(length / WAY_STEP))[1:]
        rises = (self.rise - self.climb * length * (1 - shares)).clip(0)
        return np.column_stack([np.outer(shares, self.stroke), rises])

    def is_like(self, other: "Push") -> bool:
        """Whether it sets off from about the same place, the same way."""
        cosine = self.stroke @ other.stroke / np.hypot(*self.stroke) / np.hypot(*other.stroke)
        return bool(np.hypot(*(self.start - other.start)) < SAME_START and cosine > SAME_WAY)

    def tool_poses(self) -> Array:
        yaw = np.arctan2(self.stroke[1], self.stroke[0]) + self.broadside * np.pi / 2
        at = (*self.start, self.height)
        return np.array([pointing_down(at, yaw + turn) for turn in (0, np.pi)])


def push_options(
    shape: Shape,
    owner: int,
    occupancy: Occupancy,
    cell: Cell,
    sides: SideMargins,
    lengthwise: bool = False,
    broadside: bool = False,
    shearing: bool = False,
    whole: bool = False,
    over: bool = False,
) -> list[Push]:
    """Strokes that shear an end off an object or a heap, or else a side; the best first.

    The fingers' edges are stiffer, but `broadside` the gripper passes closer to a tall thing.
    With `shearing` there are only strokes that run exactly that way, and take only an edge. An
    object that is known to be `whole` is pushed any way that takes it from its neighbours. Strokes
    through a deep heap climb. With `over` they pass above a plate, and shove what lies on it off.
    """
    scored, occupancy = [], occupancy.around(shape.position, NEAR + shape.length / 2)
    aims = WHOLE_AIMS if whole else (0.0,) if over and shape.outline is None else AIMS
    for direction in DIRECTIONS + shape.yaw:
        astray = abs(np.cos(direction - shape.yaw + lengthwise * np.pi / 2))
        if shearing and astray > 0.1:
            continue
        lanes = _Lanes(shape, owner, occupancy, cell, sides, direction, broadside, whole)
        for aim in lanes.edges() if shearing else aims:
            if found := lanes.stroke(aim, over):
                scored.append((found[0] + (0 if whole else astray - 0.3 * abs(aim)), found[1]))
    return [push for _, push in sorted(scored, key=lambda pair: pair[0])]


def _room(points: Array, others: Array) -> float:
    """The distance between two sets of points, as a share of FINGER_ROOM, up to 1."""
    low, high = points.min(axis=0) - FINGER_ROOM, points.max(axis=0) + FINGER_ROOM
    near = others[((others > low) & (others < high)).all(axis=1)]
    return float(cdist(points, near).min(initial=FINGER_ROOM) / FINGER_ROOM)


class _Lanes:
    """The parallel strokes at an object in one direction."""

    def __init__(
        self,
        shape: Shape,
        owner: int,
        occupancy: Occupancy,
        cell: Cell,
        sides: SideMargins,
        direction: float,
        broadside: bool,
        whole: bool,
    ) -> None:
        self._cell, self._cells, self._origin = cell, occupancy, np.array(shape.position)
        self._turn = about_z(direction)[:2, :2]
        self._x, self._y = self._turn.T @ (occupancy.points - self._origin).T
        self._own = (occupancy.owners == owner) & ~occupancy.unseen
        self._extent = np.abs(self._y[self._own]).max(initial=EDGE_TAKEN / 2)
        self._fixed = occupancy.owners == NOBODY
        self._half = half_extents(cell, cell.gripper.min_width, broadside)[0]
        self._margins = sides.along(shape.position, direction + np.array([0, np.pi / 2])) + TRACKING
        height = float(least_tip_height(cell, self._origin))
        self._tiers = upper_tiers(cell, self._origin, height, cell.gripper.min_width, broadside)
        self._is_big = whole and shape.height > BIG[0] and shape.length > BIG[1]
        self._broadside, self._whole = broadside, whole
        # What could reach the gripper's body is no more to be touched than an obstacle.
        self._tall = occupancy.ceilings > self._tiers[0][0]
        self._fixed |= np.isin(occupancy.owners, np.unique(occupancy.owners[self._tall]))
        # Of that, what a piece must not be pushed near. The edge of the view is not.
        outside = cell.table.work_area.depth_of(occupancy.points) < 0
        self._in_reach = self._fixed & ~(outside & occupancy.unseen)

    def edges(self) -> tuple[float, float]:
        """The aims at which the fingers take EDGE_TAKEN of either edge."""
        aim = 1 + (self._half[1] - EDGE_TAKEN) / self._extent
        return -aim, aim

    def stroke(self, aim: float, over: bool) -> tuple[float, Push] | None:
        """The cost of the stroke in a lane, and the stroke; None if it is not safe."""
        x, y = self._x[self._own], self._y[self._own]
        lane = aim * self._extent
        met = x[np.abs(y - lane) < self._half[1]]
        if not len(met):
            return None
        contact = met.min() - self._half[0]
        end = contact + PUSH_DEPTH
        landing = self._landing(contact, lane)
        if landing is None:
            return None
        if (self._in_the_way(lane, landing, end) & self._fixed).any():
            return None
        shoved = self._shoved(landing, end, lane)
        if not shoved or (self._is_big and len(shoved) > 1):
            return None
        area, forward = self._cell.table.work_area, self._turn[:, 0]
        veers = forward + np.outer((-VEER, VEER), self._turn[:, 1])
        points, owners = self._cells.points, self._cells.owners
        ends = [points[owners == k] + veer * way for k, way in shoved for veer in veers]
        spare = area.depth_of(np.vstack(ends)).min() - EDGE_ROOM
        moved = np.isin(owners, [k for k, _ in shoved])
        after = np.vstack([points[owners == k] + forward * way for k, way in shoved])
        crowding = self._crowding(PUSH_DEPTH)
        # What lies at the edge already may go further in.
        before = area.depth_of(points[moved]).min()
        inwards = before < EDGE_ROOM and area.depth_of(after).min() > before + EDGE_ROOM / 2
        if (spare < 0 and not inwards) or crowding > self._crowding(0):
            return None
        start = self._origin + self._turn @ (landing, lane)
        stroke = forward * (end - landing)
        height = float(least_tip_height(self._cell, [start, start + stroke]).max())
        swept = np.vstack([*ends, points[moved]])
        others = points[~moved & ~self._cells.unseen][::2]
        gain = _room(after[::3], others) - _room(points[moved][::3], others)
        cost = 0.3 * len(shoved) + max(1 - spare / SWING, 0) + 8 * crowding - 2 * gain
        is_deep = self._cells.ceilings[moved].max() > self._tiers[-1][0] + SLACK
        speed = GENTLE_SPEED if is_deep else PUSH_SPEED
        rise = CLIMB * PUSH_DEPTH if is_deep and not self._whole else 0.0
        if over:
            height, rise = height + PLATE, rise or CLIMB * (PUSH_DEPTH - SHOVE_OFF)
        return cost, Push(start, stroke, height, self._broadside, swept, speed, rise=rise)

    def _crowding(self, way: float) -> float:
        """The share of the room for the gripper that tall things take, `way` along the stroke."""
        needed = np.hypot(*self._tiers[0][1]) + EDGE_ROOM
        distances = np.hypot(self._x[self._tall] - way, self._y[self._tall])
        return 1 - float(distances.min(initial=needed) / needed)

    def _in_the_way(self, lane: float, first: float, last: float) -> Array:
        """The cells that the gripper would meet, with the tool anywhere from x = first to last."""
        aside = np.abs(self._y - lane) - self._margins[1]
        ahead = np.abs(self._x - (first + last) / 2) - (last - first) / 2 - self._margins[0]
        met = (ahead < self._half[0]) & (aside < self._half[1])
        for clears, half in self._tiers:
            met |= (ahead < half[0]) & (aside < half[1]) & (self._cells.ceilings > clears)
        return met

    def _landing(self, contact: float, lane: float) -> float | None:
        """The nearest place before `contact` at which the fingers can come down."""
        places = contact - self._margins[0] - np.arange(0.001, MAX_RUN_UP, 0.003)
        aside = np.abs(self._y - lane) - self._margins[1]
        free = np.ones(len(places), bool)
        for clears, half in [(-np.inf, self._half), *self._tiers]:
            beside = self._x[(aside < half[1]) & (self._cells.ceilings > clears)]
            free &= (np.abs(beside[:, None] - places) >= half[0] + self._margins[0]).all(axis=0)
        return float(places[free][0]) if free.any() else None

    def _shoved(self, start: float, end: float, lane: float) -> list[tuple[int, float]]:
        """Each object that the fingers, or what they push ahead, could move, and how far.

        Empty if one of those could meet what must not be touched.
        """
        x, y, owners = self._x, self._y, self._cells.owners
        fixed_x, fixed_y = x[self._in_reach], y[self._in_reach]
        room = max(EDGE_ROOM, self._margins.max())
        ways: dict[int, float] = {}
        fronts = [(start, end + self._half[0], lane - self._half[1], lane + self._half[1])]
        while fronts:
            back, front, right, left = fronts.pop()
            ahead = (fixed_x > back) & (fixed_x < front + room)
            if (ahead & (fixed_y > right - room) & (fixed_y < left + room)).any():
                return []
            beside = self._margins[1]
            met = (x > back) & (x < front) & (y > right - beside) & (y < left + beside)
            for owner in set(owners[met].tolist()) - set(ways):
                own = owners == owner
                ways[owner] = way = min(front - x[met & own].min(), end - start)
                fronts.append((x[own].mean(), x[own].max() + way, y[own].min(), y[own].max()))
        return list(ways.items())
