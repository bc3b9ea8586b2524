import json
import sys
from pathlib import Path

import pytest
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
        (["--bins", "2", "--by", "shape"], "'colour', 'size' or 'both'"),
        (["--bins", "2", "--mm-per-pixel", "0"], "--mm-per-pixel"),
        (["--bins", "2", "--mm-per-pixel", "nan"], "--mm-per-pixel"),
        (["--bins", "2", "--out", "table.png"], "cannot make the folder table.png"),
    ],
)
def test_a_bad_option_gets_one_line(photo, options, words):
    status, _, err = photo("table.png", *options)
    assert (status, err.count("\n")) == (2, 1)
    assert words in err
