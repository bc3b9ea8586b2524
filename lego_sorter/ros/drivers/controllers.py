"""Send goals to the arm's and the gripper's controllers."""

import time
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from rclpy.action import ActionClient
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from lego_sorter.cell.cell import Cell
from lego_sorter.execution import tolerances
from lego_sorter.execution.checks import Check
from lego_sorter.execution.ports import Request
from lego_sorter.motion.trajectory import Trajectory
from lego_sorter.ros.conversions import duration_msg
from lego_sorter.ros.drivers.checks import check_arm_and_gripper
from lego_sorter.ros.drivers.description import Descriptions
from lego_sorter.ros.drivers.gripper_actions import gripper_action, gripper_goal
from lego_sorter.ros.drivers.joint_states import JointListener
from lego_sorter.ros.drivers.torques import TorqueListener
from lego_sorter.ros.process import POLL, CellNode, not_sent


class DriverClients:
    """Action clients and joint states of the arm and the gripper, as the task's ports."""

    def __init__(self, node: CellNode, cell: Cell) -> None:
        self._node, self._cell = node, cell
        self._joint_listener = JointListener(node, cell)
        self.joint_states = self._joint_listener.states
        self._descriptions = Descriptions(node, cell)
        self._torque_listener = TorqueListener(node, cell)
        self.torques = self._torque_listener.torques
        self._arm = ActionClient(node, FollowJointTrajectory, cell.arm.action)
        self._gripper = ActionClient(node, gripper_action(cell.gripper), cell.gripper.action)

    def now(self) -> float:
        return self._node.now()

    def steady(self) -> float:
        return time.monotonic()

    def rival_publisher(self) -> str:
        return self._joint_listener.rivalry()

    def idle(self) -> None:
        time.sleep(POLL)

    def check_drivers(self, interrupt: Callable[[], None]) -> list[Check]:
        clients = {"arm": self._arm, "gripper": self._gripper}
        checks = check_arm_and_gripper(
            self._node, self._cell, self._joint_listener, clients, interrupt
        )
        if self.joint_states.has(self._cell.arm.joints):  # else its torques cannot be told either
            checks += self._descriptions.check(interrupt)
            checks.append(self._torque_listener.check(interrupt))
        return checks

    def move_arm(self, trajectory: Trajectory) -> Request[None]:
        """Send a FollowJointTrajectory goal, with its tolerances, and return without waiting."""
        names = list(self._cell.arm.joints)
        points = [
            JointTrajectoryPoint(
                positions=positions.tolist(),
                velocities=velocities.tolist(),
                time_from_start=duration_msg(at),
            )
            for at, positions, velocities in zip(
                trajectory.times.tolist(), trajectory.positions, trajectory.velocities, strict=True
            )
        ]
        on_path = zip(names, tolerances.on_path(trajectory), strict=True)
        goal = FollowJointTrajectory.Goal(
            trajectory=JointTrajectory(joint_names=names, points=points),
            path_tolerance=[JointTolerance(name=name, position=off) for name, off in on_path],
            goal_tolerance=[JointTolerance(name=n, position=tolerances.AT_GOAL) for n in names],
            goal_time_tolerance=duration_msg(tolerances.GOAL_TIME),
        )
        return _Goal(self._node, self._arm, goal, "arm", _arm_error).request

    def move_jaws(self, width: float, gripping: bool) -> Request[None]:
        """Send the jaws to `width` metres, with a grip's effort if `gripping`; does not wait."""
        goal = gripper_goal(self._cell.gripper, width, gripping)
        return _Goal(self._node, self._gripper, goal, "gripper", _gripper_error).request


def _arm_error(status: int, result: Any) -> str:
    # A cancelled goal also comes back with error_code 0, so the status decides.
    if status == GoalStatus.STATUS_SUCCEEDED and result.error_code == 0:
        return ""
    how = "cancelled" if status == GoalStatus.STATUS_CANCELED else "aborted"
    detail = f" (code {result.error_code}: {result.error_string})" if result.error_string else ""
    return f"the arm's driver {how} a trajectory{detail}"


def _gripper_error(status: int, result: Any) -> str:
    # A good grip comes back aborted and stalled, unless the controller has allow_stalling.
    if status == GoalStatus.STATUS_SUCCEEDED or result.stalled:
        return ""
    return "the gripper's driver gave up on a goal"


class _Goal:
    """Sends one action goal and reports its outcome to `request`, from the spinning thread."""

    def __init__(
        self,
        node: CellNode,
        client: ActionClient,
        goal: Any,
        part: str,
        error_of: Callable[[int, Any], str],
    ) -> None:
        self._node, self._part, self._error_of = node, part, error_of
        self._handle: Any = None
        self._cancelled = False
        self.request: Request[None] = Request(self._cancel_soon)
        node.soon(self._send, client, goal)

    def _send(self, client: ActionClient, goal: Any) -> None:
        if self._cancelled:
            self.request.fail("it was cancelled before it was sent")
            return
        try:
            client.send_goal_async(goal).add_done_callback(self._answered)
        except Exception as error:
            self.request.fail(not_sent(f"a goal for the {self._part}", error))

    def _answered(self, future: Any) -> None:
        if not future.result().accepted:
            self.request.fail(f"the {self._part}'s driver rejected a goal; its log says why")
            return
        self._handle, self.request.accepted = future.result(), True
        self._handle.get_result_async().add_done_callback(self._ended)
        if self._cancelled:
            self._cancel()

    def _ended(self, future: Any) -> None:
        self.request.finish(None, self._error_of(future.result().status, future.result().result))

    def _cancel_soon(self) -> None:
        self._cancelled = True
        self._node.soon(self._cancel)

    def _cancel(self) -> None:
        if self._handle:
            self._handle.cancel_goal_async()
