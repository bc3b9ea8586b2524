"""Where in the ROS graph a cell's nodes live."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from lego_sorter.cell.errors import BadInput

# ROS's clock topic is absolute. A simulation's lies in its namespace, so that two can coexist.
OWN_CLOCK = ("/clock", "clock")
# The simulator's, for a rehearsal of `calibrate`.
BOARD_SERVICE, BARE_SERVICE, GAUGE_SERVICE = "sim/board", "sim/table_is_bare", "sim/gauge"
ADD_SERVICE = "sim/add"


class Place(NamedTuple):
    """Where a command finds a cell's drivers, and whose clock they keep."""

    namespace: str = "/"
    use_sim_time: bool = False


def distribution() -> str:
    """Such as "humble"; empty on the pip route, which is Kilted."""
    return os.environ.get("ROS_DISTRO", "")


def simulation_environment() -> dict[str, str]:
    """Unless the user says otherwise, a simulation does not announce itself to the network."""
    name = "ROS_AUTOMATIC_DISCOVERY_RANGE"
    reach = os.environ.get(name) or "LOCALHOST"
    if distribution() == "humble" and reach == "LOCALHOST":  # it knows only the older variable
        return {"ROS_LOCALHOST_ONLY": "1"}
    return {name: reach}


def export_line() -> str:
    """What a shell needs in order to find a simulation, and nothing on another host."""
    return "export " + " ".join(map("=".join, simulation_environment().items()))


def description_topic(action: str) -> str:
    """ros2_control's URDF lies in the namespace of its controllers: NS/CONTROLLER/ACTION."""
    return "/".join([*action.split("/")[:-2], "robot_description"])


def home() -> Path:
    """Our folder under ROS's own, for what outlasts a process."""
    return Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser() / "lego_sorter"


def checked_namespace(namespace: str) -> str:
    namespace = "/" + namespace.strip("/")
    if not re.fullmatch(r"/|(/[A-Za-z_]\w*)+", namespace, re.ASCII) or "__" in namespace:
        raise BadInput(
            f"namespace: '{namespace}' should be letters, digits and single _, joined by /"
        )
    return namespace
