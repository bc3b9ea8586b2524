import json
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from rich.console import Console
from sklearn.model_selection import ParameterGrid
from threadpoolctl import threadpool_limits
from typer.testing import CliRunner

from lego_sorter.bench.papers import d_impact, gap_ratio
from lego_sorter.bench.papers.datasets import UNLISTED, classes_of_days, read_second_paper_data
from lego_sorter.bench.papers.run import run_papers
from lego_sorter.bench.papers.tables import paper_tables
from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.main import application

DATASETS = Path(__file__).parents[3] / "shared" / "datasets"


@pytest.fixture
def short_search(monkeypatch):
    monkeypatch.setattr(d_impact, "GRID", ParameterGrid({"q": [0.01, 0.1], "n_iter": [5]}))
    monkeypatch.setattr(gap_ratio, "EXPONENTS", (0, 2))


def bench(*arguments):
    return CliRunner().invoke(application(), ["bench", "papers", *map(str, arguments)])


def test_error_is_counted_under_the_best_matching():
    assert gap_ratio.error_percent(np.array([0, 0, 1, 1]), np.array([1, 1, 0, 1])) == 25


def test_table_2_reproduces_to_within_its_sampling_error():
    with threadpool_limits(1):
        cells = gap_ratio.table_2(runs=25)
    assert len(cells) == 20
    for cell in cells:
        assert cell.ours == pytest.approx(cell.paper, abs=0.5 + 2 * cell.standard_error), cell


def test_a_day_takes_the_class_of_its_range_unless_it_is_listed_by_name():
    description = """
     -- Class 1: Storm  D-3/1/90
     -- Class 2: Normal  D-30/12/89 to  D-5/1/90, D-9/1/90.
    """
    days = [date(1990, 1, day) for day in (1, 3, 5, 6, 9)]
    assert classes_of_days(description, days).tolist() == [2, 1, 2, UNLISTED, 2]


def test_without_data_it_runs_iris_and_wine_and_never_reuses_a_folder(
    short_search, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    results = json.loads(bench("--runs", 1, "--json").stdout)
    iris, wine = results["d_impact"]
    assert (iris["dataset"], wine["dataset"]) == ("Iris", "Wine")
    assert iris["with_tuned_settings"] == pytest.approx(iris["paper"], abs=0.001)
    assert not iris["reproduced"]

    text = " ".join(bench("--runs", 1).stdout.split())
    assert "Does not reproduce with the paper's settings: Iris; Wine." in text
    assert "reconstructed" in text
    assert "were not run" in text
    assert len(list(tmp_path.glob("runs/*/error_against_exponent.png"))) == 2


@pytest.mark.skipif(not DATASETS.is_dir(), reason="needs the D-IMPACT data in ../shared/datasets")
def test_with_data_it_covers_all_six_sets(short_search, tmp_path):
    results = run_papers(read_second_paper_data(DATASETS), 1, tmp_path)
    rows = {row.dataset: row for row in results.d_impact}
    # Two figures of the paper that need no D-IMPACT, and so show that the files are read rightly.
    assert rows["Water Treatment"].raw == pytest.approx(0.120, abs=0.01)
    assert rows["Lung Cancer, unscaled"].raw == 5
    assert [row.reproduced for row in results.denoising] == [False, True, False, True]
    assert len(list(tmp_path.glob("*.png"))) == 3
    console = Console(record=True, width=200)
    console.print(*paper_tables(results))
    assert "Water Treatment; Lung Cancer; t4.8k; t8.8k." in console.export_text()


def test_bad_input_is_named_before_anything_runs(tmp_path):
    def message(*arguments):
        error = bench("--out", tmp_path / "plots", *arguments).exception
        assert isinstance(error, BadInput)
        return str(error)

    assert "--runs" in message("--runs", 0)
    assert "is not a folder" in message("--data", tmp_path / "absent")
    assert "chameleon_t4_8k.data.gz is missing" in message("--data", tmp_path)
    broken = tmp_path / "chameleon_t4_8k.data.gz"
    broken.write_text("not compressed")
    assert "chameleon_t4_8k.data.gz cannot be read" in message("--data", tmp_path)
    assert "cannot make the folder" in message("--out", broken)
    assert not (tmp_path / "plots").exists()
