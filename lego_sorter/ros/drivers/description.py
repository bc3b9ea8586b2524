"""What the drivers' URDF says of the hardware behind them: real, fake, or only half reported."""

from collections.abc import Callable
from contextlib import suppress
from xml.etree import ElementTree

from std_msgs.msg import String

from lego_sorter.cell.cell import Cell
from lego_sorter.execution.checks import Check
from lego_sorter.ros.names import description_topic
from lego_sorter.ros.process import LATCHED_FROM_MANY, CellNode, wait_until

DELIVERY_TIME = 2.0  # wall seconds for a description that has a publisher
ROBOTIQ_FORCE = (20, 235)  # newtons of a 2F-85, at a multiplier of 0 and of 1
BLIND = "the tracking and arrival checks cannot notice a blocked arm"

Hardware = dict[str, str]  # the parameters of a <ros2_control> tag's <hardware>, and its "plugin"


def hardware_in(urdf: str) -> dict[str, Hardware]:
    """By the name of each joint that it drives."""
    found: dict[str, Hardware] = {}
    with suppress(ElementTree.ParseError):
        for system in ElementTree.fromstring(urdf).iter("ros2_control"):
            hardware = {
                each.get("name", each.tag): (each.text or "").strip()
                for each in system.findall("hardware/*")
            }
            found |= {joint.get("name", ""): hardware for joint in system.findall("joint")}
    return found


def check_arm(hardware: Hardware | None) -> Check:
    if hardware is None:
        found = f"NOT KNOWN, since no robot_description has it; if it reports commands, {BLIND}"
    elif _is_fake(hardware):
        return _fake("arm", hardware)
    elif hardware.get("open_loop", "").lower() == "true":
        found = (
            f"OPEN LOOP: its joint states are its commands, so {BLIND}; set open_loop to false "
            "in the driver's system config"
        )
    else:
        found = f"{hardware.get('plugin', 'its driver')}, which reports measured positions"
    return Check("arm hardware", True, found)


def check_gripper(hardware: Hardware | None) -> Check:
    if hardware is None:
        return Check("gripper hardware", True, "not known, since no robot_description has it")
    if _is_fake(hardware):
        return _fake("gripper", hardware)
    found = hardware.get("plugin", "its driver")
    if "RobotiqGripperHardwareInterface" in found:
        with suppress(ValueError):
            share = float(hardware.get("gripper_force_multiplier", 1))
            newtons = max(ROBOTIQ_FORCE[0], share * ROBOTIQ_FORCE[1])
            found = f"a Robotiq that grips with about {newtons:.0f} N, whatever gripper.effort says"
            if newtons > 2 * ROBOTIQ_FORCE[0]:
                found += "; A PINCH HAZARD, so start it with lego_sorter's robotiq.launch.py"
    return Check("gripper hardware", True, found)


def _is_fake(hardware: Hardware) -> bool:
    return hardware.get("plugin", "").startswith(("mock_components", "fake_components"))


def _fake(part: str, hardware: Hardware) -> Check:
    remedy = "start its driver for the real one, as with use_fake_hardware:=false"
    return Check(f"{part} hardware", False, f"a FAKE {part} ({hardware['plugin']}); {remedy}")


class Descriptions:
    """Listens for the URDF in the namespace of the arm's controller, and of the gripper's."""

    def __init__(self, node: CellNode, cell: Cell) -> None:
        self._node, self._joints = node, (cell.arm.joints[0], cell.gripper.joint)
        self._topics = {
            node.resolve_topic_name(description_topic(part.action))
            for part in (cell.arm, cell.gripper)
        }
        self._hardware: dict[str, Hardware] = {}
        self._heard = 0
        for topic in self._topics:
            node.create_subscription(String, topic, self._hear, LATCHED_FROM_MANY)

    def check(self, interrupt: Callable[[], None]) -> list[Check]:
        offered = sum(map(self._node.count_publishers, self._topics))
        wait_until(lambda: self._heard >= offered, DELIVERY_TIME, interrupt)
        arm, gripper = map(self._hardware.get, self._joints)
        return [check_arm(arm), check_gripper(gripper)]

    def _hear(self, description: String) -> None:
        self._hardware |= hardware_in(description.data)
        self._heard += 1
