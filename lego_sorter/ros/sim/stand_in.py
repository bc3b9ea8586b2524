"""Services by which the simulator stands in for the person who sets a cell up."""

from typing import Any

from std_srvs.srv import SetBool, Trigger

from lego_sorter.ros.names import BARE_SERVICE, BOARD_SERVICE, GAUGE_SERVICE
from lego_sorter.ros.process import CellNode
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.survey import gap_under_fingertips


def serve_stand_in(node: CellNode, drivers: Drivers) -> None:
    """Put the scene's board in place or take it away, judge the table, and read a gauge in mm."""

    def on_board(request: Any, response: Any) -> Any:
        if drivers.board:
            drivers.board.present = request.data
            drivers.board.place()
        response.success = drivers.board is not None
        response.message = "done" if drivers.board else "the scene has no board"
        return response

    def on_bare(_: Any, response: Any) -> Any:
        board = drivers.board is not None and drivers.board.present
        response.success = not (board or drivers.world.pieces)
        return response

    def on_gauge(_: Any, response: Any) -> Any:
        response.success = True
        response.message = f"{gap_under_fingertips(drivers.world) * 1000:.1f}"
        return response

    node.create_service(SetBool, BOARD_SERVICE, on_board)
    node.create_service(Trigger, BARE_SERVICE, on_bare)
    node.create_service(Trigger, GAUGE_SERVICE, on_gauge)
