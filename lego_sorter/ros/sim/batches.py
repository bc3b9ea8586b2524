"""The service that puts another batch on a running simulation's table."""

from itertools import count
from typing import Any

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.files import parsed_yaml, validated
from lego_sorter.ros.names import ADD_SERVICE
from lego_sorter.ros.process import CellNode
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.scenes.scene import Scene
from lego_sorter.sorting.descriptions import counted
from lego_sorter.srv import AddBatch

HAND_CLEAR = 0.01  # metres between the fingertips and the tallest new piece
PILE_ROOM = 0.2  # metres above the table from which a box is tipped


def serve_batches(node: CellNode, drivers: Drivers) -> None:
    world = drivers.world
    seeds = count(world.seed + 1)

    def add(request: Any) -> str:
        scene = world.scene
        if request.scene:
            scene = validated(Scene, parsed_yaml(request.scene.encode(), "the scene"), "the scene")
        if not scene.pieces:
            raise BadInput("the scene has no pieces; name one that has")
        tips = (world.robot.base_from_flange() @ world.cell.tool.flange_from_tool)[:3, 3]
        tallest = max(PILE_ROOM * scene.pile, *(piece.extent[2] for piece in scene.pieces))
        tallest += world.cell.table.height
        if drivers.moving or tips[2] < tallest + HAND_CLEAR:
            raise BadInput("the arm is moving, or its hand is low; add the batch after a look")
        seed = next(seeds) if request.seed < 0 else request.seed
        return f"{counted(world.add_batch(scene, seed), 'piece')} added, with seed {seed}"

    def on_add(request: Any, response: Any) -> Any:
        try:
            response.message, response.success = add(request), True
        except BadInput as error:
            response.message = str(error)
        return response

    node.create_service(AddBatch, ADD_SERVICE, on_add)
