"""The only way from the task to the drivers: every motion is watched, and every wait ends."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array
from lego_sorter.execution import faults
from lego_sorter.execution.joint_states import Stillness
from lego_sorter.execution.ports import Answer, MotionPorts, Request
from lego_sorter.motion.timing import Limits
from lego_sorter.motion.trajectory import Trajectory

ARRIVED = 0.001  # radians on every joint: under a millimetre at the tool
START_TOLERANCE = 2 * ARRIVED
OFF_PATH = 0.05  # radians from the nearest point of the path
MAX_LAG = 0.5  # seconds by which the arm may trail its trajectory
SET_OFF_TIME = 2.0  # seconds for it to set off
SETTLE_TIME = 2.0  # seconds past a trajectory's end for the arm to arrive
ACCEPT_TIME = 3.0  # wall seconds for a driver to take a goal
ANSWER_TIME = 15.0  # wall seconds for a look or a grouping; the extractor gives up before this
CONFIRM_TIME = 1.0  # wall seconds for a driver to confirm a cancel
WATCH_PERIOD = 0.02  # wall seconds between a node's calls of `check`, while the task computes
JAWS_ARRIVED = 0.0007  # metres
JAW_JITTER = 0.0005  # a Robotiq flickers by one count, of 0.402 mm
# Seconds for which closing jaws must stand still: with the driver's word that they have stalled,
# and without it, since jitter can keep its action from ever ending.
JAWS_STILL, JAWS_STILL_UNCONFIRMED = 0.08, 0.5


@dataclass(eq=False)
class _Motion:
    request: Request[None]
    times: Array
    path: Array
    jaws_due: float  # when in the trajectory the jaws must have reached their width
    accepted: float | None = None  # stamps: of the first reading since the driver took it,
    started: float | None = None  # and of when the arm must have set off, to be where it was seen


class Supervisor:
    """Serves one sort. Once it has halted it sends nothing more.

    `halt` and `check` may be called from any thread.
    """

    def __init__(self, cell: Cell, ports: MotionPorts, spent: dict[str, float]) -> None:
        self._cell, self._ports, self._spent = cell, ports, spent
        self._limits = Limits.of(cell)
        self._lock = threading.RLock()
        self._halted: Exception | None = None
        self._motion: _Motion | None = None
        self._jaws: Request[None] | None = None
        self._jaw_target = 0.0
        self.watching = False  # set once the joint states are known to arrive

    def joints(self) -> Array:
        """The arm's newest joint positions, in radians, A1 first."""
        return self._ports.joint_states.read(self._cell.arm.joints).positions

    def jaw_width(self) -> float:
        """The newest distance between the fingers, in metres."""
        gripper = self._cell.gripper
        return gripper.width_at(self._ports.joint_states.read([gripper.joint]).positions[0])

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

    def raise_if_halted(self) -> None:
        self.check()
        if self._halted:
            raise self._halted

    def give_up(self, cause: Exception) -> Exception:
        """Halt, and wait for the drivers to confirm it. Returns `cause`, or a graver one."""
        self.halt(cause)
        deadline = self._ports.steady() + CONFIRM_TIME
        while self._moving() and self._ports.steady() < deadline:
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

    def start_arm(self, trajectory: Trajectory, jaws_due: float = np.inf) -> None:
        """Send a trajectory. The jaws must have their width `jaws_due` seconds into it."""
        measured = self.joints()
        if np.abs(measured - trajectory.positions[0]).max() > START_TOLERANCE:
            raise faults.UncommandedMotion
        trajectory = self._limits.enforced(trajectory.starting_at(measured))
        times = np.linspace(0, trajectory.duration, 2 + int(trajectory.duration / 0.01))
        with self._lock:
            self.raise_if_halted()
            request = self._ports.move_arm(trajectory)
            self._motion = _Motion(request, times, trajectory.spline(times), jaws_due)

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
        self._motion = None

    def move_arm(self, trajectory: Trajectory) -> None:
        self.start_arm(trajectory)
        self.finish_arm()

    def start_jaws(self, width: float, gripping: bool = False) -> Request[None]:
        """Send the jaws towards `width`, in metres, once their last goal has ended."""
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
        return request

    def finish_jaws(self) -> None:
        late = faults.JawsNotOpened(self._jaw_target)
        self._wait(self._jaws_there, "gripper", self._cell.gripper.timeout, late, self._ports.now)

    def open_jaws(self, width: float) -> None:
        self.start_jaws(width)
        self.finish_jaws()

    def close_jaws(self) -> float:
        """Close as far as they go, and return the width at which they settle."""
        gripper, before = self._cell.gripper, self.jaw_width()
        request = self.start_jaws(gripper.min_width, gripping=True)
        stillness = Stillness(JAW_JITTER)

        def settled() -> bool:
            width = self.jaw_width()
            still = stillness.seconds(width, self._ports.joint_states.read([gripper.joint]).stamp)
            moved = before - width > 2 * JAW_JITTER
            if request.done and moved:
                return still >= JAWS_STILL
            return (request.done or moved) and still >= JAWS_STILL_UNCONFIRMED

        self._wait(settled, "gripper", gripper.timeout, faults.JawsNotClosed(), self._ports.now)
        self._jaws = None  # cancelling a goal that is still open would loosen the grip
        return self.jaw_width()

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
        requests = [self._motion.request if self._motion else None, self._jaws]
        return [request for request in requests if request and not request.done]

    def _jaws_there(self) -> bool:
        return abs(self.jaw_width() - self._jaw_target) < JAWS_ARRIVED

    def _fault(self) -> Fault | None:
        arm, states = self._cell.arm, self._ports.joint_states
        joints: dict[faults.Part, Sequence[str]] = {
            "arm": arm.joints,
            "gripper": [self._cell.gripper.joint],
        }
        for part, names in joints.items():
            if self._ports.steady() - states.read(names).received > arm.silence:
                return faults.StaleJointStates(part, arm.silence)
        motion, jaws = self._motion, self._jaws
        if jaws and jaws.error:
            return faults.RequestFailed(jaws.error)
        if motion and motion.request.error:
            return faults.RequestFailed(motion.request.error)
        return self._tracking_fault(motion) if motion else None

    def _tracking_fault(self, motion: _Motion) -> Fault | None:
        """Compare the newest joints with the part of the path that the arm should be on by now."""
        reading = self._ports.joint_states.read(self._cell.arm.joints)
        if motion.accepted is None and motion.request.accepted:
            motion.accepted = reading.stamp
        if motion.started is None:
            off = np.abs(motion.path - reading.positions).max(axis=1)
            if off[0] > START_TOLERANCE:
                motion.started = reading.stamp - motion.times[off.argmin()]
            elif motion.accepted is not None and reading.stamp > motion.accepted + SET_OFF_TIME:
                motion.started = motion.accepted
        elapsed = 0.0 if motion.started is None else reading.stamp - motion.started
        due = motion.times >= min(elapsed - MAX_LAG, motion.times[-1])
        errors = np.abs(motion.path[due] - reading.positions)
        nearest = errors.max(axis=1).argmin()
        if errors[nearest].max() > OFF_PATH:
            return faults.TrackingError(int(errors[nearest].argmax()), errors[nearest].max())
        if motion.times[due][nearest] > motion.jaws_due and not self._jaws_there():
            return faults.JawsNotReady()
        return None
