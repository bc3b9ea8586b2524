"""What the planner keeps from one sort to the next."""

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.height_map import HeightMap
from lego_sorter.cell.lens import Lens
from lego_sorter.execution.ports import Ports
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.state.ledger import Ledger
from lego_sorter.task.preflight import check_reach


class Sorter:
    def __init__(self, cell: Cell, ports: Ports, ledger: Ledger | None = None) -> None:
        self.cell, self.ports, self.ledger = cell, ports, ledger or Ledger(cell)
        self.planner = RoutePlanner(cell)
        self.reach = check_reach(cell)
        self.checks = self.reach  # with the drivers', once a sort has made them
        self.height_map: HeightMap | None = None  # of the last look, unless that was blocked
        self.confirmed_lens: Lens | None = None  # which two views have borne out
