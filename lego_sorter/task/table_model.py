"""What one look knows of the table and the bins, kept up to date as objects are taken."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
import shapely
from shapely.affinity import translate

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import BARE, TALLEST, HeightMap
from lego_sorter.motion import grasps
from lego_sorter.motion.drops import BinContents, fits_bin
from lego_sorter.motion.grasps import Grasp, Shape
from lego_sorter.motion.margins import SideMargins
from lego_sorter.motion.occupancy import Occupancy
from lego_sorter.motion.pushes import SWING, Push
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.motion.terrain import Terrain
from lego_sorter.state.reasons import BinFull, Plain, Reason, TooBigForBin
from lego_sorter.state.track import Track
from lego_sorter.state.tracker import Tracker
from lego_sorter.vision.appearance.studs import is_whole_studs

# Metres added to a drop, so that the gripper clears what stands beside the bin, or in the next.
DROP_LIFTS = (0.0, 0.025, 0.05)
# A piece that is struck shoves or drags what lies against it: that near, and by up to this far.
IN_CONTACT, NUDGE = 0.004, 0.012  # metres
DRAGGED = 0.25  # of a rake's length, that the rest of the pile may go along
GROWTH, STRUCK = 0.006, 0.02  # metres by which a pile may stand higher after it, so near its way
BOXY = 0.72  # of the box around it, which a disc and a hexagon still fill
SLENDER = 2.2  # times as long as wide: what looks like a box may be a screw, held by its head
UNSEEN_DANGLE = 0.04  # metres, of a thing that goes on past its outline
CHANGE = 0.005  # metres by which a ceiling differs between two looks only if something has moved


def shape_of(each: Track) -> Shape:
    seen = each.measured
    is_irregular = len(seen.footprint) > 4 and (
        seen.clump or seen.area < BOXY * seen.length * seen.width
    )
    sides = seen.length, seen.width, seen.height, seen.max_height
    return Shape(seen.position, seen.yaw, *sides, seen.footprint if is_irregular else None)


def why_unfit(each: Track, cell: Cell, sides: SideMargins) -> Reason | None:
    """Why no grasp or no bin could take an object. It is then never grouped, nor touched."""
    if each.measured.obstacle:
        return Plain.OBSTACLE
    shape = shape_of(each)
    if shape.width > cell.gripper.max_width and shape.height < grasps.PLATE / 2:
        return Plain.SHEET
    if not each.is_single:
        return None
    if each.measured.is_burnt_out:
        return Plain.BURNT_OUT
    if not grasps.fits_jaws(shape, cell, sides):
        return Plain.TOO_BIG_FOR_GRIPPER
    if not any(fits_bin(container, shape.length, shape.width) for container in cell.bins):
        return Plain.TOO_BIG_FOR_BINS
    if grasps.is_too_thin(shape, cell):
        return Plain.TOO_THIN
    return None if grasps.grasp_options(shape, cell, sides) else Plain.TOO_TALL


class TableModel:
    """`tracks` are the objects that own the cells of `height_map`, in its order.

    Without a map, anything may stand anywhere.
    """

    def __init__(
        self,
        cell: Cell,
        planner: RoutePlanner,
        tracker: Tracker,
        height_map: HeightMap | None,
        tracks: Sequence[Track],
    ) -> None:
        self._cell, self._planner, self._map = cell, planner, height_map
        self.tracks, self.waits = list(tracks), tracker.waits
        self.by_kind = tracker.scrutiny.by_kind
        self._bins = [BinContents(cell, index) for index in range(len(cell.bins))]
        for each in tracker.in_state("placed"):
            if each.bin is not None and each.released_over is not None:
                self._bins[each.bin].add(shape_of(each), each.released_over)
        self.disturbed: set[Track] = set()  # may no longer lie where they were seen
        self.strokes: list[Push] = []  # since the look
        self._room: dict[tuple[Track, int], bool] = {}
        self._terrain = Terrain(TALLEST)
        if height_map:
            self._terrain = Terrain.of(cell, height_map, planner.sides.widest)
            movable = [index for index, each in enumerate(tracks) if not each.unfit]
            self._occupancy = Occupancy.of(height_map, movable)
            for contents in self._bins:
                contents.raise_to(height_map)

    def terrain(self, taken: Track | None = None) -> Terrain:
        """What routes must clear, once `taken` too has left the table."""
        heaps = np.vstack([contents.posts() for contents in self._bins])
        return self._terrain.without(self._lifted(taken)).with_posts(heaps)

    def terrain_for_carry(self, target: Track, grasp: Grasp) -> Terrain:
        """What may pivot in the jaws is lifted until it could hang over the bins' rims."""
        terrain, rim = self.terrain(target), max(each.height for each in self._cell.bins)
        dangle = self._dangle(target, grasp)
        return replace(terrain, level=max(terrain.level, rim) + dangle) if dangle else terrain

    def occupancy(self, target: Track | None = None) -> Occupancy:
        """What the fingers must mind; with a `target`, as they go for one of the map's objects."""
        lifted = self._lifted()
        left = self._occupancy.without(lifted) if lifted else self._occupancy
        if target is None:
            return left
        hidden = self._planner.sides.hidden_by(
            target.measured.footprint, target.measured.max_height
        )
        return left.claimed_by(self.tracks.index(target), hidden)

    def expect_stroke(self, target: Track, push: Push) -> None:
        """Count a stroke as made."""
        self.strokes.append(push)
        target.pushes += 1
        if push.is_rake:
            for each in self.disturb(push.swept, 1.5 * SWING, DRAGGED * push.stroke):
                each.raked = True
            lane = shapely.multipoints(push.swept).convex_hull
            self._occupancy = self._occupancy.outside(lane)
        else:
            target.just_pushed = True
            # Pushed by an end, a long piece swings its other end back.
            self.disturb(push.swept, max(SWING, target.measured.length / 3))

    def disturb(self, points: Array, reach: float, drift: Array | None = None) -> list[Track]:
        """Take whatever lay within `reach` of these points (n, 2) to be anywhere there now.

        Returns that, with all that lay against it, which may also have gone along by `drift` (2,).
        """
        region = shapely.multipoints(points).convex_hull.buffer(reach, 4)
        lying = {
            each: shapely.make_valid(shapely.Polygon(each.measured.footprint))
            for each in self.tracks
            if each.state == "seen" and not each.unfit
        }
        met: list[Track] = []
        near, struck = region, region.buffer(STRUCK, 4)
        while more := [each for each in lying if lying[each].intersects(near)]:
            outlines = shapely.union_all([lying.pop(each) for each in more])
            met, near = met + more, outlines.buffer(IN_CONTACT, 2)
            if drift is not None:
                outlines = outlines.union(translate(outlines, *drift)).buffer(NUDGE / 2, 2)
            region = region.union(outlines.buffer(NUDGE, 4))
        self.disturbed.update(met)
        ceiling = max((each.measured.max_height for each in met), default=0)
        self._terrain = replace(self._terrain, level=max(ceiling, self._terrain.level))
        self._occupancy = self._occupancy.with_unknown(
            region, struck, NUDGE, 0.0 if drift is None else GROWTH
        )
        return met

    def futile_strokes(self, later: HeightMap) -> list[Push]:
        """Those after which a later look shows the table as it was."""
        assert self._map is not None
        if later.state.shape != self._map.state.shape:
            return []
        changed = np.abs(later.ceiling - self._map.ceiling) > CHANGE
        changed = cv2.erode(changed.view(np.uint8), np.ones((3, 3), np.uint8))
        futile = []
        for push in self.strokes:
            lane = np.zeros_like(changed)
            cv2.fillConvexPoly(lane, cv2.convexHull(np.int32(self._map.to_cells(push.swept))), 1)
            if not (changed & lane).any():
                futile.append(push)
        return futile

    def label_of(self, each: Track) -> str:
        """Of an object's bin."""
        assert each.bin is not None
        return self._cell.bin_label(each.bin)

    def has_room(self, each: Track) -> bool:
        """Whether an object would stay in its bin."""
        assert each.bin is not None
        if (each, each.bin) not in self._room:
            self._room[each, each.bin] = self._bins[each.bin].has_room(shape_of(each))
        return self._room[each, each.bin]

    def drop_postures(self, target: Track, grasp: Grasp) -> Iterator[Array]:
        """Joints (n, 7) for each spot above the target's bin, the lowest first; then higher up."""
        assert target.bin is not None
        contents, shape = self._bins[target.bin], shape_of(target)
        dangle = self._dangle(target, grasp)
        for lift in DROP_LIFTS:
            for upright in contents.drop_poses(grasp.carried, shape):
                poses = upright if dangle else contents.tilted(upright, grasp.carried, shape)
                poses[:, 2, 3] += lift + dangle
                if len(postures := self._planner.postures(poses)):
                    yield postures

    def why_no_drop(self, target: Track, grasp: Grasp) -> Reason:
        """The reason, if `drop_postures` has none."""
        assert target.bin is not None
        label = self.label_of(target)
        fits = fits_bin(self._cell.bins[target.bin], *grasp.carried.size[:2])
        return BinFull(label) if fits else TooBigForBin(label)

    def expect_drop(self, target: Track, spot: Array) -> None:
        """Count an object among its bin's contents, as let go above `spot`."""
        assert target.bin is not None
        target.released_over = spot
        self._bins[target.bin].add(shape_of(target), spot)
        self._room = {key: room for key, room in self._room.items() if key[1] != target.bin}

    def free_spot(self) -> Array | None:
        """The barest point of the work area, if any load of the jaws has room there."""
        assert self._map is not None
        places = self._map.to_table(np.moveaxis(np.indices(self._map.state.shape)[::-1], 0, -1))
        bare = (self._map.state == BARE) & (self._cell.table.work_area.depth_of(places) > 0)
        room = cv2.distanceTransform(bare.astype(np.uint8), cv2.DIST_L2, 5) * self._map.pitch
        needed = self._cell.gripper.max_width / 2 + self._planner.sides.widest
        return places.reshape(-1, 2)[room.argmax()] if room.max() >= needed else None

    def _dangle(self, each: Track, grasp: Grasp) -> float:
        """How far below its grip an object may come to hang. A box is held flat, and does not."""
        seen = each.measured
        is_slender = self.by_kind and seen.length > SLENDER * seen.width
        if is_slender or shape_of(each).outline is not None:
            return grasp.carried.size[0] / 2
        if not is_whole_studs(seen.length):
            return seen.length / 2  # it may be a slope on its face, which turns as it slips
        if each not in self.tracks:
            return 0.0
        cells = self._occupancy  # of a faint thing, only a part may have been fitted
        own = cells.points[cells.owners == self.tracks.index(each)]
        reach = np.linalg.norm(own - grasp.position, axis=1).max(initial=0)
        return UNSEEN_DANGLE if reach > each.measured.length / 2 + 1.5 * NUDGE else 0.0

    def _lifted(self, taken: Track | None = None) -> list[int]:
        return [
            index
            for index, each in enumerate(self.tracks)
            if each is taken or each.state in ("held", "placed")
        ]
