"""Keep a log of the arm's and the gripper's joint states, and notice who else publishes them."""

import time
from functools import partial

from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

from lego_sorter.cell.cell import Cell
from lego_sorter.execution.joint_states import JointStates
from lego_sorter.ros.conversions import seconds
from lego_sorter.ros.process import CellNode

REMEMBERED = 2.5  # wall seconds for which a publisher counts after its last message


class JointListener:
    """Takes each joint only from its own topic. In a simulated cell it also sets `use_sim_time`.

    rclpy does not say who sent a message. But a publisher always lists the same joints, so the
    lists that are heard on a topic must be as many as its publishers, and share no joint of ours.
    """

    def __init__(self, node: CellNode, cell: Cell) -> None:
        if cell.is_simulated:
            node.set_parameters([Parameter("use_sim_time", value=True)])
        self._node, self.states = node, JointStates()
        self._wanted: dict[str, set[str]] = {}
        for topic, joints in (
            (cell.arm.joint_states, cell.arm.joints),
            (cell.gripper.joint_states, [cell.gripper.joint]),
        ):
            self._wanted.setdefault(node.resolve_topic_name(topic), set()).update(joints)
        self._lists: dict[str, dict[frozenset[str], float]] = {each: {} for each in self._wanted}
        for topic in self._wanted:
            # Best effort hears publishers of either reliability.
            node.create_subscription(
                JointState, topic, partial(self._hear, topic), qos_profile_sensor_data
            )

    def names_on(self, topic: str) -> list[str]:
        """Of all the joints that are heard of on a topic, given by its full name."""
        return sorted(set().union(*self._lists[topic]))

    def rivalry(self) -> str:
        """Words for a second publisher of any of our joints; empty if there is none."""
        return next(filter(None, map(self.rivalry_on, self._wanted)), "")

    def rivalry_on(self, topic: str) -> str:
        heard, count = self._lists[topic], self._node.count_publishers(topic)
        ours = [names & self._wanted[topic] for names in heard]
        shared = sum(map(len, ours)) > len(set().union(*ours))
        if count <= 1 or not (shared or count > len(heard)):
            return ""
        names = sorted(
            f"{each.node_namespace.rstrip('/')}/{each.node_name}"
            for each in self._node.get_publishers_info_by_topic(topic)
        )
        return (
            f"{' and '.join(names)} publish {topic}, and not each for joints of its own; stop "
            "all but the drivers (a killed one lingers for 20 s)"
        )

    def _hear(self, topic: str, state: JointState) -> None:
        now, wanted = time.monotonic(), self._wanted[topic]
        recent = {names: at for names, at in self._lists[topic].items() if now - at < REMEMBERED}
        self._lists[topic] = recent | {frozenset(state.name): now}
        ours = {n: at for n, at in zip(state.name, state.position, strict=False) if n in wanted}
        self.states.add(ours, ours.values(), seconds(state.header.stamp), now)
