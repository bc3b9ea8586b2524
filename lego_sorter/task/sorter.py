"""What the planner keeps from one sort to the next."""

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.height_map import HeightMap
from lego_sorter.execution.ports import Ports
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.state.tracker import Tracker
from lego_sorter.task.preflight import check_reach
from lego_sorter.task.primitives import Grip


class Sorter:
    def __init__(self, cell: Cell, ports: Ports) -> None:
        self.cell, self.ports = cell, ports
        self.planner = RoutePlanner(cell)
        self.reach = check_reach(cell)
        self.tracker = Tracker(len(cell.bins))
        self.grip = Grip()
        self.height_map: HeightMap | None = None  # of the last look, unless that was blocked
