"""Checks of data and parameters, with errors that name the feature or the parameter."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import validation

Floats = NDArray[np.float64]

# Distances are squared and summed, and float64 ends at 1.8e308.
LARGEST_VALUE = 1e140


def checked_table(estimator: BaseEstimator, X: ArrayLike, *, reset: bool) -> Floats:
    """X as a finite float64 table. `reset` records its columns; otherwise they must match."""
    if hasattr(validation, "validate_data"):
        table = validation.validate_data(
            estimator, X, reset=reset, dtype=np.float64, ensure_all_finite=False
        )
    else:  # scikit-learn before 1.6
        table = estimator._validate_data(X, reset=reset, dtype=np.float64, force_all_finite=False)
    if not (table.min() >= -LARGEST_VALUE and table.max() <= LARGEST_VALUE):
        row, column = np.argwhere(~(np.abs(table) <= LARGEST_VALUE))[0]
        value = table[row, column]
        raise ValueError(
            f"{feature_labels(estimator)[column]} is {'NaN' if np.isnan(value) else value} in row "
            f"{row}; every value must be a number between {-LARGEST_VALUE} and {LARGEST_VALUE}"
        )
    return table


def feature_labels(estimator: BaseEstimator) -> list[str]:
    """What an error calls each feature: by its column's name if it has one, else by its index."""
    names = getattr(estimator, "feature_names_in_", range(estimator.n_features_in_))
    return [f"feature {name!r}" for name in names]


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}")


def check_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}; got {value!r}")


def check_number(
    name: str, value: object, low: float, high: float = math.inf, *, open_low: bool = False
) -> None:
    """Require a finite number from `low` (left out if `open_low`) to `high`."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and low <= number <= high) or (open_low and number == low):
        lower = f"above {low}" if open_low else f"at least {low}"
        upper = f" and at most {high}" if math.isfinite(high) else ""
        raise ValueError(f"{name} must be a finite number, {lower}{upper}; got {value!r}")
