"""Preflight checks that each driver is running, has no duplicate, and shares our clock."""

import time
from collections.abc import Callable, Sequence

from rclpy.action import ActionClient

from lego_sorter.cell.cell import Cell
from lego_sorter.execution.checks import Check
from lego_sorter.execution.joint_states import JointStates
from lego_sorter.ros.drivers.joint_states import REMEMBERED, JointListener
from lego_sorter.ros.process import DISCOVERY_TIME, CellNode, wait_until

CLOCK_TOLERANCE = 0.25  # seconds between a driver's stamps and this host's clock
A_DATE = 5e8  # seconds: a later stamp counts from 1970, since nothing runs for 16 years
UNSTAMPED = "its driver leaves the stamps at zero; make it stamp with the ROS clock"


def server_count(node: CellNode, action: str) -> int:
    """How many servers offer an action, counted by the publishers of its status topic."""
    return node.count_publishers(node.resolve_topic_name(f"{action}/_action/status"))


def check_arm_and_gripper(
    node: CellNode,
    cell: Cell,
    listener: JointListener,
    clients: dict[str, ActionClient],
    interrupt: Callable[[], None],
) -> list[Check]:
    """Wait for discovery, then check each driver's action, joint states and clock.

    `clients` holds the action clients under "arm" and "gripper".
    """
    arm, gripper, log = cell.arm, cell.gripper, listener.states
    joints = {"arm": list(arm.joints), "gripper": [gripper.joint]}
    began = time.monotonic()

    def all_there() -> bool:
        names = [*arm.joints, gripper.joint]
        fresh = log.has(names) and log.read(names).received > began and node.now() > 0
        return fresh and all(client.server_is_ready() for client in clients.values())

    wait_until(all_there, DISCOVERY_TIME, interrupt)
    wait_until(lambda: not listener.rivalry(), REMEMBERED, interrupt)  # for a slow one to speak
    checks = []
    for part, section in (("arm", arm), ("gripper", gripper)):
        checks.append(_check_action(node, part, section.action, clients[part]))
        topic = node.resolve_topic_name(section.joint_states)
        checks.append(_check_topic(node, part, topic, listener))
        if checks[-1].passed:
            checks.append(_check_joints(part, joints[part], listener.names_on(topic), log, began))
        if checks[-1].passed:
            stamp = log.read(joints[part]).stamp
            checks.append(clock_agreement(node, part, stamp, node.now(), in_transit=arm.silence))
    return checks


def clock_agreement(
    node: CellNode, part: str, stamp: float, arrived: float, in_transit: float
) -> Check:
    """Check a driver's clock against this host's, by a message's stamp and its time of arrival.

    Transport may explain up to `in_transit` seconds between them.
    """
    name, age = f"{part} clock", arrived - stamp
    if -CLOCK_TOLERANCE <= age <= CLOCK_TOLERANCE + in_transit:
        return Check(name, True, "agrees with this host's")
    if not arrived:
        problem = "use_sim_time is set, and nothing arrives on /clock; start it, or drop that"
    elif not stamp:
        problem = UNSTAMPED
    elif stamp < A_DATE < arrived and node.count_publishers("/clock"):
        problem = "its driver runs on /clock; add --use-sim-time, or launch with use_sim_time:=true"
    elif stamp < A_DATE < arrived:
        problem = (
            f"its driver's stamps ({stamp:.0f} s) count from a boot, and not from 1970; make it "
            "stamp with the ROS clock"
        )
    elif arrived < A_DATE < stamp:
        problem = "its driver runs on the wall clock; give it use_sim_time too, or drop that here"
    else:
        off = f"{abs(age):.1f} s {'behind' if age > 0 else 'ahead of'}"
        problem = f"its stamps are {off} this host's clock; synchronise the hosts (chrony)"
    return Check(name, False, problem)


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


def _check_topic(node: CellNode, part: str, topic: str, listener: JointListener) -> Check:
    problem = listener.rivalry_on(topic)
    if not node.count_publishers(topic):
        problem = f"nothing publishes {topic}; start the driver, or correct {part}.joint_states"
    return Check(f"{part} joint states", not problem, problem or topic)


def _check_joints(
    part: str, names: Sequence[str], heard: list[str], log: JointStates, began: float
) -> Check:
    if not log.has(names):
        missing = ", ".join(name for name in names if not log.has([name]))
        known = ", ".join(heard) or "none"
        problem = f"no state of {missing}; the joints heard of are {known}; correct the cell file"
    elif not log.read(names).stamp:
        problem = UNSTAMPED
    elif log.read(names).received <= began:
        problem = (
            "its joint states have stopped, or their stamps do not advance; restart the driver"
        )
    else:
        return Check(f"{part} joints", True, ", ".join(names))
    return Check(f"{part} joints", False, problem)
