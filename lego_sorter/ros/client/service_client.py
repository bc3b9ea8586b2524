"""Call a running cell's services. It imports little, so that `lego-sorter stop` starts quickly."""

import os
from collections.abc import Callable
from typing import Any, Self, TypeVar

from std_srvs.srv import Trigger

from lego_sorter.cell.errors import Fault
from lego_sorter.ros.names import checked_namespace
from lego_sorter.ros.process import DISCOVERY_TIME, CellNode, run_beside, running, wait_until

Value = TypeVar("Value")

REPLY_TIME = 10.0  # seconds


class ServiceClient(CellNode):
    """Its methods block, so they belong in the worker that `do` starts."""

    def __init__(self, namespace: str) -> None:
        super().__init__(f"lego_sorter_{os.getpid()}", namespace=checked_namespace(namespace))
        triggers = ("planner/stop", "planner/bins_emptied")
        self._callers = {name: self.create_client(Trigger, name) for name in triggers}

    @classmethod
    def do(cls, namespace: str, work: Callable[[Self], Value]) -> Value:
        with running(lambda: cls(namespace), arguments=[]) as node:
            return run_beside(node, lambda: work(node))

    def trigger(self, service: str) -> str:
        reply = self._call(service, Trigger.Request())
        if not reply.success:
            raise Fault(reply.message)
        return reply.message

    def _call(self, service: str, request: Any) -> Any:
        client, owner = self._callers[service], service.split("/")[0]
        if not wait_until(client.service_is_ready, DISCOVERY_TIME):
            raise self._absent(owner)
        future = self.soon(client.call_async, request).result()
        if not wait_until(future.done, REPLY_TIME):
            raise Fault(f"the {owner} did not answer within {REPLY_TIME:.0f} s")
        return future.result()

    def _absent(self, owner: str) -> Fault:
        return Fault(
            f"no {owner} is running in the namespace {self.get_namespace()}; "
            "start a cell, or `lego-sorter sim --wait`"
        )
