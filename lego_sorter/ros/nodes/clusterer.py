"""The clusterer node: objects in, a bin for each out."""

from collections.abc import Callable
from typing import Any

from lego_sorter.cell.errors import BadInput
from lego_sorter.msg import Clusters
from lego_sorter.ros.conversions import clusters_msg, object_from
from lego_sorter.ros.nodes.cell_parameter import read_cell
from lego_sorter.ros.process import LATCHED, CellNode
from lego_sorter.sorting.bin_assignment import BinAssigner
from lego_sorter.sorting.groups import Item
from lego_sorter.srv import GroupObjects, Recluster


class Clusterer(CellNode):
    def __init__(self) -> None:
        super().__init__("clusterer")
        cell = read_cell(self)
        self._assigner = BinAssigner(cell.grouping, len(cell.bins))
        self._clusters = self.create_publisher(Clusters, "clusters", LATCHED)
        self.create_service(GroupObjects, "~/group", self._group)
        self.create_service(Recluster, "~/recluster", self._recluster)

    def _group(self, request: Any, response: Any) -> Any:
        return self._answer(response, lambda: self._regroup(request))

    def _regroup(self, request: Any) -> str:
        if not len(set(request.ids)) == len(request.objects) == len(request.placed_bins):
            raise BadInput("each object needs an id of its own and a placed bin")
        placed = [None if index < 0 else index for index in request.placed_bins]
        items = list(map(Item, request.ids, map(object_from, request.objects), placed))
        self._assigner.group(request.epoch, items)
        return ""

    def _recluster(self, request: Any, response: Any) -> Any:
        changes = {key: getattr(request, key) for key in request.get_fields_and_field_types()}
        return self._answer(response, lambda: self._assigner.recluster(**changes))

    def _answer(self, response: Any, work: Callable[[], str]) -> Any:
        before = self._assigner.answer
        try:
            response.message, response.success = work(), True
        except BadInput as error:
            response.message = str(error)
        response.clusters = clusters_msg(self._assigner.answer)
        if self._assigner.answer is not before:
            self._clusters.publish(response.clusters)
        return response


NODE = Clusterer
