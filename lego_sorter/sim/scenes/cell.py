"""The cell that a simulation runs in."""

from pathlib import Path

from lego_sorter.cell.cell import Cell, load_cell
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.shipped import shipped
from lego_sorter.sim.scenes.scene import Scene

SIM_CELL = shipped("config/sim.yaml")


def simulated_cell(scene: Scene, cell_file: Path | None = None) -> Cell:
    """The user's whole cell, or ours with the scene's settings; its drivers under `sim/`."""
    cell = load_cell(cell_file or SIM_CELL)
    cell = cell.with_empty_table(None)  # a real table's picture is not the simulated one's
    if scene.errors == "poor":  # set up with a ruler
        cell = cell.model_copy(update={"survey": None})
    if cell_file:
        return cell.simulated(len(cell.bins))
    if scene.bins > len(cell.bins):
        raise BadInput(f"the scene asks for {scene.bins} bins; the cell has 1 to {len(cell.bins)}")
    if scene.camera == "colour":
        cell = cell.model_copy(update={"camera": cell.camera.model_copy(update={"depth": None})})
    grouping = cell.grouping.model_copy(update={"by": scene.by})
    return cell.model_copy(update={"grouping": grouping}).simulated(scene.bins)
