"""Where in the ROS graph a cell's nodes live."""

import os
import re
from pathlib import Path

from lego_sorter.cell.errors import BadInput

# ROS's clock topic is absolute. Ours lies in the cell's namespace, so two simulations can coexist.
REMAPPINGS = [("/clock", "clock")]
# The simulator's, for a rehearsal of `calibrate`.
BOARD_SERVICE, BARE_SERVICE, GAUGE_SERVICE = "sim/board", "sim/table_is_bare", "sim/gauge"
ADD_SERVICE = "sim/add"


def simulation_environment() -> dict[str, str]:
    """Unless the user says otherwise, a simulation does not announce itself to the network."""
    name = "ROS_AUTOMATIC_DISCOVERY_RANGE"
    return {name: os.environ.get(name) or "LOCALHOST"}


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
