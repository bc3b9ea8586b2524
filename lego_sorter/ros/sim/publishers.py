"""What the simulator publishes: the clock, joint states, images, and the arm for RViz."""

import time
from collections import deque
from xml.etree import ElementTree as xml

import cv2
import numpy as np
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Frame
from lego_sorter.ros import conversions
from lego_sorter.ros.names import description_topic
from lego_sorter.ros.process import LATCHED, CellNode
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.physics.urdf import display_urdf, link_frame

FRAME_PERIOD = 1 / 15  # wall seconds from the end of one frame's rendering to the next
OPTICAL_FRAME = "sim/camera_optical_frame"
TRANSFORM_PERIOD = 0.04  # wall seconds


class SensorPublishers:
    """Publishes the simulated drivers' readings on the topics that the cell file names."""

    def __init__(self, node: CellNode, drivers: Drivers) -> None:
        self._drivers, self._cell = drivers, drivers.world.cell
        cell = self._cell
        self._clock = node.create_publisher(Clock, "clock", 1)
        topics = {cell.arm.joint_states, cell.gripper.joint_states}
        self._joints = {topic: node.create_publisher(JointState, topic, 5) for topic in topics}
        self._info = node.create_publisher(CameraInfo, cell.camera.info, 2)
        profile = LATCHED if drivers.quirks.latched_images else 2
        self._image = node.create_publisher(Image, cell.camera.image, profile)
        depth = cell.camera.depth
        self._depth = node.create_publisher(Image, depth, profile) if depth else None
        self._transforms = node.create_publisher(TFMessage, "/tf", 10)
        description = String(data=_with_hardware(display_urdf(cell), drivers))
        for topic in {"sim/robot_description", description_topic(cell.arm.action)}:
            node.create_publisher(String, topic, LATCHED).publish(description)
        self._exposed: deque[tuple[float, Frame]] = deque()  # each is due at its stamp
        self._next_frame = self._next_transforms = 0.0

    def publish(self) -> None:
        """Publish the clock and the joint states, and any transforms and image that are due."""
        header = conversions.header_msg(self._drivers.world.time)
        self._clock.publish(Clock(clock=header.stamp))
        for report in self._drivers.joint_reports():
            states = {
                t: JointState(header=conversions.header_msg(report.stamp)) for t in self._joints
            }
            for name, (position, velocity) in report.joints.items():
                part = self._cell.gripper if name == self._cell.gripper.joint else self._cell.arm
                states[part.joint_states].name.append(name)
                states[part.joint_states].position.append(position)
                states[part.joint_states].velocity.append(velocity)
            for topic, state in states.items():
                self._joints[topic].publish(state)
        self._publish_transforms()
        self._publish_frames()

    def _publish_frames(self) -> None:
        """Rendering holds everything up, so it waits for a subscriber and for the arm to rest."""
        drivers, now = self._drivers, self._drivers.world.time
        depth_wanted = self._depth and self._depth.get_subscription_count()
        wanted = (self._image.get_subscription_count() or depth_wanted) and not drivers.moving
        if wanted and time.monotonic() >= self._next_frame:
            self._exposed.append(drivers.expose())
            self._next_frame = time.monotonic() + FRAME_PERIOD
        if self._exposed and self._exposed[0][0] <= now:
            stamp, frame = self._exposed.popleft()
            header = conversions.header_msg(stamp, OPTICAL_FRAME)
            encoding = drivers.quirks.encoding
            self._info.publish(conversions.camera_info_msg(drivers.camera.lens, header))
            encoded = _encoded(frame.image, encoding)
            self._image.publish(conversions.image_msg(encoded, header, encoding))
            if self._depth and depth_wanted and frame.depth is not None:
                quirks = drivers.quirks
                header = conversions.header_msg(stamp + quirks.depth_skew, OPTICAL_FRAME)
                depth = conversions.depth_msg(frame.depth, header, quirks.depth_encoding)
                self._depth.publish(depth)

    def _publish_transforms(self) -> None:
        if self._transforms.get_subscription_count() and time.monotonic() >= self._next_transforms:
            self._next_transforms = time.monotonic() + TRANSFORM_PERIOD
            header = conversions.header_msg(self._drivers.world.time, self._cell.arm.base_frame)
            placed = [
                conversions.transform_msg(header, link_frame(self._cell, link), pose)
                for link, pose in self._drivers.world.robot.link_poses().items()
            ]
            self._transforms.publish(TFMessage(transforms=placed))


def _with_hardware(urdf: str, drivers: Drivers) -> str:
    """The URDF with a <ros2_control> tag, which tells the checks what they face."""
    robot, cell = xml.fromstring(urdf), drivers.world.cell
    system = xml.SubElement(robot, "ros2_control", name="simulator", type="system")
    hardware = xml.SubElement(system, "hardware")
    xml.SubElement(hardware, "plugin").text = "lego_sorter's simulator"
    xml.SubElement(hardware, "param", name="open_loop").text = str(drivers.quirks.open_loop)
    for joint in (*cell.arm.joints, cell.gripper.joint):
        xml.SubElement(system, "joint", name=joint)
    return xml.tostring(robot, encoding="unicode")


def _encoded(image: Array, encoding: str) -> Array:
    if encoding == "bgra8":
        return cv2.cvtColor(image, cv2.COLOR_RGB2BGRA)
    return image if encoding == "rgb8" else _yuyv(image)


def _yuyv(image: Array) -> Array:
    """Y0 U Y1 V, in the video range that OpenCV decodes."""
    y, v, u = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb).astype(np.float32))
    chroma = np.empty_like(y)
    chroma[:, 0::2] = (u[:, 0::2] + u[:, 1::2]) / 2
    chroma[:, 1::2] = (v[:, 0::2] + v[:, 1::2]) / 2
    video_range = np.dstack([16 + y * 219 / 255, 128 + (chroma - 128) * 224 / 255])
    return video_range.round().astype(np.uint8)
