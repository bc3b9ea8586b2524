"""Talk to a running cell, as the commands do."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.action import ActionClient

from lego_sorter.action import Sort
from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.ros.caller import Caller
from lego_sorter.ros.conversions import grouping_from
from lego_sorter.ros.driver_checks import server_count
from lego_sorter.ros.node_group import START_TIME
from lego_sorter.ros.process import DISCOVERY_TIME, wait_until
from lego_sorter.sorting.grouping import Grouping
from lego_sorter.sorting.run import Goal
from lego_sorter.srv import Recluster

CANCEL_TIME = 4.0  # for a cancelled sort to end and write its report


@dataclass(frozen=True)
class SortResult:
    outcome: str
    message: str
    folder: str
    report: dict[str, Any]


class Remote(Caller):
    def __init__(self, namespace: str) -> None:
        super().__init__(namespace)
        self._sort = ActionClient(self, Sort, "planner/sort")
        self._callers["clusterer/recluster"] = self.create_client(Recluster, "clusterer/recluster")

    def await_simulation(self, give_up: Callable[[], Any], interrupt: Callable[[], None]) -> None:
        if not wait_until(lambda: give_up() or self._simulation_is_up(), START_TIME, interrupt):
            raise Fault(f"the nodes did not find each other within {START_TIME:.0f} s")

    def _simulation_is_up(self) -> bool:
        """Whether all four nodes answer, and the one planner is wired to the simulator."""
        namespace, nodes = self.get_namespace(), self.get_node_names_and_namespaces()
        if not (
            self._sort.server_is_ready() and self._callers["clusterer/recluster"].service_is_ready()
        ):
            return False
        if not {("planner", namespace), ("feature_extractor", namespace)} <= set(nodes):
            return False
        topics = self.get_subscriber_names_and_types_by_node("planner", namespace)
        return any(topic.startswith(self.resolve_topic_name("sim") + "/") for topic, _ in topics)

    def recluster(self, **changes: Any) -> tuple[str, Grouping]:
        reply = self._call("clusterer/recluster", Recluster.Request(**changes))
        if not reply.success:
            raise BadInput(reply.message)
        return reply.message, grouping_from(reply.clusters)

    def sort(
        self,
        goal: Goal,
        on_feedback: Callable[[str, int, int], None],
        cancel: Callable[[], Any],
        interrupt: Callable[[], None] = lambda: None,
    ) -> SortResult:
        """The goal is cancelled as soon as `cancel` says so; `interrupt` may raise."""
        if not wait_until(self._sort.server_is_ready, DISCOVERY_TIME):
            raise self._absent("planner")
        if server_count(self, "planner/sort") > 1:
            raise Fault(f"more than one planner runs in the namespace {self.get_namespace()}")
        if cancel():
            raise Fault("stopped before the goal was sent")

        def hear(message: Any) -> None:
            on_feedback(message.feedback.message, message.feedback.placed, message.feedback.total)

        asked = Sort.Goal(look_only=goal.look_only, hover=goal.hover, picks=goal.picks)
        handle = self._reply(
            self.soon(self._sort.send_goal_async, asked, hear), "planner", interrupt
        )
        if not handle.accepted:
            raise Fault("the planner refused the goal: a sort is already running")
        ending = self.soon(handle.get_result_async).result()

        def watch() -> None:
            interrupt()
            if not self._sort.server_is_ready():
                raise Fault("the planner has gone; a motion that it had begun runs to its end")

        wait_until(lambda: ending.done() or cancel(), float("inf"), watch)
        if not ending.done():
            self.soon(handle.cancel_goal_async)
            if not wait_until(ending.done, CANCEL_TIME, watch):
                raise Fault("the planner did not confirm the cancel; the arm may still be moving")
        time.sleep(0.05)  # the last feedback may trail the result
        result = ending.result().result
        report = json.loads(result.report) if result.report else {}
        return SortResult(result.outcome, result.message, result.folder, report)
