"""Set a camera's exposure through its driver's parameters. Its methods block."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter

from lego_sorter.cell.errors import Fault
from lego_sorter.cell.hardware import Exposure
from lego_sorter.ros.process import DISCOVERY_TIME, CellNode, wait_until

REMEDY = "correct camera.exposure, or set it to null"


class ExposureClient:
    """An `ExposureDial`. It begins each search where the last one ended."""

    def __init__(self, node: CellNode, names: Exposure) -> None:
        self._node, self._names = node, names
        self._get = node.create_client(GetParameters, f"{names.node}/get_parameters")
        self._set = node.create_client(SetParameters, f"{names.node}/set_parameters")
        self._last: int | None = None

    def is_there(self) -> bool:
        return bool(self._get.service_is_ready() and self._set.service_is_ready())

    def read(self) -> tuple[bool, int]:
        """Whether the exposure is automatic, and its manual setting. Raises Fault."""
        names = self._names
        values = self._call(self._get, GetParameters.Request(names=[names.auto, names.time])).values
        wanted = [ParameterType.PARAMETER_BOOL, ParameterType.PARAMETER_INTEGER]
        if [value.type for value in values] != wanted:
            raise Fault(f"{names.node} has no bool {names.auto} and integer {names.time}; {REMEDY}")
        return values[0].bool_value, values[1].integer_value

    @contextmanager
    def taken_over(self) -> Iterator[int]:
        auto, time = self.read()
        try:
            yield self._last or time
        finally:
            # In this order, since a RealSense leaves its automatic mode when it is given a time.
            self._write({self._names.time: time, self._names.auto: auto})

    def turn_to(self, setting: int) -> None:
        """A setting past the driver's range is refused, and the search then makes do without."""
        self._write({self._names.auto: False, self._names.time: setting})
        self._last = setting

    def _write(self, values: dict[str, Any]) -> None:
        parameters = [Parameter(name, value=v).to_parameter_msg() for name, v in values.items()]
        self._call(self._set, SetParameters.Request(parameters=parameters))

    def _call(self, client: Any, request: Any) -> Any:
        answer = self._node.send(f"the request to {client.srv_name}", client.call_async, request)
        if not wait_until(answer.done, DISCOVERY_TIME):
            raise Fault(f"{self._names.node} does not answer for its parameters; {REMEDY}")
        return answer.result()
