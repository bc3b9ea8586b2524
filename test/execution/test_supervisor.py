"""The supervisor alone, on scripted drivers with no physics."""

from collections import defaultdict

import numpy as np
import pytest
from cells import cell_with

from lego_sorter.execution import faults
from lego_sorter.execution.joint_states import JointStates
from lego_sorter.execution.ports import Request
from lego_sorter.execution.supervisor import ANSWER_TIME, Supervisor
from lego_sorter.execution.torques import Torques
from lego_sorter.motion.kinematics import Kinematics
from lego_sorter.motion.timing import Limits
from lego_sorter.motion.trajectory import Trajectory

CELL = cell_with(arm={"silence": 0.5})
START = np.radians([0, 10, 0, -80, 0, 90, 0])
TICK = 0.01


def swing(radians=0.5, seconds=2.0):
    """A1 alone, from rest to rest."""
    end = START + radians * np.eye(7)[0]
    return Trajectory(np.array([0, seconds]), np.array([START, end]), np.zeros((2, 7)))


class ScriptedDrivers:
    """Ideal drivers. A test spoils one thing about them."""

    def __init__(self):
        self.joint_states, self.time = JointStates(), 0.0
        self.joints, self.width = START, 0.04
        self.sent, self.cancelled = [], []
        self.arm = self.jaws = None
        self.accepts = self.reports_end = self.confirms_cancel = self.publishes = True
        self.progress = lambda seconds: seconds
        self.offset = np.zeros(7)
        self.jaw_speed, self.object_width = 0.1, 0.0
        self.torques, self.feel = Torques(), lambda: np.zeros(7)
        self.on_tick = lambda: None
        self.idle()

    def now(self):
        return self.time

    steady = now

    def rival_publisher(self):
        return ""

    def idle(self):
        self.time += TICK
        self.on_tick()
        if self.arm and not self.arm[0].done and self.accepts:
            request, trajectory, began = self.arm
            elapsed = self.time - began
            self.joints = trajectory.spline(min(self.progress(elapsed), trajectory.duration))
            if elapsed > trajectory.duration and self.reports_end:
                request.finish(None)
        if self.jaws and not self.jaws[0].done:
            request, target = self.jaws
            gap = max(target, self.object_width) - self.width
            self.width += np.clip(gap, -self.jaw_speed * TICK, self.jaw_speed * TICK)
            if abs(gap) < 1e-6 and self.reports_end:
                request.finish(None)
        self.torques.add(self.feel(), self.time)
        if self.publishes:
            positions = [*(self.joints + self.offset), CELL.gripper.position_at(self.width)]
            names = [*CELL.arm.joints, CELL.gripper.joint]
            self.joint_states.add(names, positions, self.time, self.time)

    def move_arm(self, trajectory):
        self.arm = self._request("arm"), trajectory, self.time
        return self.arm[0]

    def move_jaws(self, width, gripping):
        self.jaws = self._request("jaws"), width
        return self.jaws[0]

    def _request(self, part):
        def cancel():
            self.cancelled.append(part)
            if self.confirms_cancel:
                request.finish(None)

        request = Request(cancel)
        request.accepted = self.accepts
        self.sent.append(part)
        return request


@pytest.fixture
def drivers():
    return ScriptedDrivers()


@pytest.fixture
def spent():
    return defaultdict(float)


@pytest.fixture
def supervisor(drivers, spent):
    supervisor = Supervisor(CELL, drivers, spent)
    supervisor.watching = True
    return supervisor


def after(drivers, seconds, **changes):
    drivers.on_tick = lambda: drivers.time > seconds and vars(drivers).update(changes)


def test_a_sound_motion_arrives_and_its_time_is_booked(supervisor, drivers, spent):
    supervisor.move_arm(swing())
    assert np.allclose(supervisor.joints(), swing().end)
    assert spent["arm"] == pytest.approx(2.05, abs=0.05)  # the torques' zero takes five samples
    assert not drivers.cancelled


def test_a_trajectory_past_the_limits_is_slowed_before_it_is_sent(supervisor, drivers):
    supervisor.move_arm(swing(seconds=0.1))
    velocity, acceleration = drivers.arm[1].peaks()
    assert (velocity <= Limits.of(CELL).velocity).all()
    assert (acceleration <= Limits.of(CELL).acceleration).all()


def test_an_arm_that_is_not_where_the_trajectory_starts_gets_no_goal(supervisor, drivers):
    drivers.offset = np.full(7, 0.01)
    drivers.idle()
    with pytest.raises(faults.UncommandedMotion):
        supervisor.start_arm(swing())
    assert not drivers.sent


def test_silent_joint_states_cancel_the_motion_after_the_stated_silence(supervisor, drivers):
    after(drivers, 0.3, publishes=False)
    with pytest.raises(faults.StaleJointStates) as raised:
        supervisor.move_arm(swing())
    assert (raised.value.part, drivers.cancelled) == ("arm", ["arm"])
    assert drivers.time == pytest.approx(0.3 + CELL.arm.silence, abs=0.03)


def test_a_joint_that_leaves_the_path_is_named(supervisor, drivers):
    after(drivers, 0.5, offset=0.06 * np.eye(7)[3])
    with pytest.raises(faults.TrackingError, match="A4") as raised:
        supervisor.move_arm(swing())
    assert raised.value.radians == pytest.approx(0.06)
    assert drivers.cancelled == ["arm"]


def test_an_arm_that_stalls_on_its_path_is_a_tracking_error(supervisor, drivers):
    drivers.progress = lambda seconds: min(seconds, 0.5)
    with pytest.raises(faults.TrackingError):
        supervisor.move_arm(swing())
    assert drivers.time < 1.5


def test_a_late_start_is_no_fault_and_an_early_success_is_not_believed(supervisor, drivers):
    drivers.progress = lambda seconds: max(seconds - 0.1, 0)
    with pytest.raises(faults.ArmNotArrived):
        supervisor.move_arm(swing())


@pytest.mark.parametrize(
    ("spoilt", "fault"),
    [("accepts", faults.GoalNotAccepted), ("reports_end", faults.GoalNeverEnded)],
)
def test_every_wait_for_the_arms_driver_ends(supervisor, drivers, spoilt, fault):
    setattr(drivers, spoilt, False)
    with pytest.raises(fault):
        supervisor.move_arm(swing())
    assert drivers.time < 5


def test_a_drivers_own_error_is_passed_on(supervisor, drivers):
    supervisor.start_arm(swing())
    drivers.arm[0].fail("aborted")
    with pytest.raises(faults.RequestFailed, match="aborted"):
        supervisor.finish_arm()


def test_a_node_that_never_answers_is_named(supervisor, drivers):
    with pytest.raises(faults.NoAnswer, match="the clusterer"):
        supervisor.ask(Request(), "the clusterer", "grouping")
    assert drivers.time == pytest.approx(ANSWER_TIME, abs=0.05)


def test_a_halt_cancels_what_moves_keeps_its_first_cause_and_sends_no_more(supervisor, drivers):
    supervisor.start_jaws(0.06)
    supervisor.start_arm(swing())
    supervisor.halt(faults.Stopped("first"))
    supervisor.halt(faults.Stopped("second"))
    for send in (lambda: supervisor.start_arm(swing()), lambda: supervisor.start_jaws(0.0)):
        with pytest.raises(faults.Stopped, match="first"):
            send()
    assert sorted(drivers.sent) == sorted(drivers.cancelled) == ["arm", "jaws"]


@pytest.mark.parametrize(
    ("confirms", "ending"), [(True, faults.Stopped), (False, faults.CancelUnconfirmed)]
)
def test_a_stop_counts_only_once_the_driver_confirms_it(supervisor, drivers, confirms, ending):
    drivers.confirms_cancel = confirms
    supervisor.start_arm(swing())
    assert isinstance(supervisor.give_up(faults.Stopped("asked")), ending)


@pytest.mark.parametrize("reports_end", [True, False])
def test_a_grip_settles_on_the_object_and_a_halt_leaves_it(supervisor, drivers, reports_end):
    drivers.object_width, drivers.reports_end = 0.016, reports_end
    assert supervisor.close_jaws() == pytest.approx(0.016)
    supervisor.halt(faults.Stopped("asked"))
    assert not drivers.cancelled


def test_jaws_that_never_move_are_a_fault(supervisor, drivers):
    drivers.jaw_speed = 0
    with pytest.raises(faults.JawsNotClosed):
        supervisor.close_jaws()


@pytest.mark.parametrize("jaw_speed", [0.1, 0.005])
def test_the_arm_comes_down_only_with_its_jaws_ready(supervisor, drivers, jaw_speed):
    drivers.jaw_speed = jaw_speed
    supervisor.start_jaws(0.06)
    supervisor.start_arm(swing(), jaws_due=1.0, opening=0.06)
    if jaw_speed > 0.02:
        supervisor.finish_arm()
        assert supervisor.jaw_width() == pytest.approx(0.06)
    else:
        with pytest.raises(faults.JawsNotReady):
            supervisor.finish_arm()


def test_the_jaws_may_close_as_the_arm_arrives_and_both_are_awaited(supervisor, drivers):
    drivers.object_width, motion = 0.016, swing()
    supervisor.open_jaws(0.03)
    supervisor.start_arm(motion, jaws_due=1.0, opening=0.03)
    supervisor.near_end(0.2)
    short = np.abs(motion.spline(motion.duration - 0.2) - motion.end).max()
    assert 0.001 < np.abs(drivers.joints - motion.end).max() <= short
    assert supervisor.close_jaws() == pytest.approx(0.016)
    assert drivers.joints == pytest.approx(motion.end)


def torques_of(force, joints):
    """JᵀF, for a force at the fingertips."""
    tips = Kinematics(CELL).base_from_tool(joints + 1e-6 * np.vstack([np.zeros(7), np.eye(7)]))
    return (tips[1:, :3, 3] - tips[0, :3, 3]) @ force / 1e-6


@pytest.mark.parametrize("direction", [*np.eye(3), -np.eye(3)[2]])
@pytest.mark.parametrize("newtons", [6, 14])
def test_only_a_force_over_the_limit_stops_the_arm_and_says_where(
    supervisor, drivers, direction, newtons
):
    def feel():
        push = newtons * direction * (drivers.time > 1)
        return 1.5 + torques_of(
            push - np.array([0, 0, 15]), drivers.joints
        )  # a bias, and a tool's weight

    drivers.feel = feel
    if newtons < CELL.arm.contact_force:
        supervisor.move_arm(swing())
        assert not drivers.cancelled
        return
    with pytest.raises(faults.UnexpectedContact) as raised:
        supervisor.move_arm(swing())
    tips = Kinematics(CELL).base_from_tool(drivers.joints)[:3, 3]
    assert [*raised.value.position, raised.value.height] == pytest.approx(tips)
    assert raised.value.newtons == pytest.approx(newtons, abs=1)
    assert drivers.cancelled == ["arm"]
    assert drivers.time < 1.035


def test_one_wild_sample_stops_nothing(supervisor, drivers):
    drivers.feel = lambda: np.full(7, 50.0 if round(drivers.time / TICK) == 100 else 0.1)
    supervisor.move_arm(swing())
    assert not drivers.cancelled


def test_a_heavy_tool_that_an_upright_arm_cannot_weigh_is_no_contact(supervisor, drivers):
    drivers.joints = np.zeros(7)
    drivers.feel = lambda: torques_of((0, 0, -25), drivers.joints)
    supervisor.move_arm(
        Trajectory(np.array([0, 2]), np.array([0 * START, START]), np.zeros((2, 7)))
    )
    assert not drivers.cancelled


def test_jaws_that_close_on_to_the_table_are_stopped(supervisor, drivers):
    supervisor.move_arm(swing())
    drivers.feel = lambda: torques_of((0, 0, 20), drivers.joints)
    with pytest.raises(faults.UnexpectedContact):
        supervisor.close_jaws()
    assert drivers.cancelled == ["jaws"]


def test_torques_that_stop_or_turn_nan_are_a_fault(supervisor, drivers):
    after(drivers, 0.3, feel=lambda: np.full(7, np.nan))
    with pytest.raises(faults.StaleTorques):
        supervisor.move_arm(swing())
    assert drivers.cancelled == ["arm"]


def test_a_fake_arms_zeros_are_no_guard(supervisor, drivers):
    assert not supervisor.feels_contact
    drivers.feel = lambda: np.full(7, 0.1)
    drivers.idle()
    assert supervisor.feels_contact
