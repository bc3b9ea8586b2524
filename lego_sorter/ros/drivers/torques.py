"""Listen to the arm's external torques, in whichever message its driver publishes them."""

import time
from collections.abc import Callable, Sequence
from math import nan
from typing import Any

from control_msgs.msg import DynamicJointState
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.execution.checks import Check, checked
from lego_sorter.execution.contact import MEDIAN_OF
from lego_sorter.execution.torques import Torques
from lego_sorter.ros.process import DISCOVERY_TIME, CellNode, wait_until

TYPES = {
    "control_msgs/msg/DynamicJointState": DynamicJointState,  # lbr_fri_ros2_stack
    "std_msgs/msg/Float64MultiArray": Float64MultiArray,  # iiwa_ros2
    "sensor_msgs/msg/JointState": JointState,  # kuka_drivers
}
INTERFACE = "external_torque"
REMEDY = "correct arm.external_torques, or set it to null to run with no contact guard"


def torques_from(message: Any, joints: Sequence[str]) -> list[float]:
    """The external torques in N·m, in the order of `joints`; NaN where the message has none."""
    if isinstance(message, Float64MultiArray):
        return list(message.data)
    if isinstance(message, JointState):
        by_name = dict(zip(message.name, message.effort, strict=False))
    else:
        by_name = {
            name: dict(zip(state.interface_names, state.values, strict=False)).get(INTERFACE, nan)
            for name, state in zip(message.joint_names, message.interface_values, strict=False)
        }
    return [by_name.get(name, nan) for name in joints]


class TorqueListener:
    """Fills `torques` from its first check on, which learns the topic's type from its publisher."""

    def __init__(self, node: CellNode, cell: Cell) -> None:
        self._node, self._arm = node, cell.arm
        self._subscription: Any = None
        self.torques = Torques()

    def check(self, interrupt: Callable[[], None]) -> Check:
        """Whether the contact guard is live. It fails only if stated torques do not arrive."""
        return checked("contact guard", lambda: self._state(interrupt))

    def _state(self, interrupt: Callable[[], None]) -> str:
        if self._arm.external_torques is None:
            return "OFF, since the cell file has no arm.external_torques"
        topic = self._node.resolve_topic_name(self._arm.external_torques)
        if topic == self._node.resolve_topic_name(self._arm.joint_states):
            raise Fault(f"the efforts on {topic} are total torques, not external ones; {REMEDY}")
        kind = self._type_of(topic, interrupt)
        self._node.soon(self._subscribe, kind, topic).result()
        wanted = self.torques.newest.count + MEDIAN_OF
        if not wait_until(lambda: self.torques.newest.count >= wanted, DISCOVERY_TIME, interrupt):
            raise Fault(
                f"no external torques of the seven joints arrive on {topic}; activate the driver's "
                f"broadcaster, {REMEDY}"
            )
        if not self.torques.sensed:
            return f"OFF, since the torques on {topic} are all zero, as a fake arm's are"
        return f"live on {topic}; {self._arm.contact_force:g} N stops the arm"

    def _type_of(self, topic: str, interrupt: Callable[[], None]) -> Any:
        wait_until(lambda: self._node.count_publishers(topic), DISCOVERY_TIME, interrupt)
        types = [each.topic_type for each in self._node.get_publishers_info_by_topic(topic)]
        if not types:
            raise Fault(f"nothing publishes {topic}; start the driver's broadcaster, {REMEDY}")
        if types[0] not in TYPES:
            raise Fault(f"{topic} is a {types[0]}, not one of {', '.join(TYPES)}; {REMEDY}")
        # A gripper's broadcaster may share a topic of dynamic joint states.
        if len(types) > (2 if TYPES[types[0]] is DynamicJointState else 1):
            raise Fault(f"{len(types)} nodes publish {topic}; stop all but the arm's driver")
        return TYPES[types[0]]

    def _subscribe(self, kind: Any, topic: str) -> None:
        if self._subscription is None:
            # Best effort hears publishers of either reliability.
            self._subscription = self._node.create_subscription(
                kind, topic, self._hear, qos_profile_sensor_data
            )

    def _hear(self, message: Any) -> None:
        self.torques.add(torques_from(message, self._arm.joints), time.monotonic())
