"""The feature_extractor node: a fresh frame in, measured objects out."""

from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from sensor_msgs.msg import Image

from lego_sorter.cell.errors import Fault
from lego_sorter.msg import Objects
from lego_sorter.ros import conversions
from lego_sorter.ros.drivers.camera import CameraClient
from lego_sorter.ros.drivers.joint_states import listen_to_joints
from lego_sorter.ros.nodes.cell_parameter import read_cell
from lego_sorter.ros.process import LATCHED, CellNode
from lego_sorter.sorting.descriptions import counted
from lego_sorter.srv import CheckCamera, Detect
from lego_sorter.task.perception import measure
from lego_sorter.vision.annotate import annotate


class FeatureExtractor(CellNode):
    def __init__(self) -> None:
        super().__init__("feature_extractor")
        self._cell = read_cell(self)
        self._camera = CameraClient(self, self._cell, listen_to_joints(self, self._cell))
        self._objects = self.create_publisher(Objects, "objects", LATCHED)
        self._annotated = self.create_publisher(Image, "annotated_image", LATCHED)
        self._ending = ""
        one_at_a_time = MutuallyExclusiveCallbackGroup()
        self.create_service(Detect, "~/detect", self._detect, callback_group=one_at_a_time)
        self.create_service(CheckCamera, "~/check", self._check, callback_group=one_at_a_time)

    def wind_down(self, why: str) -> None:
        self._ending = why

    def _interrupt(self) -> None:
        if self._ending:
            raise Fault(self._ending)

    async def _check(self, _: Any, response: Any) -> Any:
        checks = await self.in_worker(lambda: self._camera.check(self._interrupt))
        response.names = [check.name for check in checks]
        response.passed = [check.passed for check in checks]
        response.details = [check.detail for check in checks]
        response.cell_digest = self._cell.digest()
        return response

    async def _detect(self, _: Any, response: Any) -> Any:
        try:
            shot = await self.in_worker(lambda: self._camera.shoot(self._interrupt))
            header = conversions.header_msg(shot.stamp, self._cell.camera_frame)
            response.frame = conversions.image_msg(shot.frame.image, header)
            response.camera_info = conversions.camera_info_msg(shot.frame.lens, header)
            response.camera_pose = conversions.pose_msg(shot.frame.base_from_camera)
            view = measure(self._cell, shot.frame, shot.joints, shot.opening)
        except Fault as fault:
            response.message = str(fault)
            return response
        response.objects = Objects(
            header=conversions.header_msg(shot.stamp, self._cell.arm.base_frame),
            objects=[conversions.object_msg(measured) for measured in view.objects],
            hidden=view.hidden,
            beyond=[conversions.object_msg(measured) for measured in view.beyond],
        )
        response.success, response.message = True, counted(len(view.objects), "object")
        self._objects.publish(response.objects)
        labels = [f"{o.length * 1000:.0f}x{o.width * 1000:.0f}" for o in view.objects]
        drawn = annotate(shot.frame.image, view.objects, labels=labels)
        self._annotated.publish(conversions.image_msg(drawn, header))
        return response


NODE = FeatureExtractor
