import errno
import json
import os
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from cells import bricks, cell_with, local_cell, read_json
from PIL import Image

from lego_sorter.calibration.survey import save_empty_table
from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.report.folders import new_folder, next_numbered
from lego_sorter.report.replay import replay
from lego_sorter.report.run_folder import RunFolder
from lego_sorter.report.run_page import write_run_page
from lego_sorter.report.stored_run import open_run
from lego_sorter.report.video import check_video_file, write_video
from lego_sorter.sim.video import StateRecorder, VideoRenderer
from lego_sorter.task.run import Goal

SCENE = bricks("2x4 green 2", "2x2 green 2", "2x2 red 2")


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Two sorts: the first of three picks and copied as if killed, the second reclustered."""
    out = tmp_path_factory.mktemp("runs") / "<b onclick=x>"
    with local_cell(SCENE) as cell:

        def copy(event, run):
            if event.kind == "placed" and run.placed == 1:
                shutil.copytree(folder.path, out.parent / "killed")

        def recluster(event, run):
            if event.kind == "placed" and run.placed == 1:
                cell.assigner.recluster(by="size")

        picture = out.parent / "survey.npz"
        save_empty_table(cell.empty, picture)
        surveyed = cell.cell.with_empty_table(str(picture))
        for goal, listener in ((Goal(picks=3), copy), (Goal(), recluster)):
            folder = RunFolder(out, surveyed, listener)
            folder.finish(cell.sort(goal, folder))
    picture.unlink()  # a run has its own copy
    return out


def test_the_report_has_the_promised_keys(out):
    report = read_json(out / "002" / "report.json")
    assert (report["format"], report["outcome"], len(report["objects"])) == (1, "done", 3)
    promised = {"id", "rgb", "length", "width", "position", "bin", "state", "reason"}
    assert promised <= report["objects"][0].keys()
    assert [each["height"] for each in report["objects"]] == pytest.approx([0.0096] * 3, abs=0.004)
    assert 3 < report["seconds"] < 10


@pytest.mark.parametrize("name", ["001", "002"])
def test_a_replay_gives_the_bins_of_the_run(out, name):
    run = open_run(out / name)
    result = replay(run)
    assert not result.differences
    for each in run.report["objects"]:
        assert result.bins[each["id"]] == result.recorded[each["id"]] == each["bin"]


def test_a_replay_measures_the_heights_of_the_run(out):
    run = open_run(out / "001")
    measured = replay(run).measured
    for each in run.report["objects"]:
        assert measured[each["id"]].height == pytest.approx(each["height"], abs=1e-5)


def limit_files(monkeypatch, size):
    write = Path.write_bytes

    def limited(path, content):
        if len(content) > size:
            raise OSError(errno.EFBIG, os.strerror(errno.EFBIG))
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", limited)


@pytest.mark.parametrize("room", [0, 1400])
def test_a_failed_write_ends_the_sort_with_true_counts_and_the_path(tmp_path, monkeypatch, room):
    def fill_up(event, run):
        if event.kind == "pick":
            limit_files(monkeypatch, room)

    with local_cell(bricks("2x2 red 2", bins=1)) as cell:
        folder = RunFolder(tmp_path, cell.cell, fill_up)
        report = json.loads(folder.finish(cell.sort(Goal(), folder)))
        landed = cell.world.time + 0.3  # the sort ends as the brick is let go
        while cell.world.time < landed:
            cell.drivers.tick()
        assert sum(piece["bin"] == 0 for piece in cell.world.truth()) == 1
    assert report["outcome"] == "fault"
    assert report["message"].startswith(f"1 object placed; cannot write {folder.path}/report.json")
    assert sorted(each["state"] for each in report["objects"]) == ["left", "placed"]
    assert not list(folder.path.glob(".*"))
    if room:
        assert read_json(folder.path / "report.json") == report | {"events": []}


def test_a_folder_that_takes_no_file_is_refused_by_name(tmp_path, monkeypatch):
    limit_files(monkeypatch, 0)
    with pytest.raises(Fault, match=r"cannot write .*001/cell\.yaml: File too large"):
        RunFolder(tmp_path, cell_with())


def test_a_replay_with_other_settings_shows_what_would_change(out):
    result = replay(open_run(out / "001"), by="colour")
    assert sum(result.bins[id] != index for id, index in result.recorded.items()) == 2


def test_a_replay_really_measures_the_frames(out, tmp_path):
    folder = shutil.copytree(out / "001", tmp_path / "run")
    for file in (out / "002" / "frames").glob("001*"):
        shutil.copy(file, folder / "frames" / file.name.replace("001", "000"))
    assert "0 of them among the 6 recorded" in replay(open_run(folder)).differences[0]


def test_a_killed_run_still_opens_and_does_not_say_done(out):
    folder = out.parent / "killed"
    with (folder / "steps.jsonl").open("a") as file:
        file.write('{"step": "gro')
    run = open_run(folder)
    assert run.report["outcome"] == "fault"
    assert len(replay(run).recorded) == 6
    write_run_page(run)
    assert "ended before this sort did" in (folder / "report.html").read_text()


def test_the_page_is_self_contained_and_keeps_names_as_text(out):
    page = (out / "001" / "report.html").read_text()
    assert "&lt;b onclick=x&gt;" in page
    assert "<b onclick" not in page
    assert page.count("<img") == page.count('src="data:image') == 7
    for part in ("Why these groups", "Timeline", " mm high", "The goal asked for only 3 picks"):
        assert part in page


@pytest.mark.parametrize("text", ["{", "[]", json.dumps({"format": 2}), json.dumps({"format": 1})])
def test_a_damaged_or_later_report_is_refused(tmp_path, text):
    (tmp_path / "report.json").write_text(text)
    with pytest.raises(BadInput, match=r"report\.json"):
        open_run(tmp_path)


def test_a_run_never_takes_an_earlier_ones_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len({new_folder("sim") for _ in range(3)}) == 3
    (tmp_path / "007").mkdir()
    assert next_numbered(tmp_path).name == "008"


def test_filming_changes_nothing_and_the_video_shows_the_motion(tmp_path):
    scene, ends = bricks("2x2 red", bins=1), []
    for filmed in (False, True):
        with local_cell(scene) as cell:
            film = StateRecorder(cell.drivers, tmp_path / "film") if filmed else None
            ends.append((cell.sort().seconds, cell.world.snapshot()))
    film.close()
    assert ends[0] == ends[1]
    with local_cell(scene) as cell:
        screening = VideoRenderer(cell.world, tmp_path / "film")
        for name in ("a.mp4", "a.gif"):
            write_video(
                tmp_path / name,
                lambda t, *size: screening.draw(10 * t, *size),
                0.16,
                lambda *_: None,
            )
    with av.open(str(tmp_path / "a.mp4")) as video:
        stream = video.streams.video[0]
        frames = [frame.to_ndarray(format="gray").astype(int) for frame in video.decode(stream)]
        assert (stream.codec_context.name, stream.codec_context.pix_fmt, len(frames)) == (
            "h264",
            "yuv420p",
            5,
        )
    assert np.abs(frames[0] - frames[-1]).mean() > 2
    with Image.open(tmp_path / "a.gif") as animation:
        assert animation.n_frames == 3
    with pytest.raises(BadInput, match="exists"):
        check_video_file(tmp_path / "a.gif")
