"""Keep a log of the arm's and the gripper's joint states."""

import time

from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

from lego_sorter.cell.cell import Cell
from lego_sorter.execution.joint_states import JointStates
from lego_sorter.ros.conversions import seconds
from lego_sorter.ros.process import CellNode


def listen_to_joints(node: CellNode, cell: Cell) -> JointStates:
    """Subscribe to both joint state topics. In a simulated cell, also set `use_sim_time`."""
    if cell.is_simulated:
        node.set_parameters([Parameter("use_sim_time", value=True)])
    log = JointStates()

    def hear(state: JointState) -> None:
        log.add(state.name, state.position, seconds(state.header.stamp), time.monotonic())

    # Best effort hears publishers of either reliability.
    for topic in {cell.arm.joint_states, cell.gripper.joint_states}:
        node.create_subscription(JointState, topic, hear, qos_profile_sensor_data)
    return log
