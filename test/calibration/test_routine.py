from collections import defaultdict

import numpy as np
import pytest
from cells import FIXED_CAMERA, bricks, cell_with, local_cell
from scipy.spatial.transform import Rotation

from lego_sorter.calibration.routine import collect_and_fit
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import transform
from lego_sorter.execution.supervisor import Supervisor
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.task.run import Goal

MOUNTS = {"wrist": {}, "fixed": FIXED_CAMERA}


def with_pose(mount, pose):
    angles = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz", degrees=True)
    stated = {"xyz": pose[:3, 3].tolist(), "rpy_deg": angles.tolist()}
    return cell_with(camera=MOUNTS[mount] | {"pose": stated})


def calibrate(mount, board=True, believed=None, meddle=lambda cell: None):
    true = cell_with(camera=MOUNTS[mount])
    axis = np.array([2, -1, 2]) / 3
    error = transform(0.02 * axis[::-1], Rotation.from_rotvec(np.radians(5) * axis).as_matrix())
    guess = believed or with_pose(mount, true.camera.pose.matrix @ error)
    with local_cell(bricks(board=board, errors="none"), 3, true, guess) as cell:
        cell.world.robot.put_arm(look_pose(guess))  # the start pose is hard by the fixed camera
        cell.drivers.arm.hold()
        cell.idle()

        def shoot():
            meddle(cell)
            for _ in range(10):
                cell.idle()
            return cell.drivers.expose()[1]

        supervisor = Supervisor(cell.cell, cell, defaultdict(float))
        supervisor.watching = True
        return true, guess, collect_and_fit(cell.cell, supervisor, shoot, lambda _: None)


def worst_position_error(true, believed):
    places = [(0.47, -0.18), (0.67, -0.18), (0.57, 0), (0.47, 0.18), (0.67, 0.18)]
    scene = bricks(*({"size": "2x2", "colour": "red", "at": at} for at in places), errors="none")
    with local_cell(scene, 0, true, believed) as cell:
        seen = np.array(
            [each.measured.position for each in cell.sort(Goal(hover=True, picks=1)).objects]
        )
    return np.linalg.norm(seen[:, None] - places, axis=-1).min(axis=0).max()


@pytest.mark.parametrize("mount", MOUNTS)
def test_from_a_guess_2_cm_and_5_degrees_off_picks_land_within_1_5_mm(mount):
    true, guess, fit = calibrate(mount)
    assert worst_position_error(true, with_pose(mount, fit.mount_from_camera)) < 0.0015
    assert worst_position_error(true, guess) > 0.005


def test_a_board_that_slips_is_a_poor_fit():
    def slip(cell):
        cell.drivers.board.slip[0, 3] += 0.0006

    with pytest.raises(Fault, match="the fit is poor"):
        calibrate("wrist", meddle=slip)


def test_without_a_board_it_gives_up_at_the_first_view():
    with pytest.raises(Fault, match="did not see the board"):
        calibrate("wrist", board=False)
