"""The nodes to start, for `lego-sorter sim` and the launch files alike. Imports nothing of ROS."""

import os
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lego_sorter.cell.cell import Cell, load_cell
from lego_sorter.cell.errors import BadInput
from lego_sorter.report.folders import make_folder, new_folder
from lego_sorter.sim.scenes.cell import SIM_CELL, simulated_cell
from lego_sorter.sim.scenes.scatter import scatter
from lego_sorter.sim.scenes.scene import load_scene

SORTING_NODES = ("feature_extractor", "clusterer", "planner")
# The simulator prints this once it has found no planner. Only then may the others start.
SIMULATOR_READY = "the simulator is ready"


@dataclass(frozen=True)
class NodeSpec:
    """A node to start, with its ROS parameters."""

    name: str
    parameters: dict[str, Any] = field(default_factory=dict)
    package: str = ""  # that holds its module, if it is not one of the product's own


@dataclass(frozen=True)
class Simulation:
    """The nodes of one simulation, with its cell and its output folder."""

    simulator: NodeSpec
    sorting: list[NodeSpec]
    out: Path
    cell: Cell
    action: str  # a second name of its planner's sort action, which no other planner can have


def cell_nodes(file: Path, out: str = "", **shared: Any) -> list[NodeSpec]:
    """The three sorting nodes for a cell file. All get `shared`; the planner also gets `out`."""
    load_cell(file)  # so that a bad file gets one message, not three
    nodes = [NodeSpec(name, {"cell": str(file.resolve()), **shared}) for name in SORTING_NODES]
    nodes[-1].parameters["out"] = out
    return nodes


def simulation(
    scene_name: str,
    seed: int,
    out: Path | None = None,
    cell_file: Path | None = None,
    autostart: bool = False,
    **simulator: Any,
) -> Simulation:
    """Specify a simulation's nodes and make its folder; `simulator` holds extra parameters.

    Bad input is refused before any process or folder exists.
    """
    if not 0 <= seed < 2**32:
        raise BadInput(f"seed: {seed} should be 0 to {2**32 - 1}")
    if simulator.get("gui") and not os.environ.get("DISPLAY"):
        raise BadInput("the window needs a display, and DISPLAY is not set; try --video FILE")
    scene = load_scene(scene_name)
    cell = simulated_cell(scene, cell_file)
    scatter(scene, cell.table.work_area, seed)
    out = make_folder(out) if out else new_folder("sim")
    sorting = cell_nodes(cell_file or SIM_CELL, str(out), sim_bins=len(cell.bins))
    action = f"sim/_sort_{uuid.uuid4().hex}"
    sorting[-1].parameters.update(autostart=autostart, own_action=action)
    world = {"scene": scene_name, "seed": seed, "cell": str(cell_file or ""), "out": str(out)}
    return Simulation(NodeSpec("simulator", world | simulator), sorting, out, cell, action)
