"""The planner node: takes goals, runs the task in a worker, and writes each run's folder."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from std_srvs.srv import Trigger

from lego_sorter.action import Sort
from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.cell.files import validated
from lego_sorter.cell.hardware import SPEEDS, TOOL_SPEEDS, Arm
from lego_sorter.execution.supervisor import WATCH_PERIOD
from lego_sorter.motion.timing import Limits
from lego_sorter.report.folders import new_folder
from lego_sorter.report.run_folder import RunFolder
from lego_sorter.ros.heartbeats import beat
from lego_sorter.ros.nodes.cell_parameter import read_cell
from lego_sorter.ros.nodes.ledger_keeper import LedgerKeeper
from lego_sorter.ros.nodes.live_picture import LivePicture
from lego_sorter.ros.nodes.planner_ports import PlannerPorts
from lego_sorter.ros.nodes.state_folder import default_state_folder
from lego_sorter.ros.nodes.status_services import Progress, StatusServices
from lego_sorter.ros.nodes.visualisation import Visualisation
from lego_sorter.ros.parameters import Tunable, Tunables, Values
from lego_sorter.ros.process import STEADY, CellNode
from lego_sorter.state.ledger import Ledger
from lego_sorter.state.ledger_file import LedgerFile
from lego_sorter.task.events import Event
from lego_sorter.task.run import Goal, Run
from lego_sorter.task.sort_task import SortTask
from lego_sorter.task.sorter import Sorter

TUNABLES = {
    "speed": Tunable("The share of the joints' limits that is used", SPEEDS),
    "tool_speed": Tunable("The fingertips' top speed, in m/s", TOOL_SPEEDS),
}


class Planner(CellNode):
    def __init__(self) -> None:
        super().__init__("planner")
        self._cell = read_cell(self)
        out = self.setting("out", "", "Where runs are written; by default a new folder in runs/")
        self._out = Path(out).expanduser() if out else None
        self._file = LedgerFile(self._state_folder())
        self._ports = PlannerPorts(self, self._cell)
        self._sorter = Sorter(self._cell, self._ports, Ledger(self._cell, self._file))
        self.get_logger().info(f"remembers {self._sorter.ledger.summary()} ({self._file.path})")
        self._shown = Visualisation(self, self._cell, self._ports.joint_states)
        self._sorting = False  # from a goal's acceptance to its result
        self._task: SortTask | None = None
        self._stop_reason = ""  # kept for a stop that comes before the task exists
        self._ending = False
        self._arm = self._cell.arm
        Tunables(self, TUNABLES, lambda: dict(self._arm), self._set_speed)
        self._status = StatusServices(
            self, self._sorter, self._file, lambda: self._arm, LivePicture(self._ports.glance)
        )
        self._keeper = LedgerKeeper(
            self, self._sorter.ledger, self._ports, lambda: self._sorting, self._show_objects
        )
        own_action = self.setting("own_action", "", "A second name for the sort action")
        for name in filter(None, ("~/sort", own_action)):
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
        beat(self)
        self.create_timer(WATCH_PERIOD, self._watch, clock=STEADY)
        if self.setting("autostart", False, "Sort once with no goal; in simulation only"):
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

    def _state_folder(self) -> Path:
        if stated := self.setting("state", "", "The ledger's folder; by default under ROS_HOME"):
            return Path(stated).expanduser()
        cell_file = Path(str(self.get_parameter("cell").value)).expanduser()
        return default_state_folder(self._cell, cell_file, self.get_namespace())

    def _set_speed(self, changes: Values) -> None:
        self._arm = validated(Arm, dict(self._arm) | dict(changes), "a parameter")
        limits = Limits.of(self._cell.model_copy(update={"arm": self._arm}))
        self._sorter.planner.limits = limits
        if self._task:
            self._task.supervisor.limits = limits

    def _show_objects(self) -> None:
        self._shown.show_objects(self._sorter.ledger.tracker.objects)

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
            self._status.progress = Progress(True, "", event.text, run.placed, total)
            self._shown.show_event(event, run)

        result, run_id = Sort.Result(outcome="fault"), 0
        self._status.progress = Progress(True, message="checking the cell")
        try:
            self._out = self._out or new_folder("cell")
            folder = RunFolder(self._out, self._cell, hear, self._status.looked)
            result.folder = str(folder.path)
            run_id = self._file.begin_run(time.time(), result.folder)
            self._task = task = SortTask(self._sorter, goal, folder)
            if self._stop_reason:
                task.stop(self._stop_reason)
            self._shown.show_state("sorting", "")
            run, result.report = await self.in_worker(lambda: _work(task, folder))
            result.outcome, result.message = run.outcome, str(run.ending)
        except (BadInput, Fault) as error:
            result.message = str(error)
        except Exception as error:
            result.message = self.unexpected(error)
        with suppress(Fault):  # the run's folder has it all the same
            self._file.end_run(run_id, result.outcome, result.message)
        self._task, self._sorting = None, False
        self._status.progress = replace(
            self._status.progress, sorting=False, outcome=result.outcome, message=result.message
        )
        self._keeper.regroup_soon()  # a recluster must know of the last placing
        self._shown.show_state(result.outcome, result.message)
        self.get_logger().info(f"{result.outcome}: {result.message}. Report: {result.folder}")
        return result


def _work(task: SortTask, folder: RunFolder) -> tuple[Run, str]:
    run = task.run()
    return run, folder.finish(run)


NODE = Planner
