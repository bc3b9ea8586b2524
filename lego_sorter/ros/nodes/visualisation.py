"""What the planner shows in RViz and on the diagnostics topic."""

import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Vector3
from numpy.typing import ArrayLike
from std_msgs.msg import ColorRGBA
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, about_z, transform
from lego_sorter.execution.joint_states import JointStates
from lego_sorter.ros.conversions import header_msg, pose_msg, transform_msg
from lego_sorter.ros.process import LATCHED, STEADY, CellNode
from lego_sorter.state.track import Track
from lego_sorter.task.events import Event
from lego_sorter.task.perception import camera_pose
from lego_sorter.task.run import Run
from lego_sorter.vision.annotate import bin_colour

GREY, RED, WHITE = (150, 150, 150), (230, 70, 50), (255, 255, 255)
LEVELS = {"fault": DiagnosticStatus.ERROR} | dict.fromkeys(
    ("incomplete", "stopped"), DiagnosticStatus.WARN
)


class Visualisation:
    def __init__(self, node: CellNode, cell: Cell, joint_states: JointStates) -> None:
        self._node, self._cell, self._log = node, cell, joint_states
        self._markers = node.create_publisher(MarkerArray, "markers", LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, "diagnostics", 1)
        self._transforms = node.create_publisher(TFMessage, "/tf", 10)
        self._state = ("idle", "waiting for a goal")
        self._furniture = self._draw_furniture()
        node.create_timer(1.0, self._diagnose, clock=STEADY)
        node.create_timer(0.05, self._place_camera, clock=STEADY)
        self.show_objects([])

    def show_state(self, state: str, message: str) -> None:
        self._state = (state, message)

    def show_event(self, event: Event, run: Run) -> None:
        self.show_objects(run.objects, event.base_from_tool)

    def show_objects(self, objects: list[Track], grasp: Array | None = None) -> None:
        markers, table = [Marker(action=Marker.DELETEALL), *self._furniture], self._cell.table
        for each in objects:
            if each.state in ("seen", "left"):
                seen = each.measured
                at = (*seen.position, table.height + seen.height / 2)
                size = (seen.length, seen.width, seen.height)
                pose = transform(at, about_z(seen.yaw))
                markers.append(self._marker("objects", each.id, pose, size, bin_colour(each.bin)))
        if grasp is not None:
            # An arrow runs along its x; this one comes down the tool's z and ends at the tips.
            along_z = transform((0, 0, -0.1), [[0, 0, -1], [0, 1, 0], [1, 0, 0]])
            markers.append(self._marker("grasp", 0, grasp @ along_z, (0.1, 0.008, 0.008), WHITE))
            markers[-1].type = Marker.ARROW
        self._markers.publish(MarkerArray(markers=markers))

    def _draw_furniture(self) -> list[Marker]:
        cell, area = self._cell, self._cell.table.work_area
        top = transform(
            (*area.centre, cell.table.height - 0.002), about_z(np.radians(area.yaw_deg))
        )
        markers = [self._marker("table", 0, top, (*area.size, 0.004), GREY)]
        for index, container in enumerate(cell.bins):
            for box in container.boxes("", cell.table.height):
                markers.append(
                    self._marker("bins", len(markers), box.pose, box.size, bin_colour(index))
                )
            above = transform((*container.centre, cell.table.height + container.height + 0.03))
            label = self._marker("bin labels", index, above, (0.01, 0.03, 0.03), WHITE)
            label.type, label.text = Marker.TEXT_VIEW_FACING, cell.bin_label(index)
            markers.append(label)
        for index, zone in enumerate(cell.keep_out):
            markers.append(self._marker("keep-out", index, zone.box.pose, zone.size, RED))
            markers[-1].color.a = 0.3
        return markers

    def _marker(
        self, group: str, index: int, pose: Array, size: ArrayLike, rgb: tuple[int, int, int]
    ) -> Marker:
        x, y, z = np.asarray(size, float).tolist()
        r, g, b = (level / 255 for level in rgb)
        return Marker(
            header=header_msg(0, self._cell.arm.base_frame),
            ns=group,
            id=index,
            type=Marker.CUBE,
            pose=pose_msg(pose),
            scale=Vector3(x=x, y=y, z=z),
            color=ColorRGBA(r=r, g=g, b=b, a=1.0),
        )

    def _place_camera(self) -> None:
        arm = self._cell.arm
        if self._transforms.get_subscription_count() and self._log.has(arm.joints):
            reading = self._log.read(arm.joints)
            pose = camera_pose(self._cell, reading.positions)
            header = header_msg(reading.stamp, arm.base_frame)
            placed = transform_msg(header, self._cell.camera_frame, pose)
            self._transforms.publish(TFMessage(transforms=[placed]))

    def _diagnose(self) -> None:
        (state, message), cell = self._state, self._cell
        prefix = self._node.get_fully_qualified_name()
        level = LEVELS.get(state, DiagnosticStatus.OK)
        statuses = [DiagnosticStatus(level=level, name=f"{prefix}: sort", message=state)]
        statuses[0].values = [KeyValue(key="message", value=message)]
        for part, names in (("arm", cell.arm.joints), ("gripper", [cell.gripper.joint])):
            heard = self._log.read(names).received if self._log.has(names) else -np.inf
            fresh = time.monotonic() - heard < cell.arm.silence
            statuses.append(
                DiagnosticStatus(
                    level=DiagnosticStatus.OK if fresh else DiagnosticStatus.STALE,
                    name=f"{prefix}: {part}",
                    message="joint states arrive" if fresh else "no joint states",
                )
            )
        header = header_msg(self._node.now())
        self._diagnostics.publish(DiagnosticArray(header=header, status=statuses))
