import os
import signal
import subprocess
from pathlib import Path

import pytest
from cells import COMMAND, each_class_has_its_own_bin, lego_sorter, read_json
from typer.testing import CliRunner

from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.main import application
from lego_sorter.sim.scenes.cell import SIM_CELL


def test_the_demo_sorts_the_papers_bricks_and_keeps_what_was_there(tmp_path):
    (tmp_path / "001").mkdir()
    (tmp_path / "truth.json").write_text("earlier")
    result = lego_sorter("sim", "--out", tmp_path)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert result.stdout.count("→ bin") == 9
    assert "green, 32 × 16 × " in result.stdout
    assert f"Run folder: {tmp_path / '002'}" in result.stdout
    assert each_class_has_its_own_bin(read_json(tmp_path / "truth.json"))
    assert (tmp_path / "001" / "truth.json").read_text() == "earlier"
    assert read_json(tmp_path / "002" / "report.json")["outcome"] == "done"
    assert (tmp_path / "002" / "annotated.png").exists()
    assert "The same bins" in CliRunner().invoke(application(), ["replay", str(tmp_path)]).output


@pytest.mark.parametrize(
    ("victim", "said"), [(None, "Ctrl-C"), ("clusterer", "clusterer was killed")]
)
def test_ctrl_c_or_one_death_ends_all_four_with_a_reason(tmp_path, victim, said):
    command = [*COMMAND, "sim", "--time-scale", "1", "--out", tmp_path]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        assert any("groups" in line for line in process.stdout)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        nodes = {pid: Path(f"/proc/{pid}/cmdline").read_text() for pid in children}
        if victim:
            os.kill(int(next(pid for pid in nodes if f".{victim}\0" in nodes[pid])), signal.SIGKILL)
        else:
            os.killpg(process.pid, signal.SIGINT)
        output = process.stdout.read()
    assert (process.returncode, len(nodes)) == (1, 4)
    assert said in output
    assert "Traceback" not in output
    assert not any(Path(f"/proc/{pid}").exists() for pid in nodes)
    assert read_json(tmp_path / "001" / "report.json")["outcome"] != "done"


def test_bad_input_gets_one_line_and_status_2(tmp_path):
    result = lego_sorter("sim", "--scene", "papr", cwd=tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "paper" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("sim --seed -1", "seed"),
        ("sim --time-scale 0", "--time-scale"),
        ("sim --video a.avi", r"\.mp4 or \.gif"),
        ("sim --namespace 2cells", "namespace"),
        ("sim --namespace a__b", "namespace"),
        ("sim --cell none.yaml", "No such file"),
        ("sort --picks 0", "--picks"),
        ("recluster --by shape", "'both' or 'kind'"),
        ("recluster --n-clusters -2", "n_clusters"),
        ("check none.yaml", "No such file"),
        ("replay nowhere", "give the folder of a run"),
    ],
)
def test_each_command_refuses_bad_input_before_it_starts_anything(
    tmp_path, monkeypatch, arguments, said
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(BadInput, match=said):
        CliRunner().invoke(application(), arguments.split(), catch_exceptions=False)
    assert not list(tmp_path.iterdir())


def test_calibrate_asks_before_it_moves_and_writes_the_board(tmp_path):
    result = CliRunner().invoke(
        application(), ["calibrate", str(SIM_CELL), "--out", str(tmp_path)], input="\n"
    )
    assert "emergency stop" in result.output
    assert str(result.exception) == "nothing has moved"
    assert [path.name for path in tmp_path.iterdir()] == ["board.pdf"]
