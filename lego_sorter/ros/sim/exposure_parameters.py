"""The simulated camera's exposure, as parameters under the names that its real driver has."""

from rcl_interfaces.msg import IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.parameter import Parameter

from lego_sorter.cell.hardware import Exposure
from lego_sorter.ros.process import CellNode
from lego_sorter.sim.rendering.sensor import ManualExposure

LONGEST = 10000  # a RealSense's


def declare_exposure(node: CellNode, names: Exposure, exposure: ManualExposure) -> None:
    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        for parameter in parameters:
            if parameter.name == names.auto:
                exposure.auto = parameter.value
            elif parameter.name == names.time:
                exposure.time = parameter.value
        return SetParametersResult(successful=True)

    auto = ParameterDescriptor(description="Whether the camera sets its own exposure")
    time = ParameterDescriptor(
        description="The camera's exposure otherwise",
        integer_range=[IntegerRange(from_value=1, to_value=LONGEST, step=1)],
    )
    node.declare_parameter(names.auto, exposure.auto, auto)
    node.declare_parameter(names.time, exposure.time, time)
    node.add_on_set_parameters_callback(on_set)
