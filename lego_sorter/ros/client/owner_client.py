"""The calls by which an owner sees and steers a cell. It imports little, to start quickly."""

from collections.abc import Sequence
from typing import Any

from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.ros.client.service_client import ServiceClient
from lego_sorter.ros.names import ADD_SERVICE
from lego_sorter.srv import AddBatch, Assign, GetStatus, Recluster

MAX_INDEX = 2**31 - 1  # of an id or a bin, in a message
FETCH_TIME = 600.0  # seconds for the clusterer to fetch its model, of 88 MB


class OwnerClient(ServiceClient):
    def status(self) -> dict[str, Any]:
        """The fields of srv/GetStatus.srv, as JSON values."""
        return as_json(self.call(GetStatus, "planner/status"))

    def recluster(self, **changes: Any) -> tuple[str, Any]:
        """The reply's words, and its msg/Clusters."""
        may_fetch = str(changes.get("by")).strip().lower() == "kind"
        reply = self.call(Recluster, "clusterer/recluster", FETCH_TIME * may_fetch, **changes)
        return accepted(reply), reply.clusters

    def assign(self, ids: Sequence[int], bin: int | None) -> str:
        """A `bin` of None leaves them on the table."""
        for number in (*ids, bin or 0):
            if not 0 <= number <= MAX_INDEX:
                raise BadInput(f"{number} is no id and no bin; `lego-sorter status` lists them")
        where = {"leave": True} if bin is None else {"bin": bin}
        return accepted(self.call(Assign, "planner/assign", ids=list(ids), **where))

    def clear_assignments(self) -> str:
        return accepted(self.call(Assign, "planner/assign", clear=True))

    def add_batch(self, scene: str, seed: int) -> str:
        """`scene` is a scene file's text, or empty; a `seed` of -1 is the next."""
        status = self.status()
        if not status["simulated"]:
            raise BadInput("this cell is no simulation; put the batch on its table by hand")
        if status["sorting"]:
            raise Fault("a sort is running, and would not see the batch in time; wait, or stop it")
        return accepted(self.call(AddBatch, ADD_SERVICE, scene=scene, seed=seed))


def accepted(reply: Any) -> str:
    """A reply's message. Raises BadInput with it if the request was refused."""
    if not reply.success:
        raise BadInput(reply.message)
    return reply.message


def as_json(value: Any) -> Any:
    """A message, or any field of one, as plain dicts and lists."""
    if hasattr(value, "get_fields_and_field_types"):
        return {name: as_json(getattr(value, name)) for name in value.get_fields_and_field_types()}
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(map(as_json, value)) if isinstance(value, list) else value
