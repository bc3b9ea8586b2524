"""Get frames from a camera's driver. Its methods block, so they belong in a worker."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Frame
from lego_sorter.execution.checks import Check, checked
from lego_sorter.execution.frame_gate import FrameGate
from lego_sorter.execution.joint_states import JointStates, Stillness
from lego_sorter.ros.conversions import image_from, lens_from, seconds
from lego_sorter.ros.drivers.checks import CLOCK_TOLERANCE, clock_agreement
from lego_sorter.ros.process import DISCOVERY_TIME, CellNode, wait_until
from lego_sorter.task.perception import camera_pose
from lego_sorter.task.preflight import view_of_work_area

FRAME_TIME = 6.0  # wall seconds for the camera to deliver
REST_BAND = 0.0003  # radians: half a pixel
REST_TIME = 0.1  # seconds within that band, after which the arm counts as at rest
REST_WAIT = 4.0  # wall seconds
BEST_EFFORT_REMEDY = (
    "if it is running, start it with FASTDDS_DEFAULT_PROFILES_FILE set to config/fastdds.xml, "
    "or make it reliable"
)


@dataclass(frozen=True)
class Shot:
    """A frame with its stamp in seconds, the joints in radians and the jaw width in metres."""

    frame: Frame
    stamp: float
    joints: Array
    opening: float


class CameraClient:
    """Takes single frames from the camera's image and CameraInfo topics."""

    def __init__(self, node: CellNode, cell: Cell, joint_states: JointStates) -> None:
        self._node, self._cell, self._joint_states = node, cell, joint_states

    def shoot(self, interrupt: Callable[[], None]) -> Shot:
        """A frame that was exposed after this call, with the arm at rest throughout."""
        arm, gripper = self._cell.arm, self._cell.gripper
        stillness = Stillness(REST_BAND)

        def at_rest() -> bool:
            if not self._joint_states.has([*arm.joints, gripper.joint]):
                return False
            reading = self._joint_states.read(arm.joints)
            return stillness.seconds(reading.positions, reading.stamp) >= REST_TIME

        if not wait_until(at_rest, REST_WAIT, interrupt):
            raise Fault("the arm is not at rest, or its joint states do not arrive")

        def still_at_rest() -> None:
            interrupt()
            if not at_rest():
                raise Fault("the arm moved while the camera was looking")

        gate = FrameGate(self._cell, max(self._node.now(), stillness.since))
        image, info, _ = self._receive(
            lambda image: gate.admits(seconds(image.header.stamp), image.data.tobytes()),
            lambda: gate.complaint,
            still_at_rest,
        )
        still_at_rest()
        stamp, joints = seconds(image.header.stamp), self._joint_states.read(arm.joints).positions
        if stamp > self._node.now() + CLOCK_TOLERANCE:
            raise Fault("the camera's clock is ahead, so a stale frame would look fresh")
        frame = Frame(image_from(image), lens_from(info, image), camera_pose(self._cell, joints))
        position = self._joint_states.read([gripper.joint]).positions[0]
        return Shot(frame, stamp, joints, gripper.width_at(position))

    def check(self, interrupt: Callable[[], None]) -> list[Check]:
        """Preflight checks of the camera's delivery, encoding, calibration, clock and view."""
        silent = f"no image arrives on {self._cell.camera.image}; {BEST_EFFORT_REMEDY}"
        try:
            image, info, arrived = self._receive(lambda _: True, lambda: silent, interrupt)
        except Fault as fault:
            return [Check("camera delivery", False, str(fault))]

        def encoding() -> str:
            image_from(image)
            return image.encoding

        def calibration() -> str:
            lens = lens_from(info, image)
            return f"{lens.model}, focal length {lens.matrix[0, 0]:.0f} px"

        size = f"{image.width} × {image.height} on {self._cell.camera.image}"
        age = arrived - seconds(image.header.stamp)
        checks = [
            Check("camera delivery", True, size),
            checked("camera encoding", encoding),
            checked("camera calibration", calibration),
            clock_agreement("camera", age, in_transit=FRAME_TIME / 3),
        ]
        if all(check.passed for check in checks):
            lens = lens_from(info, image)
            checks.append(checked("camera view", lambda: view_of_work_area(self._cell, lens)))
        return checks

    def _receive(
        self,
        admits: Callable[[Image], bool],
        complaint: Callable[[], str],
        interrupt: Callable[[], None],
    ) -> tuple[Image, CameraInfo, float]:
        """The first image that `admits` accepts, its CameraInfo, and its time of arrival.

        It subscribes only while it waits: a standing 720p stream costs a fifth of a core.
        """
        node, camera = self._node, self._cell.camera
        images: list[tuple[Image, float]] = []
        infos: list[CameraInfo] = []

        def hear(image: Image) -> None:
            if not images and admits(image):
                images.append((image, node.now()))

        wanted = [(Image, camera.image, hear), (CameraInfo, camera.info, infos.append)]
        profiles = [self._profile(topic, interrupt) for _, topic, _ in wanted]
        subscriptions = [
            node.soon(node.create_subscription, *arguments, profile).result()
            for arguments, profile in zip(wanted, profiles, strict=True)
        ]
        try:
            if not wait_until(lambda: images and infos, FRAME_TIME + camera.latency, interrupt):
                raise Fault(f"nothing arrives on {camera.info}" if images else complaint())
        finally:
            for subscription in subscriptions:
                node.soon(node.destroy_subscription, subscription)
        return images[0][0], infos[-1], images[0][1]

    def _profile(self, topic: str, interrupt: Callable[[], None]) -> QoSProfile:
        """The publisher's QoS: a reliable subscriber gets nothing from a best-effort camera."""
        name = self._node.resolve_topic_name(topic)

        def publishers() -> list[Any]:
            return self._node.get_publishers_info_by_topic(name)

        wait_until(publishers, DISCOVERY_TIME, interrupt)
        found = publishers()
        if not found:
            raise Fault(f"nothing publishes {name}; start the camera's driver, or correct its name")
        if len(found) > 1:
            raise Fault(f"{len(found)} nodes publish {name}; stop all but the cell's camera")
        offered = found[0].qos_profile
        return QoSProfile(depth=1, reliability=offered.reliability, durability=offered.durability)
