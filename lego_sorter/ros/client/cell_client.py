"""Talk to a running cell, as the commands do."""

import json
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from rclpy.action import ActionClient
from std_srvs.srv import Trigger

from lego_sorter.action import Sort
from lego_sorter.cell.errors import Fault
from lego_sorter.ros.client.owner_client import OwnerClient
from lego_sorter.ros.client.service_client import REPLY_TIME
from lego_sorter.ros.drivers.checks import server_count
from lego_sorter.ros.heartbeats import SILENCE, Census
from lego_sorter.ros.launch.node_group import START_TIME
from lego_sorter.ros.process import CENSUS_TIME, DISCOVERY_TIME, LINGER, wait_until
from lego_sorter.srv import Recluster
from lego_sorter.task.events import Kind
from lego_sorter.task.run import Goal

FEEDBACK_DELAY = 0.05
CANCEL_TIME = 4.0  # for a cancelled sort to end and write its report


@dataclass(frozen=True)
class Feedback:
    kind: Kind
    message: str
    placed: int
    total: int


@dataclass(frozen=True)
class SortResult:
    outcome: str
    message: str
    folder: str
    report: dict[str, Any]


class CellClient(OwnerClient):
    """A client of the planner's sort action, and of the cell's services."""

    def __init__(self, namespace: str) -> None:
        super().__init__(namespace)
        self._action, self._census_ends = "planner/sort", time.monotonic() + CENSUS_TIME
        self._sort = ActionClient(self, Sort, self._action)
        self._census = Census(self)
        self._callers["clusterer/recluster"] = self.create_client(Recluster, "clusterer/recluster")

    def await_simulation(
        self, action: str, give_up: Callable[[], Any], interrupt: Callable[[], None]
    ) -> None:
        """Wait for a simulation's nodes. Goals then go to `action`, which only its planner has."""
        self._sort = self.soon(ActionClient, self, Sort, action).result()
        self._action, self._census_ends = action, 0.0

        def is_up() -> bool:
            extractor = ("feature_extractor", self.get_namespace())
            return (
                self._sort.server_is_ready()
                and self._callers["clusterer/recluster"].service_is_ready()
                and extractor in self.get_node_names_and_namespaces()
            )

        if not wait_until(lambda: give_up() or is_up(), START_TIME, interrupt):
            raise Fault(f"the nodes did not find each other within {START_TIME:.0f} s")

    def sort(
        self,
        goal: Goal,
        on_feedback: Callable[[Feedback], None],
        cancel: Callable[[], Any],
        interrupt: Callable[[], None] = lambda: None,
    ) -> SortResult:
        """The goal is cancelled as soon as `cancel` says so; `interrupt` may raise."""
        if not wait_until(self._sort.server_is_ready, DISCOVERY_TIME):
            raise self._absent("planner")
        # The first planner to be discovered need not be the only one.
        wait_until(lambda: cancel() or time.monotonic() > self._census_ends, CENSUS_TIME)
        shared = server_count(self, self._action) > 1
        if shared and not wait_until(lambda: self._census.count("planner") <= 1, 2 * SILENCE):
            raise Fault(f"more than one planner runs in the namespace {self.get_namespace()}")
        if cancel():
            raise Fault("stopped before the goal was sent")
        heard: deque[Any] = deque()

        def watch() -> None:
            while heard:
                feedback = heard.popleft().feedback
                on_feedback(
                    Feedback(feedback.kind, feedback.message, feedback.placed, feedback.total)
                )
            interrupt()
            if not self._sort.server_is_ready():
                raise Fault("the planner has gone; a motion that it had begun runs to its end")

        asked = Sort.Goal(look_only=goal.look_only, hover=goal.hover, picks=goal.picks)
        sent = self.send("the goal", self._sort.send_goal_async, asked, heard.append)
        with self._or_else_stop():
            if not wait_until(lambda: sent.done() or cancel(), REPLY_TIME, watch):
                raise Fault(f"the planner did not answer within {REPLY_TIME:.0f} s")
            if not wait_until(sent.done, LINGER):
                raise Fault("stopped before the planner had answered")
        if not sent.result().accepted:
            raise Fault("the planner refused the goal: a sort is already running")
        with self._or_else_stop():
            result = self._await_result(sent.result(), cancel, watch)
        report = json.loads(result.report) if result.report else {}
        return SortResult(result.outcome, result.message, result.folder, report)

    def _await_result(
        self, handle: Any, cancel: Callable[[], Any], watch: Callable[[], None]
    ) -> Any:
        ending = self.soon(handle.get_result_async).result()
        wait_until(lambda: ending.done() or cancel(), float("inf"), watch)
        if not ending.done():
            self.soon(handle.cancel_goal_async)
            if not wait_until(ending.done, CANCEL_TIME, watch):
                raise Fault("the planner did not confirm the cancel; the arm may still be moving")
        with suppress(Fault):  # the last feedback may trail the result, and the planner may be gone
            wait_until(lambda: False, FEEDBACK_DELAY, watch)
        return ending.result().result

    @contextmanager
    def _or_else_stop(self) -> Iterator[None]:
        """A sort is never left running by a command that can no longer follow it."""
        try:
            yield
        except BaseException:
            stop = self.soon(self._callers["planner/stop"].call_async, Trigger.Request()).result()
            wait_until(stop.done, LINGER)
            raise
