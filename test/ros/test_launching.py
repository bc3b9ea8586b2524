import runpy

import pytest

from lego_sorter.cell.files import shipped

pytest.importorskip("launch_ros", reason="launch_ros comes with ROS 2, and has no wheel")


@pytest.mark.parametrize(
    ("file", "promised"),
    [("sim", {"scene", "seed", "gui", "autostart", "rviz"}), ("cell", {"cell", "rviz"})],
)
def test_a_launch_file_declares_its_arguments(file, promised):
    launch = runpy.run_path(shipped(f"launch/{file}.launch.py"))["generate_launch_description"]()
    assert promised <= {argument.name for argument in launch.get_launch_arguments()}
