import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from lego_sorter.clustering import WeightedKMeans

# Gaps of 1, 1, 8 in a range of 10, and of 2, 3, 5 in a range of 10.
TABLE = np.array([[1.0, 10], [2, 12], [3, 15], [11, 20]])

repeatable = settings(derandomize=True, deadline=None, database=None, max_examples=60)
# In hundredths, so that ties, two-valued features and constant ones all turn up.
tables = arrays(
    np.int64, st.tuples(st.integers(2, 20), st.integers(2, 4)), elements=st.integers(-1000, 1000)
).map(lambda hundredths: hundredths / 100)
gap_counts = st.integers(1, 4)


def weights(X, n_clusters=1, **parameters):
    return WeightedKMeans(n_clusters, n_init=1, random_state=0, **parameters).fit(X).weights_


def test_gap_ratio_is_the_biggest_gap_over_the_range():
    assert_allclose(weights(TABLE), np.array([8, 5]) / 13)


@pytest.mark.parametrize(
    ("n_clusters", "n_gaps", "sums"),
    [(1, 2, [9, 8]), (3, "k-1", [9, 8]), (2, "k-1", [8, 5]), (1, "k-1", [8, 5]), (1, 99, [1, 1])],
)
def test_several_gaps_add_up(n_clusters, n_gaps, sums):
    assert_allclose(weights(TABLE, n_clusters, n_gaps=n_gaps), np.array(sums) / sum(sums))


def test_cv_is_the_deviation_over_the_mean():
    assert_allclose(weights([[1, 9], [3, 11]], weighting="cv"), np.array([0.5, 0.1]) / 0.6)


def test_uniform_weights_are_equal():
    assert_allclose(weights(TABLE, weighting="uniform"), [0.5, 0.5])


def test_a_two_valued_feature_is_one_perfect_gap():
    assert_allclose(weights([[0, 0], [0, 1], [7, 2], [7, 3]]), [0.75, 0.25])


@pytest.mark.parametrize("weighting", ["gap_ratio", "cv"])
@pytest.mark.parametrize("constant", [[0.1] * 4, [0.3, 0.1 + 0.2, 0.3, 0.3]])
def test_a_feature_constant_to_within_rounding_has_no_weight(weighting, constant):
    found = weights(np.column_stack([TABLE, constant]), weighting=weighting)
    assert_allclose(found, [*weights(TABLE, weighting=weighting), 0])


@pytest.mark.parametrize("blue", [[-3, -2, -1], [-1, 0, 1], [0.1, 0.2, -0.3], [0, 0, 0]])
def test_cv_names_a_feature_whose_mean_is_not_above_zero(blue):
    with pytest.raises(ValueError, match=r"mean above zero.*feature 'blue'"):
        weights(pd.DataFrame({"red": [1, 2, 3], "blue": blue}), weighting="cv")


@repeatable
@given(tables, gap_counts, st.data())
def test_reordering_rows_keeps_the_weights(X, n_gaps, data):
    order = data.draw(st.permutations(range(len(X))))
    assert_allclose(weights(X[order], n_gaps=n_gaps), weights(X, n_gaps=n_gaps), atol=1e-12)


@repeatable
@given(tables, gap_counts, st.floats(-1e4, 1e4))
def test_shifting_a_feature_keeps_the_weights(X, n_gaps, shift):
    shifted = X.copy()
    shifted[:, 0] += shift
    assert_allclose(weights(shifted, n_gaps=n_gaps), weights(X, n_gaps=n_gaps), atol=1e-8)


@repeatable
@given(tables, gap_counts, st.integers(-100, 100), st.sampled_from([-1.0, 1.0, 2.54]))
def test_rescaling_a_feature_keeps_the_weights(X, n_gaps, decades, factor):
    rescaled = X.copy()
    rescaled[:, 0] *= factor * 10.0**decades
    assert_allclose(weights(rescaled, n_gaps=n_gaps), weights(X, n_gaps=n_gaps), atol=1e-10)


def test_shifting_a_feature_does_change_cv_weights():
    shifted = TABLE + np.array([100, 0])
    assert weights(shifted, weighting="cv")[0] < weights(TABLE, weighting="cv")[0] / 2
