"""The files beside this one are of format 1, as first released. They must never be edited."""

import shutil
from contextlib import closing
from pathlib import Path

from cells import each_class_has_its_own_bin, local_cell

from lego_sorter.cell.cell import load_cell
from lego_sorter.report.replay import replay
from lego_sorter.report.run_page import write_run_page
from lego_sorter.report.stored_run import open_run
from lego_sorter.sim.scenes.scene import load_scene
from lego_sorter.state.ledger import Ledger
from lego_sorter.state.ledger_file import LedgerFile

HERE = Path(__file__).parent


def test_the_cell_file_opens_whole():
    cell = load_cell(HERE / "cell.yaml")
    assert (cell.arm.joints[0], cell.arm.speed, cell.tool.length) == ("lbr_A1", 0.5, 0.15)
    assert (cell.table.height, cell.table.object_height) == (-0.02, 0.0096)
    assert (cell.bins[1].yaw_deg, cell.keep_out[0].name, cell.grouping.by) == (10, "wall", "colour")


def test_the_scene_is_sorted_in_that_cell():
    scene = load_scene(str(HERE / "scene.yaml"))
    assert [piece.label for piece in scene.pieces] == ["2x4", "2x4", "2x2", "box"]
    with local_cell(scene, cell=load_cell(HERE / "cell.yaml")) as cell:
        assert cell.sort().outcome == "incomplete"  # the box is too big for the gripper
        assert each_class_has_its_own_bin([p for p in cell.world.truth() if p["size"] != "box"])


def test_the_run_replays_to_its_own_bins():
    run = open_run(HERE / "run")
    result = replay(run)
    assert not result.differences
    placed = {
        each["id"]: each["bin"] for each in run.report["objects"] if each["state"] == "placed"
    }
    assert len(placed) == 3
    assert placed.items() <= result.bins.items()


def test_the_run_gets_its_page_again(tmp_path):
    folder = shutil.copytree(HERE / "run", tmp_path / "run")
    (folder / "report.html").unlink()
    write_run_page(open_run(folder))
    page = (folder / "report.html").read_text()
    assert "3 objects placed" in page
    assert "too big for the gripper" in page


def test_the_ledger_opens_whole(tmp_path):
    shutil.copy(HERE / "ledger.sqlite3", tmp_path)
    with closing(LedgerFile(tmp_path)) as file:
        ledger = Ledger(load_cell(HERE / "cell.yaml").simulated(2), file)
        assert [run.outcome for run in file.runs(9)] == ["stopped"]
    assert ledger.summary().startswith(
        "1 object in bin 0; 1 object in bin 1; #1 (green 32 × 16 × 10 mm) in the jaws; "
        "all that is red goes to bin 0; the grouping settings n_clusters 2, by colour"
    )
