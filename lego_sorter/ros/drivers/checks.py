"""Preflight checks that each driver is running, has no duplicate, and shares our clock."""

import time
from collections.abc import Callable, Sequence

from rclpy.action import ActionClient

from lego_sorter.cell.cell import Cell
from lego_sorter.execution.checks import Check
from lego_sorter.execution.joint_states import JointStates
from lego_sorter.ros.process import DISCOVERY_TIME, CellNode, wait_until

CLOCK_TOLERANCE = 0.25  # seconds between a driver's stamps and this host's clock


def server_count(node: CellNode, action: str) -> int:
    """How many servers offer an action, counted by the publishers of its status topic."""
    return node.count_publishers(node.resolve_topic_name(f"{action}/_action/status"))


def check_arm_and_gripper(
    node: CellNode,
    cell: Cell,
    log: JointStates,
    clients: dict[str, ActionClient],
    interrupt: Callable[[], None],
) -> list[Check]:
    """Wait for discovery, then check each driver's action, joint states and clock.

    `clients` holds the action clients under "arm" and "gripper".
    """
    arm, gripper = cell.arm, cell.gripper
    joints = {"arm": list(arm.joints), "gripper": [gripper.joint]}
    began = time.monotonic()

    def all_there() -> bool:
        names = [*arm.joints, gripper.joint]
        fresh = log.has(names) and log.read(names).received > began and node.now() > 0
        return fresh and all(client.server_is_ready() for client in clients.values())

    wait_until(all_there, DISCOVERY_TIME, interrupt)
    max_publishers = 2 if arm.joint_states == gripper.joint_states else 1
    checks = []
    for part, section in (("arm", arm), ("gripper", gripper)):
        checks.append(_check_action(node, part, section.action, clients[part]))
        checks.append(_check_topic(node, part, section.joint_states, max_publishers))
        if checks[-1].passed:
            checks.append(_check_joints(part, joints[part], log, began))
        if checks[-1].passed:
            age = node.now() - log.read(joints[part]).stamp
            checks.append(clock_agreement(part, age, in_transit=arm.silence))
    return checks


def clock_agreement(part: str, age: float, in_transit: float) -> Check:
    """Check a driver's clock against this host's.

    `age` is the seconds from a message's stamp to its arrival, of which transport may explain up to
    `in_transit`.
    """
    if -CLOCK_TOLERANCE <= age <= CLOCK_TOLERANCE + in_transit:
        return Check(f"{part} clock", True, "agrees with this host's")
    off = f"{abs(age):.1f} s {'behind' if age > 0 else 'ahead of'}"
    remedy = "synchronise the hosts (chrony), and give every node the same use_sim_time"
    return Check(f"{part} clock", False, f"its stamps are {off} this host's clock; {remedy}")


def _check_action(node: CellNode, part: str, action: str, client: ActionClient) -> Check:
    name, count = node.resolve_topic_name(action), server_count(node, action)
    if count > 1:
        problem = f"{count} nodes serve {name}; stop all but one (a killed one lingers for 20 s)"
    elif count == 0:
        problem = (
            f"nothing serves {name}; start and activate its controller, or correct {part}.action"
        )
    elif not client.server_is_ready():
        problem = f"{name} is of another type; correct {part}.action or gripper.interface"
    else:
        return Check(f"{part} action", True, name)
    return Check(f"{part} action", False, problem)


def _check_topic(node: CellNode, part: str, topic: str, max_publishers: int) -> Check:
    name = node.resolve_topic_name(topic)
    count = node.count_publishers(name)
    if count == 0:
        problem = f"nothing publishes {name}; start the driver, or correct {part}.joint_states"
    elif count > max_publishers:
        problem = f"{count} nodes publish {name}; stop all but the driver"
    else:
        return Check(f"{part} joint states", True, name)
    return Check(f"{part} joint states", False, problem)


def _check_joints(part: str, names: Sequence[str], log: JointStates, began: float) -> Check:
    if not log.has(names):
        missing = ", ".join(name for name in names if name not in log.names)
        heard = ", ".join(log.names) or "none"
        problem = f"no state of {missing}; the joints heard of are {heard}; correct the cell file"
    elif log.read(names).received <= began:
        problem = (
            "its joint states have stopped, or their stamps do not advance; restart the driver"
        )
    else:
        return Check(f"{part} joints", True, ", ".join(names))
    return Check(f"{part} joints", False, problem)
