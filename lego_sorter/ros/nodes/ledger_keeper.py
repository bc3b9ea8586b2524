"""The planner's dealings with its ledger outside a pick: the owner's word, and the clusterer's."""

import time
from collections.abc import Callable
from typing import Any

from std_srvs.srv import Trigger

from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.execution.ports import Request
from lego_sorter.msg import Clusters
from lego_sorter.ros.grouping_messages import grouping_from
from lego_sorter.ros.nodes.planner_ports import PlannerPorts
from lego_sorter.ros.process import LATCHED, STEADY, CellNode
from lego_sorter.sorting.groups import Grouping
from lego_sorter.srv import Assign
from lego_sorter.state.ledger import Ledger

PERIOD = 0.05  # wall seconds between looks at whether the clusterer is due a call
RETRY = 3.0  # wall seconds after which an unanswered call is made again


class LedgerKeeper:
    """Between sorts it keeps the clusterer up to date, as the task does within one."""

    def __init__(
        self,
        node: CellNode,
        ledger: Ledger,
        ports: PlannerPorts,
        is_sorting: Callable[[], bool],
        on_change: Callable[[], None],
    ) -> None:
        self._node, self._ledger, self._ports = node, ledger, ports
        self._is_sorting, self._on_change = is_sorting, on_change
        self._due, self._asked_at = True, 0.0
        # With the ledger's `changes` then.
        self._asked: tuple[Request[Grouping | None], int] | None = None
        node.create_service(Assign, "~/assign", self._on_assign)
        node.create_service(Trigger, "~/bins_emptied", self._on_bins_emptied)
        node.create_subscription(Clusters, "clusters", self._hear, LATCHED)
        node.create_timer(PERIOD, self._regroup, clock=STEADY)

    def regroup_soon(self) -> None:
        self._due = True

    def _on_assign(self, request: Any, response: Any) -> Any:
        def assign() -> str:
            asked = [request.bin != -1, request.leave, request.clear]
            if sum(asked) != 1 or (request.clear and request.ids):
                raise BadInput("give ids with either a bin or leave; or give clear alone")
            if request.clear:
                return self._ledger.clear_assignments()
            return self._ledger.assign(request.ids, None if request.leave else request.bin)

        return self._answer(response, assign)

    def _on_bins_emptied(self, _: Any, response: Any) -> Any:
        def empty() -> str:
            if self._is_sorting():
                raise BadInput("a sort is running; stop it before you empty the bins")
            self._ledger.bins_emptied()
            return "the bins count as empty"

        return self._answer(response, empty)

    def _answer(self, response: Any, work: Callable[[], str]) -> Any:
        try:
            response.message, response.success = work(), True
            self._node.get_logger().info(response.message)
            self._due = True
            self._regroup()
        except (BadInput, Fault) as error:
            response.message = str(error)
        return response

    def _hear(self, message: Clusters) -> None:
        """Of a recluster call, or of a clusterer that has just started."""
        grouping = grouping_from(message)
        if grouping != self._ledger.grouping:
            self._due = True
            self._keep(self._ledger.reclustered, grouping)

    def _regroup(self) -> None:
        if self._is_sorting():
            self._asked = None
        elif self._asked and self._asked[0].done:
            (request, changes), self._asked = self._asked, None
            if changes != self._ledger.changes or not (request.error or request.answer):
                self._due = True
            elif request.answer and not request.error:
                self._keep(self._ledger.grouped, request.answer)
                self._on_change()
        elif self._asked and time.monotonic() > self._asked_at + RETRY:
            self._asked, self._due = None, True
        elif self._due and not self._asked and self._ports.clusterer_is_up():
            self._asked = self._ports.group(self._ledger.grouping_request()), self._ledger.changes
            self._due, self._asked_at = False, time.monotonic()

    def _keep(self, transition: Callable[[Grouping], None], grouping: Grouping) -> None:
        try:
            transition(grouping)
        except Fault as fault:
            self._node.get_logger().error(str(fault))
