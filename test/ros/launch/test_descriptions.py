import runpy

import pytest

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.shipped import shipped

pytest.importorskip("launch_ros", reason="launch_ros comes with ROS 2, and has no wheel")
from launch import LaunchContext


def executables(file, **given):
    """Of the nodes that a launch file starts at once."""
    description = runpy.run_path(shipped(f"launch/{file}.launch.py"))[
        "generate_launch_description"
    ]()
    context = LaunchContext()
    context.launch_configurations.update(given)
    actions = [action for entity in description.entities for action in entity.visit(context) or ()]
    return [action.node_executable for action in actions if hasattr(action, "node_executable")]


def test_the_simulator_starts_first_and_alone(tmp_path):
    assert executables("sim", out=str(tmp_path), scene="heap", seed="2") == ["simulator"]


def test_a_cell_starts_the_nodes_that_it_is_asked_for():
    cell = str(shipped("config/sim.yaml"))
    assert executables("cell", cell=cell) == ["feature_extractor", "clusterer", "planner"]
    assert executables("cell", cell=cell, nodes="planner", console="true") == ["planner", "console"]


def test_rviz_is_refused_before_anything_exists_if_it_is_not_installed(tmp_path, monkeypatch):
    monkeypatch.setattr("lego_sorter.ros.launch.descriptions.get_packages_with_prefixes", dict)
    with pytest.raises(BadInput, match="RViz is not installed"):
        executables("sim", out=str(tmp_path / "out"), rviz="true")
    assert not (tmp_path / "out").exists()
