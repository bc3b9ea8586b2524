import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from lego_sorter.bench import looks, measurement
from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.main import application


@pytest.mark.parametrize("camera", ["rgbd", "colour"])
def test_mixed_heights_are_measured_with_none_stated(camera):
    options = ["--frames", "1", "--json", "--case", "bricks-and-duplo", "--camera", camera]
    (mixed,) = json.loads(
        CliRunner().invoke(application(), ["bench", "measurement", *options]).stdout
    )["cases"]
    assert (mixed["pieces"], mixed["missed"], mixed["invented"]) == (8, 0, 0)
    assert mixed["p95"]["length_mm"] < 1
    assert mixed["p95"]["height_mm"] < 4  # one height for all would be 9.6 mm out


def test_a_misplaced_object_is_missed_and_invented_and_wrong_heights_show(monkeypatch):
    measure = looks.measure

    def spoilt(*arguments):
        view = measure(*arguments)
        first, *rest = (replace(each, height=0.0196) for each in view.objects)
        return replace(view, objects=(replace(first, position=(0.0, 0.0)), *rest))

    monkeypatch.setattr(looks, "measure", spoilt)
    result = measurement.run_case("bricks", [0])
    assert (result.missed, result.invented, result.p95["height_mm"]) == (1, 1, 10)


def test_an_unknown_case_is_told_the_choices():
    with pytest.raises(BadInput, match="one of bricks, plates"):
        CliRunner().invoke(
            application(), ["bench", "measurement", "--case", "x"], catch_exceptions=False
        )
