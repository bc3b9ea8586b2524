"""The cell that a simulation runs in."""

from pathlib import Path

from lego_sorter.cell.cell import Cell, load_cell
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.files import shipped
from lego_sorter.sim.scene import Scene

DRIVER_NAMES = {
    "arm": ("joint_states", "action"),
    "gripper": ("joint_states", "action"),
    "camera": ("image", "info"),
}


def simulated_cell(scene: Scene, cell_file: Path | None = None) -> Cell:
    """A cell with as many bins as the scene asks for, and every driver under `sim/`."""
    cell = load_cell(cell_file or shipped("config/sim.yaml"))
    if scene.bins > len(cell.bins):
        raise BadInput(f"the scene asks for {scene.bins} bins; the cell has 1 to {len(cell.bins)}")
    content = cell.model_dump()
    content["bins"] = content["bins"][: scene.bins]
    if cell.grouping.n_clusters:
        content["grouping"]["n_clusters"] = min(cell.grouping.n_clusters, scene.bins)
    for part, keys in DRIVER_NAMES.items():
        for key in keys:
            content[part][key] = "sim/" + content[part][key].removeprefix("sim/").lstrip("/")
    return Cell.model_validate(content)
