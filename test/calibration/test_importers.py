import numpy as np
import pytest
from cells import cell_with

from lego_sorter.calibration.importers import read_handeye
from lego_sorter.cell.errors import BadInput

CALIB = """\
parameters:
  name: wrist
  calibration_type: eye_in_hand
  robot_base_frame: base_link
  robot_effector_frame: flange
  tracking_base_frame: camera_color_optical_frame
  tracking_marker_frame: marker
  freehand_robot_movement: true
transform:
  translation: {x: -0.07, y: 0.01, z: 0.05}
  rotation: {x: 0.0, y: 0.0, z: 0.7071068, w: 0.7071068}
"""


ROS_1 = """\
parameters:
  eye_on_hand: true
  robot_base_frame: base_link
  robot_effector_frame: flange
  tracking_base_frame: camera_color_optical_frame
transformation: {qw: 0.7071068, qx: 0.0, qy: 0.0, qz: 0.7071068, x: -0.07, y: 0.01, z: 0.05}
"""


def read(tmp_path, text, mount="wrist", trust=False, **arm):
    (tmp_path / "a.calib").write_text(text)
    return read_handeye(tmp_path / "a.calib", cell_with(arm=arm, camera={"mount": mount}), trust)


def test_the_pose_is_read_with_its_quaternion_in_xyzw_order(tmp_path):
    expected = [[0, -1, 0, -0.07], [1, 0, 0, 0.01], [0, 0, 1, 0.05], [0, 0, 0, 1]]
    assert np.allclose(read(tmp_path, CALIB), expected, atol=1e-6)


@pytest.mark.parametrize("old", ["camera_color_optical_frame", "flange"])
def test_frames_that_may_not_be_ours_are_refused_unless_trusted(tmp_path, old):
    text = CALIB.replace(old, "some_link")
    with pytest.raises(BadInput, match="some_link"):
        read(tmp_path, text)
    assert read(tmp_path, text, trust=True)[0, 3] == -0.07


def test_a_wrist_calibration_is_refused_for_a_fixed_camera(tmp_path):
    with pytest.raises(BadInput, match="eye_in_hand"):
        read(tmp_path, CALIB, mount="fixed", trust=True)


@pytest.mark.parametrize("text", [ROS_1, ROS_1.replace("parameters:\n", "").replace("  ", "")])
def test_a_ros_1_file_gives_the_same_pose(tmp_path, text):
    assert np.allclose(read(tmp_path, text), read(tmp_path, CALIB))


def test_a_pose_from_the_drivers_flange_is_moved_to_the_true_one(tmp_path):
    text = CALIB.replace("flange", "lbr_link_ee")
    pose = read(tmp_path, text, driver="lbr_fri_ros2_stack", flange=0.152)
    assert pose[2, 3] == pytest.approx(0.05 - 0.026)
    own = read(tmp_path, CALIB, driver="lbr_fri_ros2_stack", flange=0.152, flange_frame="flange")
    assert own[2, 3] == pytest.approx(0.05)


@pytest.mark.parametrize(("kind", "mount"), [("eye_in_hand", "wrist"), ("eye_on_base", "fixed")])
def test_easy_handeye_4_the_identity_that_a_failed_solve_leaves_is_refused(tmp_path, kind, mount):
    text = CALIB.split("transform:")[0].replace("eye_in_hand", kind)
    text += "transform: {translation: {x: 0, y: 0, z: 0}, rotation: {x: 0, y: 0, z: 0, w: 1}}"
    with pytest.raises(BadInput, match="calibration has failed"):
        read(tmp_path, text, mount, True, driver="lbr_fri_ros2_stack", flange=0.152)


def test_moveits_launch_file_is_called_what_it_is(tmp_path):
    with pytest.raises(BadInput, match="is a launch file"):
        read(tmp_path, '<launch><node pkg="tf2_ros" type="static_transform_publisher"/></launch>')
