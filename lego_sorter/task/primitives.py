"""Motion primitives: reach, grip, carry, release, push and hover."""

from contextlib import suppress

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, Box, pointing_down, transform
from lego_sorter.cell.height_map import TALLEST
from lego_sorter.execution.faults import JawsUnmoved
from lego_sorter.execution.supervisor import JAW_JITTER, JAWS_ARRIVED, Supervisor
from lego_sorter.motion.body import Hand
from lego_sorter.motion.collision import MARGIN
from lego_sorter.motion.drops import LOOSENING
from lego_sorter.motion.failures import NoPosture, NoRoute
from lego_sorter.motion.grasps import MAX_OVERHANG, Grasp
from lego_sorter.motion.look_pose import look_pose, side_poses
from lego_sorter.motion.margins import least_tip_height, table_error
from lego_sorter.motion.pushes import Push
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.motion.terrain import Terrain
from lego_sorter.motion.trajectory import Trajectory
from lego_sorter.state.ambiguity import ONE_STUD
from lego_sorter.state.ledger import Ledger
from lego_sorter.state.track import Track

EMPTY = 0.0015  # metres: jaws this near to shut hold nothing
TOO_WIDE = 0.004  # wider by more than a plate is mismeasured, the jaws have caught a second object
TOO_NARROW = 0.6  # of the object's width: they have caught a corner, or something else
# Of the width of what is no brick: the rest may be its shadow, a screw's head, or the face of a
# plate that stands on its edge.
VAGUE = 0.5
SLIP = 0.002  # jaws that close by this much on the way may have lost the object
UNMOVED = 0.008  # radians from where the jaws were told to open
# Seconds before an approach's end at which the jaws are told to close. They have crossed no more
# than their spare room when the arm arrives.
JAWS_SET_OFF = 0.028
JAW_DELAY = 0.15  # seconds that a gripper may take to get going
JAWS_READY_ABOVE = 0.013  # metres over the objects' tops
HOVER_ABOVE = 0.014
# Metres to stay above before the first look, each tried if the start allows no higher one.
BLIND_LEVELS = (TALLEST, 0.15, 0.1, 0.05)
HOVER_TIME = 1.0  # seconds
BACK_OFF = 0.003  # metres after a push, so that the fingers rise without dragging


class Primitives:
    """Plans each primitive, and runs it through the supervisor. Lengths are metres."""

    def __init__(
        self, cell: Cell, planner: RoutePlanner, supervisor: Supervisor, ledger: Ledger
    ) -> None:
        self._cell, self._planner, self._supervisor = cell, planner, supervisor
        self._ledger = ledger

    def hand(self, opening: float = 0.0) -> Hand:
        """The jaws as they are, or as wide as `opening`, with whatever they may hold."""
        width = max(self._supervisor.jaw_width(), self._supervisor.jaws_bound_for)
        grip = self._ledger.grip
        carried = grip.grasp.carried if grip.grasp else None
        if carried is None and not grip.known_empty:
            carried = self._unknown_box(width)
        return Hand(max(opening, width), carried)

    def _unknown_box(self, width: float) -> Box:
        """Around the biggest load that jaws this far apart may hold, in the tool's frame."""
        height = self._planner.kinematics.base_from_tool(self._supervisor.joints())[2, 3]
        # It does not reach into the table.
        below = np.clip(height - self._cell.table.height, 0, MAX_OVERHANG * width)
        above = self._cell.tool.finger[2]
        size = np.array([self._cell.gripper.max_width, width, above + below])
        return Box("what the jaws may hold", transform((0, 0, (below - above) / 2)), size)

    def move_to(self, goals: Array, terrain: Terrain, opening: float = 0.0) -> None:
        """Go to the quickest of the joint vectors `goals` (n, 7), with room for `opening`."""
        start, hand = self._supervisor.joints(), self.hand(opening)
        self._supervisor.move_arm(self._planner.route(start, goals, hand, terrain=terrain))

    def move_to_look_pose(self, terrain: Terrain | None) -> None:
        """`terrain` is None if nothing is known of the table."""
        self._move_to_view(look_pose(self._cell)[None], terrain)

    def move_to_side_pose(self, terrain: Terrain | None) -> bool:
        """Go to the nearer place for a second view. Returns whether either can be reached."""
        try:
            self._move_to_view(side_poses(self._cell), terrain)
        except NoRoute:
            return False
        return True

    def _move_to_view(self, goals: Array, terrain: Terrain | None) -> None:
        if terrain is None:
            for level in BLIND_LEVELS:
                with suppress(NoRoute):
                    return self.move_to(goals, Terrain(level))
        return self.move_to(goals, terrain or Terrain.low(self._cell))

    def start_descent(self, approach: Trajectory, opening: float, terrain: Terrain) -> None:
        """Set the jaws on the way down to the table, with as much of a start as they need."""
        supervisor = self._supervisor
        tips = self._planner.kinematics.base_from_tool(approach.positions)[:, :3, 3]
        top = terrain.top_near(tips[-1, :2], self._cell.gripper.max_width)
        high = tips[:, 2] > self._cell.table.height + top + JAWS_READY_ABOVE
        bound_for = supervisor.jaws_bound_for
        change = abs(bound_for - opening)
        due = approach.times[high][-1] if high[0] else 0.0
        on_the_way = (due - JAW_DELAY) * self._cell.gripper.speed  # metres that they can close
        if on_the_way < JAWS_ARRIVED:
            if abs(supervisor.jaw_width() - bound_for) + change > JAWS_ARRIVED / 2:
                supervisor.open_jaws(opening)
            return supervisor.start_arm(approach)
        if change > JAWS_ARRIVED / 2:  # first, so that no delay in sending it can make them late
            supervisor.start_jaws(opening)
            supervisor.finish_jaws(within=on_the_way)
        return supervisor.start_arm(approach, due, opening)

    def rise(self, terrain: Terrain) -> None:
        """Lift the fingers from among the objects, where they must not change their opening."""
        start = self._supervisor.joints()
        tips = self._planner.kinematics.base_from_tool(start)[:3, 3]
        height = tips[2] - self._cell.table.height
        top = terrain.top_near(tips[:2], self._cell.gripper.max_width)
        if height < top + MARGIN:
            up = np.array([0, 0, top + JAWS_READY_ABOVE - height])
            self._supervisor.move_arm(self._planner.straight(start, up, self.hand()))

    def close_on(self, target: Track, grasp: Grasp) -> bool:
        """Whether the jaws then hold the target and nothing else. If not, they open again."""
        self._ledger.closing(target, grasp)
        before = self._supervisor.jaw_width()
        width = self._supervisor.close_jaws(before < grasp.width + TOO_WIDE, grasp.width)
        if abs(width - before) < JAW_JITTER and abs(before - grasp.opening) < JAWS_ARRIVED:
            raise JawsUnmoved  # a Robotiq's driver goes on reporting when its link is lost
        seen = target.measured
        is_vague = self._ledger.tracker.scrutiny.by_kind or (
            seen.clump and (seen.is_faint or grasp.width < ONE_STUD)
        )
        least = grasp.width * VAGUE if is_vague else grasp.width
        if self._least_width(least) < width < grasp.width + TOO_WIDE:
            self._ledger.gripped(width)
            return True
        self._supervisor.open_jaws(grasp.opening)
        return False

    def still_holds(self) -> bool:
        """Whether the jaws are at the width at which they settled on the object.

        If it has turned between them, they rest at a smaller one.
        """
        gripped, width = self._ledger.grip.width, self._supervisor.jaw_width()
        assert gripped is not None
        if not self._least_width(gripped) < width < gripped - SLIP:
            return abs(width - gripped) < SLIP
        self._supervisor.pause(JAW_DELAY)
        if rests := abs(self._supervisor.jaw_width() - width) < JAW_JITTER:
            self._ledger.gripped(width)
        return rests

    def _least_width(self, width: float) -> float:
        return max(self._cell.gripper.min_width + EMPTY, TOO_NARROW * width)

    def is_at_release(self) -> bool:
        """Whether the jaws were told to open over the bin, and the arm has not left since."""
        joints = self._ledger.grip.released_at
        return joints is not None and np.abs(self._supervisor.joints() - joints).max() < UNMOVED

    def has_let_go(self) -> bool:
        """Whether the jaws have opened, over the bin."""
        width = self._ledger.grip.width
        opened = width is not None and self._supervisor.jaw_width() > width + SLIP
        return opened and self.is_at_release()

    def release(self) -> None:
        """Returns once the load falls. The jaws open on, and the arm may leave meanwhile."""
        self._supervisor.loosen_jaws(self._loosened(), self._supervisor.jaw_width() + 2 * SLIP)

    def unknown_load(self) -> float:
        """The width of what jaws with an unknown past hold, found by closing them; 0 if nothing."""
        if self._ledger.grip.known_empty:
            return 0.0
        self.rise(Terrain.low(self._cell))
        gripper = self._cell.gripper
        narrowest, widest = gripper.min_width + EMPTY, gripper.max_width - EMPTY
        may_hold = narrowest < self._supervisor.jaw_width() < widest
        if may_hold and (width := self._supervisor.close_jaws(may_hold)) > narrowest:
            return width
        self._ledger.jaws_emptied()
        return 0.0

    def set_down(self, spot: Array, terrain: Terrain) -> None:
        """Release the load on the table at `spot`, x and y in the base frame."""
        hanging = MAX_OVERHANG * self._supervisor.jaw_width() + table_error(self._cell, spot)
        at = (*spot, least_tip_height(self._cell, spot) + hanging)
        poses = np.array([pointing_down(at, yaw) for yaw in np.radians(range(0, 360, 45))])
        self.move_to(self._planner.postures(poses), terrain, self._loosened())
        self._supervisor.open_jaws(self._loosened())
        self._ledger.jaws_emptied()

    def hover(self, grasp: Grasp, terrain: Terrain) -> None:
        top = terrain.top_near(grasp.position, self._cell.gripper.max_width)
        height = self._cell.table.height + top + HOVER_ABOVE
        self.move_to(self._planner.postures(grasp.tool_poses(height)), terrain, grasp.opening)
        self._supervisor.open_jaws(grasp.opening)
        self._supervisor.pause(HOVER_TIME)

    def plan_push(self, push: Push, start: Array, hand: Hand, terrain: Terrain) -> list[Trajectory]:
        """The approach from the joints `start`, and the stroke. Raises NoRoute."""
        planner, shut = self._planner, Hand(self._cell.gripper.min_width)
        goals = planner.postures(push.tool_poses())
        # The jaws shut on the way, and have done so before they are among the objects.
        approach = planner.route(start, goals, hand, terrain=terrain, landing=True)
        offsets = push.offsets
        forth = planner.along(approach.end, offsets, shut, push.speed, terrain=terrain)
        if not planner.can_rise(forth.end, terrain):
            raise NoRoute(NoPosture())
        if push.rise:  # they are on their way out already
            return [approach, forth]
        back = planner.straight(forth.end, -BACK_OFF * offsets[0] / np.hypot(*offsets[0, :2]), shut)
        return [approach, forth.then(back)]

    def finish_push(self, motions: list[Trajectory]) -> None:
        """Of a push whose approach has been started, if there is one."""
        if motions:
            self._supervisor.finish_arm()
            self._supervisor.move_arm(motions[1])

    def _loosened(self) -> float:
        """The opening at which what is held falls out."""
        width = self._supervisor.jaw_width() + LOOSENING
        return min(width, self._cell.gripper.max_width)
