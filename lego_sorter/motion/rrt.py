"""RRT-Connect (Kuffner and LaValle, 2000) in joint space, with shortcuts. Radians."""

from collections.abc import Callable

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.motion.kinematics import USABLE_RANGE

ITERATIONS = 250  # bounds the time of a search that fails to a second or two
STEP = 0.4  # by which a tree grows
# Most detours stay within this of the ends. Every other sample is drawn from the whole range.
NEARBY = np.radians(45)
SHORTCUTS = 30

IsFree = Callable[[Array, Array], bool]  # of the straight way between two joint vectors


class _Tree:
    def __init__(self, root: Array) -> None:
        self.nodes, self._parents = [root], [0]

    def grow(self, towards: Array, is_free: IsFree) -> bool:
        """Add a node a step nearer to `towards`, unless the way there is blocked."""
        distances = np.linalg.norm(np.array(self.nodes) - towards, axis=1)
        nearest = int(distances.argmin())
        node = self.nodes[nearest]
        if distances[nearest] > STEP:
            towards = node + (towards - node) * STEP / distances[nearest]
        if not is_free(node, towards):
            return False
        self.nodes.append(towards)
        self._parents.append(nearest)
        return True

    def connect(self, target: Array, is_free: IsFree) -> bool:
        while self.grow(target, is_free):
            if self.nodes[-1] is target:
                return True
        return False

    def branch(self) -> list[Array]:
        """From the root to the newest node."""
        indices = [len(self.nodes) - 1]
        while indices[-1]:
            indices.append(self._parents[indices[-1]])
        return [self.nodes[index] for index in reversed(indices)]


def rrt_connect(start: Array, goal: Array, is_free: IsFree, seed: int) -> Array | None:
    """The corners (n, 7) of a free way from `start` to `goal`, or None if none was found."""
    rng = np.random.default_rng(seed)
    nearby = np.minimum(start, goal) - NEARBY, np.maximum(start, goal) + NEARBY
    forward, backward = _Tree(start), _Tree(goal)
    for iteration in range(ITERATIONS):
        grown, other = (backward, forward) if iteration % 2 else (forward, backward)
        low, high = nearby if iteration % 4 < 2 else (-USABLE_RANGE, USABLE_RANGE)
        sample = rng.uniform(low, high).clip(-USABLE_RANGE, USABLE_RANGE)
        if grown.grow(sample, is_free) and other.connect(grown.nodes[-1], is_free):
            corners = forward.branch() + backward.branch()[-2::-1]
            return np.array(_shortcut(corners, is_free, rng))
    return None


def _shortcut(corners: list[Array], is_free: IsFree, rng: np.random.Generator) -> list[Array]:
    for _ in range(SHORTCUTS):
        first, last = np.sort(rng.choice(len(corners), 2, replace=False))
        if last - first > 1 and is_free(corners[first], corners[last]):
            corners = corners[: first + 1] + corners[last:]
    return corners
