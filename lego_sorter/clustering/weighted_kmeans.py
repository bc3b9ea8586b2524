"""Weighted K-means (Guérin, Gibaru, Thiery and Nyiri, 2017)."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist, pdist
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.cluster import KMeans
from sklearn.utils.validation import check_is_fitted
from typing_extensions import Self

from lego_sorter.clustering.validation import (
    LARGEST_VALUE,
    Floats,
    check_choice,
    check_count,
    check_number,
    checked_table,
    feature_labels,
)
from lego_sorter.clustering.weights import Spread, cv_weights, gap_ratio_weights, uniform_weights

WEIGHTINGS = ("gap_ratio", "cv", "uniform")

# Relative to the widest weighted feature. K-means expands |x − c|² into products, so rounding
# hides any distance below about √eps = 1.5e-8 of that width.
RESOLUTION = 1e-7

# A ratio of squared distances. Centres that may still be moving by a third of the way to each
# other have not converged.
COARSE_TOLERANCE = 10


class WeightedKMeans(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator
):
    """K-means on features weighted by how much structure each one shows.

    Parameters
    ----------
    n_clusters : int, default=3
    weighting : {"gap_ratio", "cv", "uniform"}, default="gap_ratio"
        A feature's weight follows its biggest gap over its range, or its standard deviation
        over its mean, or is the same for all.
    exponent : float >= 0, default=1
        A feature's squared differences count by its weight to this power.
    standardize : bool, default=True
        Z-score the features. The weights always come from the raw data.
    n_gaps : int or "k-1", default=1
        How many of the biggest gaps the gap ratio adds up. 1 is the published method.
    noise_floors : array-like of shape (n_features,), default=None
        Each feature's measurement noise, in its own unit. Features are then divided by
        these, whatever `standardize` says, so one that holds only noise stays small.
    n_init, max_iter, tol, random_state
        As in `sklearn.cluster.KMeans`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
    weights_ : ndarray of shape (n_features,)
        They sum to 1, and are given before the exponent.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        In the units of X.
    mean_, scale_ : ndarray of shape (n_features,)
        K-means runs on `(X - mean_) * scale_`, which `weigh` returns.
    inertia_ : float
        The sum of squared weighted distances to the centres.
    n_iter_ : int
    """

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        weighting: str = "gap_ratio",
        exponent: float = 1.0,
        standardize: bool = True,
        n_gaps: int | Literal["k-1"] = 1,
        noise_floors: ArrayLike | None = None,
        n_init: int | Literal["auto"] = 10,
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.weighting = weighting
        self.exponent = exponent
        self.standardize = standardize
        self.n_gaps = n_gaps
        self.noise_floors = noise_floors
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Weigh the features of X and cluster its rows. `y` is ignored."""
        self._check_parameters()
        table = checked_table(self, X, reset=True)
        features = np.ascontiguousarray(table.T)
        spread = Spread.of(features)
        self.weights_ = self._weights(features, spread)
        self.mean_, self.scale_ = spread.mean, self._scale(spread)
        weighted = self._weighted(table)
        self._check_separable(table, weighted, (spread.span * self.scale_).max())
        self._kmeans = self._cluster(weighted, np.square(spread.deviation * self.scale_).mean())
        self.labels_ = self._kmeans.labels_
        self.inertia_ = self._kmeans.inertia_
        self.n_iter_ = self._kmeans.n_iter_
        self.cluster_centers_ = self._centres(table)
        self._n_features_out = self.n_clusters
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        """The nearest centre to each row, by weighted distance."""
        weighted = self.weigh(X)
        return self._kmeans.predict(weighted)

    def transform(self, X: ArrayLike) -> Floats:
        """The weighted distance from each row to each centre."""
        return cdist(self.weigh(X), self._kmeans.cluster_centers_)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the inertia of X. Scores compare only between fits with the same `scale_`."""
        weighted = self.weigh(X)
        return self._kmeans.score(weighted)

    def weigh(self, X: ArrayLike) -> Floats:
        """X as K-means sees it: centred, scaled and weighted."""
        check_is_fitted(self, "cluster_centers_")
        return self._weighted(checked_table(self, X, reset=False))

    def _check_parameters(self) -> None:
        for name in ("n_clusters", "max_iter"):
            check_count(name, getattr(self, name))
        if self.n_init != "auto":
            check_count("n_init, unless it is 'auto',", self.n_init)
        check_choice("weighting", self.weighting, WEIGHTINGS)
        check_number("exponent", self.exponent, 0)
        check_number("tol", self.tol, 0)
        if self.n_gaps != "k-1":
            check_count("n_gaps, unless it is 'k-1',", self.n_gaps)
        if not isinstance(self.standardize, bool | np.bool_):
            raise ValueError(f"standardize must be True or False; got {self.standardize!r}")

    def _weights(self, features: Floats, spread: Spread) -> Floats:
        if self.weighting == "uniform":
            return uniform_weights(len(features))
        if self.weighting == "cv":
            return cv_weights(spread, feature_labels(self))
        n_gaps = max(self.n_clusters - 1, 1) if self.n_gaps == "k-1" else self.n_gaps
        return gap_ratio_weights(features, spread, n_gaps)

    def _scale(self, spread: Spread) -> Floats:
        if self.noise_floors is not None:
            units = self._checked_floors()
        else:
            units = spread.deviation if self.standardize else np.ones_like(spread.span)
        # A common factor changes no partition, and with the heaviest weight at 1 no exponent
        # can make them all underflow.
        emphasis = (self.weights_ / self.weights_.max()) ** (self.exponent / 2)
        scale = np.divide(emphasis, units, out=np.zeros_like(units), where=spread.span > 0)
        widths = spread.span * scale
        if widths.any() and not 0.5 / LARGEST_VALUE < widths.max() < 4 * LARGEST_VALUE:
            raise ValueError(
                f"{feature_labels(self)[widths.argmax()]} spans {widths.max():.3g} once weighted, "
                "which float64 cannot square; rescale it or use standardize=True"
            )
        return scale

    def _checked_floors(self) -> Floats:
        try:
            floors = np.asarray(self.noise_floors, dtype=np.float64)
        except (TypeError, ValueError):
            floors = np.empty(0)
        if floors.shape != (self.n_features_in_,):
            raise ValueError(
                f"noise_floors must hold one number for each of the {self.n_features_in_} "
                f"features; got {self.noise_floors!r}"
            )
        for label, floor in zip(feature_labels(self), floors.tolist(), strict=True):
            check_number(f"noise_floors for {label}", floor, 0, open_low=True)
        return floors

    def _weighted(self, table: Floats) -> Floats:
        weighted = np.subtract(table, self.mean_, order="C")
        weighted *= self.scale_
        return weighted

    def _check_separable(self, table: Floats, weighted: Floats, width: float) -> None:
        wanted = self.n_clusters
        if len(table) < wanted:
            raise ValueError(f"n_clusters={wanted} is more than n_samples={len(table)}")
        found = _count_distinct(weighted, wanted, grid=width * RESOLUTION)
        if found >= wanted:
            return
        distinct = _count_distinct(table, wanted)
        if distinct < wanted:
            raise ValueError(f"n_clusters={wanted} is more than the {distinct} distinct rows of X")
        raise ValueError(
            f"n_clusters={wanted} is more than the {found} rows that differ by more than "
            f"rounding once weighted with exponent={self.exponent}; lower either"
        )

    def _cluster(self, weighted: Floats, variance: float) -> KMeans:
        kmeans = KMeans(
            self.n_clusters,
            n_init=self.n_init,
            max_iter=self.max_iter,
            tol=self.tol,
            random_state=self.random_state,
            copy_x=False,
        ).fit(weighted)
        # K-means takes `tol` relative to the whole variance. When one heavy feature holds
        # nearly all of that, it stops before the lighter ones have had their say.
        closest = pdist(kmeans.cluster_centers_, "sqeuclidean").min(initial=np.inf)
        if closest < COARSE_TOLERANCE * self.tol * variance:
            kmeans.set_params(tol=self.tol * min(closest / variance, 1)).fit(weighted)
        return kmeans

    def _centres(self, table: Floats) -> Floats:
        weighed = self.scale_ > 1 / LARGEST_VALUE
        centres = self._kmeans.cluster_centers_ / np.where(weighed, self.scale_, 1) + self.mean_
        # A feature with no weight left cannot be scaled back, so average its raw values.
        for feature in np.flatnonzero(~weighed):
            offsets = table[:, feature] - self.mean_[feature]
            sums = np.bincount(self.labels_, offsets, self.n_clusters)
            sizes = np.bincount(self.labels_, minlength=self.n_clusters)
            centres[:, feature] = self.mean_[feature] + sums / np.maximum(sizes, 1)
        return centres


def _count_distinct(rows: Floats, enough: int, grid: float = 0.0) -> int:
    """How many rows differ when rounded to `grid`, looking no further once there are `enough`."""
    # The first few rows nearly always settle it, which saves sorting a million of them.
    for sample in (rows[: 10 * enough], rows):
        rounded = np.round((sample - sample[0]) / grid) if grid else sample
        count = len(np.unique(rounded, axis=0))
        if count >= enough:
            break
    return count
