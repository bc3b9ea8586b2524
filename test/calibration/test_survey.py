"""The picture of the empty table, and its file."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from cells import bricks, cell_content, cell_with

from lego_sorter.calibration.survey import (
    load_empty_table,
    photograph_empty_table,
    require_same_lens,
    save_empty_table,
)
from lego_sorter.cell.cell import load_cell
from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.cell.files import yaml_text
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.task.perception import camera_pose

CELL = cell_with()
LENS = Lens(8, 6, np.array([[9.0, 0, 4], [0, 9, 3], [0, 0, 1]]))


def frame(level=100, depth=0.42):
    image, depths = np.full((6, 8, 3), level, np.uint8), np.full((6, 8), depth, np.float32)
    return Frame(image, LENS, camera_pose(CELL, look_pose(CELL)), depths)


def surveyed(folder, level=100, **changes):
    folder.mkdir(exist_ok=True)
    save_empty_table(frame(level), folder / "bare.npz", CELL.camera.pose.matrix)
    content = cell_content(survey={"empty_table": "bare.npz"}, **changes)
    (folder / "cell.yaml").write_text(json.dumps(content))
    return load_cell(folder / "cell.yaml")


@pytest.mark.parametrize(("holes", "depth"), [(2, 0.42), (3, np.nan)])
def test_frames_are_averaged_and_depth_needs_half_of_them(holes, depth):
    frames = (frame(240 + 2 * index, np.nan if index < holes else 0.42) for index in range(4))
    mean = photograph_empty_table(lambda: next(frames))
    assert (mean.image == 243).all()
    assert np.allclose(mean.depth, depth, equal_nan=True)


def test_the_picture_is_found_beside_the_cell_file_and_never_overwritten(tmp_path):
    empty = load_empty_table(surveyed(tmp_path))
    assert np.array_equal(empty.image, frame().image)
    assert np.array_equal(empty.depth, frame().depth)
    with pytest.raises(FileExistsError):
        save_empty_table(frame(), tmp_path / "bare.npz")


def test_its_pose_follows_a_corrected_camera_pose(tmp_path):
    x, y, z = CELL.camera.pose.xyz
    pose = {"xyz": [x + 0.003, y, z], "rpy_deg": CELL.camera.pose.rpy_deg}
    cell = surveyed(tmp_path, camera={"pose": pose})
    assert np.allclose(load_empty_table(cell).base_from_camera, camera_pose(cell, look_pose(CELL)))


def test_the_digest_goes_by_the_pictures_content(tmp_path):
    here, there = surveyed(tmp_path / "a").digest(), surveyed(tmp_path / "b")
    assert here == there.digest() != surveyed(tmp_path / "c", level=101).digest()
    shutil.rmtree(tmp_path / "b")
    assert here != there.digest()


@pytest.mark.parametrize("spoilt", ["missing", "empty", "cut", "text", "look pose"])
def test_a_picture_of_no_use_gets_one_line_with_the_remedy(tmp_path, spoilt):
    cell = surveyed(tmp_path, look_pose={"height": 0.45 if spoilt == "look pose" else 0.42})
    file = tmp_path / "bare.npz"
    whole = file.read_bytes()
    file.write_bytes({"empty": b"", "cut": whole[:500], "text": b"hello"}.get(spoilt, whole))
    if spoilt == "missing":
        file.unlink()
    with pytest.raises(BadInput, match=r"^survey.empty_table: .*bare.npz.*--survey-only`$"):
        load_empty_table(cell)


def test_another_lens_is_refused():
    require_same_lens(frame(), LENS)
    with pytest.raises(Fault, match="another lens"):
        require_same_lens(frame(), replace(LENS, matrix=LENS.matrix * 1.2))


def test_a_scene_can_take_the_built_in_cells_depth_and_survey_away():
    usual, plain = simulated_cell(bricks()), simulated_cell(bricks(camera="colour", errors="poor"))
    assert usual.survey
    assert usual.camera.depth
    assert (plain.survey, plain.camera.depth) == (None, None)


def test_torques_that_are_switched_off_stay_off_in_a_written_file(tmp_path):
    cell = cell_with(arm={"driver": "kuka_drivers", "external_torques": None})
    (tmp_path / "cell.yaml").write_text(yaml_text(cell))
    assert load_cell(tmp_path / "cell.yaml").arm.external_torques is None
