"""The clusterer node: objects in, a bin for each out."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.fields import canonical
from lego_sorter.cell.files import validated
from lego_sorter.cell.grouping import MAX_EXPONENT, GroupingSettings, revised
from lego_sorter.msg import Clusters
from lego_sorter.ros.conversions import appearance_from, appearance_msg, object_from
from lego_sorter.ros.grouping_messages import clusters_msg, grouping_from, optional_bins
from lego_sorter.ros.heartbeats import beat
from lego_sorter.ros.nodes.cell_parameter import read_cell
from lego_sorter.ros.parameters import Tunable, Tunables, Values
from lego_sorter.ros.process import LATCHED, CellNode
from lego_sorter.sorting.bin_assignment import BinAssigner
from lego_sorter.sorting.groups import GroupingRequest, Item
from lego_sorter.srv import GroupObjects, Recluster

PATIENCE = 0.2  # seconds for which the model may hold up the node, which must keep its heartbeat
PATIENCE_OF_A_PARAMETER = 4.0  # which cannot be answered later


class Clusterer(CellNode):
    def __init__(self) -> None:
        super().__init__("clusterer")
        import_module("lego_sorter.clustering")  # now, and not in the middle of a sort
        cell = read_cell(self)
        self._names, self._started = cell.bin_names, False
        self._assigner = BinAssigner(cell.grouping, self._names)
        self._clusters = self.create_publisher(Clusters, "clusters", LATCHED)
        tunables = {
            "n_clusters": Tunable("The most groups to make", (1, len(cell.bins))),
            "by": Tunable("What to group by: colour, size, both or kind"),
            "method": Tunable("robust, or the paper's: published"),
            "weighting": Tunable("Of the features in K-means: gap_ratio, cv or uniform"),
            "exponent": Tunable("Of those weights; above 0", (0, MAX_EXPONENT)),
        }
        self._tunables = Tunables(
            self, tunables, lambda: dict(self._assigner.answer.settings), self._set
        )
        self._started = True
        if (by := self._assigner.answer.settings.by) == "kind":
            self._assigner.is_ready(None, by, 0)  # it loads while the cell comes up
        self.create_service(GroupObjects, "~/group", self._group)
        self.create_service(
            Recluster, "~/recluster", self._recluster, callback_group=ReentrantCallbackGroup()
        )
        beat(self)
        self._publish()  # a planner that hears this tells what it remembers

    def _set(self, changes: Values) -> None:
        # To the service, zero and empty mean "as it is". A parameter has no such value.
        validated(
            GroupingSettings,
            {"method": "published", **changes} if "weighting" in changes else dict(changes),
            "a parameter",
        )
        if self._started:
            if not self._assigner.is_ready(
                None, canonical(changes.get("by")), PATIENCE_OF_A_PARAMETER
            ):
                raise BadInput(
                    "the model is still being fetched or working; set `by` again shortly"
                )
            self._assigner.recluster(**changes)
            self._publish()
        else:  # first values, as the cell file's are
            settings = revised(self._assigner.answer.settings, dict(changes), len(self._names))
            self._assigner = BinAssigner(settings, self._names)

    def _group(self, request: Any, response: Any) -> Any:
        def regroup() -> str:
            question = _question_in(request)
            response.busy = not self._assigner.is_ready(
                question, self._assigner.by_for(question), PATIENCE
            )
            if not response.busy:
                described = self._assigner.group(question).described
                response.described_ids = list(described)
                response.described = list(map(appearance_msg, described.values()))
            return ""

        return self._answer(response, regroup)

    async def _recluster(self, request: Any, response: Any) -> Any:
        changes = {key: getattr(request, key) for key in request.get_fields_and_field_types()}
        try:
            by = revised(self._assigner.answer.settings, changes, len(self._names)).by
            while not self._assigner.is_ready(None, by, 0):  # sorts are served meanwhile
                await self.in_worker(partial(time.sleep, PATIENCE / 4))
        except BadInput as error:
            response.message = str(error)
            response.clusters = clusters_msg(self._assigner.answer, self._names)
            return response
        return self._answer(response, lambda: self._assigner.recluster(**changes))

    def _answer(self, response: Any, work: Callable[[], str]) -> Any:
        before = self._assigner.answer
        try:
            response.message, response.success = work(), True
        except BadInput as error:
            response.message = str(error)
        except Exception as error:
            response.message = self.unexpected(error)
        response.clusters = clusters_msg(self._assigner.answer, self._names)
        if self._assigner.answer is not before:
            self._clusters.publish(response.clusters)
            self._tunables.show()
        return response

    def _publish(self) -> None:
        self._clusters.publish(clusters_msg(self._assigner.answer, self._names))


def _question_in(request: Any) -> GroupingRequest:
    assigned = request.assigned_bins or [-1] * len(request.ids)
    if {len(request.objects), len(request.placed_bins), len(assigned)} != {len(set(request.ids))}:
        raise BadInput("each object needs an id of its own and a placed bin")
    bins = optional_bins(request.placed_bins), optional_bins(assigned)
    objects = list(map(object_from, request.objects))
    for index, each in enumerate(request.appearances[: len(objects)]):
        objects[index] = replace(objects[index], appearance=appearance_from(each))
    items = list(map(Item, request.ids, objects, *bins))
    remembered = grouping_from(request.remembered) if request.remembered.settings.by else None
    return GroupingRequest(request.epoch, items, frozenset(request.reserved_bins), remembered)


NODE = Clusterer
