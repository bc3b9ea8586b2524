"""What the real drivers do, by their sources and by public reports, and what we make of it."""

import time
import warnings

import cv2
import numpy as np
import pytest
from cells import cell_with
from rclpy.service import Service
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState, RegionOfInterest
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import transform
from lego_sorter.cell.lens import Lens
from lego_sorter.execution.joint_states import JointStates
from lego_sorter.motion.kinematics import Kinematics
from lego_sorter.ros import conversions, names
from lego_sorter.ros.client.service_client import ServiceClient
from lego_sorter.ros.drivers import transforms
from lego_sorter.ros.drivers.camera import CameraClient
from lego_sorter.ros.drivers.checks import clock_agreement
from lego_sorter.ros.drivers.controllers import DriverClients
from lego_sorter.ros.drivers.description import Descriptions
from lego_sorter.ros.drivers.joint_states import JointListener
from lego_sorter.ros.nodes.feature_extractor import FeatureExtractor
from lego_sorter.ros.process import (
    LATCHED,
    STEADY,
    CellNode,
    run_beside,
    running,
    spin_for,
    wait_until,
)
from lego_sorter.sim.scenes.cell import SIM_CELL
from lego_sorter.srv import Detect

CELL = cell_with()
ARM, JAWS = list(CELL.arm.joints), [CELL.gripper.joint]
MATRIX = np.array([[462.0, 0, 320], [0, 462, 180], [0, 0, 1]])
BARREL = Lens(640, 360, MATRIX, np.array([-0.3, 0, 0, 0, 0]))


def a_node():
    return running(lambda: CellNode("driver"), [])


@pytest.mark.parametrize(
    ("lists", "is_rival"),
    [
        ([ARM + JAWS], False),
        ([ARM, JAWS], False),
        ([ARM + JAWS, ["wheel"]], False),
        ([ARM + JAWS, ARM + JAWS], True),
        ([ARM + JAWS, ARM], True),
        ([ARM, JAWS, ARM], True),
        ([ARM, JAWS, [*JAWS, "wheel"]], True),
    ],
)
def test_rosmaster_4_a_second_publisher_of_the_same_joints_is_named(lists, is_rival):
    with a_node() as node:
        listener = JointListener(node, CELL)
        for joints in lists:
            state = JointState(name=joints, position=[0.0] * len(joints))
            publisher = node.create_publisher(JointState, CELL.arm.joint_states, 1)
            node.create_timer(0.02, lambda p=publisher, s=state: p.publish(s), clock=STEADY)
        everyone = set().union(*lists)
        topic = node.resolve_topic_name(CELL.arm.joint_states)
        run_beside(node, lambda: wait_until(lambda: set(listener.names_on(topic)) == everyone, 9))
        spin_for(node, 0.3)
        assert ("/driver and /driver" in listener.rivalry()) == is_rival


def test_a_copy_of_the_arms_joints_on_the_grippers_topic_is_not_read():
    cell = cell_with(gripper={"joint_states": "sim/merged"})
    with a_node() as node:
        states = JointListener(node, cell).states
        publisher = node.create_publisher(JointState, "sim/merged", 1)
        state = JointState(name=ARM + JAWS, position=[0.0] * 8)
        node.create_timer(0.02, lambda: publisher.publish(state), clock=STEADY)
        assert run_beside(node, lambda: wait_until(lambda: states.has(JAWS), 9))
    assert not states.has(ARM[:1])


def info_of(lens, **fields):
    info = conversions.camera_info_msg(lens, Header())
    for name, value in fields.items():
        setattr(info, name, value)
    return info


def test_image_pipeline_119_binning_and_a_region_of_interest_follow_rep_104():
    point = np.array([[0.1, -0.05, 0.4]])
    (whole,) = BARREL.project(point)
    binned = info_of(BARREL, binning_x=2, binning_y=2)
    lens = conversions.lens_from(binned, Image(width=320, height=180))
    assert lens.matrix[0, 0] == 231
    assert lens.project(point)[0] == pytest.approx((whole - 0.5) / 2)
    binned.roi = RegionOfInterest(x_offset=100, y_offset=40, width=400, height=300)
    lens = conversions.lens_from(binned, Image(width=200, height=150))
    assert lens.project(point)[0] == pytest.approx((whole - (100, 40) - 0.5) / 2)
    with pytest.raises(Fault, match="200 × 150"):
        conversions.lens_from(binned, Image(width=640, height=360))


def camera_checks(topic, message_of, kind=Image, **keys):
    cell = cell_with(camera={"image": topic, "depth": None, "exposure": None} | keys)
    info = info_of(BARREL, p=[400.0, 0, 320, 0, 0, 400, 180, 0, 0, 0, 1, 0])
    with a_node() as node:
        images = node.create_publisher(kind, topic, 1)
        infos = node.create_publisher(CameraInfo, cell.camera.info, 1)

        def publish():
            images.publish(message_of(conversions.header_msg(time.time())))
            infos.publish(info)

        node.create_timer(0.05, publish)
        client = CameraClient(node, cell, JointStates())
        return {each.name: each for each in run_beside(node, lambda: client.check(lambda: None))}


RNG = np.random.default_rng(0)


def noisy():
    return RNG.normal(120, 3, (360, 640, 3)).astype(np.uint8)


def raw(header):
    return conversions.image_msg(noisy(), header)


def rectified(header):
    pinhole = np.array([[400.0, 0, 320], [0, 400, 180], [0, 0, 1]])
    image = cv2.undistort(noisy(), MATRIX, BARREL.distortion, None, pinhole)
    return conversions.image_msg(image, header)


@pytest.mark.parametrize(
    ("topic", "stream", "keys", "passes", "words"),
    [
        ("sim/image_raw", raw, {}, True, "plumb_bob, focal length 462"),
        ("sim/image_rect_raw", raw, {}, True, "plumb_bob, focal length 462"),
        ("sim/image_rect_color", rectified, {}, True, "rectified, focal length 400"),
        ("sim/picture", rectified, {"rectified": True}, True, "rectified, focal length 400"),
        ("sim/picture", rectified, {}, False, "state camera.rectified"),
        ("sim/image_raw", rectified, {}, False, "by its noise"),
    ],
)
def test_image_pipeline_1035_a_rectified_image_is_read_by_p(topic, stream, keys, passes, words):
    check = camera_checks(topic, stream, **keys)["camera calibration"]
    assert (check.passed, words in check.detail) == (passes, True), check.detail


def test_usb_cam_346_a_compressed_image_is_read_and_another_type_is_named():
    red = cv2.imencode(".jpg", np.full((360, 640, 3), (0, 0, 250), np.uint8))[1].tobytes()

    def jpeg(header):
        return CompressedImage(header=header, format="rgb8; jpeg compressed bgr8", data=red)

    checks = camera_checks("sim/image_raw/compressed", jpeg, CompressedImage)
    assert checks["camera encoding"].passed
    assert checks["camera calibration"].passed
    decoded = conversions.image_from(conversions.decompressed(jpeg(Header())))
    assert np.allclose(decoded, (250, 0, 0), atol=3)
    with pytest.raises(Fault, match="no JPEG or PNG"):
        conversions.image_from(conversions.decompressed(CompressedImage(format="h264", data=b"1")))
    refused = camera_checks("sim/words", lambda _: String(), String)["camera delivery"]
    assert "is a std_msgs/msg/String" in refused.detail


@pytest.mark.parametrize(
    ("stamp", "now", "has_clock", "words"),
    [
        (0, 1.8e9, False, "stamps at zero"),
        (5000, 1.8e9, False, "from a boot"),
        (5000, 1.8e9, True, "--use-sim-time"),
        (1.8e9, 5000, True, "on the wall clock"),
        (5000, 0, False, "nothing arrives on /clock"),
        (1.8e9, 1.8e9 + 9, False, "chrony"),
    ],
)
def test_camera_ros_126_a_clock_that_disagrees_gets_its_own_remedy(stamp, now, has_clock, words):
    node = type("Graph", (), {"count_publishers": lambda _, topic: int(has_clock)})()
    check = clock_agreement(node, "camera", stamp, now, in_transit=1)
    assert (check.passed, words in check.detail) == (False, True)


def system(joint, plugin, **parameters):
    stated = "".join(f'<param name="{key}">{value}</param>' for key, value in parameters.items())
    hardware = f"<hardware><plugin>{plugin}</plugin>{stated}</hardware>"
    return f'<robot><ros2_control>{hardware}<joint name="{joint}"/></ros2_control></robot>'


LBR, ROBOTIQ = "lbr_ros2_control::SystemInterface", "robotiq_driver/RobotiqGripperHardwareInterface"


@pytest.mark.parametrize(
    ("urdf", "part", "passes", "words"),
    [
        (system(ARM[0], "mock_components/GenericSystem"), 0, False, "FAKE arm"),
        (system(ARM[0], LBR, open_loop="True"), 0, True, "OPEN LOOP"),
        (system(ARM[0], LBR, open_loop="False"), 0, True, "measured positions"),
        ("<robot", 0, True, "NOT KNOWN"),
        (system(JAWS[0], ROBOTIQ, gripper_force_multiplier=0.5), 1, True, "118 N"),
        (system(JAWS[0], ROBOTIQ, gripper_force_multiplier=0), 1, True, "20 N"),
    ],
)
def test_the_checks_tell_what_hardware_they_face(urdf, part, passes, words):
    with a_node() as node:
        node.create_publisher(String, "sim/robot_description", LATCHED).publish(String(data=urdf))
        descriptions = Descriptions(node, CELL)
        check = run_beside(node, lambda: descriptions.check(lambda: None))[part]
    assert (check.passed, words in check.detail) == (passes, True), check.detail


@pytest.mark.parametrize(
    ("stated", "camera_off", "words"),
    [
        ({}, 0.002, "agrees on 'lbr_link_ee' and 'optical'"),
        ({"model": "iiwa7"}, 0, "'lbr_link_ee' is"),
        ({"flange_frame_at": 0.152}, 0, "'lbr_link_ee' is 26 mm"),
        ({}, 0.026, "'optical' is 26 mm"),
    ],
)
def test_the_cell_file_is_held_against_tf(stated, camera_off, words):
    arm = {"driver": "lbr_fri_ros2_stack", "flange": 0.152}
    cell, joints = cell_with(arm=arm | stated), np.radians([5, 20, 0, -90, 0, 70, 10])
    frames = {
        ("lbr_link_0", "lbr_link_ee"): Kinematics(CELL).base_from_flange(joints),
        ("lbr_link_ee", "optical"): transform((0, 0, 0.026 + camera_off)) @ CELL.camera.pose.matrix,
    }
    with a_node() as node:
        for (parent, child), pose in frames.items():
            placed = conversions.transform_msg(Header(frame_id=parent), child, pose)
            publisher = node.create_publisher(TFMessage, "/tf_static", LATCHED)
            publisher.publish(TFMessage(transforms=[placed]))
        tree = run_beside(node, lambda: transforms.listen(node, cell, "optical", lambda: None))
    check = transforms.check_frames(tree, cell, joints, "optical")
    assert (check.passed, words in check.detail) == (words.startswith("agrees"), True), check.detail


def test_a_goal_that_cannot_be_sent_says_so(monkeypatch):
    def fail(*_):
        raise RuntimeError("the writer is gone")

    with a_node() as node:
        drivers = DriverClients(node, CELL)
        monkeypatch.setattr(drivers._gripper, "send_goal_async", fail)
        request = drivers.move_jaws(0.02, False)
        assert run_beside(node, lambda: wait_until(lambda: request.done, 9))
    assert request.error == "a goal for the gripper could not be sent: the writer is gone"


def test_a_response_that_rclpy_drops_is_sent_again(monkeypatch):
    send, tries = Service.send_response, []

    def dropped_twice(service, *response):
        tries.append(1)
        if len(tries) < 3:
            return warnings.warn("failed to send response (timeout)", RuntimeWarning, 1)
        return send(service, *response)

    monkeypatch.setattr(Service, "send_response", dropped_twice)
    with running(lambda: ServiceClient("/"), []) as node:
        node.create_service(Trigger, "planner/stop", lambda *_: Trigger.Response(success=True))
        assert run_beside(node, lambda: node.call(Trigger, "planner/stop")).success
    assert len(tries) >= 3


def test_an_error_in_one_measurement_fails_that_request_alone(monkeypatch):
    with running(FeatureExtractor, ["--ros-args", "-p", f"cell:={SIM_CELL}"]) as node:
        monkeypatch.setattr(node._camera, "shoot", lambda _: 1 / 0)
        client = node.create_client(Detect, "feature_extractor/detect")
        for _ in range(2):
            assert run_beside(node, lambda: wait_until(client.service_is_ready, 9))
            reply = client.call_async(Detect.Request())
            assert run_beside(node, lambda reply=reply: wait_until(reply.done, 9))
            assert not reply.result().success
            assert "ZeroDivisionError" in reply.result().message


def test_a_simulation_keeps_to_its_host_on_humble_too(monkeypatch):
    monkeypatch.setenv("ROS_DISTRO", "humble")
    assert names.export_line() == "export ROS_LOCALHOST_ONLY=1"
