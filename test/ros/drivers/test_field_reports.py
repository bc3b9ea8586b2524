"""Ways in which this job has gone wrong for others, each named by its report."""

import os
import signal
import time
from collections import defaultdict
from dataclasses import replace

import cv_bridge
import numpy as np
import pytest
from cells import bricks, cell_with, each_class_has_its_own_bin, local_cell, read_json
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from lego_sorter.bench.faults.over_ros import driver_notes
from lego_sorter.bench.trials import simulation_over_ros
from lego_sorter.cell.iiwa import MAX_ACCELERATION
from lego_sorter.clustering import WeightedKMeans
from lego_sorter.execution.faults import Stopped
from lego_sorter.execution.frame_gate import FrameGate
from lego_sorter.execution.joint_states import JointStates
from lego_sorter.execution.supervisor import Supervisor
from lego_sorter.motion.timing import Limits
from lego_sorter.motion.trajectory import Trajectory
from lego_sorter.ros import conversions
from lego_sorter.ros.drivers.camera import CameraClient
from lego_sorter.ros.drivers.controllers import _arm_error, _gripper_error
from lego_sorter.ros.drivers.gripper_actions import gripper_result
from lego_sorter.ros.process import CellNode, run_beside, running
from lego_sorter.sim.drivers.quirks import DRIVER_QUIRKS
from lego_sorter.sim.rendering.camera import DEFAULT_LENS
from lego_sorter.task.run import Goal

TWO = bricks("2x4 green", "2x2 red", bins=2)
ABORTED, CANCELED = 6, 5


def sorts_rightly(cell, believed=None):
    with local_cell(TWO, 0, cell, believed) as local:
        return local.sort().outcome == "done" and each_class_has_its_own_bin(local.world.truth())


def test_kuka_drivers_254_joint_states_in_another_order_with_nan_velocities():
    cell = cell_with(arm={"driver": "kuka_drivers"})
    with local_cell(TWO, 0, cell) as local:
        (report,) = local.drivers.joint_reports()
        assert list(report.joints)[:7] != list(cell.arm.joints)
        assert all(np.isnan(velocity) for _, velocity in report.joints.values())
    assert sorts_rightly(cell)


def test_lbr_196_the_spline_between_two_lawful_points_breaks_a_limit():
    cell = cell_with()
    ends = np.outer([0, 0.9], np.eye(7)[0]) + np.radians([0, 20, 0, -90, 0, 70, 0])
    lawful_at_its_points = Trajectory(np.array([0, 0.7]), ends, np.zeros((2, 7)))
    assert lawful_at_its_points.peaks()[0][0] > cell.arm.spec.max_velocity[0]
    sent = Limits.of(cell).enforced(lawful_at_its_points)
    times = np.linspace(0, sent.duration, 1001)
    assert (np.abs(sent.spline(times, 1)) <= cell.arm.spec.max_velocity).all()
    assert (np.abs(sent.spline(times, 2)) <= MAX_ACCELERATION).all()


def test_kuka_descriptions_72_the_media_flange_differs_from_the_model():
    longer = cell_with(arm={"flange": 0.154})
    assert sorts_rightly(longer)
    assert not sorts_rightly(longer, believed=cell_with())


def test_controllers_1088_success_is_reported_before_the_arm_has_arrived(monkeypatch):
    with local_cell(TWO, 0, cell_with(arm={"driver": "lbr_fri_ros2_stack", "speed": 0.5})) as cell:
        goals, short_at_success, short_at_grip = [], [], []
        start, grip, step = cell.drivers.arm.start, cell.move_jaws, cell.drivers.gripper.step
        clear_of_the_brick = []  # the jaws' width down to which they cross only spare room

        def short():
            return np.abs(cell.world.robot.joint_state()[0] - goals[-1].positions[-1]).max()

        def started(goal):
            goals.append(goal)
            report = goal.on_end
            goal.on_end = lambda ending: (short_at_success.append(short()), report(ending))
            start(goal)

        def gripped(width, gripping):
            clear_of_the_brick.extend([cell.world.robot.jaw_width() - 0.003] * gripping)
            return grip(width, gripping)

        def stepped():
            step()
            if clear_of_the_brick and cell.world.robot.jaw_width() < clear_of_the_brick[0]:
                clear_of_the_brick.clear()
                short_at_grip.append(short())

        monkeypatch.setattr(cell.drivers.arm, "start", started)
        monkeypatch.setattr(cell, "move_jaws", gripped)
        monkeypatch.setattr(cell.drivers.gripper, "step", stepped)
        assert cell.sort().outcome == "done"
    assert max(short_at_grip) < 0.001 < 0.004 < max(short_at_success)


def test_controllers_355_a_good_grasp_comes_back_aborted():
    gripper = cell_with().gripper
    assert not _gripper_error(ABORTED, gripper_result(gripper, 0.008, True, False))
    assert _gripper_error(ABORTED, gripper_result(gripper, 0.008, False, False))
    assert _arm_error(CANCELED, type("Result", (), {"error_code": 0, "error_string": ""}))


def test_moveit_pro_922_finger_jitter_keeps_the_grippers_action_from_ending(monkeypatch):
    # Half a count each way shows in the readings at any width.
    monkeypatch.setitem(DRIVER_QUIRKS["robotiq_2f_85"], "finger_jitter", 0.0002)
    cell = cell_with(gripper={"driver": "robotiq_2f_85"})
    with local_cell(TWO, 0, cell) as local:
        grips, move_jaws = [], local.move_jaws

        def watched(width, gripping):
            grips.extend([local.drivers.gripper._on_end is not None] * (not gripping))
            return move_jaws(width, gripping)

        local.move_jaws = watched
        assert local.sort().outcome == "done"
    assert sum(grips) >= 2  # each release found the grip's goal still open


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_rclpy_1390_a_signal_cancels_the_motion_before_the_process_exits(number):
    options = {"time_scale": 0.1, "failure": "none", "after": 0.1}
    with simulation_over_ros(TWO, 0, "lego_sorter.bench.faults", **options) as cell:
        planner, sent = cell.nodes.processes["planner"], []

        def signal_once_moving():
            if not sent and any(event == "struck" for _, event in driver_notes(cell)):
                sent.append(os.kill(planner.pid, number))

        result = cell.operate(
            lambda r: r.sort(Goal(), lambda *_: None, lambda: False, signal_once_moving)
        )
        assert (result.outcome, planner.wait(30)) == ("stopped", 0)
        assert [event for _, event in driver_notes(cell)] == ["goal", "struck", "cancel"]
        assert read_json(cell.out / "001" / "report.json")["outcome"] == "stopped"
        assert "Traceback" not in cell.nodes.log("planner")


def test_controllers_136_a_whole_number_is_typed_for_a_double():
    with running(lambda: CellNode("typed"), ["--ros-args", "-p", "time_scale:=50"]) as node:
        value = node.setting("time_scale", 1.0, "")
    assert (value, type(value)) == (50.0, float)


def test_image_pipeline_828_a_best_effort_camera_is_heard():
    cell = cell_with()
    with running(lambda: CellNode("camera"), []) as node:
        best_effort = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        images = node.create_publisher(Image, cell.camera.image, best_effort)
        infos = node.create_publisher(CameraInfo, cell.camera.info, best_effort)
        heard_reliably = []
        node.create_subscription(Image, cell.camera.image, heard_reliably.append, 1)

        def publish():
            header = conversions.header_msg(time.time())
            images.publish(conversions.image_msg(np.zeros((720, 1280, 3), np.uint8), header))
            infos.publish(conversions.camera_info_msg(DEFAULT_LENS, header))

        node.create_timer(0.1, publish)
        checks = run_beside(
            node, lambda: CameraClient(node, cell, JointStates()).check(lambda: None)
        )
    assert checks[0].passed
    assert not heard_reliably


def test_pylon_131_the_previous_poses_frame_comes_under_a_fresh_stamp():
    gate = FrameGate(cell_with(), at_rest_since=10.0)
    assert [gate.admits(10.1, b"old"), gate.admits(10.2, b"old")] == [False, False]
    assert gate.admits(10.3, b"new")


def test_usb_cam_75_stamps_trail_the_exposure():
    gate = FrameGate(cell_with(camera={"latency": 0.2}), at_rest_since=10.0)
    exposures = np.arange(9.8, 10.3, 1 / 30)
    admitted = [at for at in exposures if gate.admits(at + 0.15, at.tobytes())]
    assert 10.0 < admitted[0] < 10.15


def test_usb_cam_263_yuyv_is_not_taken_for_uyvy():
    red = {"yuv422_yuy2": [81, 90, 81, 240], "yuv422": [90, 81, 240, 81]}
    for encoding, pair in red.items():
        message = conversions.image_msg(np.uint8(pair).reshape(1, 2, 2), Header(), encoding)
        assert np.allclose(conversions.image_from(message), (255, 0, 0), atol=3)


def test_vision_opencv_535_cv_bridge_works_beside_this_numpy():
    picture = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)
    bridge = cv_bridge.CvBridge()
    decoded = bridge.imgmsg_to_cv2(bridge.cv2_to_imgmsg(picture, "bgr8"), "rgb8")
    assert np.array_equal(decoded, picture[..., ::-1])


@pytest.mark.parametrize("driver", ["robotiq_2f_85", "robotiq_2f_85_parallel"])
def test_a_stop_stops_jaws_whose_goal_has_already_ended(driver):
    with local_cell(TWO, 0, cell_with(gripper={"driver": driver})) as local:
        supervisor = Supervisor(local.cell, local, defaultdict(float))
        supervisor.open_jaws(0.085)
        request = supervisor.start_jaws(0.0)
        supervisor.pause(0.1)
        assert request.done == driver.endswith("parallel")
        width = local.world.robot.jaw_width()
        supervisor.give_up(Stopped())
        for _ in range(100):
            local.idle()
        assert local.world.robot.jaw_width() == pytest.approx(width, abs=0.004)


def test_jaws_that_jitter_on_an_object_can_be_closed_again(monkeypatch):
    monkeypatch.setitem(DRIVER_QUIRKS["robotiq_2f_85"], "finger_jitter", 0.0002)
    with local_cell(TWO) as local:
        ledger = local.sorter.ledger

        def stopped_before_it_is_noted(_):
            monkeypatch.delattr(ledger, "gripped")
            raise Stopped

        monkeypatch.setattr(ledger, "gripped", stopped_before_it_is_noted)
        assert local.sort().outcome == "stopped"
        assert local.sort().outcome == "done"


def test_jaws_whose_link_is_lost_end_the_sort_although_their_stamps_are_fresh(monkeypatch):
    with local_cell(TWO) as local:
        move_jaws = local.move_jaws

        def unplugged_at_the_grip(width, gripping):
            if gripping and local.sorter.ledger.grip.target:
                monkeypatch.setattr(local.world.robot, "drive_jaws", lambda _: None)
            return move_jaws(width, gripping)

        local.move_jaws = unplugged_at_the_grip
        assert "the jaws did not move at all" in str(local.sort().ending)


def test_rosmaster_4_nothing_moves_once_a_second_publisher_is_there():
    with local_cell(TWO) as local:
        before = local.world.robot.joint_state()[0]
        local.rival_publisher = lambda: "/a and /b publish /joint_states"
        assert "/a and /b" in str(local.sort().ending)
        assert local.world.robot.joint_state()[0] == pytest.approx(before, abs=1e-4)


def test_an_lbr_of_before_2_1_3_lags_by_a_tenth_of_a_second_and_still_sorts(monkeypatch):
    monkeypatch.setitem(DRIVER_QUIRKS["lbr_fri_ros2_stack"], "arm_lag", 0.1)
    assert sorts_rightly(cell_with(arm={"driver": "lbr_fri_ros2_stack", "speed": 0.3}))


@pytest.mark.parametrize("camera", [{}, {"depth": None}])
def test_image_pipeline_1035_a_lens_that_two_views_refute_stops_the_sort_before_a_pick(camera):
    with local_cell(bricks("2x4 green 4", "2x2 red 4"), 0, cell_with(camera=camera)) as local:
        local.empty = None
        local.drivers.camera.lens = replace(DEFAULT_LENS, distortion=np.array([-0.3, 0, 0, 0, 0]))
        run = local.sort()
    assert "the camera's model disagrees with what it sees" in str(run.ending)
    assert not run.placed


def test_scikit_learn_25628_n_init_may_be_auto():
    table = np.array([[0.0, 0], [0, 1], [9, 9], [9, 8]])
    labels = WeightedKMeans(2, n_init="auto", random_state=0).fit_predict(table)
    assert labels[0] == labels[1] != labels[2] == labels[3]


# ros2 1609, a second goal that hangs, is in test_graph.py, whose planner takes five.
