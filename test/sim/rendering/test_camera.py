from dataclasses import replace

import cv2
import numpy as np
import pytest

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Box, about_z, apply, transform
from lego_sorter.cell.lens import Lens
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.rendering import solids
from lego_sorter.sim.rendering.camera import SimulatedCamera
from lego_sorter.sim.rendering.light import Lamp
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.scene import Scene, load_scene

MATRIX = np.array([[460.0, 0, 322.3], [0, 470, 176.6], [0, 0, 1]])
SMALL = Lens(640, 360, MATRIX)
LENSES = {
    "pinhole": SMALL,
    "odd size": Lens(637, 355, MATRIX),
    "barrel": Lens(640, 360, MATRIX, np.array([-0.2, 0.05, 0.002, -0.001, 0])),
    "fisheye": Lens(640, 360, MATRIX, np.array([0.05, 0.01, 0, 0]), "equidistant"),
}
FIXED = {"mount": "fixed", "pose": {"xyz": [0.7, 0.02, 0.55], "rpy_deg": [168, 0, -90]}}
RED_BRICK = {"size": "2x4", "colour": "red", "at": [0.57, 0.0], "yaw_deg": 0}


def looking(scene, seed=0, camera=None, errors="none"):
    scene = scene.model_copy(update={"errors": errors})
    content = simulated_cell(scene).model_dump()
    content["camera"] |= camera or {}
    cell = Cell.model_validate(content)
    world = World(cell, scene, seed)
    world.robot.put_arm(look_pose(cell))
    return world


def pixels_of(frame, points):
    return frame.lens.project(apply(np.linalg.inv(frame.base_from_camera), np.atleast_2d(points)))


def colour_at(frame, point):
    column, row = pixels_of(frame, point)[0].round().astype(int)
    return frame.image[row - 1 : row + 2, column - 1 : column + 2].mean(axis=(0, 1))


@pytest.mark.parametrize("mount", [None, FIXED], ids=["wrist", "fixed"])
@pytest.mark.parametrize("lens", LENSES.values(), ids=LENSES)
def test_a_piece_is_drawn_where_the_lens_projects_it(lens, mount):
    tile = {"shape": "box", "extent": [0.03, 0.03, 0.003], "colour": "red", "yaw_deg": 20}
    scene = Scene(lighting="even", others=[tile | {"at": [0.65, 0.17]}])
    with looking(scene, camera=mount) as world:
        frame = SimulatedCamera(world, lens).capture()
    assert frame.image.shape == (lens.height, lens.width, 3)
    red, green, _ = frame.image.astype(float).transpose(2, 0, 1)
    # A level well under that of the darkest red face, so that all faces count alike.
    cover = np.clip((red - green - 8) / 160, 0, 1)
    box = Box(
        "", transform((0.65, 0.17, 0.0015), about_z(np.radians(20))), np.array(tile["extent"])
    )
    drawn = cv2.moments(cover)
    true = cv2.moments(cv2.convexHull(np.float32(pixels_of(frame, box.corners))))
    for moment in ("m10", "m01"):
        assert drawn[moment] / drawn["m00"] == pytest.approx(true[moment] / true["m00"], abs=0.25)
    assert drawn["m00"] == pytest.approx(true["m00"], rel=0.06)


@pytest.mark.parametrize("lens", ["pinhole", "barrel"])
def test_a_picture_on_a_tilted_board_is_true_to_a_tenth_of_a_pixel(lens):
    from lego_sorter.sim.physics.bodies import add_box

    squares = (np.indices((5, 7)).sum(axis=0) % 2 * 220 + 20).astype(np.uint8)
    picture = np.pad(squares, 1, constant_values=240).repeat(100, 0).repeat(100, 1)
    picture[:60, :60] = 20
    tilt = cv2.Rodrigues(np.array([0.3, -0.2, 0.4]))[0]
    board = Box("", transform((0.57, 0.03, 0.08), tilt), np.array([0.18, 0.14, 0.002]))
    with looking(Scene(lighting="even")) as world:
        camera = SimulatedCamera(world, LENSES[lens])
        camera.show_picture(add_box(world.bullet, board, (1, 1, 1, 1)), picture)
        frame = camera.capture()
    corners = [(x * 0.02, y * 0.02, 0.001) for x in np.arange(-2.5, 3) for y in np.arange(-1.5, 2)]
    true = np.float32(pixels_of(frame, apply(board.pose, corners)))
    stop = (cv2.TERM_CRITERIA_COUNT, 30, 0)
    found = cv2.cornerSubPix(frame.image[..., 1].copy(), true + 1, (5, 5), (-1, -1), stop)
    assert np.linalg.norm(found - true, axis=1).mean() < 0.1
    assert colour_at(frame, apply(board.pose, (-0.084, 0.064, 0.001))).max() < 40
    assert colour_at(frame, apply(board.pose, (-0.084, -0.064, 0.001))).min() > 200


def test_windows_leave_out_nothing_that_a_whole_frame_shows(monkeypatch):
    monkeypatch.setattr(solids, "SUPERSAMPLING", 1)
    with looking(load_scene("foreign-object"), camera=FIXED) as world:
        parked = SimulatedCamera(world, SMALL).capture().image.astype(int)
        world.robot.put_arm(np.radians([15, 50, 0, -80, 0, 20, 0]))
        windowed = SimulatedCamera(world, SMALL).capture().image.astype(int)
        monkeypatch.setattr(solids, "_windows", lambda *_: [((0, 0, 640, 360), 1)])
        whole = SimulatedCamera(world, SMALL).capture().image
    assert (np.abs(windowed - parked) > 20).mean() > 0.02, "the arm should be in view"
    assert (np.abs(windowed - whole) > 20).mean() < 1e-4


def test_the_light_stays_from_look_to_look_and_the_noise_does_not():
    with looking(Scene(), seed=3) as world:
        camera, twin = (SimulatedCamera(world, SMALL, auto_exposure=False) for _ in range(2))
        first, second = (camera.capture().image for _ in range(2))
        assert np.array_equal(twin.capture().image, first)
    change = (first.astype(float) - second)[:, 100:540]
    assert abs(change.mean()) < 0.05
    assert change.std() / np.sqrt(2) == pytest.approx(3, rel=0.05)


def lit_from(world, direction, **changes):
    """A frame in even light but for one small lamp, whose shadows are at 40%."""
    camera = SimulatedCamera(world)
    lamp = Lamp(np.divide(direction, np.linalg.norm(direction)), share=0.6, spread=0.01)
    camera.light = replace(camera.light, lamps=(lamp,), **changes)
    return camera.capture()


def test_a_tall_thing_casts_a_long_shadow_on_the_table_and_on_a_brick():
    tower = {"shape": "box", "extent": [0.03, 0.03, 0.08], "colour": "blue", "yaw_deg": 0}
    bricks = [RED_BRICK, RED_BRICK | {"at": [0.57, 0.05]}]
    scene = Scene(lighting="even", bricks=bricks, others=[tower | {"at": [0.62, 0]}])
    with looking(scene) as world:
        frame = lit_from(world, (1, 0, 1))
    assert colour_at(frame, (0.57, 0.05, 0.0096)) == pytest.approx((180, 0, 0), abs=4)
    assert colour_at(frame, (0.57, 0, 0.0096)) == pytest.approx((72, 0, 0), abs=4)
    table = [colour_at(frame, (x, 0, 0)).mean() for x in (0.515, 0.532)]
    assert table == pytest.approx((153, 61), abs=6)


def test_a_face_that_mirrors_a_lamp_gets_a_highlight():
    with looking(Scene(lighting="even", bricks=[RED_BRICK])) as world:
        frames = [lit_from(world, lamp, highlight=50) for lamp in ((0, 0, 1), (1, 0, 1))]
    greens = [colour_at(frame, (0.57, 0, 0.0096))[1] for frame in frames]
    assert greens == pytest.approx((50, 0), abs=4)


def test_the_camera_sets_its_exposure_so_that_a_white_table_does_not_burn_out():
    with looking(Scene(table="white")) as world:
        burnt = {
            metered: [
                (SimulatedCamera(world, SMALL, seed, metered).capture().image == 255).mean() > 0.05
                for seed in range(8)
            ]
            for metered in (True, False)
        }
    assert sum(burnt[True]) == 0 < sum(burnt[False])


def test_marks_stay_on_the_table_under_another_light_and_the_noise_does_not():
    def green(seed, light_seed):
        with looking(Scene(lighting="even", table="marked"), seed) as world:
            frame = SimulatedCamera(world, SMALL, light_seed).capture()
        return frame.image[:, 150:490, 1].astype(float)

    first = green(1, 1)
    assert (first < 80).sum() > 30
    assert (first - green(1, 2)).std() == pytest.approx(np.sqrt(2), rel=0.1)
    assert (first - green(2, 1)).std() > 5


def test_a_capture_shows_a_piece_that_has_moved_since_the_last():
    with looking(Scene(lighting="even", bricks=[RED_BRICK])) as world:
        camera = SimulatedCamera(world, SMALL)
        before = camera.capture()
        (body,) = world.pieces
        world.bullet.resetBasePositionAndOrientation(body, (0.57, 0.05, 0.0048), (0, 0, 0, 1))
        after = camera.capture()
    assert colour_at(before, (0.57, 0.05, 0.0096))[1] > 140
    assert colour_at(after, (0.57, 0.05, 0.0096))[1] < 10


@pytest.mark.parametrize("lens", ["odd size", "barrel"])
def test_depth_is_aligned_to_colour_and_only_a_depth_camera_has_it(lens):
    box = {"shape": "box", "extent": [0.06, 0.06, 0.05], "colour": "red", "at": [0.62, 0.1]}
    with looking(Scene(lighting="even", others=[box])) as world:
        frame = SimulatedCamera(world, LENSES[lens]).capture()
    red = frame.image[..., 0] > 2 * frame.image[..., 1].astype(int) + 60
    rise = np.nanmedian(frame.depth) - frame.depth
    assert np.nanmedian(rise[red]) == pytest.approx(0.05, abs=0.005)
    assert (rise[red] > 0.04).mean() > 0.7
    with looking(Scene(camera="colour")) as world:
        assert SimulatedCamera(world, SMALL).capture().depth is None


def test_the_picture_is_taken_with_the_true_focal_length_and_states_the_drivers():
    with looking(Scene(lighting="even", bricks=[RED_BRICK | {"at": [0.57, 0.15]}])) as world:
        offsets = []
        for world.focal_scale in (1.0, 1.05):
            frame = SimulatedCamera(world, SMALL).capture()
            assert frame.lens is SMALL
            red = frame.image[..., 0] > frame.image[..., 1].astype(int) + 60
            offsets.append(np.nonzero(red)[1].mean() - MATRIX[0, 2])
    assert offsets[1] / offsets[0] == pytest.approx(1.05, abs=0.005)


def test_a_cylinder_has_a_flat_top():
    cap = {"shape": "cylinder", "extent": [0.04, 0.04, 0.01], "colour": "grey", "at": [0.57, 0]}
    with looking(Scene(lighting="even", table="dark", others=[cap])) as world:
        frame = SimulatedCamera(world, SMALL).capture()
    for x, y in ((0.015, 0), (-0.015, 0), (0, 0.015), (0, -0.015)):
        assert colour_at(frame, (0.57 + x, y, 0.01)) == pytest.approx((150, 150, 150), abs=3)


def test_the_four_tables_look_as_they_are_named():
    seen = {}
    for table in ("dark", "grey", "white", "wood"):
        with looking(Scene(lighting="even", table=table)) as world:
            seen[table] = SimulatedCamera(world, SMALL).capture().image[:, 100:540].reshape(-1, 3)
    assert seen["dark"].mean() < 60 < seen["grey"].mean() < 200 < seen["white"].mean()
    red, green, blue = seen["wood"].mean(axis=0)
    assert red > green + 20 > blue + 40
    assert seen["wood"][:, 1].std() > 3 * seen["grey"][:, 1].std()


def test_a_camera_that_looks_up_sees_no_table():
    upward = {"mount": "fixed", "pose": {"xyz": [0.9, 0, 0.5], "rpy_deg": [0, 0, 0]}}
    with looking(Scene(lighting="even", table="white"), camera=upward) as world:
        assert SimulatedCamera(world, SMALL).capture().image.max() < 120


def test_a_capture_changes_nothing_in_the_world():
    def state_after(captures):
        with looking(load_scene("paper")) as world:
            camera = SimulatedCamera(world, SMALL)
            world.robot.drive_arm(look_pose(world.cell) + 0.005, np.zeros(7))
            for _ in range(3):
                world.step()
                for _ in range(captures):
                    camera.capture()
            poses = [world.bullet.getBasePositionAndOrientation(body) for body in world.pieces]
            table = world.bullet.getVisualShapeData(world.table)
            return poses, world.robot.joint_state().tolist(), table

    assert state_after(1) == state_after(0)
