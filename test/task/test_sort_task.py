"""Whole sorts in-process, judged by the physics."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from cells import (
    FIXED_CAMERA,
    bins_by_class,
    brick,
    bricks,
    cell_with,
    each_class_has_its_own_bin,
    local_cell,
    map_of,
    see_the_truth,
)

from lego_sorter.bench.trials import sort_in
from lego_sorter.cell.geometry import pointing_down, transform
from lego_sorter.execution.ports import Observation, Request
from lego_sorter.motion.body import Hand
from lego_sorter.motion.timing import Limits
from lego_sorter.sim.local_cell import LocalCell, NoJournal
from lego_sorter.sim.scenes.pieces import Brick
from lego_sorter.sim.scenes.scatter import Placed
from lego_sorter.sim.scenes.scene import load_scene
from lego_sorter.state.reasons import BinFull, PicksFailed, Plain
from lego_sorter.task.faults import CheckFailed
from lego_sorter.task.primitives import Primitives
from lego_sorter.task.run import Goal
from lego_sorter.vision.detection import View

THREE = bricks("2x4 green 2", "2x2 red", bins=2)


@contextmanager
def quick_cell(*arguments, **keys):
    """For what does not depend on vision."""
    with local_cell(*arguments, **keys) as cell:
        yield see_the_truth(cell)


class When(NoJournal):
    """Does something once, at the nth event of a kind."""

    def __init__(self, kind, action, nth=1):
        self.kind, self.action, self.left = kind, action, nth

    def happened(self, event, run):
        self.left -= event.kind == self.kind
        if event.kind == self.kind and self.left == 0:
            self.action(event)


def once(cell, condition, action):
    """Does something at the first tick at which a condition holds."""

    def watch():
        if condition():
            cell.drivers.on_tick.remove(watch)
            action()

    cell.drivers.on_tick.append(watch)


def height_of(cell, body):
    return cell.world.bullet.getBasePositionAndOrientation(body)[0][2]


def lifted(cell):
    return next((body for body in cell.world.pieces if height_of(cell, body) > 0.03), None)


def move(cell, body, x, y):
    cell.world.bullet.resetBasePositionAndOrientation(body, (x, y, 0.0048), (0, 0, 0, 1))
    cell.world.bullet.resetBaseVelocity(body, (0, 0, 0), (0, 0, 0))


def kinds(run):
    return [event.kind for event in run.events]


@pytest.mark.parametrize(
    "scene",
    [
        load_scene("paper"),
        load_scene("foreign-object"),
        bricks("2x4 red 2", "2x4 blue 2", "2x4 yellow 2"),
        bricks("1x2 blue 2", "2x3 blue 2", "2x6 blue 2"),
        bricks("2x2 white", "1x4 black", "2x2 lime", "2x6 tan", "1x2 red", "2x4 azure", bins=6),
        bricks("2x4 green 3", bins=3),
        bricks("2x4 green", "2x2 red", bins=5),
    ],
    ids=["paper", "foreign", "colour only", "size only", "six bins", "all alike", "too few"],
)
def test_every_class_ends_in_a_bin_of_its_own(scene):
    with local_cell(scene, seed=1) as cell:
        run = cell.sort()
        assert run.outcome == "done"
        assert each_class_has_its_own_bin(cell.world.truth())
        assert sorted(o.bin for o in run.objects) == sorted(p["bin"] for p in cell.world.truth())
        assert 2 <= kinds(run).count("look") <= 2 + kinds(run).count("push")


def test_with_four_classes_in_three_bins_none_is_split():
    with quick_cell(load_scene("four-classes")) as cell:
        assert cell.sort().outcome == "done"
        bins = list(bins_by_class(cell.world.truth()).values())
    assert [len(each) for each in bins] == [1] * 4
    assert set().union(*bins) == {0, 1, 2}


def test_an_empty_table_is_done():
    with local_cell(bricks()) as cell:
        assert cell.sort().outcome == "done"


@pytest.mark.parametrize("level", [0, 120])
def test_a_black_or_covered_image_is_a_fault_not_an_empty_table(monkeypatch, level):
    with local_cell(bricks()) as cell:
        stamp, frame = cell.drivers.expose()
        frame.image[:] = level + np.random.default_rng(0).integers(0, 5, frame.image.shape)
        frame.depth[:] = np.nan
        monkeypatch.setattr(cell.drivers, "expose", lambda: (stamp, frame))
        assert cell.sort().outcome == "fault"


def test_without_friction_nothing_is_placed_and_nothing_is_claimed():
    with quick_cell(bricks("2x4 green", "2x2 red", finger_friction=0)) as cell:
        run = cell.sort()
        assert (run.outcome, run.placed) == ("incomplete", 0)
        assert all(piece["bin"] is None for piece in cell.world.truth())
        assert [each.reason for each in run.objects] == [PicksFailed(3)] * 2


@pytest.mark.parametrize("goal", [Goal(look_only=True), Goal(hover=True)])
def test_looking_and_hovering_touch_nothing(goal):
    with local_cell(THREE) as cell:
        before, lowest = cell.world.snapshot()["pieces"], []
        cell.drivers.on_tick.append(
            lambda: lowest.append(cell.world.robot.base_from_flange()[2, 3])
        )
        run = cell.sort(goal)
        assert (run.outcome, kinds(run).count("hover")) == ("looked", 3 * goal.hover)
        assert sorted(each.bin for each in run.objects) in ([0, 0, 1], [0, 1, 1])
        assert min(lowest) - cell.cell.tool.length > 0.02
        for (then, _), (now, _) in zip(before, cell.world.snapshot()["pieces"], strict=True):
            assert np.allclose(then, now, atol=1e-4)


def test_a_fresh_planner_opens_the_jaws_to_hover():
    with quick_cell(bricks("2x4 red")) as cell:
        cell.world.robot.put_jaws(0.0)
        cell.idle()
        cell.sort(Goal(hover=True))
        assert cell.world.robot.jaw_width() == pytest.approx(0.027, abs=0.003)


def seen_as(cell, **changes):
    """Changes every view that a cell's looks give."""
    look = cell.look

    def changed(side=None):
        request = look(side)
        request.answer = replace(request.answer, view=replace(request.answer.view, **changes))
        return request

    cell.look = changed


@pytest.mark.parametrize("blocked", [False, True])
def test_a_hidden_part_rules_out_done_and_what_reaches_in_rules_out_picks(blocked):
    with quick_cell(bricks("2x4 red")) as cell:
        seen_as(cell, hidden="a cloth", blocked=blocked)
        run = cell.sort()
    assert (run.outcome, "a cloth" in str(run.ending)) == ("incomplete", True)
    assert run.placed == (0 if blocked else 1)


def test_the_arm_sorts_around_a_mug_which_takes_no_bin_and_takes_a_can_by_its_top():
    others = [
        {"shape": "cylinder", "extent": [0.08, 0.08, 0.15], "colour": "blue", "at": [0.56, 0.12]},
        {"shape": "cylinder", "extent": [0.05, 0.05, 0.06], "colour": "tan", "at": [0.6, -0.15]},
    ]
    scene = bricks({"size": "2x4", "colour": "red", "at": [0.55, -0.01]}, others=others, bins=2)
    with quick_cell(scene) as cell:
        trial = sort_in(cell)
    assert (trial.outcome, trial.in_bins, trial.crash) == ("incomplete", 2, "")
    (mug,) = (each for each in trial.report["objects"] if each["state"] == "left")
    assert (mug["bin"], mug["reason"]) == (None, str(Plain.OBSTACLE))


def test_before_the_first_look_the_hand_rises_above_whatever_may_stand_there():
    with quick_cell(bricks()) as cell:
        planner, tips = cell.sorter.planner, []
        low = planner.postures(pointing_down((0.6, -0.14, 0.01), np.pi)[None])
        cell.move_arm(planner.route(cell.world.robot.joint_state()[0], low, Hand(0.085)))
        for _ in range(300):
            cell.idle()
        cell.drivers.on_tick.append(
            lambda: tips.append(
                planner.kinematics.base_from_tool(cell.world.robot.joint_state()[0])
            )
        )
        assert cell.sort(Goal(look_only=True)).outcome == "looked"
    places = np.array(tips)[:, :3, 3]
    assert np.abs(places[places[:, 2] < 0.2, :2] - (0.6, -0.14)).max() < 0.002


@pytest.mark.parametrize(("x", "reason"), [(0.74, Plain.MOVED_OUT), (0.9, Plain.VANISHED)])
def test_a_brick_that_leaves_the_work_area_unpicked_is_named(x, reason):
    with quick_cell(bricks({"size": "2x4", "colour": "green", "at": [0.6, 0]})) as cell:
        (body,) = cell.world.pieces
        run = cell.sort(journal=When("pick", lambda _: move(cell, body, x, 0)))
    assert run.outcome == "incomplete"
    assert f"{run.objects[0].name}: {reason}" in str(run.ending)


def test_a_cell_set_up_with_a_ruler_sorts_bricks_and_leaves_plates():
    scene = bricks("2x4 red 2", {"size": "2x4", "colour": "blue", "kind": "plate"}, errors="poor")
    with quick_cell(scene, cell=cell_with(survey=None)) as cell:
        trial = sort_in(cell)
    assert (trial.in_bins, trial.crash) == (2, "")
    assert str(Plain.TOO_THIN) in [each["reason"] for each in trial.report["objects"]]


def test_duplo_fills_a_bin_no_further_than_it_stays_in():
    duplo = {"size": "2x4", "kind": "duplo", "colour": "red", "count": 9}
    with quick_cell(bricks(duplo, bins=1)) as cell:
        run = cell.sort()
        assert 7 <= run.placed == sum(piece["bin"] == 0 for piece in cell.world.truth())
    assert {each.reason for each in run.objects if each.state == "left"} == {BinFull("bin 0")}


def test_a_plain_wrist_camera_looks_from_two_places():
    with quick_cell(bricks(), cell=cell_with(camera={"depth": None})) as cell:
        look, sides = cell.look, []
        cell.look = lambda side: sides.append(side) or look()
        cell.sort()
        (side,) = sides
        shift = np.linalg.inv(side.base_from_camera) @ cell.snapshot().answer.base_from_camera
    assert np.abs(shift) == pytest.approx(transform((0.06, 0, 0)), abs=0.002)


def test_the_fingers_keep_clear_of_a_brick_just_outside_the_work_area():
    inside = {"size": "2x4", "colour": "red", "at": [0.69, 0], "yaw_deg": 90}
    with local_cell(bricks(inside, errors="none")) as cell:
        cell.world.add(Placed(Brick(size="2x4", colour="blue"), (0.7105, 0), np.pi / 2))
        assert cell.sort().outcome == "done"
        assert [piece["bin"] for piece in cell.world.truth()] == [0, None]


def test_a_blocked_spot_over_a_bin_gives_way_to_another():
    post = {"name": "post", "centre": [0.55, 0.455, 0.07], "size": [0.3, 0.02, 0.14]}
    cell = cell_with(keep_out=[post])
    with quick_cell(bricks("2x2 red 4", bins=1), cell=cell) as local:
        run = local.sort()
    assert (run.outcome, kinds(run).count("look")) == ("done", 2)


def test_a_release_counts_only_while_the_arm_is_still_over_the_bin():
    with quick_cell(bricks("2x4 red")) as cell:

        def stop_at_release(width, gripping):
            if cell.sorter.ledger.grip.released_at is not None:
                cell.task.stop("asked")
                return Request()
            return LocalCell.move_jaws(cell, width, gripping)

        cell.move_jaws = stop_at_release
        cell.sort()
        del cell.move_jaws
        cell.sort(Goal(look_only=True))
        cell.world.robot.put_jaws(0.05)
        move(cell, lifted(cell), 0.3, -0.6)
        cell.idle()
        run = cell.sort()
    assert (run.outcome, run.placed) == ("incomplete", 0)


def test_schunks_driver_gets_one_goal_at_a_time():
    stroke = [{"position": 10, "width": 0}, {"position": 83, "width": 0.073}]
    gripper = {"driver": "schunk_egk", "stroke": stroke, "speed": 0.02, "effort": 20}
    with quick_cell(THREE, cell=cell_with(gripper=gripper)) as cell:
        assert cell.cell.gripper.command(0, gripping=True)[0] == 0
        assert cell.sort().outcome == "done"


def test_a_goal_of_two_picks_stops_after_two_and_the_next_goes_on():
    with quick_cell(THREE) as cell:
        run = cell.sort(Goal(picks=2))
        assert (run.outcome, run.placed) == ("incomplete", 2)
        assert (cell.sort().placed, each_class_has_its_own_bin(cell.world.truth())) == (1, True)


def test_a_recluster_during_a_sort_takes_effect_from_the_next_pick():
    with quick_cell(load_scene("paper")) as cell:
        run = cell.sort(journal=When("placed", lambda _: cell.assigner.recluster(n_clusters=1), 3))
        by_id = {each.id: each for each in run.objects}
        order = [by_id[event.object].bin for event in run.events if event.kind == "placed"]
    assert run.outcome == "done"
    assert len(set(order[3:])) == 1


def test_a_stop_keeps_the_grip_and_the_next_goal_deals_with_that_brick_first():
    with quick_cell(THREE) as cell:
        once(cell, lambda: lifted(cell), lambda: cell.task.stop("asked"))
        run = cell.sort()
        held = lifted(cell)
        for _ in range(200):
            cell.idle()
        assert (run.outcome, lifted(cell)) == ("stopped", held)
        assert sorted(each.state for each in run.objects) == ["held", "left", "left"]
        again = cell.sort()
        assert kinds(again).index("placed") < kinds(again).index("look")
        assert (again.outcome, each_class_has_its_own_bin(cell.world.truth())) == ("done", True)


def test_a_dropped_brick_is_noticed_and_picked_again():
    with quick_cell(bricks({"size": "2x4", "colour": "green", "at": [0.6, 0.1]})) as cell:
        once(cell, lambda: lifted(cell), lambda: move(cell, lifted(cell), 0.5, -0.1))
        run = cell.sort()
        assert (run.outcome, kinds(run).count("dropped"), len(run.objects)) == ("done", 1, 1)
        assert cell.world.truth()[0]["bin"] == 0


def test_a_brick_that_only_seems_dropped_is_let_go_over_its_bin(monkeypatch):
    monkeypatch.setattr(Primitives, "still_holds", lambda _: False)
    with quick_cell(bricks("2x4 green")) as cell:
        assert cell.sort().outcome == "incomplete"
        assert cell.world.truth()[0]["bin"] == 0


def test_a_brick_that_falls_out_of_sight_is_never_called_done():
    with quick_cell(THREE) as cell:
        once(cell, lambda: lifted(cell), lambda: move(cell, lifted(cell), 0.3, -0.6))
        run = cell.sort()
        assert (run.outcome, run.placed) == ("incomplete", 2)
        assert [each.state for each in run.objects].count("lost") == 1


def test_a_brick_that_someone_moves_is_missed_and_found_and_one_that_is_added_is_sorted():
    scene = bricks({"size": "2x4", "colour": "green", "at": [0.5, 0.1]}, bins=2)
    with quick_cell(scene) as cell:

        def meddle(_):
            move(cell, next(iter(cell.world.pieces)), 0.6, -0.1)
            cell.world.add(Placed(Brick(size="2x2", colour="red"), (0.65, 0.15), 0.3))

        run = cell.sort(journal=When("pick", meddle))
        assert (run.outcome, kinds(run).count("missed"), len(run.objects)) == ("done", 1, 2)
        assert each_class_has_its_own_bin(cell.world.truth())


def test_bins_keep_their_meaning_for_a_second_batch_of_one_class():
    with quick_cell(THREE) as cell:
        for colour, size in (("red", "2x2"), ("green", "2x4")):
            cell.sort()
            cell.world.add(Placed(Brick(size=size, colour=colour), (0.6, 0.05), 1.0))
        assert cell.sort().placed == 1
        assert each_class_has_its_own_bin(cell.world.truth())


def test_what_is_too_big_or_overflows_stays_with_its_reason():
    small = [
        {"centre": [0.55, side * 0.35], "size": [0.08, 0.08], "height": 0.013} for side in (1, -1)
    ]
    slab = {"shape": "box", "extent": [0.1, 0.09, 0.01], "colour": "yellow"}
    with quick_cell(bricks("2x4 red 3", bins=2, others=[slab]), cell=cell_with(bins=small)) as cell:
        run = cell.sort()
    assert (run.outcome, run.placed) == ("incomplete", 2)
    reasons = sorted(str(each.reason) for each in run.objects if each.state == "left")
    assert reasons[0].endswith("is full")
    assert reasons[1] == str(Plain.OBSTACLE)


def test_a_brick_under_a_keep_out_box_is_left_and_the_rest_is_sorted():
    box = {"name": "lamp", "centre": [0.74, 0.2, 0.15], "size": [0.08, 0.1, 0.1]}
    scene = bricks(
        *({"size": "2x2", "colour": "red", "at": [0.68, y]} for y in (0.19, -0.1)), bins=2
    )
    with quick_cell(scene, cell=cell_with(keep_out=[box])) as cell:
        run = cell.sort()
    assert (run.outcome, run.placed) == ("incomplete", 1)
    assert any("keep-out box 'lamp'" in str(each.reason) for each in run.objects)


def test_bricks_that_hem_each_other_in_are_pushed_apart():
    block = [
        {"size": "2x2", "colour": colour, "at": [0.55 + 0.016 * x, 0.016 * y]}
        for colour, x, y in (("red", 0, 0), ("blue", 0, 1), ("blue", 1, 0), ("red", 1, 1))
    ]
    with local_cell(bricks(*block, bins=2)) as cell:
        assert [kind for kind in kinds(cell.sort(Goal(picks=1))) if kind[0] == "p"] == ["push"]
        assert cell.sort().outcome == "done"
        assert each_class_has_its_own_bin(cell.world.truth())


@pytest.mark.parametrize(("size", "offset"), [("2x2", [0.0158, 0]), ("1x4", [0, 0.0078])])
def test_two_flush_bricks_are_not_taken_for_a_bigger_one(size, offset):
    flush = [[0.55, 0], np.add([0.55, 0], offset).tolist()]
    alone = [[0.5, 0.15], [0.6, 0.15]]
    against = [
        {"size": "2x4", "colour": c, "at": [0.5, y]}
        for c, y in (("red", -0.15), ("red", -0.1), ("blue", -0.134), ("blue", -0.18))
    ]
    listed = [{"size": size, "colour": "green", "at": at} for at in flush + alone]
    with local_cell(bricks(*listed, *against, bins=4)) as cell:
        run = cell.sort()
        assert (run.outcome, run.placed, len(run.grouping.groups)) == ("done", 8, 3)
        assert each_class_has_its_own_bin(cell.world.truth())


@pytest.mark.parametrize(("size", "offset"), [("2x2", [0.0159, 0]), ("1x4", [0, 0.0079])])
def test_two_flush_bricks_that_look_like_another_class_are_parted_first(size, offset):
    pair = [
        {"size": size, "colour": "red", "at": at}
        for at in ([0.55, 0], np.add([0.55, 0], offset).tolist())
    ]
    with local_cell(bricks(*pair, "2x4 red 3", f"{size} red 2"), seed=4) as cell:
        assert cell.sort().outcome == "done"
        assert each_class_has_its_own_bin(cell.world.truth())


def test_a_brick_is_not_tested_if_its_halves_would_share_its_bin():
    with quick_cell(bricks("2x4 red 2", "2x2 red 2", bins=1)) as cell:
        assert "push" not in kinds(cell.sort())


def test_a_shadow_that_passes_for_a_brick_costs_no_class_its_bin():
    with quick_cell(bricks("2x4 red 2", "2x3 red 2", bins=2), seed=1) as cell:
        look, shadow = cell.look, replace(brick("red", (1, 1), (0.46, 0.2)), rgb=(90, 90, 90))

        def with_shadow(side=None):
            request = look(side)
            objects = (*request.answer.view.objects, shadow)
            request.finish(Observation(None, View(objects, height_map=map_of(objects, cell.cell))))
            return request

        cell.look = with_shadow
        run = cell.sort()
        assert each_class_has_its_own_bin(cell.world.truth())
    assert [each.reason for each in run.objects if each.state == "left"] == [Plain.UNMOVED]


def test_a_new_speed_holds_from_the_next_motion():
    with quick_cell(THREE) as cell:
        slow = Limits.of(cell_with(arm={"speed": 0.2}))
        move_arm, peaks = cell.move_arm, []

        def slow_down(_):
            cell.sorter.planner.limits = cell.task.supervisor.limits = slow
            cell.move_arm = lambda motion: peaks.append(motion.peaks()[0]) or move_arm(motion)

        assert cell.sort(journal=When("pick", slow_down)).outcome == "done"
    assert 0.5 < (peaks / slow.velocity).max() <= 1


def test_a_board_that_is_taped_to_the_table_is_not_pushed():
    with local_cell(load_scene("board")) as cell:
        run = cell.sort(Goal(picks=1))
    assert (run.outcome, "push" in kinds(run)) == ("incomplete", False)


def test_a_heap_is_cleared():
    with quick_cell(load_scene("heap")) as cell:
        assert cell.sort().outcome == "done"
        assert each_class_has_its_own_bin(cell.world.truth())


@pytest.mark.parametrize(("gap", "looks_between"), [(0, 1), (0.03, 0)])
def test_a_brick_that_a_pick_may_have_nudged_is_looked_at_again(gap, looks_between):
    pair = [
        {"size": "2x4", "colour": "red", "at": [0.55, 0]},
        {"size": "2x4", "colour": "blue", "at": [0.582 + gap, 0]},
    ]
    alike = [each | {"at": [0.5, y]} for each, y in zip(pair, (-0.15, 0.15), strict=True)]
    with quick_cell(bricks(*pair, *alike, bins=2)) as cell:
        run = cell.sort()
    assert run.outcome == "done"
    assert kinds(run).count("look") == 2 + looks_between


@pytest.mark.parametrize(
    "odd", [{"kind": "plate"}, {"lying": "on_side"}, {"lying": "upside_down"}], ids=str
)
def test_a_heap_of_plates_or_overturned_bricks_is_cleared_without_a_collision(odd):
    classes = (("2x6", "white"), ("2x4", "orange"), ("1x4", "blue"))
    listed = [{"size": size, "colour": colour, "count": 4} | odd for size, colour in classes]
    with quick_cell(bricks(*listed, gap=0)) as cell:
        assert (cell.sort().outcome, cell.crash) == ("done", None)
        assert each_class_has_its_own_bin(cell.world.truth())


def test_a_fixed_camera_sorts_and_looks_without_moving_the_arm():
    with local_cell(THREE, cell=cell_with(camera=FIXED_CAMERA)) as cell:
        assert cell.sort(Goal(look_only=True)).spent["arm"] == 0
        assert cell.sort().outcome == "done"
        assert each_class_has_its_own_bin(cell.world.truth())


def test_a_cell_that_fails_a_check_does_not_move():
    far = {"work_area": {"centre": [0.9, 0], "size": [0.2, 0.2]}}
    with local_cell(bricks(), cell=cell_with(table=far)) as cell:
        run = cell.sort()
    assert (run.outcome, run.spent["arm"]) == ("fault", 0)
    assert isinstance(run.ending.cause, CheckFailed)


def test_jaws_whose_goal_is_slow_to_reach_the_driver_are_still_ready_in_time(monkeypatch):
    send = LocalCell.move_jaws

    def send_late(cell, width, gripping):
        for _ in range(60):
            cell.idle()
        return send(cell, width, gripping)

    monkeypatch.setattr(LocalCell, "move_jaws", send_late)
    with quick_cell(THREE) as cell:
        assert cell.sort().outcome == "done"
