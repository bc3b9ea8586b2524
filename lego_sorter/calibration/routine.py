"""The calibration routine: move the arm through views of the board, then fit the camera."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from lego_sorter.calibration.board import BORDER, CARD_SIZE, find_corners
from lego_sorter.calibration.hand_eye import BoardView, Calibration, calibrate
from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array, Box, about_z, transform, z_along
from lego_sorter.cell.lens import Frame
from lego_sorter.execution.supervisor import Supervisor
from lego_sorter.motion.body import Hand
from lego_sorter.motion.failures import NoRoute
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.motion.routes import RoutePlanner

# For a fixed camera the card is clamped by the border of a short side, flat between the fingers.
TOOL_FROM_CARD = transform((0, 0, CARD_SIZE[0] / 2 - BORDER / 2), [[0, 1, 0], [0, 0, 1], [1, 0, 0]])
HELD_CARD = Box("the board", TOOL_FROM_CARD, np.array([*CARD_SIZE, 0]) + 0.04)

# Each view: degrees about the board's x, y and z, and a share of the usual distance.
VIEWS = [(0, 0, 0, 1.0)] + [
    (18 * np.cos(side), 18 * np.sin(side), (-30, 0, 30)[index % 3], (0.8, 1.0)[index % 2])
    for index, side in enumerate(np.linspace(0, 2 * np.pi, 14, endpoint=False))
]
CARD_HEIGHTS = (0.25, 0.35, 0.45)  # metres above the table at which a fixed camera is shown it


def collect_and_fit(
    cell: Cell,
    supervisor: Supervisor,
    shoot: Callable[[], Frame],
    tell: Callable[[str], None],
) -> Calibration:
    """Visit each reachable view, detect the board in it, and solve the hand-eye calibration.

    `shoot` takes a frame with the arm at rest, and `tell` gets a line of progress for each view.
    """
    planner = RoutePlanner(cell)
    on_wrist = cell.camera.mount == "wrist"
    hand = Hand(cell.gripper.max_width, None if on_wrist else HELD_CARD)

    def visit(tool_pose: Array) -> tuple[Frame, BoardView | None]:
        goals = planner.postures(tool_pose[None])
        supervisor.move_arm(planner.route(supervisor.joints(), goals, hand))
        frame = shoot()
        flange = planner.kinematics.base_from_flange(supervisor.joints())
        found = find_corners(frame.image)
        if found is None:
            return frame, None
        mount_from_holder = np.linalg.inv(flange) if on_wrist else flange
        return frame, BoardView(mount_from_holder, *found)

    tours = _wrist_tours(cell, planner) if on_wrist else _card_tours(cell, planner)
    for poses in tours:
        views = []
        for index, pose in enumerate(poses):
            try:
                frame, view = visit(pose)
                tell(f"view {index + 1} of {len(poses)}: {len(view.points) if view else 0} corners")
            except NoRoute as problem:
                tell(f"view {index + 1} of {len(poses)}: skipped, since {problem}")
                view = None
            if view:
                views.append(view)
            elif index == 0:
                break
        if views:
            return calibrate(views, frame.lens)
    raise Fault("the camera did not see the board; check where it is, and the guess in camera.pose")


def _turns() -> Iterator[tuple[Array, float]]:
    for *angles, share in VIEWS:
        yield Rotation.from_euler("xyz", angles, degrees=True).as_matrix(), share


def _wrist_tours(cell: Cell, planner: RoutePlanner) -> list[list[Array]]:
    """Swing the look pose about the middle of the work area, where the board lies."""
    centre = np.array([*cell.table.work_area.centre, cell.table.height])
    looking = planner.kinematics.base_from_tool(look_pose(cell))
    base_from_flange = looking @ np.linalg.inv(cell.tool.flange_from_tool)
    camera = (base_from_flange @ cell.camera.pose.matrix)[:3, 3]
    tour = [
        transform(centre, turn) @ transform((share - 1) * (camera - centre) - centre) @ looking
        for turn, share in _turns()
    ]
    return [tour]


def _card_tours(cell: Cell, planner: RoutePlanner) -> list[list[Array]]:
    """Tool poses that show a held board to a fixed camera.

    There is one tour, the most reachable, for each side that the print may face.
    """
    lens_at = np.array(cell.camera.pose.xyz)
    middle = np.array([*cell.table.work_area.centre, cell.table.height])
    towards = (lens_at - middle) / np.linalg.norm(lens_at - middle)
    facing = z_along(towards)

    def tour(height: float, yaw: float, flip: float) -> list[Array]:
        card_from_tool = np.linalg.inv(TOOL_FROM_CARD) @ transform(rotation=about_z(flip))
        return [
            transform(middle + towards * height / share, facing @ about_z(yaw) @ turn)
            @ card_from_tool
            for turn, share in _turns()
        ]

    def reachable(poses: list[Array]) -> int:
        counts = [len(planner.postures(pose[None])) for pose in poses]
        return sum(min(count, 3) for count in counts) if counts[0] else 0

    choices = list(product(CARD_HEIGHTS, np.radians(range(0, 360, 30))))
    best = []
    for flip in (0, np.pi):
        candidates = [tour(height, yaw, flip) for height, yaw in choices]
        best.append(max(candidates, key=reachable))
    return best
