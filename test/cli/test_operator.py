import io

import pytest

from lego_sorter.cell.errors import Fault
from lego_sorter.cli.operator import TerminalOperator
from lego_sorter.ros.signals import Interrupted


def test_a_gap_is_asked_for_until_it_is_millimetres_and_silence_is_no(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("0.035\nnan\nwide\n34,8 mm\n"))
    operator = TerminalOperator(Interrupted())
    assert operator.gauge() == pytest.approx(0.0348)
    assert capsys.readouterr().out.count("should be millimetres") == 3
    assert not operator.finds_table_bare("something shows")
    with pytest.raises(Fault, match="no gap was typed"):
        operator.gauge()
