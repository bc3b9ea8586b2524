"""Publish the simulated external torques in the message that the arm's real driver uses."""

from typing import Any

from control_msgs.msg import DynamicJointState, InterfaceValue
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from lego_sorter.cell.geometry import Array
from lego_sorter.ros import conversions
from lego_sorter.ros.process import CellNode
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.drivers.quirks import TorqueMessage

TYPES = {
    TorqueMessage.DYNAMIC_JOINT_STATE: DynamicJointState,
    TorqueMessage.ARRAY: Float64MultiArray,
    TorqueMessage.JOINT_STATE: JointState,
}


class TorquePublisher:
    def __init__(self, node: CellNode, drivers: Drivers, topic: str) -> None:
        self._drivers, self._type = drivers, TYPES[drivers.quirks.torque_message]
        self._publisher = node.create_publisher(self._type, topic, 5)

    def publish(self) -> None:
        torques = self._drivers.torque_report()
        if torques is not None:
            self._publisher.publish(self._message(torques))

    def _message(self, torques: Array) -> Any:
        if self._type is Float64MultiArray:
            return Float64MultiArray(data=torques.tolist())
        world, order = self._drivers.world, self._drivers.order
        header = conversions.header_msg(world.time)
        names, values = [world.cell.arm.joints[index] for index in order], torques[order].tolist()
        if self._type is JointState:
            return JointState(header=header, name=names, effort=values)
        positions = world.robot.joint_state()[0, order].tolist()
        interfaces = [
            InterfaceValue(interface_names=["position", "external_torque"], values=list(pair))
            for pair in zip(positions, values, strict=True)
        ]
        return DynamicJointState(header=header, joint_names=names, interface_values=interfaces)
