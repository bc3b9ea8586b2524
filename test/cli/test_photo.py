import json
import os
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from cells import lego_sorter
from PIL import Image

from lego_sorter.cli.main import main

RED, BLUE = (180, 10, 10), (30, 90, 170)
BRICKS = [(RED, (100, 60, 260, 140)), (BLUE, (500, 300, 660, 380)), (RED, (900, 600, 980, 680))]


@pytest.fixture
def photo(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that holds table.png; gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    image = Image.new("RGB", (1280, 960), (170, 170, 170))
    for colour, box in BRICKS:
        image.paste(colour, box)
    image.save("table.png")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["lego-sorter", "photo", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(("by", "bins"), [("Color", [0, 1, 0]), ("size", [0, 0, 1])])
def test_json_gives_each_objects_bin_and_writes_nothing(photo, by, bins):
    status, out, _ = photo("table.png", "--bins", "2", "--by", by, "--json")
    record = json.loads(out)
    assert (status, record["file"], record["unit"]) == (0, "table.png", "px")
    assert [item["bin"] for item in record["objects"]] == bins
    first = record["objects"][0]
    assert first["rgb"] == list(RED)
    assert (first["length"], first["width"]) == pytest.approx((160, 80), abs=3)
    assert min(first["outline"]) == pytest.approx((100, 60), abs=4)
    assert list(Path().iterdir()) == [Path("table.png")]


def test_a_scale_gives_millimetres(photo):
    arguments = "table.png", "--bins", "3", "--mm-per-pixel", "0.2"
    record = json.loads(photo(*arguments, "--json")[1])
    assert record["unit"] == "mm"
    assert record["objects"][0]["length"] == pytest.approx(32, abs=0.6)
    out = photo(*arguments)[1]
    assert "bin 1  blue, 32 × 16 mm, 1 object" in out
    assert "Decided by" in out


def test_no_run_overwrites_an_earlier_picture(photo):
    for out in ([], [], ["--out", "mine"], ["--out", "mine"]):
        assert photo("table.png", "--bins", "2", *out)[0] == 0
    pictures = list(Path().glob("runs/*/*.jpg"))
    assert len(pictures) == len(list(Path("mine").glob("*.jpg"))) == 2
    assert len(list(Path("mine").glob("report*.html"))) == 2
    assert Image.open(pictures[0]).size == (1280, 960)


def test_a_bad_file_is_named_and_the_others_are_still_done(photo):
    Path("notes.jpg").write_text("no picture")
    status, out, err = photo("notes.jpg", "table.png", "--bins", "2", "--json")
    assert status == 2
    assert json.loads(out)["file"] == "table.png"
    assert err.count("\n") == 1
    assert "notes.jpg: is not a picture" in err


def test_a_photograph_of_nothing_says_so_and_its_name_stays_text(photo):
    name = "[bold]l'été :smile: [red].PNG"
    Image.new("RGB", (300, 200), "white").save(name)
    status, out, _ = photo(name, "--bins", "2")
    assert status == 0
    assert f"{name}: no objects found" in out


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--bins", "0"], "--bins"),
        (["--bins", "2", "--by", "shape"], "'colour', 'size', 'both' or 'kind'"),
        (["--bins", "2", "--mm-per-pixel", "0"], "--mm-per-pixel"),
        (["--bins", "2", "--mm-per-pixel", "nan"], "--mm-per-pixel"),
        (["--bins", "2", "--out", "table.png"], "cannot make the folder table.png"),
    ],
)
def test_a_bad_option_gets_one_line(photo, options, words):
    status, _, err = photo("table.png", *options)
    assert (status, err.count("\n")) == (2, 1)
    assert words in err


def hardware(file, shape, colour, degrees):
    """An L or a ring, on a table with a grain."""
    grain = np.random.default_rng(0).normal(170, 30, (120, 160)).astype(np.float32)
    image = np.uint8(
        cv2.resize(cv2.GaussianBlur(grain, (0, 0), 1), (640, 480))[..., None].repeat(3, 2)
    )
    centre = np.array([320, 240]) + 130 * np.array([np.cos(degrees), np.sin(degrees)])
    if shape == "ring":
        cv2.circle(image, centre.astype(int), 40, colour, 24)
    else:
        turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
        cv2.polylines(
            image, [np.int32(centre + [(-70, 0), (70, 0), (70, 50)] @ turn)], False, colour, 14
        )
    Image.fromarray(image).save(file)


def test_a_folder_is_grouped_together_by_kind_whatever_the_colours(photo):
    Path("set").mkdir()
    for index, colour in enumerate((RED, BLUE, (20, 20, 20))):
        hardware(f"set/key{index}.PNG", "key", colour, 40 * index)
        hardware(f"set/ring{index}.png", "ring", colour, 40 * index + 3)
    Path("set/notes.txt").write_text("no picture")
    status, out, _ = photo(
        "set", "--together", "--by", "kind", "--bins", "2", "--json", "--out", "o"
    )
    records = list(map(json.loads, out.splitlines()))
    assert status == 0
    assert [[item["bin"] for item in each["objects"]] for each in records] == [[0]] * 3 + [[1]] * 3
    assert Path("o/report.html").read_text().count("<figure>") == 6


def test_without_the_model_one_line_says_how_to_get_it(tmp_path):
    Image.new("RGB", (64, 64)).save(tmp_path / "a.png")
    environment = os.environ | {"LEGO_SORTER_MODEL": str(tmp_path)}
    done = lego_sorter("photo", "a.png", "--bins", 2, "--by", "kind", cwd=tmp_path, env=environment)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "hf download facebook/dinov2-small" in done.stderr
    assert not (tmp_path / "runs").exists()


def test_a_picture_of_another_table_is_refused_as_the_empty_one(photo):
    Image.fromarray(np.uint8(np.indices((960, 1280, 3))[1] // 40 % 2 * 200)).save("other.png")
    status, _, errors = photo("table.png", "--bins", "2", "--empty", "other.png")
    assert (status, "unlike the picture of the bare table" in errors) == (2, True)
