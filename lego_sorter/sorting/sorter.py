"""What the planner keeps from one sort to the next."""

from lego_sorter.cell.cell import Cell
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.sorting.handling import Grip
from lego_sorter.sorting.inventory import Inventory
from lego_sorter.sorting.ports import Ports
from lego_sorter.sorting.preflight import check_reach


class Sorter:
    def __init__(self, cell: Cell, ports: Ports) -> None:
        self.cell, self.ports = cell, ports
        self.planner = RoutePlanner(cell)
        self.reach = check_reach(cell)
        self.inventory = Inventory()
        self.grip = Grip()
