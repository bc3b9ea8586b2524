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


def read(tmp_path, text, mount="wrist", trust=False):
    (tmp_path / "a.calib").write_text(text)
    return read_handeye(tmp_path / "a.calib", cell_with().arm, mount, trust)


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
