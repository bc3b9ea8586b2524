"""The two gripper actions of control_msgs, for both their clients and their servers."""

from typing import Any

import control_msgs.action
from control_msgs.msg import GripperCommand
from sensor_msgs.msg import JointState

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.hardware import Gripper
from lego_sorter.ros.names import distribution


def gripper_action(gripper: Gripper) -> Any:
    """The action type that `gripper.interface` names."""
    if gripper.interface == "gripper_command":
        return control_msgs.action.GripperCommand
    if distribution() == "humble":
        raise BadInput("gripper.interface: Humble has only gripper_command; use that preset")
    return control_msgs.action.ParallelGripperCommand


def gripper_goal(gripper: Gripper, width: float, gripping: bool) -> Any:
    """The goal that moves the jaws to `width` metres, with a grip's effort if `gripping`."""
    position, effort = map(float, gripper.command(width, gripping))
    if gripper.interface == "gripper_command":
        command = GripperCommand(position=position, max_effort=effort)
    else:
        command = JointState(name=[gripper.joint], position=[position], effort=[effort])
    return gripper_action(gripper).Goal(command=command)


def read_gripper_goal(gripper: Gripper, goal: Any) -> tuple[float, float] | None:
    """A goal's position and effort in the driver's units; None if it would be rejected."""
    command = goal.command
    if gripper.interface == "gripper_command":
        return command.position, command.max_effort
    return (command.position[0], sum(command.effort)) if len(command.position) == 1 else None


def gripper_result(gripper: Gripper, position: float, stalled: bool, reached_goal: bool) -> Any:
    """The action's result, with `position` in the driver's unit."""
    result = gripper_action(gripper).Result(stalled=stalled, reached_goal=reached_goal)
    if gripper.interface == "gripper_command":
        result.position = position
    else:
        result.state = JointState(name=[gripper.joint], position=[position])
    return result
