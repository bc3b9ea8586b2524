"""The launch files' descriptions, made from the node lists of graph.py."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ament_index_python import get_packages_with_prefixes
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    LogInfo,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnProcessIO
from launch.utilities.type_utils import coerce_to_type
from launch_ros.actions import Node

from launch import LaunchDescription
from lego_sorter.cell.cell import Cell, load_cell
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.files import read_yaml
from lego_sorter.cell.shipped import shipped
from lego_sorter.ros import names
from lego_sorter.ros.launch import graph

Given = dict[str, Any]  # the launch configurations

SHARED = {
    "namespace": (
        "",
        "The cell's namespace; by default that of the launch file that includes this",
    ),
    "params_file": ("", "A file of ROS parameters, for all the nodes"),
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
    "use_sim_time": ("false", "The drivers run on /clock"),
    "nodes": (",".join(graph.SORTING_NODES), "Which nodes to start on this host"),
}


def simulation_launch() -> LaunchDescription:
    """The simulator, and the sorting nodes once it is ready."""
    return _description(SIMULATION, _simulation)


def cell_launch() -> LaunchDescription:
    """The sorting nodes of a real cell, whose drivers are started separately."""
    return _description(CELL, _cell)


def _description(own: dict[str, Any], actions: Callable[[Given], list[Any]]) -> Any:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in (own | SHARED).items()
    ]

    def build(context: Any) -> list[Any]:
        given = dict(context.launch_configurations)
        _check_shared(given)
        return actions(given)

    return LaunchDescription([*declared, OpaqueFunction(function=build)])


def _check_shared(given: Given) -> None:
    """Before any process or folder exists."""
    names.checked_namespace(given["namespace"])
    _typed(given, "console", bool)
    if _typed(given, "rviz", bool) and "rviz2" not in get_packages_with_prefixes():
        raise BadInput("rviz: RViz is not installed; install rviz2, or use console:=true")
    if file := _path(given, "params_file"):
        read_yaml(file)


def _simulation(given: Given) -> list[Any]:
    simulation = graph.simulation(
        given["scene"],
        _typed(given, "seed", int),
        _path(given, "out"),
        _path(given, "cell"),
        autostart=_typed(given, "autostart", bool),
        gui=_typed(given, "gui", bool),
        time_scale=_typed(given, "time_scale", float),
    )
    # A `SetParameter` around this launch file must not put the simulator on its own clock.
    simulator = _node(simulation.simulator, given, simulation.cell, use_sim_time=False)
    # By then an including file's group has ended, and its namespace and remappings with it.
    as_now = OpaqueFunction(function=lambda context: context.launch_configurations.update(given))
    others = GroupAction([as_now, *_nodes(simulation.sorting, given, simulation.cell)])

    def once_ready(output: Any) -> list[Any] | None:
        return [others] if graph.SIMULATOR_READY.encode() in output.text else None

    return [
        LogInfo(msg=f"To reach this simulation and no other host: {names.export_line()}"),
        RegisterEventHandler(OnProcessIO(target_action=simulator, on_stdout=once_ready)),
        simulator,
    ]


def _cell(given: Given) -> list[Any]:
    file, wanted = Path(given["cell"]).expanduser(), given["nodes"].replace(",", " ").split()
    if not wanted or set(wanted) - set(graph.SORTING_NODES):
        raise BadInput(f"nodes: '{given['nodes']}' should be some of {CELL['nodes'][0]}")
    specs = graph.cell_nodes(file, given["out"], given["state"])
    # Left unsaid if false, so that an including file's `SetParameter` holds.
    clock = {"use_sim_time": True} if _typed(given, "use_sim_time", bool) else {}
    return _nodes([spec for spec in specs if spec.name in wanted], given, load_cell(file), **clock)


def _nodes(specs: list[graph.NodeSpec], given: Given, cell: Cell, **clock: bool) -> list[Node]:
    """With the console and RViz, if they are asked for."""
    specs = [*specs, graph.CONSOLE] if _typed(given, "console", bool) else specs
    nodes = [_node(spec, given, cell, **clock) for spec in specs]
    return [*nodes, _rviz(given, cell, **clock)] if _typed(given, "rviz", bool) else nodes


def _node(spec: graph.NodeSpec, given: Given, cell: Cell, **clock: bool) -> Node:
    file = _path(given, "params_file")
    return Node(
        package="lego_sorter",
        executable=spec.name,
        parameters=[spec.parameters | clock, *([file] if file else [])],
        output="screen",
        on_exit=Shutdown(reason=f"the {spec.name} ended") if spec.essential else None,
        **_placed(given, cell),
    )


def _rviz(given: Given, cell: Cell, **clock: bool) -> Node:
    return Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(shipped("config/sorter.rviz")), "-f", cell.arm.base_frame],
        parameters=[{"use_sim_time": True} if cell.is_simulated else clock],
        **_placed(given, cell, ("robot_description", names.description_topic(cell.arm.action))),
    )


def _placed(given: Given, cell: Cell, *remappings: tuple[str, str]) -> dict[str, Any]:
    """The options that put a node in the cell's part of the graph."""
    return {
        "namespace": names.checked_namespace(given["namespace"]) if given["namespace"] else None,
        "remappings": [*remappings, names.OWN_CLOCK] if cell.is_simulated else list(remappings),
        "additional_env": names.simulation_environment() if cell.is_simulated else None,
    }


def _path(given: Given, name: str) -> Path | None:
    return Path(given[name]).expanduser() if given[name] else None


def _typed(given: Given, name: str, kind: type) -> Any:
    """The launch argument `name` as a `kind`, or BadInput."""
    try:
        return coerce_to_type(given[name], kind)
    except (TypeError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise BadInput(f"{name}: '{given[name]}' should be {wanted}") from None
