"""Parameters that can be set while a node runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import InvalidParameterValueException
from rclpy.parameter import Parameter

from lego_sorter.cell.errors import BadInput
from lego_sorter.ros.process import CellNode

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Tunable:
    description: str
    limits: tuple[float, float] | None = None

    def descriptor(self, kind: type) -> ParameterDescriptor:
        # Of any type, so that `2` will do for `2.0`. Whoever applies a value checks it.
        descriptor = ParameterDescriptor(description=self.description, dynamic_typing=True)
        if self.limits:
            low, high = map(kind, self.limits)
            if kind is int:
                descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
            else:
                descriptor.floating_point_range = [
                    FloatingPointRange(from_value=low, to_value=high)
                ]
        return descriptor


class Tunables:
    """Keeps a node's parameters and its own values the same, whichever is changed."""

    def __init__(
        self,
        node: CellNode,
        tunables: Mapping[str, Tunable],
        values: Callable[[], Values],
        apply: Callable[[Values], None],
    ) -> None:
        """`apply` takes changed values, or raises BadInput. It gets the start's too."""
        self._node, self._names, self._values, self._apply = node, list(tunables), values, apply
        given = {}
        for name, tunable in tunables.items():
            first = values()[name]
            try:
                given[name] = node.declare_parameter(
                    name, first, tunable.descriptor(type(first))
                ).value
            except InvalidParameterValueException as error:
                raise BadInput(f"the parameter {name}: {error.args[-1]}") from None
        if changes := self._changes(given):
            apply(changes)
        self.show()
        node.add_on_set_parameters_callback(self._on_set)

    def show(self) -> None:
        """Set the parameters to the node's own values. Only from the spinning thread."""
        values = self._values()
        stale = [
            Parameter(name, value=values[name])
            for name in self._names
            if not _is_same(self._node.get_parameter(name).value, values[name])
        ]
        self._node.set_parameters(stale)

    def _changes(self, given: Values) -> Values:
        values = self._values()
        return {
            name: value
            for name, value in given.items()
            if name in self._names and not _is_same(value, values[name])
        }

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        if changes := self._changes({each.name: each.value for each in parameters}):
            try:
                self._apply(changes)
            except BadInput as error:
                return SetParametersResult(successful=False, reason=str(error))
            self._node.soon(self.show)  # one may imply another, or have had another spelling
        return SetParametersResult(successful=True)


def _is_same(first: Any, second: Any) -> bool:
    return type(first) is type(second) and first == second
