"""The only way from the task to the drivers: every motion is watched, and every wait ends."""

import threading
from collections.abc import Callable, Sequence

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array
from lego_sorter.execution import faults
from lego_sorter.execution.guard import ContactGuard
from lego_sorter.execution.joint_states import Stillness
from lego_sorter.execution.ports import Answer, MotionPorts, Request
from lego_sorter.execution.tracking import ARRIVED, START_TOLERANCE, Motion
from lego_sorter.motion.timing import Limits
from lego_sorter.motion.trajectory import Trajectory

SETTLE_TIME = 2.0  # seconds past a trajectory's end for the arm to arrive
ACCEPT_TIME = 3.0  # wall seconds for a driver to take a goal
ANSWER_TIME = 15.0  # wall seconds for a look or a grouping; the extractor gives up before this
CONFIRM_TIME = 1.0  # wall seconds for a driver to confirm a cancel
JAWS_RESPOND = 0.3  # wall seconds within which jaws that have a goal are seen to move
WATCH_PERIOD = 0.02  # wall seconds between a node's calls of `check`, while the task computes
TOUCH_FORCE = 10.0  # newtons that end a probe: well over the estimate's ripple and noise
TOUCH_HOLD = 0.2  # seconds for which a probe stays pressed
JAW_COUNT = 0.000402  # metres: one step of a Robotiq 2F-85's 8-bit position
JAWS_ARRIVED = 2.5 * JAW_COUNT  # it truncates its goal to a count, and may stop a count short
JAW_JITTER = 1.5 * JAW_COUNT  # jaws at rest may flicker by a count
# Seconds for which closing jaws must stand still: with the driver's word that they have stalled,
# and without it, since jitter can keep its action from ever ending.
JAWS_STILL, JAWS_STILL_UNCONFIRMED = 0.08, 0.5
# Jaws that stop within so many metres of the object's measured width have met it: less will do.
AS_EXPECTED, JAWS_STILL_AS_EXPECTED = 0.002, 0.04


class Supervisor:
    """Serves one sort. Once it has halted it sends nothing more, but to hold the jaws.

    `halt` and `check` may be called from any thread.
    """

    def __init__(self, cell: Cell, ports: MotionPorts, spent: dict[str, float]) -> None:
        self._cell, self._ports, self._spent = cell, ports, spent
        self.limits = Limits.of(cell)  # any thread may replace them, for the motions that follow
        self._lock = threading.RLock()
        self._halted: Exception | None = None
        self._motion: Motion | None = None
        self._jaws: Request[None] | None = None
        self._jaw_target = 0.0
        self._arrest: Request[None] | None = None
        self._jaws_left_at: float | None = None  # their width at a halt with no goal to cancel
        self._guard = ContactGuard(cell, ports)
        self.watching = False  # set once the joint states are known to arrive

    def joints(self) -> Array:
        """The arm's newest joint positions, in radians, A1 first."""
        return self._ports.joint_states.read(self._cell.arm.joints).positions

    def jaw_width(self) -> float:
        """The newest distance between the fingers, in metres."""
        gripper = self._cell.gripper
        return gripper.width_at(self._ports.joint_states.read([gripper.joint]).positions[0])

    @property
    def jaws_bound_for(self) -> float:
        """The width that they are on their way to, or else have."""
        return self._jaw_target if self._jaws else self.jaw_width()

    @property
    def feels_contact(self) -> bool:
        """Whether the contact guard is live."""
        return self._guard.live

    def halt(self, cause: Exception) -> None:
        """Cancel whatever moves. A finished grip is left as it is."""
        with self._lock:
            if self._halted is None:
                self._halted = cause
                for request in self._moving():
                    request.cancel()

    def check(self) -> None:
        """Halt if the joint states, the arm or a driver say that something is wrong."""
        with self._lock:
            if self.watching and self._halted is None and (fault := self._fault()):
                self.halt(fault)
            if self._halted and self._jaws_may_run_on():
                self._arrest_jaws()

    def raise_if_halted(self) -> None:
        self.check()
        if self._halted:
            raise self._halted

    def give_up(self, cause: Exception) -> Exception:
        """Halt, and wait for the drivers to confirm it. Returns `cause`, or a graver one."""
        self.halt(cause)
        began = self._ports.steady()
        while (waited := self._ports.steady() - began) < CONFIRM_TIME:
            self.check()
            if not (self._moving() or (waited < JAWS_RESPOND and self._jaws_may_run_on())):
                break
            self._ports.idle()
        if self._motion and not self._motion.request.done:
            return faults.CancelUnconfirmed(cause)
        return cause

    def ask(self, request: Request[Answer], node: str, activity: str) -> Answer:
        """Wait for a node's answer. The time is booked under `activity`."""
        late = faults.NoAnswer(node, ANSWER_TIME)
        self._wait(lambda: request.done, activity, ANSWER_TIME, late, self._ports.steady)
        if request.error:
            raise faults.RequestFailed(request.error)
        return request.answer

    def pause(self, seconds: float) -> None:
        until = self._ports.now() + seconds
        self._wait(lambda: self._ports.now() >= until, "pauses", np.inf, Fault(), self._ports.now)

    def start_arm(
        self, trajectory: Trajectory, jaws_due: float = np.inf, opening: float = 0.0
    ) -> None:
        """Send a trajectory. The jaws must be `opening` wide `jaws_due` seconds into it."""
        self._await_zero()
        measured = self.joints()
        if np.abs(measured - trajectory.positions[0]).max() > START_TOLERANCE:
            raise faults.UncommandedMotion
        trajectory = self.limits.enforced(trajectory.starting_at(measured))
        times = np.linspace(0, trajectory.duration, 2 + int(trajectory.duration / 0.01))
        path = trajectory.spline(times)
        with self._lock:
            self.raise_if_halted()
            self._guard.zero(times, path)
            self._motion = Motion(self._ports.move_arm(trajectory), times, path, jaws_due, opening)

    def near_end(self, seconds: float) -> None:
        """Wait until the arm is where it should be so long before its end, or nearer."""
        motion = self._motion
        assert motion is not None
        self._await_acceptance(motion.request, "arm")
        short = np.abs(motion.path - motion.path[-1]).max(axis=1)
        radians = max(np.interp(motion.times[-1] - seconds, motion.times, short), ARRIVED)

        def near() -> bool:
            return bool(np.abs(self.joints() - motion.path[-1]).max() < radians)

        late, allowed = faults.ArmNotArrived(), motion.times[-1] + SETTLE_TIME
        self._wait(near, "arm", allowed, late, self._ports.now)
        with self._lock:
            self.raise_if_halted()
            motion.jaws_due = np.inf

    def finish_arm(self) -> None:
        """Wait until the driver has ended the trajectory, and the arm is really there."""
        motion = self._motion
        assert motion is not None
        self._await_acceptance(motion.request, "arm")
        late = faults.GoalNeverEnded("arm")
        allowed = motion.times[-1] + SETTLE_TIME
        self._wait(lambda: motion.request.done, "arm", allowed, late, self._ports.now)

        # A controller may report success before the arm is there.
        def arrived() -> bool:
            return bool(np.abs(self.joints() - motion.path[-1]).max() < ARRIVED)

        self._wait(arrived, "arm", SETTLE_TIME, faults.ArmNotArrived(), self._ports.now)
        self._end_motion()

    def move_arm(self, trajectory: Trajectory) -> None:
        self.start_arm(trajectory)
        self.finish_arm()

    def probe(self, towards: Trajectory, back_from: Callable[[Array], Trajectory]) -> Array | None:
        """Move slowly down until the tool is pushed up by TOUCH_FORCE, and come back.

        `back_from` plans the way back from the joints at the stop. Returns the tool's position and
        the upward force (n, 4) all along, or None if nothing was touched.
        """
        self.start_arm(towards)
        motion = self._motion
        assert motion is not None
        with self._guard.probing() as felt:

            def touched() -> bool:
                return bool(felt) and felt[-1][1] > TOUCH_FORCE

            self._await_acceptance(motion.request, "arm")
            late, allowed = faults.GoalNeverEnded("arm"), motion.times[-1] + SETTLE_TIME
            self._wait(
                lambda: touched() or motion.request.done, "arm", allowed, late, self._ports.now
            )
            motion.cut_short = touching = touched()
            if touching:
                motion.request.cancel()
                self._wait(
                    lambda: motion.request.done, "arm", ACCEPT_TIME, late, self._ports.steady
                )
            self.pause(TOUCH_HOLD)
            self._end_motion()
            self.move_arm(back_from(self.joints()))
        joints, forces = zip(*felt, strict=True)
        tips = self.limits.kinematics.base_from_tool(np.array(joints))[:, :3, 3]
        return np.column_stack([tips, forces]) if touching else None

    def start_jaws(self, width: float, gripping: bool = False) -> Request[None]:
        """Send the jaws towards `width`, in metres, once their last goal has ended.

        Returns when any motion of the arm has ended too.
        """
        if earlier := self._jaws:  # some drivers take a goal during another for an emergency
            late = faults.GoalNeverEnded("gripper")
            self._wait(
                lambda: earlier.done, "gripper", self._cell.gripper.timeout, late, self._ports.now
            )
        with self._lock:
            self.raise_if_halted()
            self._jaws = request = self._ports.move_jaws(width, gripping)
            self._jaw_target = width
        self._await_acceptance(request, "gripper")
        if self._motion:
            self.finish_arm()
        return request

    def finish_jaws(self, within: float = JAWS_ARRIVED) -> None:
        """Wait until they are so many metres from where they were sent."""

        def near() -> bool:
            return abs(self.jaw_width() - self._jaw_target) < within

        late = faults.JawsNotOpened(self._jaw_target)
        self._wait(near, "gripper", self._cell.gripper.timeout, late, self._ports.now)

    def open_jaws(self, width: float) -> None:
        self.start_jaws(width)
        self.finish_jaws()

    def loosen_jaws(self, width: float, enough: float) -> None:
        """Send them towards `width`, and wait only until they are wider than `enough`."""
        self.start_jaws(width)

        def loose() -> bool:
            return self.jaw_width() > enough or self._jaws_there()

        late = faults.JawsNotOpened(width)
        self._wait(loose, "gripper", self._cell.gripper.timeout, late, self._ports.now)

    def close_jaws(self, may_hold: bool = False, expected: float = np.inf) -> float:
        """Close as far as they go, and return the width at which they settle.

        Jaws that `may_hold` something already need not move, even if their goal never ends.
        `expected` is the width of what they are to grip.
        """
        gripper, before = self._cell.gripper, self.jaw_width()
        request = self.start_jaws(gripper.min_width, gripping=True)
        stillness = Stillness(JAW_JITTER)

        def settled() -> bool:
            width = self.jaw_width()
            still = stillness.seconds(width, self._ports.joint_states.read([gripper.joint]).stamp)
            moved = before - width > 2 * JAW_JITTER
            if moved and abs(width - expected) < AS_EXPECTED:
                return still >= JAWS_STILL_AS_EXPECTED
            if request.done and moved:
                return still >= JAWS_STILL
            return (request.done or moved or may_hold) and still >= JAWS_STILL_UNCONFIRMED

        self._wait(settled, "gripper", gripper.timeout, faults.JawsNotClosed(), self._ports.now)
        self._jaws = None  # cancelling a goal that is still open would loosen the grip
        return self.jaw_width()

    def _await_zero(self) -> None:
        """Wait for torques from an arm at rest. Silent ones end this wait, as they end any."""
        self._wait(self._guard.can_zero, "arm", np.inf, Fault(), self._ports.now)

    def _end_motion(self) -> None:
        with self._lock:
            self._motion = None
            self._guard.came_to_rest()

    def _await_acceptance(self, request: Request[None], part: faults.Part) -> None:
        late = faults.GoalNotAccepted(part, ACCEPT_TIME)
        self._wait(lambda: request.accepted, part, ACCEPT_TIME, late, self._ports.steady)

    def _wait(
        self,
        ready: Callable[[], bool],
        activity: str,
        seconds: float,
        late: Fault,
        clock: Callable[[], float],
    ) -> None:
        """Poll `ready` while watching the cell. Raises `late` after `seconds` on `clock`."""
        deadline, began = clock() + seconds, self._ports.now()
        while True:
            overdue, is_ready = clock() > deadline, ready()
            self.raise_if_halted()
            if is_ready:
                self._spent[activity] += self._ports.now() - began
                return
            if overdue:
                raise late
            self._ports.idle()

    def _moving(self) -> list[Request[None]]:
        requests = [self._motion.request if self._motion else None, self._jaws, self._arrest]
        return [request for request in requests if request and not request.done]

    def _jaws_may_run_on(self) -> bool:
        """A Robotiq's controller ends every goal at once, and the jaws travel on without one."""
        jaws = self._jaws
        return bool(jaws and jaws.done and not jaws.error and not self._jaws_there())

    def _arrest_jaws(self) -> None:
        """Once they are seen to move, send them to where they are. Jaws that grip do not move."""
        width = self.jaw_width()
        if self._jaws_left_at is None:
            self._jaws_left_at = width
        elif abs(width - self._jaws_left_at) > JAW_JITTER:
            self._jaws, self._arrest = None, self._ports.move_jaws(width, False)

    def _jaws_there(self) -> bool:
        return self._jaws_at(self._jaw_target)

    def _jaws_at(self, width: float) -> bool:
        return abs(self.jaw_width() - width) < JAWS_ARRIVED

    def _fault(self) -> Fault | None:
        arm, states = self._cell.arm, self._ports.joint_states
        joints: dict[faults.Part, Sequence[str]] = {
            "arm": arm.joints,
            "gripper": [self._cell.gripper.joint],
        }
        if rivalry := self._ports.rival_publisher():
            return faults.RivalPublisher(rivalry)
        for part, names in joints.items():
            if self._ports.steady() - states.read(names).received > arm.silence:
                return faults.StaleJointStates(part, arm.silence)
        motion, jaws = self._motion, self._jaws
        if jaws and jaws.error:
            return faults.RequestFailed(jaws.error)
        if motion and motion.request.error and not motion.cut_short:
            return faults.RequestFailed(motion.request.error)
        if motion and (off_path := motion.follow(states.read(arm.joints))):
            return off_path
        if (
            motion
            and motion.times[motion.index] > motion.jaws_due
            and not self._jaws_at(motion.opening)
        ):
            return faults.JawsNotReady()
        running_on = self._jaws_may_run_on()
        return self._guard.fault(motion, jaws_moving=bool(jaws and not jaws.done) or running_on)
