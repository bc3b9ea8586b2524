"""The nodes to start, for `lego-sorter sim` and the launch files alike. Imports nothing of ROS."""

import os
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lego_sorter.calibration.survey import load_empty_table, save_empty_table
from lego_sorter.cell.cell import Cell, load_cell
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.files import yaml_text
from lego_sorter.report.folders import make_folder, new_folder, unused
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.scatter import scatter
from lego_sorter.sim.scenes.scene import Scene, load_scene

SORTING_NODES = ("feature_extractor", "clusterer", "planner")
# The simulator prints this once it has found no planner. Only then may the others start.
SIMULATOR_READY = "the simulator is ready"
# Wall seconds for which the simulator may report nothing, with its clock stopped, as it draws.
DRAWING_TIME = 5.0


@dataclass(frozen=True)
class NodeSpec:
    """A node to start, with its ROS parameters."""

    name: str
    parameters: dict[str, Any] = field(default_factory=dict)
    package: str = ""  # that holds its module, if it is not one of the product's own
    essential: bool = True  # if not, its end ends nothing else


@dataclass(frozen=True)
class Simulation:
    """The nodes of one simulation, with its cell and its output folder."""

    simulator: NodeSpec
    sorting: list[NodeSpec]
    out: Path
    cell: Cell
    cell_file: Path
    action: str  # a second name of its planner's sort action, which no other planner can have


CONSOLE = NodeSpec("console", essential=False)


def cell_nodes(file: Path, out: str = "", state: str = "") -> list[NodeSpec]:
    """The three sorting nodes for a cell file. The planner also gets `out` and `state`."""
    load_empty_table(load_cell(file))  # so that a bad file gets one message, not three
    nodes = [NodeSpec(name, {"cell": str(file.resolve())}) for name in SORTING_NODES]
    nodes[-1].parameters.update(out=out, state=state)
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
    file = _write_cell(cell, scene, seed, out)
    sorting = cell_nodes(file, str(out), str(make_folder(unused(out / "state"))))
    action = f"sim/_sort_{uuid.uuid4().hex}"
    sorting[-1].parameters.update(autostart=autostart, own_action=action)
    world = {"scene": scene_name, "seed": seed, "cell": str(cell_file or ""), "out": str(out)}
    return Simulation(
        NodeSpec("simulator", world | simulator), sorting, out, load_cell(file), file, action
    )


def _write_cell(cell: Cell, scene: Scene, seed: int, out: Path) -> Path:
    """Write the simulated cell's file and its survey's picture, as the nodes will read them."""
    from lego_sorter.sim.survey import simulated_empty_table  # a real cell needs no PyBullet

    empty = simulated_empty_table(cell, scene, seed)
    try:
        picture, file = (
            unused(out / "simulated-empty-table.npz"),
            unused(out / "simulated-cell.yaml"),
        )
        if empty:
            save_empty_table(empty, picture, cell.camera.pose.matrix)
        arm = cell.arm.model_copy(update={"silence": max(cell.arm.silence, DRAWING_TIME)})
        rehearsed = cell.with_empty_table(picture.name).model_copy(update={"arm": arm})
        file.write_text(yaml_text(rehearsed), encoding="utf-8")
    except OSError as error:
        raise BadInput(f"cannot write in {out}: {error.strerror}") from None
    return file
