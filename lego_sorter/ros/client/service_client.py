"""Call a running cell's services. It imports little, so that `lego-sorter stop` starts quickly."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

from rclpy.parameter import Parameter
from std_srvs.srv import Trigger
from typing_extensions import Self

from lego_sorter.cell.errors import Fault
from lego_sorter.ros.names import checked_namespace
from lego_sorter.ros.process import DISCOVERY_TIME, CellNode, run_beside, running, wait_until

Value = TypeVar("Value")

REPLY_TIME = 10.0  # seconds


class ServiceClient(CellNode):
    """Its methods block, so they belong in the worker that `do` starts."""

    patience, reply_time = DISCOVERY_TIME, REPLY_TIME  # for a service to be found, and to answer

    def __init__(self, namespace: str | None, name: str = "") -> None:
        """With no `namespace`, the command line's `--ros-args` give it."""
        namespace = namespace and checked_namespace(namespace)
        # Every endpoint of its own takes time to make, and to be discovered.
        super().__init__(
            name or f"lego_sorter_{os.getpid()}",
            namespace=namespace,
            enable_rosout=bool(name),
            start_parameter_services=bool(name),
            parameter_overrides=[Parameter("start_type_description_service", value=bool(name))],
        )
        self._callers = {"planner/stop": self.create_client(Trigger, "planner/stop")}

    @classmethod
    def do(cls, namespace: str, work: Callable[[Self], Value]) -> Value:
        with running(lambda: cls(namespace), arguments=[]) as node:
            return run_beside(node, lambda: work(node))

    def trigger(self, service: str) -> str:
        reply = self.call(Trigger, service)
        if not reply.success:
            raise Fault(reply.message)
        return reply.message

    def call(self, kind: Any, service: str, longer: float = 0.0, /, **fields: Any) -> Any:
        """A service's reply. Raises Fault if its node is not there, or does not answer.

        It is given `longer` seconds more than usual.
        """
        if service not in self._callers:
            self._callers[service] = self.soon(self.create_client, kind, service).result()
        client, request = self._callers[service], kind.Request(**fields)
        owner = service.split("/")[0].replace("sim", "simulator")
        if not wait_until(client.service_is_ready, self.patience):
            raise self._absent(owner)
        future = self.send(f"the request to {service}", client.call_async, request)
        if not wait_until(future.done, self.reply_time + longer):
            self.soon(client.remove_pending_request, future)
            raise Fault(f"the {owner} did not answer within {self.reply_time + longer:.0f} s")
        return future.result()

    def _absent(self, owner: str) -> Fault:
        return Fault(
            f"no {owner} is running in the namespace {self.get_namespace()}; "
            "start a cell, or `lego-sorter sim --wait`"
        )
