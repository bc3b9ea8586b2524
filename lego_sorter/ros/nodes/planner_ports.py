"""The task's ports over ROS: the drivers, the feature extractor and the clusterer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.lens import Frame
from lego_sorter.execution.checks import Check
from lego_sorter.execution.ports import Answer, Observation, Request
from lego_sorter.ros import conversions
from lego_sorter.ros.drivers.camera import FRAME_TIME
from lego_sorter.ros.drivers.controllers import DriverClients
from lego_sorter.ros.grouping_messages import bin_or_none, clusters_msg, grouping_from
from lego_sorter.ros.heartbeats import SILENCE, Census
from lego_sorter.ros.process import DISCOVERY_TIME, CellNode, not_sent, wait_until
from lego_sorter.sorting.groups import Grouping, GroupingRequest
from lego_sorter.srv import CheckCamera, Detect, GroupObjects


class PlannerPorts(DriverClients):
    def __init__(self, node: CellNode, cell: Cell) -> None:
        super().__init__(node, cell)
        self._census = Census(node)
        self._check = node.create_client(CheckCamera, "feature_extractor/check")
        self._detect = node.create_client(Detect, "feature_extractor/detect")
        self._group = node.create_client(GroupObjects, "clusterer/group")

    def nodes_are_up(self) -> bool:
        return all(client.service_is_ready() for client in (self._check, self._detect, self._group))

    def clusterer_is_up(self) -> bool:
        return bool(self._group.service_is_ready())

    def check_drivers(self, interrupt: Callable[[], None]) -> list[Check]:
        wait_until(self.nodes_are_up, DISCOVERY_TIME, interrupt)
        checks = [self._one_node(name, interrupt) for name in ("feature_extractor", "clusterer")]
        checks += super().check_drivers(interrupt)
        if not all(check.passed for check in checks):
            return checks
        request: Request[Any] = self._call(self._check, CheckCamera.Request(), Request.finish)
        if not wait_until(lambda: request.done, 2 * DISCOVERY_TIME + FRAME_TIME, interrupt):
            return [*checks, Check("feature_extractor", False, "it does not answer; restart it")]
        if request.error:
            return [*checks, Check("feature_extractor", False, request.error)]
        reply = request.answer
        same = reply.cell_digest == self._cell.digest()
        differs = "the feature extractor's copy differs from the planner's; make them the same"
        checks.append(Check("cell file", same, "the nodes agree" if same else differs))
        return checks + list(map(Check, reply.names, reply.passed, reply.details))

    def snapshot(self) -> Request[Frame]:
        return self._call(self._detect, Detect.Request(frame_only=True), _read_snapshot)

    def glance(self) -> Request[Frame]:
        return self._call(self._detect, Detect.Request(glance=True), _read_snapshot)

    def look(self, side: Frame | None = None) -> Request[Observation]:
        question = Detect.Request()
        if side:
            header = conversions.header_msg(0, self._cell.camera_frame)
            question.side_frame = conversions.image_msg(side.image, header)
            question.side_camera_pose = conversions.pose_msg(side.base_from_camera)
        return self._call(self._detect, question, partial(_read_observation, side))

    def group(self, question: GroupingRequest) -> Request[Grouping | None]:
        items = question.items
        asked = GroupObjects.Request(
            epoch=question.epoch,
            ids=[item.id for item in items],
            objects=[conversions.object_msg(item.measured, with_shape=False) for item in items],
            appearances=[conversions.appearance_msg(item.measured.appearance) for item in items],
            placed_bins=[bin_or_none(item.placed_bin) for item in items],
            assigned_bins=[bin_or_none(item.assigned_bin) for item in items],
            reserved_bins=sorted(question.reserved),
        )
        if question.remembered:
            asked.remembered = clusters_msg(question.remembered, self._cell.bin_names)
        return self._call(self._group, asked, _read_grouping)

    def _one_node(self, name: str, interrupt: Callable[[], None]) -> Check:
        wait_until(lambda: self._census.count(name) <= 1, 2 * SILENCE, interrupt)
        if (count := self._census.count(name)) > 1:
            return Check(name, False, f"{count} are running; stop all but one")
        ready = (self._group if name == "clusterer" else self._detect).service_is_ready()
        return Check(name, ready, "running" if ready else "it is not running; start it")

    def _call(
        self, client: Any, question: Any, read: Callable[[Request[Answer], Any], None]
    ) -> Request[Answer]:
        request: Request[Answer] = Request()

        def answered(done: Any) -> None:
            try:
                read(request, done.result())
            except Exception as error:
                request.fail(self._node.unexpected(error))

        def send() -> None:
            try:
                client.call_async(question).add_done_callback(answered)
            except Exception as error:
                request.fail(not_sent(f"the request to {client.srv_name}", error))

        self._node.soon(send)
        return request


def _frame_in(reply: Any) -> Frame:
    return Frame(
        conversions.image_from(reply.frame),
        conversions.lens_from(reply.camera_info, reply.frame),
        conversions.pose_from(reply.camera_pose),
        conversions.depth_from(reply.depth) if reply.depth.data else None,
    )


def _read_snapshot(request: Request[Frame], reply: Any) -> None:
    if reply.success:
        request.finish(_frame_in(reply))
    else:
        request.fail(reply.message)


def _read_observation(side: Frame | None, request: Request[Observation], reply: Any) -> None:
    if reply.success:
        view = conversions.view_from(reply.objects, reply.height_map)
        request.finish(Observation(_frame_in(reply), view, side))
    elif reply.frame.data:
        request.finish(Observation(_frame_in(reply), None, side), reply.message)
    else:
        request.fail(reply.message)


def _read_grouping(request: Request[Grouping | None], reply: Any) -> None:
    if reply.busy:
        request.finish(None)
    elif reply.success:
        looks = map(conversions.appearance_from, reply.described)
        described = dict(zip(reply.described_ids, looks, strict=True))
        request.finish(replace(grouping_from(reply.clusters), described=described))
    else:
        request.fail(f"the clusterer: {reply.message}")
