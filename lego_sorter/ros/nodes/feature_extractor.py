"""The feature_extractor node: a fresh frame in, measured objects out."""

from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from sensor_msgs.msg import Image

from lego_sorter.calibration.survey import load_empty_table, require_same_lens
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.execution.checks import Check
from lego_sorter.msg import Objects
from lego_sorter.ros import conversions
from lego_sorter.ros.drivers.camera import CameraClient, Shot
from lego_sorter.ros.drivers.joint_states import JointListener
from lego_sorter.ros.heartbeats import beat
from lego_sorter.ros.nodes.cell_parameter import read_cell
from lego_sorter.ros.process import LATCHED, CellNode
from lego_sorter.sorting.descriptions import counted
from lego_sorter.srv import CheckCamera, Detect
from lego_sorter.task.perception import measure
from lego_sorter.vision.annotate import annotate_view
from lego_sorter.vision.detection import View


class FeatureExtractor(CellNode):
    def __init__(self) -> None:
        super().__init__("feature_extractor")
        self._cell = read_cell(self)
        self._empty = load_empty_table(self._cell)
        self._camera = CameraClient(self, self._cell, JointListener(self, self._cell).states)
        self._objects = self.create_publisher(Objects, "objects", LATCHED)
        self._annotated = self.create_publisher(Image, "annotated_image", LATCHED)
        self._ending = ""
        beat(self)
        one_at_a_time = MutuallyExclusiveCallbackGroup()
        self.create_service(Detect, "~/detect", self._detect, callback_group=one_at_a_time)
        self.create_service(CheckCamera, "~/check", self._check, callback_group=one_at_a_time)

    def wind_down(self, why: str) -> None:
        self._ending = why

    def _interrupt(self) -> None:
        if self._ending:
            raise Fault(self._ending)

    async def _check(self, _: Any, response: Any) -> Any:
        try:
            checks = await self.in_worker(lambda: self._camera.check(self._interrupt))
        except Exception as error:
            why = str(error) if isinstance(error, Fault) else self.unexpected(error)
            checks = [Check("camera delivery", False, why)]
        response.names = [check.name for check in checks]
        response.passed = [check.passed for check in checks]
        response.details = [check.detail for check in checks]
        response.cell_digest = self._cell.digest()
        return response

    async def _detect(self, request: Any, response: Any) -> Any:
        try:
            take = self._camera.glance if request.glance else self._camera.shoot
            shot = await self.in_worker(lambda: take(self._interrupt))
            self._add_frame(shot, response)
            if not (request.frame_only or request.glance):
                self._add_measurement(shot, _side_frame(request, shot.frame.lens), response)
            response.success = True
        except Fault as fault:
            response.message = str(fault)
        except Exception as error:  # the next frame may do
            response.message = self.unexpected(error)
        return response

    def _add_frame(self, shot: Shot, response: Any) -> None:
        frame, header = shot.frame, conversions.header_msg(shot.stamp, self._cell.camera_frame)
        response.frame = conversions.image_msg(frame.image, header)
        response.camera_info = conversions.camera_info_msg(frame.lens, header)
        response.camera_pose = conversions.pose_msg(frame.base_from_camera)
        if frame.depth is not None:
            response.depth = conversions.depth_msg(frame.depth, header)

    def _add_measurement(self, shot: Shot, side: Frame | None, response: Any) -> None:
        if self._empty:
            require_same_lens(self._empty, shot.frame.lens)
        view = measure(self._cell, shot.frame, shot.joints, shot.opening, self._empty, side)
        header = conversions.header_msg(shot.stamp, self._cell.arm.base_frame)
        response.objects = conversions.objects_msg(view, header)
        response.height_map = conversions.height_map_msg(view.height_map)
        response.message = counted(len(view.objects), "object")
        self._objects.publish(response.objects)
        # It is drawn once the planner has its answer.
        self.soon(self._show, shot.frame, view, response.frame.header)

    def _show(self, frame: Frame, view: View, header: Any) -> None:
        self._annotated.publish(
            conversions.image_msg(annotate_view(frame, view, self._cell), header)
        )


def _side_frame(request: Any, lens: Lens) -> Frame | None:
    """The request's second view, which this camera took. Raises Fault if it cannot have."""
    image = request.side_frame
    if not image.data:
        return None
    if (image.width, image.height) != (lens.width, lens.height):
        raise Fault("side_frame is not of the camera's size; take it with frame_only")
    try:
        pose = conversions.pose_from(request.side_camera_pose)
    except ValueError:
        raise Fault("side_camera_pose has no valid orientation; give that frame's pose") from None
    return Frame(conversions.image_from(image), lens, pose)


NODE = FeatureExtractor
