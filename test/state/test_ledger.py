import shutil
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest
from cells import bins_by_class, brick, bricks, cell_with, local_cell, see_the_truth

from lego_sorter.cell.errors import BadInput
from lego_sorter.sim.local_cell import NoJournal
from lego_sorter.sorting.bin_assignment import BinAssigner
from lego_sorter.state.ledger import Ledger
from lego_sorter.state.ledger_file import NAME, LedgerFile
from lego_sorter.state.reasons import Plain
from lego_sorter.task.run import Goal
from lego_sorter.task.sorter import Sorter
from lego_sorter.vision.detection import View

SCENE = bricks("2x4 green 2", "2x2 blue 2", "2x2 red 2")
CELL = cell_with().simulated(3)


@contextmanager
def started(cell, folder):
    """All three nodes afresh."""
    with closing(LedgerFile(folder)) as file:
        cell.sorter = Sorter(cell.cell, cell, Ledger(cell.cell, file))
        cell.assigner = BinAssigner(cell.cell.grouping, cell.cell.bin_names)
        yield cell.sorter.ledger


@pytest.fixture
def cell():
    with local_cell(SCENE) as local:
        yield see_the_truth(local)


def id_of(ledger, colour):
    return next(each.id for each in ledger.tracker.objects if colour in each.name)


def bins_of(cell):
    found = bins_by_class(cell.world.truth())
    return [found[name] for name in ("2x4 green", "2x2 blue", "2x2 red")]


@pytest.mark.parametrize("remembering", [True, False])
def test_a_restart_keeps_the_bins_pure_and_only_the_ledger_does_that(cell, tmp_path, remembering):
    with started(cell, tmp_path / "a"):
        while all(None in each for each in bins_of(cell)):
            assert cell.sort(Goal(picks=1)).placed == 1
    with started(cell, tmp_path / ("a" if remembering else "b")) as ledger:
        assert ("2 objects in bin" in ledger.summary()) == remembering
        assert cell.sort().outcome == "done"
    assert (sorted(map(sorted, bins_of(cell))) == [[0], [1], [2]]) == remembering


def test_the_settings_hold_after_a_restart_of_all(cell, tmp_path):
    with started(cell, tmp_path) as ledger:
        cell.assigner.recluster(by="size")
        ledger.reclustered(cell.assigner.answer)
    with started(cell, tmp_path):
        assert cell.sort().grouping.settings.by == "size"
    assert bins_of(cell)[1] == bins_of(cell)[2] != bins_of(cell)[0]


def test_a_recluster_that_reaches_a_restarted_clusterer_first_adds_to_what_was_set(cell, tmp_path):
    with started(cell, tmp_path) as ledger:
        cell.assigner.recluster(by="size")
        ledger.reclustered(cell.assigner.answer)
    with started(cell, tmp_path):
        cell.assigner.recluster(exponent=2)
        settings = cell.sort(Goal(look_only=True)).grouping.settings
    assert (settings.by, settings.exponent) == ("size", 2)


def test_assignments_outlast_a_recluster_emptied_bins_and_a_restart(cell, tmp_path):
    with started(cell, tmp_path) as ledger:
        cell.sort(Goal(look_only=True))
        ledger.assign([id_of(ledger, "green")], 2)
        ledger.assign([id_of(ledger, "blue")], None)
        cell.assigner.recluster(by="size")
        ledger.bins_emptied()
    with started(cell, tmp_path) as ledger:
        run = cell.sort()
        assert {each.reason for each in run.objects if each.state == "left"} == {Plain.KEPT}
        assert (run.outcome, bins_of(cell)) == ("incomplete", [{2}, {None}, {0}])
        ledger.clear_assignments()
        assert cell.sort().outcome == "done"
    assert bins_of(cell) == [{2}, {1}, {0}]


def test_an_assignment_during_a_sort_holds_from_the_next_pick(cell):
    class AtFirstPick(NoJournal):
        def happened(self, event, run):
            if event.kind == "pick" and not ledger.assignments:
                ledger.assign([event.object], (event.track.bin + 1) % 3)
                self.wanted = event.track.measured.rgb, (event.track.bin + 1) % 3

    ledger, journal = cell.sorter.ledger, AtFirstPick()
    run = cell.sort(journal=journal)
    rgb, wanted = journal.wanted
    assert [each.bin == wanted for each in run.objects] == [
        each.measured.rgb == rgb for each in run.objects
    ]
    assert sorted(map(sorted, bins_of(cell))) == [[0], [1], [2]]


def test_with_every_bin_assigned_the_others_stay():
    with local_cell(bricks("2x4 green", "2x2 red", bins=1)) as cell:
        ledger = see_the_truth(cell).sorter.ledger
        cell.sort(Goal(look_only=True))
        ledger.assign([id_of(ledger, "red")], 0)
        assert {each.reason for each in cell.sort().objects} == {None, Plain.NO_BIN}


def seen(ledger, *objects):
    ledger.sort_began()
    return ledger.looked(View(objects))


@pytest.mark.parametrize(
    ("ids", "bin", "said"),
    [([0, 7], 1, "#7 .* the ids are 0 1$"), ([0], 3, "bin 0, bin 1, bin 2$"), ([], 0, "no id")],
)
def test_an_unknown_id_or_bin_changes_nothing_and_lists_the_valid_ones(ids, bin, said):
    ledger = Ledger(CELL)
    seen(ledger, brick("red"), brick("blue", at=(0.6, 0.1)))
    with pytest.raises(BadInput, match=said):
        ledger.assign(ids, bin)
    assert not ledger.assignments


def test_a_later_assignment_takes_an_earlier_ones_place_and_frees_its_bin():
    ledger = Ledger(CELL)
    seen(ledger, brick("red"), brick("red", at=(0.6, 0.1)))
    ledger.assign([0, 1], 1)
    ledger.assign([1], 2)
    assert ledger.grouping_request().reserved == {2}


def test_an_assignment_holds_in_light_of_another_colour():
    def lit(gains, rgb, **keys):
        levels = [
            tuple(round(a * b) for a, b in zip(gains, each, strict=True))
            for each in (rgb, (150,) * 3)
        ]
        return replace(brick("red", **keys), rgb=levels[0], table_rgb=levels[1])

    ledger, warm, cold, white, tan = (
        Ledger(CELL),
        (1, 0.9, 0.75),
        (0.75, 0.9, 1),
        (240,) * 3,
        (176, 160, 111),
    )
    seen(ledger, lit(warm, white))
    ledger.assign([0], 2)
    tracks = seen(ledger, lit(cold, white, at=(0.6, 0.1)), lit(cold, tan, at=(0.5, 0.1)))
    assert [bool(each.assignment) for each in tracks] == [True, False]


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    folder = tmp_path_factory.mktemp("state")
    with local_cell(SCENE) as local, started(see_the_truth(local), folder):
        local.sort(Goal(picks=2))
    return folder / NAME


def execute(file, statement):
    with closing(sqlite3.connect(file)) as db, db:
        db.execute(statement)


@pytest.mark.parametrize(
    ("harm", "cell", "said"),
    [
        (lambda file: file.write_bytes(b""), CELL, "is damaged"),
        (lambda file: file.write_text("bins: 3\n" * 100), CELL, "is damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[:-5000]), CELL, "is damaged"),
        (lambda file: execute(file, "UPDATE objects SET json = '{}'"), CELL, "is damaged"),
        (lambda file: execute(file, "DELETE FROM facts"), CELL, "is damaged"),
        (lambda file: execute(file, "DROP TABLE objects"), CELL, "is damaged"),
        (lambda file: execute(file, "PRAGMA user_version = 2"), CELL, "later release; upgrade"),
        (lambda _: None, cell_with().simulated(4), "other bins; put them back"),
        (lambda _: None, cell_with(arm={"action": "arm"}), "of a simulated cell"),
    ],
)
def test_a_ledger_that_cannot_be_used_is_named_and_left_as_it_is(used, tmp_path, harm, cell, said):
    file = shutil.copy(used, tmp_path / NAME)
    harm(file)
    before = file.read_bytes()
    with pytest.raises(BadInput, match=f"{file} .*{said}"), closing(LedgerFile(tmp_path)) as opened:
        Ledger(cell, opened)
    assert (file.read_bytes(), list(tmp_path.iterdir())) == (before, [file])


def test_bins_may_be_renamed(used, tmp_path):
    shutil.copy(used, tmp_path)
    named = [each.model_copy(update={"name": "ours"}) for each in CELL.bins]
    with closing(LedgerFile(tmp_path)) as file:
        assert "(ours)" in Ledger(CELL.model_copy(update={"bins": named}), file).summary()


def test_a_second_planner_is_refused_until_the_first_has_ended(tmp_path):
    with closing(LedgerFile(tmp_path)), pytest.raises(BadInput, match="in use by another planner"):
        LedgerFile(tmp_path)
    LedgerFile(tmp_path).close()


@pytest.mark.parametrize("writes", range(3, 12))
def test_a_full_disk_stops_the_sort_with_true_counts_and_the_next_goes_on(cell, tmp_path, writes):
    with started(cell, tmp_path) as ledger:
        file = ledger._store._file
        write, done = file.write, []

        def write_until_full(*rows):
            done.append(rows)
            file._db.execute(f"PRAGMA query_only = {int(len(done) > writes)}")
            write(*rows)

        file.write = write_until_full
        run = cell.sort()
        for _ in range(50):
            cell.idle()
        in_bins = sum(piece["bin"] is not None for piece in cell.world.truth())
    assert (run.outcome, run.placed) == ("fault", in_bins)
    assert str(run.ending).startswith(f"{in_bins} object")
    assert f"cannot write {tmp_path / NAME}" in str(run.ending)
    with started(cell, tmp_path) as ledger:
        cell.sort(Goal(picks=1))
        in_bins = sum(piece["bin"] is not None for piece in cell.world.truth())
        assert len(ledger.tracker.in_state("placed")) == in_bins
