"""cell.launch.py's nodes against a simulator that wears each preset."""

import json
from dataclasses import replace

import pytest
from cells import (
    FIXED_CAMERA,
    bricks,
    cell_content,
    cell_with,
    each_class_has_its_own_bin,
    lego_sorter,
    local_cell,
    read_json,
)

from lego_sorter.cell.cell import cell_from
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.files import yaml_text
from lego_sorter.cell.shipped import shipped
from lego_sorter.execution.joint_states import JointStates
from lego_sorter.ros.client.cell_client import CellClient
from lego_sorter.ros.drivers.camera import CameraClient
from lego_sorter.ros.launch import graph
from lego_sorter.ros.launch.node_group import NodeGroup
from lego_sorter.ros.process import CellNode, run_beside, running
from lego_sorter.ros.sim.publishers import SensorPublishers
from lego_sorter.sim.scenes.cell import SIM_CELL
from lego_sorter.task.run import Goal

WRIST = {"mount": "wrist", "pose": {"xyz": [-0.11, 0, 0.06], "rpy_deg": [0, 0, -90]}}
SCHUNK = {"stroke": [{"position": 0, "width": 0}, {"position": 83, "width": 0.083}], "effort": 75}
CELLS = {
    "lbr": {
        "arm": {"driver": "lbr_fri_ros2_stack", "model": "iiwa14", "flange": 0.126},
        "tool": {"yaw_deg": 0},
        "gripper": {"driver": "robotiq_2f_85"},
        "camera": {"driver": "realsense_rgbd", **WRIST},
    },
    "iiwa_ros2": {
        "arm": {"driver": "iiwa_ros2", "model": "iiwa7", "flange": 0.154},
        "gripper": {"driver": "robotiq_2f_85_parallel"},
        "camera": {"driver": "usb_cam", **FIXED_CAMERA},
    },
    "kuka": {
        "arm": {"driver": "kuka_drivers", "model": "iiwa14", "flange": 0.152},
        "tool": {"length": 0.163, "body": [0.075, 0.15], "finger": [0.022, 0.008, 0.038]},
        "gripper": {"driver": "schunk_egk", **SCHUNK},
        "camera": {"driver": "realsense", **WRIST},
    },
}
OTHER_CAMERAS = {"orbbec": ("rgb8", "16UC1"), "zed": ("bgra8", "32FC1")}


def test_every_preset_is_worn():
    worn = {part["driver"] for cell in CELLS.values() for part in cell.values() if "driver" in part}
    presets = {file.stem for file in shipped("config").glob("*s/*.yaml")}
    assert worn | {*OTHER_CAMERAS, "robotiq_hande"} == presets


def test_a_hand_e_sorts_with_the_geometry_of_its_preset():
    worn = cell_from(cell_content(gripper={"driver": "robotiq_hande"}, tool=None), SIM_CELL)
    assert (worn.tool.length, worn.gripper.max_width) == (0.157, 0.05)
    with local_cell(bricks("2x4 green", "2x2 red", bins=2), cell=worn) as local:
        assert local.sort().outcome == "done"
        assert each_class_has_its_own_bin(local.world.truth())


def test_other_fingers_take_neither_the_presets_length_nor_its_root():
    fingers = {"finger": [0.01, 0.004, 0.015]}
    with pytest.raises(BadInput, match=r"state tool\.length"):
        cell_from(cell_content() | {"tool": fingers}, SIM_CELL)
    longer = cell_from(cell_content() | {"tool": fingers | {"length": 0.2}}, SIM_CELL)
    assert longer.tool.finger_root is None


@pytest.mark.parametrize("driver", OTHER_CAMERAS)
def test_a_depth_camera_is_read_as_its_driver_sends(driver):
    worn = cell_with(camera={"driver": driver})
    with local_cell(bricks(), cell=worn) as local, running(lambda: CellNode("camera"), []) as node:
        local.drivers.on_tick.append(SensorPublishers(node, local.drivers).publish)
        node.create_timer(0.02, local.drivers.tick)
        client = CameraClient(node, local.cell, JointStates())
        checks = {each.name: each for each in run_beside(node, lambda: client.check(lambda: None))}
    colour, depth = OTHER_CAMERAS[driver]
    assert checks["camera encoding"].detail == colour
    assert checks["camera depth"].passed
    assert checks["camera depth"].detail.startswith(depth)


@pytest.mark.parametrize("name", CELLS)
def test_a_whole_sort_at_the_default_speed(tmp_path, name):
    content = cell_content() | CELLS[name]
    (tmp_path / "real.yaml").write_text(json.dumps(content))
    (tmp_path / "scene.yaml").write_text(yaml_text(bricks("2x4 green", "2x2 red", bins=2)))
    simulation = graph.simulation(str(tmp_path / "scene.yaml"), 0, tmp_path, tmp_path / "real.yaml")
    file = tmp_path / "simulated.yaml"
    file.write_text(yaml_text(simulation.cell))
    assert simulation.cell.arm.speed == 0.1

    def sort(remote):
        remote.await_simulation("planner/sort", lambda: False, nodes.raise_if_dead)
        assert not list(tmp_path.glob("0*"))  # nothing happens without a goal
        return remote.sort(Goal(), lambda *_: None, lambda: False, nodes.raise_if_dead)

    with NodeGroup() as nodes:
        sorting = graph.cell_nodes(file, str(tmp_path))
        nodes.start_simulation(replace(simulation, sorting=sorting))
        result = CellClient.do("/", sort)
        if name == "lbr":
            check_passes_and_names_each_mistake(tmp_path, file)
    assert result.outcome == "done", result.message
    assert each_class_has_its_own_bin(read_json(tmp_path / "truth.json"))


def check_passes_and_names_each_mistake(tmp_path, file):
    checked = lego_sorter("check", file, "--out", tmp_path)
    assert checked.returncode == 0, checked.stdout
    assert (tmp_path / "check.png").stat().st_size > 100_000
    text = file.read_text().replace("lbr_A7", "A7").replace("gripper_cmd", "command")
    file.write_text(text.replace("0.55, -0.375", "1.55, -0.375"))
    checked = lego_sorter("check", file, "--out", tmp_path)
    failed = [line.split("│")[1].strip() for line in checked.stdout.splitlines() if "FAIL" in line]
    assert (checked.returncode, failed) == (1, ["bin 1", "arm joints", "gripper action"])
