import numpy as np
import pytest
from cells import cell_content, cell_with

from lego_sorter.cell.cell import load_cell, with_camera_pose
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.files import yaml_text
from lego_sorter.cell.geometry import Pose
from lego_sorter.cell.shipped import shipped
from lego_sorter.sim.scenes.cell import SIM_CELL

TEXT = SIM_CELL.read_text()
EXAMPLE = shipped("config/cell.example.yaml")


def load(tmp_path, content):
    (tmp_path / "cell.yaml").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return load_cell(tmp_path / "cell.yaml")


@pytest.mark.parametrize(
    "variant",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("iiwa14", "IIWA14").replace("mount: wrist", "mount: Wrist"),
        TEXT.replace("gripper:\n", "gripper:\n  interface: GripperCommand\n"),
        TEXT.replace("speed: 1.0", "speed: 1").replace("latency: 0.0", "latency: 0"),
        TEXT.replace("0.0064", "64e-4"),
        TEXT.replace(": ", ":\u00a0"),
    ],
    ids=["BOM", "UTF-16", "CRLF", "case", "action's name", "50 for 50.0", "exponent", "no-break"],
)
def test_a_file_as_people_save_it_loads_like_a_clean_one(tmp_path, variant):
    assert load(tmp_path, variant) == load_cell(SIM_CELL)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "  flange:",
            "  flang:",
            "unknown key 'arm.flang'; the keys there are driver, model, flange",
        ),
        ("iiwa14", "iiwa15", "arm.model: 'iiwa15' should be 'iiwa7' or 'iiwa14'"),
        ("  speed: 1.0", "  speed: 1.0\n  speed: 0.1", 'duplicate key "speed"'),
        ("flange: 0.126", "flange: 126", "lengths are metres, so 126 mm is 0.126"),
        ("flange: 0.126", "flange: 0.3", "arm.flange: 0.3 should be less than or equal to 0.2"),
        ("length: 0.174", "length: 174", "tool.length: 174 is too much: lengths are metres"),
        ("[0.55, -0.375]", "[0.55, -320]", "bins[1].centre[1]: -320 is too much: lengths are"),
        ("length: 0.174", "length: .nan", "tool.length"),
        ("root: [0.02,", "root: [0.05,", "within the finger's free length"),
        ("speed: 1.0", "speed: true", "arm.speed: True should be a number"),
        ("[0.55, 0.375]", "[0.55, 0.2]", "the work area and bin 0 overlap"),
        ("sim/camera/image_raw", "my camera", "should be a ROS name"),
        ("A6, A7", "A6, A6", "each joint needs a name of its own"),
        ("format: 1", "format: 2", "format: 2 should be 1"),
        ("arm:", "arm:\n  driver: lbr", "one of iiwa_ros2, kuka_drivers, lbr_fri_ros2_stack"),
        ("arm:", "arm: [", "line"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(tmp_path, old, new, said):
    with pytest.raises(BadInput) as refusal:
        load(tmp_path, TEXT.replace(old, new, 1))
    assert said in str(refusal.value)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    "content", [b"", b"\xff\xd8\xff\xe0", b"- 1", b"a: 2026-13-45", b"#" * 300_000]
)
def test_what_is_no_cell_file_is_refused(tmp_path, content):
    with pytest.raises(BadInput, match=r"cell\.yaml"):
        load(tmp_path, content)


def test_the_example_is_refused_until_the_owner_states_what_cannot_be_guessed():
    with pytest.raises(BadInput) as refusal:
        load_cell(EXAMPLE)
    for key in ("arm.model", "arm.flange", "tool.length", "gripper.driver", "table.height", "pose"):
        assert key in str(refusal.value)


def test_the_example_once_filled_in_is_slow_by_default(tmp_path):
    stated = {
        "model": "iiwa7",
        "flange": 0.152,
        "length": 0.163,
        "yaw_deg": 0,
        "body": [0.075, 0.15],
        "finger": [0.022, 0.008, 0.038],
        "mount": "wrist",
        "xyz": [-0.09, 0, 0.05],
        "rpy_deg": [0, 0, -90],
        "height": 0,
    }
    text = EXAMPLE.read_text().replace("driver:        ", "driver: Robotiq-2F-85 ")
    for key, value in stated.items():
        text = text.replace(f"  {key}:  ", f"  {key}: {value} ").replace(
            f"{key}:\n", f"{key}: {value}\n"
        )
    text = "\n".join(line for line in text.splitlines() if "speed:" not in line)
    cell = load(tmp_path, text)
    assert (cell.arm.speed, cell.arm.tool_speed) == (0.1, 0.25)
    assert cell.arm.joints[0] == "lbr_A1"
    assert cell.gripper.position_at(0) == pytest.approx(0.7929)
    assert cell.gripper.width_at(0) == pytest.approx(0.085)


def test_a_cell_written_for_a_run_loads_back_the_same(tmp_path):
    cell = cell_with(camera={"driver": "usb_cam"}).simulated(2)
    assert load(tmp_path, yaml_text(cell)) == cell


def test_a_simulated_cell_has_every_driver_under_sim():
    content = cell_content()
    real = cell_with(arm={"action": "/lbr/follow"}, camera={"image": "/image_raw"})
    simulated = real.simulated(3)
    assert not real.is_simulated
    assert (simulated.arm.action, simulated.camera.image) == ("sim/lbr/follow", "sim/image_raw")
    assert simulated.gripper.action == content["gripper"]["action"]


def test_a_new_camera_pose_keeps_the_rest_of_the_file_and_its_comments(tmp_path):
    pose = Pose(xyz=(0.01, -0.07, 0.05), rpy_deg=(1, -2, 88)).matrix
    text = with_camera_pose(SIM_CELL, pose)
    cell = load(tmp_path, text)
    assert np.allclose(cell.camera.pose.matrix, pose, atol=1e-5)
    assert cell.bins == load_cell(SIM_CELL).bins
    assert TEXT.splitlines()[0] in text
