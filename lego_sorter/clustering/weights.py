"""One weight per feature, from the raw data. Each set of weights sums to 1.

`features` is X transposed, one row per feature, which makes each pass over a feature contiguous.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from typing_extensions import Self

from lego_sorter.clustering.validation import Floats

# Relative to a feature's magnitude. 0.1 + 0.2 and 0.3 differ by one rounding, which would
# otherwise count as a perfect gap; a few operations in a row leave a few roundings.
ROUNDING = 8 * np.finfo(np.float64).eps


@dataclass(frozen=True)
class Spread:
    """Statistics per feature. `span` and `deviation` are exactly 0 for a constant feature."""

    mean: Floats
    span: Floats
    deviation: Floats

    @classmethod
    def of(cls, features: Floats) -> Self:
        return cls(*np.array([_spread_of(values) for values in features]).T)


def _spread_of(values: Floats) -> tuple[float, float, float]:
    low, high, mean = values.min(), values.max(), values.mean()
    span = high - low
    if span <= ROUNDING * max(abs(low), abs(high)):
        return low, 0.0, 0.0
    # In units of the span, so that the squares of tiny values do not underflow.
    offsets = values - mean
    offsets /= span
    return mean, span, span * np.sqrt(np.square(offsets, out=offsets).mean())


def gap_ratio_weights(features: Floats, spread: Spread, n_gaps: int) -> Floats:
    """Weights in proportion to the sum of the `n_gaps` biggest gaps over the range.

    The paper divides by the mean gap. Its table of results needs the biggest gap counted in
    that mean, which is then the range over a count that all features share.
    """
    ratios = np.zeros(len(features))
    for feature in np.flatnonzero(spread.span):
        gaps = np.diff(np.sort(features[feature]))
        ratios[feature] = _sum_of_biggest(gaps, n_gaps) / spread.span[feature]
    return _normalised(ratios)


def _sum_of_biggest(gaps: Floats, count: int) -> float:
    if count == 1:
        return gaps.max()
    # Repeated values leave many gaps of 0, on which partitioning is slow.
    gaps = gaps[gaps > 0]
    first = max(len(gaps) - count, 0)
    return np.partition(gaps, first)[first:].sum()


def cv_weights(spread: Spread, labels: Sequence[str]) -> Floats:
    """Weights in proportion to the coefficient of variation, which needs a positive mean."""
    # Centred data has a mean of zero only to within rounding, and on either side of it.
    for feature in np.flatnonzero(spread.mean <= ROUNDING * spread.span).tolist():
        raise ValueError(
            f"weighting='cv' needs a mean above zero, but {labels[feature]} has mean "
            f"{spread.mean[feature]:.3g}; weighting='gap_ratio' takes any mean"
        )
    return _normalised(spread.deviation / spread.mean)


def uniform_weights(n_features: int) -> Floats:
    return np.full(n_features, 1 / n_features)


def _normalised(scores: Floats) -> Floats:
    return scores / scores.sum() if scores.any() else uniform_weights(len(scores))
