"""D-IMPACT (Tran and others, 2014), with its formulas reconstructed from the paper's prose."""

from numbers import Integral

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted
from typing_extensions import Self

from lego_sorter.clustering import pairwise
from lego_sorter.clustering.validation import (
    LARGEST_VALUE,
    Floats,
    check_choice,
    check_count,
    check_number,
    checked_table,
)

DENSITIES = ("den1", "den2")
ATTRACTIONS = ("aff1", "aff2", "aff3", "aff4")
STOP_RULES = ("iterations", "density", "movement")


class DImpact(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Flag noise and outliers, then shrink each cluster by letting points attract each other.

    Every row comes back, in its place; flagged rows are not moved and attract nothing.
    Distances are Euclidean, so put the features on comparable scales first.

    Parameters
    ----------
    q : float in (0, 1], default=0.01
        Neighbours lie within q times the largest distance. No step is longer than that radius.
    p : float >= 0, default=2
        Attraction falls with distance to this power.
    n_iter : int >= 0, default=2
        The number of steps; under another `stop` rule, the most that are taken.
    noise_threshold : float in [0, 1], default=0
        A row whose density is below this fraction of the highest is flagged.
    density : {"den1", "den2"}, default="den1"
        The number of neighbours, or that number over their mean distance.
    attraction : {"aff1", "aff2", "aff3", "aff4"}, default="aff1"
        By distance alone; dense points pull harder; points of like density pull harder; both.
    stop : {"iterations", "density", "movement"}, default="iterations"
    density_gain : float > 1, default=2
        `stop="density"` ends once the mean density has grown by this factor.
    movement_drop : float in (0, 1], default=0.2
        `stop="movement"` ends after a step whose mean length is shorter than that of the
        step before by this fraction.
    n_jobs : int, default=-1
        Threads; -1 takes every core. The result does not depend on it.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_features)
        The fitted rows, moved.
    noise_mask_, outlier_mask_ : ndarray of bool, shape (n_samples,)
        The flagged rows that have a neighbour, and those that have none.
    density_ : ndarray of shape (n_samples,)
        Each row's density before any step, as a fraction of the highest.
    radius_ : float
        The neighbourhood radius among the rows that were not flagged.
    n_iter_ : int
        The number of steps taken.
    """

    def __init__(
        self,
        q: float = 0.01,
        *,
        p: float = 2.0,
        n_iter: int = 2,
        noise_threshold: float = 0.0,
        density: str = "den1",
        attraction: str = "aff1",
        stop: str = "iterations",
        density_gain: float = 2.0,
        movement_drop: float = 0.2,
        n_jobs: int | None = -1,
    ) -> None:
        self.q = q
        self.p = p
        self.n_iter = n_iter
        self.noise_threshold = noise_threshold
        self.density = density
        self.attraction = attraction
        self.stop = stop
        self.density_gain = density_gain
        self.movement_drop = movement_drop
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Flag and move the rows of X. `y` is ignored."""
        self._check_parameters()
        self._fitted_rows = checked_table(self, X, reset=True).copy()
        self._flag(self._fitted_rows)
        kept = ~(self.noise_mask_ | self.outlier_mask_)
        self.radius_ = self._radius(self._fitted_rows[kept])
        self.embedding_ = self._fitted_rows.copy()
        self.embedding_[kept], self.n_iter_ = self._shrink(self._fitted_rows[kept])
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Floats:
        """Fit, and return the moved rows."""
        return self.fit(X).embedding_.copy()

    def transform(self, X: ArrayLike) -> Floats:
        """Move each row as its nearest fitted row moved. The paper has no rule for new rows."""
        check_is_fitted(self, "embedding_")
        table = checked_table(self, X, reset=False)
        _, nearest = KDTree(self._fitted_rows).query(table, workers=self._threads())
        return self.embedding_[nearest] + (table - self._fitted_rows[nearest])

    def _check_parameters(self) -> None:
        check_number("q", self.q, 0, 1, open_low=True)
        check_number("p", self.p, 0)
        check_count("n_iter", self.n_iter, least=0)
        check_number("noise_threshold", self.noise_threshold, 0, 1)
        check_choice("density", self.density, DENSITIES)
        check_choice("attraction", self.attraction, ATTRACTIONS)
        check_choice("stop", self.stop, STOP_RULES)
        check_number("density_gain", self.density_gain, 1, open_low=True)
        check_number("movement_drop", self.movement_drop, 0, 1, open_low=True)
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise ValueError(f"n_jobs must be None or an integer other than 0; got {self.n_jobs!r}")

    def _threads(self) -> int:
        return effective_n_jobs(self.n_jobs)

    def _radius(self, points: Floats) -> float:
        span = np.ptp(points, axis=0).max()
        if span > 0 and self.q * span < 1 / LARGEST_VALUE:
            raise ValueError(
                f"q={self.q} of a span of {span:.3g} is a radius that float64 cannot square; "
                "raise q or rescale X"
            )
        return self.q * pairwise.diameter(points, self._threads())

    def _flag(self, points: Floats) -> None:
        densities, n_neighbours = self._densities(points, self._radius(points))
        self.density_ = _relative(densities)
        flagged = self.density_ < self.noise_threshold
        self.noise_mask_ = flagged & (n_neighbours > 0)
        self.outlier_mask_ = flagged & (n_neighbours == 0)

    def _densities(self, points: Floats, radius: float) -> tuple[Floats, Floats]:
        """Each point's density, and how many neighbours it has besides itself."""
        counts, distances = pairwise.neighbourhoods(points, radius, self._threads())
        if self.density == "den1":
            return counts + 1, counts
        densities = np.divide(counts**2, distances, out=np.zeros_like(counts), where=distances > 0)
        # With only its own duplicates for neighbours, a point would be infinitely dense.
        densities[(counts > 0) & (distances == 0)] = densities.max() or 1.0
        return densities, counts

    def _shrink(self, points: Floats) -> tuple[Floats, int]:
        """The points after the last step, and the number of steps."""
        mean_densities: list[float] = []
        mean_lengths: list[float] = []
        while len(mean_lengths) < self.n_iter and not self._has_slowed(mean_lengths):
            densities, n_neighbours = self._densities(points, self.radius_)
            mean_densities.append(densities.mean())
            # Neighbours do not attract, so nothing moves once all are neighbours.
            if n_neighbours.min() == len(points) - 1 or self._is_dense(mean_densities):
                break
            steps = self._steps(points, _relative(densities))
            points = points + steps
            mean_lengths.append(np.linalg.norm(steps, axis=1).mean())
        return points, len(mean_lengths)

    def _is_dense(self, means: list[float]) -> bool:
        return (
            self.stop == "density" and means[-1] > 0 and means[-1] >= self.density_gain * means[0]
        )

    def _has_slowed(self, means: list[float]) -> bool:
        if self.stop != "movement" or len(means) < 2:
            return False
        return means[-1] <= (1 - self.movement_drop) * means[-2]

    def _steps(self, points: Floats, density: Floats) -> Floats:
        pulls = pairwise.attractions(
            points,
            self.radius_,
            self.p,
            masses=density if self.attraction in ("aff2", "aff4") else None,
            likeness=density if self.attraction in ("aff3", "aff4") else None,
            threads=self._threads(),
        )
        if not pulls.any():
            raise ValueError(f"p={self.p} makes every attraction underflow; lower p or raise q")
        pulls /= np.abs(pulls).max()  # or the squares in the norm could underflow
        # The paper's rule for sparse data, where 1 − density would hold every point still.
        inertia = np.ones_like(density) if density.min() > 1 - pairwise.TIE else 1 - density
        return self.radius_ / np.linalg.norm(pulls, axis=1).max() * inertia[:, None] * pulls


def _relative(densities: Floats) -> Floats:
    """Densities as fractions of the highest. If no point has a neighbour, all are alike."""
    return densities / densities.max() if densities.any() else np.ones_like(densities)
