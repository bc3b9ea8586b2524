"""The simulator's two action servers."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from lego_sorter.ros.conversions import seconds
from lego_sorter.ros.drivers.gripper_actions import (
    gripper_action,
    gripper_result,
    read_gripper_goal,
)
from lego_sorter.ros.process import CellNode
from lego_sorter.sim.drivers.arm_controller import ArmGoal
from lego_sorter.sim.drivers.driver_set import Drivers

# Seconds that results are kept. With rclpy's default, goals slow down as old ones pile up.
RESULT_TIMEOUT = 5
Result = FollowJointTrajectory.Result
ARM_ERRORS = {
    "preempted": (Result.INVALID_GOAL, "a new goal took its place"),
    "path_tolerance": (Result.PATH_TOLERANCE_VIOLATED, "the path tolerance was violated"),
    "goal_tolerance": (Result.GOAL_TOLERANCE_VIOLATED, "the goal was not reached in time"),
}


class _Server:
    """An action server in front of a simulated controller; subclasses convert the messages."""

    def __init__(self, node: CellNode, drivers: Drivers, action: Any, name: str) -> None:
        self._node, self._drivers, self._cell = node, drivers, drivers.world.cell
        self._current: Any = None
        ActionServer(
            node,
            action,
            name,
            self._execute,
            goal_callback=self._consider,
            cancel_callback=self._cancel,
            callback_group=ReentrantCallbackGroup(),
            result_timeout=RESULT_TIMEOUT,
        )

    def _consider(self, goal: Any) -> GoalResponse:
        if why := self._rejection(goal):
            self._node.get_logger().warning(f"rejected a goal: {why}")
        return GoalResponse.REJECT if why else GoalResponse.ACCEPT

    def _cancel(self, handle: Any) -> CancelResponse:
        if handle is self._current:
            self._hold()
        return CancelResponse.ACCEPT

    async def _execute(self, handle: Any) -> Any:
        ending = "cancelled"
        if not handle.is_cancel_requested:
            ended = Future(executor=self._node.executor)
            self._current = handle
            self._start(handle.request, ended.set_result)
            ending = await ended
        result, succeeded = self._result(ending)
        if handle.is_cancel_requested:
            handle.canceled()
        elif succeeded:
            handle.succeed()
        else:
            handle.abort()
        return result

    def _rejection(self, goal: Any) -> str | None:
        raise NotImplementedError

    def _start(self, goal: Any, on_end: Callable[[str], None]) -> None:
        raise NotImplementedError

    def _hold(self) -> None:
        raise NotImplementedError

    def _result(self, ending: str) -> tuple[Any, bool]:
        raise NotImplementedError


class ArmServer(_Server):
    """Serves FollowJointTrajectory with the simulated arm's controller."""

    def __init__(self, node: CellNode, drivers: Drivers) -> None:
        super().__init__(node, drivers, FollowJointTrajectory, drivers.world.cell.arm.action)

    def _rejection(self, goal: Any) -> str | None:
        return self._drivers.arm.rejection(_arm_goal(goal))

    def _start(self, goal: Any, on_end: Callable[[str], None]) -> None:
        self._drivers.arm.start(replace(_arm_goal(goal), on_end=on_end))

    def _hold(self) -> None:
        self._drivers.arm.end("cancelled")

    def _result(self, ending: str) -> tuple[Any, bool]:
        code, text = ARM_ERRORS.get(ending, (Result.SUCCESSFUL, ""))
        return Result(error_code=code, error_string=text), ending == "succeeded"


class GripperServer(_Server):
    """Serves the cell's gripper action with the simulated gripper's controller."""

    def __init__(self, node: CellNode, drivers: Drivers) -> None:
        gripper = drivers.world.cell.gripper
        super().__init__(node, drivers, gripper_action(gripper), gripper.action)

    def _rejection(self, goal: Any) -> str | None:
        command = read_gripper_goal(self._cell.gripper, goal)
        if not (command and math.isfinite(command[0])):
            return "it should hold one position"
        return self._drivers.gripper.rejection()

    def _start(self, goal: Any, on_end: Callable[[str], None]) -> None:
        command = read_gripper_goal(self._cell.gripper, goal)
        assert command
        self._drivers.gripper.start(*command, on_end)

    def _hold(self) -> None:
        self._drivers.gripper.cancel()

    def _result(self, ending: str) -> tuple[Any, bool]:
        stalled, reached = ending == "stalled", ending == "reached"
        result = gripper_result(
            self._cell.gripper, self._drivers.gripper.position, stalled, reached
        )
        return result, reached or (stalled and not self._drivers.quirks.stall_aborts)


def _arm_goal(goal: Any) -> ArmGoal:
    points = goal.trajectory.points
    return ArmGoal(
        goal.trajectory.joint_names,
        [seconds(point.time_from_start) for point in points],
        [point.positions for point in points],
        [point.velocities for point in points],
        [point.accelerations for point in points],
        has_efforts=any(point.effort for point in points),
        stamp=seconds(goal.trajectory.header.stamp),
        path_tolerance={each.name: each.position for each in goal.path_tolerance},
        goal_tolerance={each.name: each.position for each in goal.goal_tolerance},
        goal_time=seconds(goal.goal_time_tolerance),
    )
