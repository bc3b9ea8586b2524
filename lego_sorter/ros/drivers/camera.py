"""Get frames from a camera's driver. Its methods block, so they belong in a worker."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.execution.checks import Check, checked
from lego_sorter.execution.frame_gate import FrameGate
from lego_sorter.execution.joint_states import JointStates, Stillness
from lego_sorter.ros.conversions import decompressed, image_from, lens_from, seconds
from lego_sorter.ros.drivers import transforms
from lego_sorter.ros.drivers.checks import CLOCK_TOLERANCE, clock_agreement
from lego_sorter.ros.drivers.depth import DepthPairing, NoDepth, aligned_depth
from lego_sorter.ros.drivers.exposure import ExposureClient
from lego_sorter.ros.process import CENSUS_TIME, DISCOVERY_TIME, CellNode, wait_until
from lego_sorter.task.perception import camera_pose
from lego_sorter.task.preflight import view_of_work_area
from lego_sorter.vision.camera.denoising import MOST_FRAMES, frames_needed, mean_image
from lego_sorter.vision.camera.exposure import well_exposed
from lego_sorter.vision.camera.lens_checks import ALIKE, was_rectified

FRAME_TIME = 6.0  # wall seconds for the camera to deliver
BURST_TIME = 1.5  # wall seconds; a slow camera's frames are averaged as far as they have come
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


class _Delivery(NamedTuple):
    image: Image
    info: CameraInfo
    arrived: float  # the image, in seconds on the node's clock
    depth: Image | None
    burst: list[Image]  # fresh images from the same pose, to average


class CameraClient:
    """Takes single frames from the camera's image, CameraInfo and depth topics."""

    def __init__(self, node: CellNode, cell: Cell, joint_states: JointStates) -> None:
        self._node, self._cell, self._joint_states = node, cell, joint_states
        self._exposure = cell.camera.exposure and ExposureClient(node, cell.camera.exposure)
        self._tf: Check | None = None

    def shoot(self, interrupt: Callable[[], None]) -> Shot:
        """A frame that was well exposed after this call, with the arm at rest throughout."""
        shots: dict[Frame, Shot] = {}

        def take() -> Frame:
            shot = self._shoot_once(interrupt)
            shots[shot.frame] = shot
            return shot.frame

        return shots[well_exposed(take, self._dial(), self._cell.table)]

    def glance(self, interrupt: Callable[[], None]) -> Shot:
        """The next frame as it comes, for show: it may be blurred or badly exposed."""
        if not self._joint_states.has([*self._cell.arm.joints, self._cell.gripper.joint]):
            raise Fault("the joint states do not arrive")
        return self._shot_of(self._receive(None, None, interrupt))

    def _dial(self) -> ExposureClient | None:
        """The driver's exposure, if the cell file names it and the driver has it."""
        with suppress(Fault):
            if self._exposure and self._exposure.is_there() and self._exposure.read():
                return self._exposure
        return None

    def _check_exposure(self, interrupt: Callable[[], None]) -> Check:
        """A cell sorts without the control, so this passes."""
        names, client = self._cell.camera.exposure, self._exposure
        why = "the cell file has no camera.exposure"
        if names and client:
            wait_until(client.is_there, CENSUS_TIME, interrupt)
            if self._dial():
                return Check("camera exposure", True, "shortened whenever a colour is burnt out")
            why = f"no node {names.node} has the parameters of camera.exposure"
        found = f"NOT CONTROLLED, since {why}; a piece whose colour is burnt out will be left"
        return Check("camera exposure", True, found)

    def _shoot_once(self, interrupt: Callable[[], None]) -> Shot:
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

        since = max(self._node.now(), stillness.since)
        delivery = self._receive(since, self._cell.camera.depth, still_at_rest)
        still_at_rest()
        if seconds(delivery.image.header.stamp) > self._node.now() + CLOCK_TOLERANCE:
            raise Fault("the camera's clock is ahead, so a stale frame would look fresh")
        return self._shot_of(delivery)

    def _shot_of(self, delivery: _Delivery) -> Shot:
        image, info, _, depth, burst = delivery
        gripper, joints = self._cell.gripper, self._joint_states.read(self._cell.arm.joints)
        frame = Frame(
            mean_image([image_from(each) for each in burst]),
            self._lens(info, image),
            camera_pose(self._cell, joints.positions),
            None if depth is None else aligned_depth(depth, image),
        )
        opening = gripper.width_at(self._joint_states.read([gripper.joint]).positions[0])
        return Shot(frame, seconds(image.header.stamp), joints.positions, opening)

    def _lens(self, info: CameraInfo, image: Image) -> Lens:
        rectified = self._cell.camera.is_rectified
        lens = lens_from(info, image, bool(rectified))
        if rectified is None and (other := _if_rectified(info, image, lens)):
            raise Fault(
                f"{self._cell.camera.image} may be raw or rectified, and those differ by "
                f"{lens.apart_from(other):.0f} px; state camera.rectified"
            )
        return lens

    def check(self, interrupt: Callable[[], None]) -> list[Check]:
        """Preflight checks of the camera's delivery, encoding, calibration, clock, depth, view."""
        try:
            (image, info, arrived, _, burst), depth_checks = self._sample(interrupt)
        except Fault as fault:
            return [Check("camera delivery", False, str(fault))]

        def encoding() -> str:
            image_from(image)
            return image.encoding

        def calibration() -> str:
            lens = self._lens(info, image)
            other = _if_rectified(info, image, lens) if len(burst) > 1 else None
            if other and was_rectified(image_from(burst[0]), image_from(burst[-1]), lens, other):
                raise Fault("by its noise, the image was rectified; set camera.rectified to true")
            model = "rectified" if self._cell.camera.is_rectified else lens.model
            return f"{model}, focal length {lens.matrix[0, 0]:.0f} px"

        size = f"{image.width} × {image.height} on {self._cell.camera.image}"
        stamp = seconds(image.header.stamp)
        checks = [
            Check("camera delivery", True, size),
            checked("camera encoding", encoding),
            checked("camera calibration", calibration),
            clock_agreement(self._node, "camera", stamp, arrived, in_transit=FRAME_TIME / 3),
        ]
        checks += [*depth_checks, self._check_exposure(interrupt)]
        if all(check.passed for check in checks):
            lens = self._lens(info, image)
            checks.append(checked("camera view", lambda: view_of_work_area(self._cell, lens)))
        if self._joint_states.has(self._cell.arm.joints):
            checks.append(self._check_tf(image.header.frame_id, interrupt))
        return checks

    def _check_tf(self, optical: str, interrupt: Callable[[], None]) -> Check:
        """Until it has once passed: listening may take a second."""
        if not (self._tf and self._tf.passed):
            before = self._joint_states.read(self._cell.arm.joints).positions
            tree = transforms.listen(self._node, self._cell, optical, interrupt)
            joints = self._joint_states.read(self._cell.arm.joints).positions
            if np.abs(joints - before).max() > 3 * REST_BAND:
                return Check("tf", False, "the arm moved while it was compared; let it rest")
            self._tf = transforms.check_frames(tree, self._cell, joints, optical)
        return self._tf

    def _sample(self, interrupt: Callable[[], None]) -> tuple[_Delivery, list[Check]]:
        """Any one delivery, and the check of its depth. Colour is sampled even if depth fails."""
        topic = self._cell.camera.depth
        try:
            delivery = self._receive(None, topic, interrupt, frames=2)
        except NoDepth as fault:
            return self._receive(None, None, interrupt), [Check("camera depth", False, str(fault))]
        depth = delivery.depth
        if depth is None:
            return delivery, []

        def alignment() -> str:
            share = np.isfinite(aligned_depth(depth, delivery.image)).mean()
            return f"{depth.encoding} on {topic}, aligned, with readings in {share:.0%} of it"

        return delivery, [checked("camera depth", alignment)]

    def _receive(
        self,
        since: float | None,
        depth_topic: str | None,
        interrupt: Callable[[], None],
        frames: int = 1,
    ) -> _Delivery:
        """The first image that is fresh `since` that time, or any at all, with its depth.

        It subscribes only while it waits: a standing 720p stream costs a fifth of a core.
        """
        node, camera = self._node, self._cell.camera
        gate = depth_gate = None
        if since is not None:
            gate, depth_gate = FrameGate(self._cell, since), FrameGate(self._cell, since)
        heard = DepthPairing()
        infos: list[CameraInfo] = []
        burst: list[Image] = []

        def hear_colour(message: Image | CompressedImage) -> None:
            image = message if isinstance(message, Image) else decompressed(message)
            if _admits(gate, image):
                heard.colours.append((image, node.now()))
                if len(burst) < MOST_FRAMES:
                    burst.append(image)

        def hear_depth(image: Image) -> None:
            if _admits(depth_gate, image):
                heard.depths.append(image)

        def delivery() -> _Delivery | None:
            if not (heard.colours and infos):
                return None
            found = heard.pair() if depth_topic else (*heard.colours[0], None)
            return found and _Delivery(found[0], infos[-1], found[1], found[2], burst)

        def why_none() -> Fault:
            if not heard.colours:
                silent = f"no image arrives on {camera.image}; {BEST_EFFORT_REMEDY}"
                return Fault(gate.complaint if gate else silent)
            if not infos:
                return Fault(f"nothing arrives on {camera.info}")
            if heard.depths:
                return heard.unpaired()
            if depth_gate:
                return NoDepth(f"on {depth_topic}, {depth_gate.complaint}", "restart its driver")
            return NoDepth(f"no depth arrives on {depth_topic}")

        offer = partial(self._offer, interrupt=interrupt)
        wanted = [
            offer(camera.image, hear_colour, (Image, CompressedImage)),
            offer(camera.info, infos.append, (CameraInfo,)),
        ]
        if depth_topic:
            wanted.append(offer(depth_topic, hear_depth, (Image,)))
        subscriptions = [node.soon(node.create_subscription, *each).result() for each in wanted]
        try:
            deadline = time.monotonic() + FRAME_TIME + camera.latency
            while (delivered := delivery()) is None:
                if not wait_until(delivery, deadline - time.monotonic(), interrupt):
                    raise why_none()
            needed = frames_needed(image_from(delivered.image)) if gate else frames
            wait_until(lambda: len(burst) >= needed, BURST_TIME, interrupt)
            return delivered._replace(burst=list(burst))
        finally:
            for subscription in subscriptions:
                node.soon(node.destroy_subscription, subscription)

    def _offer(
        self, topic: str, hear: Any, kinds: tuple[type, ...], interrupt: Callable[[], None]
    ) -> tuple[type, str, Any, QoSProfile]:
        """A subscription's arguments, with the publisher's own type and reliability."""
        name = self._node.resolve_topic_name(topic)

        def publishers() -> list[Any]:
            return self._node.get_publishers_info_by_topic(name)

        wait_until(publishers, DISCOVERY_TIME, interrupt)
        found = publishers()
        if not found and topic == self._cell.camera.depth:
            raise NoDepth(f"nothing publishes {name}")
        if not found:
            raise Fault(f"nothing publishes {name}; start the camera's driver, or correct its name")
        if len(found) > 1:
            raise Fault(f"{len(found)} nodes publish {name}; stop all but the cell's camera")
        readable = {f"sensor_msgs/msg/{kind.__name__}": kind for kind in kinds}
        if found[0].topic_type not in readable:
            wanted = " or ".join(readable)
            raise Fault(f"{name} is a {found[0].topic_type}; name a topic of {wanted}")
        # Volatile, since the frame that a RealSense keeps for late subscribers can be minutes old.
        profile = QoSProfile(depth=1, reliability=found[0].qos_profile.reliability)
        return readable[found[0].topic_type], topic, hear, profile


def _if_rectified(info: CameraInfo, image: Image, lens: Lens) -> Lens | None:
    """The lens that the image has if it is rectified, where that is another than `lens`."""
    with suppress(Fault):
        other = lens_from(info, image, rectified=True)
        return other if lens.apart_from(other) > ALIKE else None
    return None


def _admits(gate: FrameGate | None, image: Image) -> bool:
    return gate is None or gate.admits(seconds(image.header.stamp), image.data.tobytes())
