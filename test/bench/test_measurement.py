import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from lego_sorter.bench import measurement
from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.main import app


def test_mixed_heights_show_in_the_reported_errors():
    cases = ["--case", "bricks", "--case", "bricks-and-plates"]
    result = CliRunner().invoke(app, ["bench", "measurement", "--frames", "1", "--json", *cases])
    alike, mixed = json.loads(result.stdout)["cases"]
    assert (alike["pieces"], alike["missed"], alike["invented"]) == (9, 0, 0)
    assert alike["p95"]["length_mm"] < 0.5 < mixed["p95"]["length_mm"]


def test_an_object_in_the_wrong_place_is_both_missed_and_invented(monkeypatch):
    measure = measurement.measure_table

    def one_misplaced(frame, cell):
        view = measure(frame, cell)
        first, *rest = view.objects
        return replace(view, objects=(replace(first, position=(0.0, 0.0)), *rest))

    monkeypatch.setattr(measurement, "measure_table", one_misplaced)
    result = measurement.run_case("bricks", [0])
    assert (result.missed, result.invented) == (1, 1)


def test_an_unknown_case_is_told_the_choices():
    with pytest.raises(BadInput, match="one of bricks, plates"):
        CliRunner().invoke(app, ["bench", "measurement", "--case", "x"], catch_exceptions=False)
