"""Tell a node that runs from one that was killed: DDS lists that for another 20 s."""

import time
import uuid

from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import String

from lego_sorter.ros.process import STEADY, CellNode

TOPIC = "heartbeats"
PERIOD, SILENCE = 0.25, 1.0  # wall seconds
LEASE = 30.0  # seconds after which DDS has surely forgotten a node


def beat(node: CellNode) -> None:
    """From now on, announce this process under its node's name."""
    publisher = node.create_publisher(String, TOPIC, qos_profile_sensor_data)
    message = String(data=f"{node.get_name()} {uuid.uuid4().hex}")
    node.create_timer(PERIOD, lambda: publisher.publish(message), clock=STEADY)


class Census:
    """Counts the nodes of the namespace. One that it has never heard is taken to run."""

    def __init__(self, node: CellNode) -> None:
        self._node = node
        self._heard: dict[str, float] = {}
        node.create_subscription(String, TOPIC, self._hear, qos_profile_sensor_data)

    def count(self, name: str) -> int:
        node, now = self._node, time.monotonic()
        listed = node.get_node_names_and_namespaces().count((name, node.get_namespace()))
        ages = [now - at for beat, at in self._heard.items() if beat.startswith(f"{name} ")]
        beating = sum(age < SILENCE for age in ages)
        return max(beating, listed - sum(SILENCE <= age < LEASE for age in ages))

    def _hear(self, message: String) -> None:
        now = time.monotonic()
        recent = {beat: at for beat, at in self._heard.items() if now - at < LEASE}
        self._heard = recent | {message.data: now}
