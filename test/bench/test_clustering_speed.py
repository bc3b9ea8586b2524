import json

import pytest
from rich.console import Console
from typer.testing import CliRunner

from lego_sorter.bench.clustering import speed
from lego_sorter.bench.clustering.dense import dense_d_impact
from lego_sorter.bench.clustering.tables import speed_tables
from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.main import application


def bench(*arguments):
    return CliRunner().invoke(application(), ["bench", "clustering", *arguments])


def test_each_estimator_agrees_with_its_yardstick():
    results = json.loads(bench("--fraction", "0.02", "--repeats", "1", "--json").stdout)
    assert [race["rows"] for race in results["races"]] == [20_000, 160, 160, 160]
    assert all(race["same_result"] for race in results["races"])
    assert results["memory"]["rows"] == 1600


def test_a_different_result_is_noticed(monkeypatch):
    monkeypatch.setattr(speed, "dense_d_impact", lambda X: dense_d_impact(X, p=2.01))
    assert not speed.race_dense(speed.noisy_blobs(200), "defaults", 1).same_result


def test_a_missed_target_is_said():
    race = speed.Race("WeightedKMeans", "KMeans", 10, 3.0, 2.0, 1.5, 1.2, True)
    console = Console(record=True, width=200)
    console.print(*speed_tables(speed.SpeedResults(2, 1, [race], speed.Footprint(10, 1, 99, 1000))))
    text = console.export_text()
    assert "1.2, MISSED" in text
    assert "1000 MB, met" in text


@pytest.mark.parametrize("option", ["--fraction", "--repeats"])
def test_a_bad_option_is_named(option):
    error = bench(option, "0").exception
    assert isinstance(error, BadInput)
    assert option in str(error)
