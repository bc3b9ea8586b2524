import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

from lego_sorter.clustering import WeightedKMeans

IRIS = load_iris().data


def fit(X, n_clusters=3, **parameters):
    return WeightedKMeans(n_clusters, random_state=0, **parameters).fit(X)


def same_groups(first, second):
    return adjusted_rand_score(first, second) == 1


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("exponent", [0, 0.5, 1, 2, 9])
def test_it_is_k_means_on_the_published_feature_map(standardize, exponent):
    ratios = np.diff(np.sort(IRIS, axis=0), axis=0).max(axis=0) / np.ptp(IRIS, axis=0)
    scaled = (IRIS - IRIS.mean(axis=0)) / IRIS.std(axis=0) if standardize else IRIS
    mapped = scaled * np.sqrt((ratios / ratios.sum()) ** exponent)
    expected = KMeans(3, n_init=10, random_state=0).fit_predict(mapped)
    assert same_groups(fit(IRIS, standardize=standardize, exponent=exponent).labels_, expected)


@pytest.mark.parametrize("exponent", [1, 200, 1e5])
def test_centres_are_the_groups_means_in_the_callers_units(exponent):
    X = np.column_stack([IRIS * [1, 1000, 0.001, 1] + 50, np.full(len(IRIS), 7.0)])
    model = fit(X, exponent=exponent, tol=0)
    means = [X[model.labels_ == label].mean(axis=0) for label in range(3)]
    assert_allclose(model.cluster_centers_, means, rtol=1e-10)


def test_predict_transform_and_score_agree_with_the_fit():
    model = fit(IRIS, exponent=2)
    distances = model.transform(IRIS)
    assert_array_equal(model.predict(IRIS), model.labels_)
    assert_array_equal(distances.argmin(axis=1), model.labels_)
    assert_array_equal(model.predict(model.cluster_centers_), [0, 1, 2])
    assert (distances.min(axis=1) ** 2).sum() == pytest.approx(model.inertia_)
    assert model.score(IRIS) == pytest.approx(-model.inertia_)


def test_noise_floors_keep_a_rounding_step_from_splitting_the_groups():
    rng = np.random.default_rng(0)
    kinds = np.repeat([0, 1], 20)
    X = np.column_stack([rng.normal(40 * kinds, 4), np.tile([32, 33], 20)])
    assert same_groups(fit(X, 2, noise_floors=[4, 1]).labels_, kinds)
    assert same_groups(fit(X, 2).labels_, X[:, 1])


def test_noise_floors_are_the_unit_of_distance():
    model = fit([[0, 0], [30, 8]], 2, weighting="uniform", noise_floors=[10, 2])
    assert model.transform([[0, 0]]).max() == pytest.approx(5)


def test_a_constant_feature_changes_nothing():
    padded = np.column_stack([IRIS, np.full(len(IRIS), 0.1)])
    assert same_groups(fit(padded).labels_, fit(IRIS).labels_)


def test_two_valued_features_and_duplicate_rows_are_grouped_exactly():
    kinds = np.repeat([0, 1, 2], [50, 3, 1])
    assert same_groups(fit(np.array([[0, 0], [0, 1], [1, 1]])[kinds]).labels_, kinds)


def test_identical_rows_make_one_cluster():
    model = fit([[2, 5]] * 4, 1)
    assert_array_equal(model.labels_, 0)
    assert_array_equal(model.cluster_centers_, [[2, 5]])


def test_more_clusters_than_rows_is_refused():
    with pytest.raises(ValueError, match="n_clusters=3 is more than n_samples=2"):
        fit(IRIS[:2])


def test_more_clusters_than_distinct_rows_is_refused():
    with pytest.raises(ValueError, match="n_clusters=3 is more than the 2 distinct rows"):
        fit([[0, 1], [2, 3]] * 5)


def test_an_exponent_of_200_clusters_by_the_heaviest_feature():
    # Among 60 features every weight to the power of 200 is below the smallest float.
    rng = np.random.default_rng(0)
    kinds = np.repeat([0, 1, 2], 3)
    X = rng.permuted(np.tile([0, 1, 2, 3, 4, 5, 6, 7, 11.0], (60, 1)), axis=1).T
    X[:, 17] = kinds
    model = fit(X, exponent=200)
    assert model.weights_.max() ** 200 == 0
    assert same_groups(model.labels_, kinds)


@pytest.fixture
def two_valued_then_even():
    return np.column_stack([np.tile([0, 1], 100), np.arange(200)])


def test_an_exponent_that_leaves_too_few_distinct_rows_is_named(two_valued_then_even):
    with pytest.raises(ValueError, match=r"2 rows that differ.*exponent=200"):
        fit(two_valued_then_even, exponent=200)


def test_a_light_feature_converges_beside_a_heavy_one(two_valued_then_even):
    model = fit(two_valued_then_even, 4, exponent=3)
    assert_allclose(np.bincount(model.labels_), 50, atol=1)


@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.uint8])
def test_other_number_types_give_the_float64_result(dtype):
    millimetres = np.round(IRIS * 10)
    model, expected = fit(millimetres.astype(dtype)), fit(millimetres)
    assert_array_equal(model.labels_, expected.labels_)
    assert_allclose(model.cluster_centers_, expected.cluster_centers_)


def test_tiny_values_work_standardised_and_are_refused_raw():
    assert same_groups(fit(IRIS * 1e-200).labels_, fit(IRIS).labels_)
    with pytest.raises(ValueError, match=r"feature 2 spans.*standardize=True"):
        fit(IRIS * 1e-200, standardize=False)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_clusters", 0),
        ("n_clusters", 2.5),
        ("weighting", "gap"),
        ("exponent", -1),
        ("exponent", np.nan),
        ("standardize", "no"),
        ("n_gaps", 0),
        ("n_gaps", "all"),
        ("noise_floors", [1, 1]),
        ("noise_floors", "small"),
        ("noise_floors", [1, 1, 0, 1]),
        ("noise_floors", [1, 1, np.nan, 1]),
        ("n_init", 0),
        ("max_iter", 0),
        ("tol", -1),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name}"):
        WeightedKMeans(**{name: value}).fit(IRIS)
