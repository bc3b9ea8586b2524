import numpy as np
import pytest
from cells import cell_with

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.execution.ports import Observation
from lego_sorter.report.run_folder import RunFolder
from lego_sorter.report.stored_frames import read_frame
from lego_sorter.report.stored_run import open_run


def test_depth_and_the_second_view_come_back_as_they_were(tmp_path):
    rng, lens = np.random.default_rng(0), Lens(8, 6, np.eye(3))
    first, second = rng.integers(0, 256, (2, 6, 8, 3), np.uint8)
    depth = rng.integers(200, 900, (6, 8)).astype(np.float32) / 1000
    depth[2, 3] = np.nan
    frame, side = Frame(first, lens, np.eye(4), depth), Frame(second, lens, rng.random((4, 4)))
    folder = RunFolder(tmp_path, cell_with())
    folder.looked(Observation(frame, None, side), [], np.zeros(7), 0)
    run = open_run(folder.path)
    (step,) = run.steps
    for entry, stored in ((step, frame), (step["side"], side)):
        for field in ("image", "depth", "base_from_camera"):
            read, kept = getattr(read_frame(run, entry), field), getattr(stored, field)
            np.testing.assert_array_equal(read, kept)
            assert np.asarray(read).dtype == np.asarray(kept).dtype
    (folder.path / step["depth"]).unlink()
    with pytest.raises(BadInput, match=r"000-depth\.png"):
        read_frame(run, step)
