"""How a node learns of its cell."""

from pathlib import Path

from lego_sorter.cell.cell import Cell, load_cell
from lego_sorter.cell.errors import BadInput
from lego_sorter.ros.process import CellNode


def read_cell(node: CellNode) -> Cell:
    file = node.setting("cell", "", "The cell file")
    if not file:
        raise BadInput("give the cell file: --ros-args -p cell:=FILE")
    return load_cell(Path(file).expanduser())
