"""The launch files' descriptions, made from the node lists of graph.py."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    OpaqueFunction,
    RegisterEventHandler,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.event_handlers import OnProcessIO
from launch.utilities.type_utils import coerce_to_type
from launch_ros.actions import Node

from launch import LaunchDescription
from lego_sorter.cell.cell import Cell, load_cell
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.files import shipped
from lego_sorter.ros import names
from lego_sorter.ros.launch import graph

SHARED = {
    "namespace": ("", "The cell's namespace"),
    "out": ("", "Where runs are written; by default a new folder in runs/"),
    "console": ("false", "Also serve the console, and print its address"),
    "rviz": ("false", "Also start RViz"),
}
SIMULATION = {
    "scene": ("paper", "A scene's name or file"),
    "seed": ("0", "Draws the layout and the light"),
    "gui": ("false", "Show PyBullet's window"),
    "autostart": ("true", "Sort once without waiting for a goal"),
    "time_scale": ("0", "Times real time while the arm moves; 0 is as fast as it can"),
    "cell": ("", "A cell file to simulate in place of the built-in one"),
}
CELL = {
    "cell": (None, "The cell file"),
    "state": ("", "The ledger's folder; by default one for this cell under ROS_HOME"),
    "nodes": (",".join(graph.SORTING_NODES), "Which nodes to start on this host"),
}


def simulation_launch() -> LaunchDescription:
    """The simulator, and the sorting nodes once it is ready."""
    return _description(SIMULATION, _simulation)


def cell_launch() -> LaunchDescription:
    """The sorting nodes of a real cell, whose drivers are started separately."""
    return _description(CELL, _cell)


def _description(own: dict[str, Any], actions: Callable[[dict[str, str]], list[Any]]) -> Any:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in (own | SHARED).items()
    ]
    build = OpaqueFunction(function=lambda context: actions(context.launch_configurations))
    return LaunchDescription([*declared, build])


def _simulation(given: dict[str, str]) -> list[Any]:
    simulation = graph.simulation(
        given["scene"],
        _typed(given, "seed", int),
        Path(given["out"]).expanduser() if given["out"] else None,
        Path(given["cell"]).expanduser() if given["cell"] else None,
        autostart=_typed(given, "autostart", bool),
        gui=_typed(given, "gui", bool),
        time_scale=_typed(given, "time_scale", float),
    )
    simulator = _node(simulation.simulator, given)
    others = [_node(spec, given) for spec in simulation.sorting]
    others += _viewers(given, simulation.cell)

    def once_ready(output: Any) -> list[Any] | None:
        return others if graph.SIMULATOR_READY.encode() in output.text else None

    return [
        *(SetEnvironmentVariable(*pair) for pair in names.simulation_environment().items()),
        RegisterEventHandler(OnProcessIO(target_action=simulator, on_stdout=once_ready)),
        simulator,
    ]


def _cell(given: dict[str, str]) -> list[Any]:
    file, wanted = Path(given["cell"]).expanduser(), given["nodes"].replace(",", " ").split()
    if not wanted or set(wanted) - set(graph.SORTING_NODES):
        raise BadInput(f"nodes: '{given['nodes']}' should be some of {CELL['nodes'][0]}")
    specs = [
        spec for spec in graph.cell_nodes(file, given["out"], given["state"]) if spec.name in wanted
    ]
    return [*(_node(spec, given) for spec in specs), *_viewers(given, load_cell(file))]


def _node(spec: graph.NodeSpec, given: dict[str, str]) -> Node:
    return Node(
        package="lego_sorter",
        executable=spec.name,
        namespace=names.checked_namespace(given["namespace"]),
        parameters=[spec.parameters],
        remappings=names.REMAPPINGS,
        output="screen",
        on_exit=Shutdown(reason=f"the {spec.name} ended") if spec.essential else None,
    )


def _viewers(given: dict[str, str], cell: Cell) -> list[Node]:
    console = [_node(graph.CONSOLE, given)] if _typed(given, "console", bool) else []
    return [*console, *_rviz(given, cell)]


def _rviz(given: dict[str, str], cell: Cell) -> list[Node]:
    if not _typed(given, "rviz", bool):
        return []
    viewer = Node(
        package="rviz2",
        executable="rviz2",
        namespace=names.checked_namespace(given["namespace"]),
        arguments=["-d", str(shipped("config/sorter.rviz")), "-f", cell.arm.base_frame],
        parameters=[{"use_sim_time": cell.is_simulated}],
        remappings=names.REMAPPINGS,
    )
    return [viewer]


def _typed(given: dict[str, str], name: str, kind: type) -> Any:
    """The launch argument `name` as a `kind`, or BadInput."""
    try:
        return coerce_to_type(given[name], kind)
    except (TypeError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise BadInput(f"{name}: '{given[name]}' should be {wanted}") from None
