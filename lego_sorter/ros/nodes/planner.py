"""The planner node: takes goals, runs the task in a worker, and writes each run's folder."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from std_srvs.srv import Trigger

from lego_sorter.action import Sort
from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.execution.supervisor import WATCH_PERIOD
from lego_sorter.report.folders import new_folder
from lego_sorter.report.run_folder import RunFolder
from lego_sorter.ros.nodes.cell_parameter import read_cell
from lego_sorter.ros.nodes.planner_ports import PlannerPorts
from lego_sorter.ros.nodes.visualisation import Visualisation
from lego_sorter.ros.process import STEADY, CellNode, wait_until
from lego_sorter.task.events import Event
from lego_sorter.task.run import Goal, Run
from lego_sorter.task.sort_task import SortTask
from lego_sorter.task.sorter import Sorter

TELL_TIME = 1.0  # wall seconds for the clusterer to hear of a change that is not part of a pick


class Planner(CellNode):
    def __init__(self) -> None:
        super().__init__("planner")
        self._cell = read_cell(self)
        out = self.setting("out", "")
        self._out = Path(out).expanduser() if out else None
        self._ports = PlannerPorts(self, self._cell)
        self._sorter = Sorter(self._cell, self._ports)
        self._shown = Visualisation(self, self._cell, self._ports.joint_states)
        self._sorting = False  # from a goal's acceptance to its result
        self._task: SortTask | None = None
        self._stop_reason = ""  # kept for a stop that comes before the task exists
        self._ending = False
        for name in filter(None, ("~/sort", self.setting("own_action", ""))):
            ActionServer(
                self,
                Sort,
                name,
                self._execute,
                goal_callback=self._consider,
                handle_accepted_callback=self._begin,
                cancel_callback=self._cancel,
                callback_group=ReentrantCallbackGroup(),
            )
        self.create_service(Trigger, "~/stop", self._on_stop)
        self.create_service(Trigger, "~/bins_emptied", self._on_bins_emptied)
        self.create_timer(WATCH_PERIOD, self._watch, clock=STEADY)
        if self.setting("autostart", False):
            if not self._cell.is_simulated:
                raise BadInput("autostart is for simulation only: a real arm waits for a goal")
            self._autostart = self.create_timer(
                0.2, self._start_unasked, ReentrantCallbackGroup(), STEADY
            )

    @property
    def busy(self) -> bool:
        return self._sorting

    def wind_down(self, why: str) -> None:
        self._ending = True
        self._stop(why)

    def _stop(self, why: str) -> None:
        self._stop_reason = why
        if self._task:
            self._task.stop(why)

    def _watch(self) -> None:
        if self._task:
            self._task.supervisor.check()

    def _consider(self, _: Any) -> GoalResponse:
        if self._sorting or self._ending:
            self.get_logger().warning("refused a goal: a sort is running")
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT

    def _begin(self, handle: Any) -> None:
        """Not in `_consider`: rclpy drops a goal whose acceptance it could not send."""
        self._sorting, self._stop_reason = True, ""
        handle.execute()

    def _cancel(self, _: Any) -> CancelResponse:
        self._stop("the goal was cancelled")
        return CancelResponse.ACCEPT

    def _on_stop(self, _: Any, response: Any) -> Any:
        self._stop("the stop service was called")
        response.success = True
        response.message = "stopping" if self._sorting else "no sort is running"
        return response

    def _on_bins_emptied(self, _: Any, response: Any) -> Any:
        if self._sorting:
            response.message = "a sort is running; stop it before you empty the bins"
            return response
        self._sorter.tracker.empty_bins()
        self._ports.group(self._sorter.tracker.epoch, [])
        self._shown.show_objects([])
        response.success, response.message = True, "the bins count as empty"
        return response

    async def _start_unasked(self) -> None:
        if self._ports.nodes_are_up() and not self._autostart.is_canceled():
            self._autostart.cancel()
            if self._consider(None) == GoalResponse.ACCEPT:
                self._sorting, self._stop_reason = True, ""
                await self._sort(Goal(), lambda _: None)

    async def _execute(self, handle: Any) -> Any:
        asked = handle.request
        goal = Goal(asked.look_only, asked.hover, asked.picks)
        result = await self._sort(goal, handle.publish_feedback)
        if handle.is_cancel_requested:
            handle.canceled()
        elif result.outcome in ("done", "looked", "incomplete"):
            handle.succeed()
        else:
            handle.abort()
        return result

    async def _sort(self, goal: Goal, feed_back: Callable[[Any], None]) -> Any:
        def hear(event: Event, run: Run) -> None:
            self.get_logger().info(event.text)
            total = sum(each.state != "gone" for each in run.objects)
            feedback = Sort.Feedback(
                kind=event.kind, message=event.text, placed=run.placed, total=total
            )
            self.soon(feed_back, feedback)
            self._shown.show_event(event, run)

        result = Sort.Result(outcome="fault")
        try:
            self._out = self._out or new_folder("cell")
            folder = RunFolder(self._out, self._cell, hear)
            result.folder = str(folder.path)
            self._task = task = SortTask(self._sorter, goal, folder)
            if self._stop_reason:
                task.stop(self._stop_reason)
            self._shown.show_state("sorting", "")
            run, result.report = await self.in_worker(lambda: self._work(task, folder))
            result.outcome, result.message = run.outcome, str(run.ending)
        except (BadInput, Fault) as error:
            result.message = str(error)
        except Exception as error:
            self.get_logger().error(traceback.format_exc())
            result.message = f"an error in the planner: {error!r}"
        self._task, self._sorting = None, False
        self._shown.show_state(result.outcome, result.message)
        self.get_logger().info(f"{result.outcome}: {result.message}. Report: {result.folder}")
        return result

    def _work(self, task: SortTask, folder: RunFolder) -> tuple[Run, str]:
        run = task.run()
        report = folder.finish(run)
        if run.outcome in ("stopped", "fault"):  # a recluster must know of the last placing
            tracker = self._sorter.tracker
            told = self._ports.group(tracker.epoch, tracker.items())
            wait_until(lambda: told.done, TELL_TIME)
        return run, report


NODE = Planner
