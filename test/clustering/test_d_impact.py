import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs

from lego_sorter.bench.clustering.dense import dense_d_impact
from lego_sorter.clustering import DImpact, pairwise

ATTRACTIONS = ["aff1", "aff2", "aff3", "aff4"]


def noisy(rows=300, n_features=2):
    blobs, _ = make_blobs(rows - rows // 10, n_features=n_features, random_state=1)
    noise = np.random.default_rng(0).uniform(-14, 6, (rows // 10, n_features))
    return np.vstack([blobs, noise])


@pytest.fixture
def small_tiles(monkeypatch):
    """So that a few hundred rows need many tiles, a ragged last one, and threads."""
    monkeypatch.setattr(pairwise, "TILE", 47)


@pytest.mark.parametrize("attraction", ATTRACTIONS)
@pytest.mark.parametrize("density", ["den1", "den2"])
@pytest.mark.parametrize(("n_features", "p", "threshold"), [(1, 2, 0.2), (2, 3, 0), (5, 2, 0.1)])
def test_it_gives_the_dense_forms_result(
    small_tiles, attraction, density, n_features, p, threshold
):
    X = noisy(n_features=n_features)
    settings = {"q": 0.05, "p": p, "n_iter": 3, "noise_threshold": threshold}
    settings |= {"density": density, "attraction": attraction}
    moved, noise, outliers = dense_d_impact(X, **settings)
    model = DImpact(**settings)
    assert_allclose(model.fit_transform(X), moved, atol=1e-9)
    assert_array_equal(model.noise_mask_, noise)
    assert_array_equal(model.outlier_mask_, outliers)


def test_a_step_worked_out_by_hand():
    # The radius is 1. The first two are neighbours, so they are the densest and stay; the
    # last, half as dense, feels the strongest pull and moves half a radius.
    moved = DImpact(q=0.1, n_iter=1).fit_transform([[0], [0.5], [10]])
    assert_allclose(moved, [[0], [0.5], [9.5]])


def test_sparse_data_moves_although_every_density_is_the_highest():
    assert_allclose(DImpact(q=0.1, n_iter=1).fit_transform([[0], [10]]), [[1], [9]])


def test_noise_and_outliers_are_flagged_and_left_where_they_were():
    cluster = np.random.default_rng(0).normal(0, 1, (100, 2))
    X = np.vstack([[[50, 0], [50, 1], [0, 50]], cluster])
    model = DImpact(q=0.1, noise_threshold=0.1)
    moved = model.fit_transform(X)
    assert np.flatnonzero(model.noise_mask_).tolist() == [0, 1]
    assert np.flatnonzero(model.outlier_mask_).tolist() == [2]
    assert_array_equal(moved[:3], X[:3])
    assert_allclose(moved[3:], DImpact(q=0.1).fit_transform(cluster))
    assert model.radius_ == pytest.approx(0.1 * pdist(cluster).max())


def test_clusters_shrink_by_at_most_a_radius_a_step():
    X, kinds = make_blobs(300, centers=[[0, 0], [12, 0]], random_state=0)
    model = DImpact(q=0.03, n_iter=3).fit(X)
    assert np.linalg.norm(model.embedding_ - X, axis=1).max() <= 3 * model.radius_
    for kind in (0, 1):
        assert pdist(model.embedding_[kinds == kind]).mean() < 0.8 * pdist(X[kinds == kind]).mean()


def after_each_step(X, steps):
    return [DImpact(q=0.03, n_iter=n_iter).fit_transform(X) for n_iter in range(steps + 1)]


def test_the_density_rule_stops_at_the_first_step_that_reaches_the_gain():
    X = noisy()
    model = DImpact(q=0.03, n_iter=50, stop="density", density_gain=2.5).fit(X)
    states = after_each_step(X, model.n_iter_)
    counts = np.array([(cdist(state, state) <= model.radius_).sum() for state in states])
    assert counts[:-1].max() < 2.5 * counts[0] <= counts[-1]
    assert_array_equal(model.embedding_, states[-1])


def test_the_movement_rule_stops_after_the_first_step_that_is_much_shorter():
    X = noisy()
    model = DImpact(q=0.03, n_iter=50, stop="movement", movement_drop=0.3).fit(X)
    states = after_each_step(X, model.n_iter_)
    lengths = np.linalg.norm(np.diff(states, axis=0), axis=2).mean(axis=1)
    ratios = lengths[1:] / lengths[:-1]
    assert ratios[-1] <= 0.7 < ratios[:-1].min(initial=1)
    assert_array_equal(model.embedding_, states[-1])


@pytest.mark.parametrize("stop", ["iterations", "density", "movement"])
def test_n_iter_caps_every_stop_rule(stop):
    model = DImpact(n_iter=3, stop=stop, density_gain=1e6, movement_drop=1)
    assert model.fit(noisy()).n_iter_ == 3


def test_the_number_of_threads_changes_no_bit(small_tiles):
    X = noisy()
    assert_array_equal(DImpact(n_jobs=3).fit_transform(X), DImpact(n_jobs=1).fit_transform(X))


def test_the_order_of_rows_and_their_origin_and_unit_do_not_matter(small_tiles):
    X = noisy()
    moved = DImpact(q=0.05).fit_transform(X[::-1] * 1000 + 1e9)
    assert_allclose((moved[::-1] - 1e9) / 1000, DImpact(q=0.05).fit_transform(X), atol=1e-7)


def test_points_exactly_one_radius_apart_are_neighbours():
    model = DImpact(q=0.1).fit(np.linspace(0, 1, 11)[:, None])
    assert_allclose(model.density_ * 3, [2, *[3] * 9, 2])


def test_no_square_matrix_is_held():
    X = noisy(4000)
    tracemalloc.start()
    try:
        DImpact(density="den2", attraction="aff4", n_iter=1, n_jobs=2).fit(X)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(X) ** 2  # bytes: less than even a matrix of booleans


def test_a_new_row_moves_as_its_nearest_fitted_row_did():
    X = noisy()
    model = DImpact(q=0.05).fit(X)
    assert_array_equal(model.transform(X), model.embedding_)
    assert_allclose(model.transform(X + 1e-6), model.embedding_ + 1e-6)


@pytest.mark.parametrize("attraction", ATTRACTIONS)
@pytest.mark.parametrize("density", ["den1", "den2"])
def test_duplicate_rows_stay_together_and_are_not_outliers(density, attraction):
    X = np.vstack([noisy(), [[40, 40]] * 2])
    model = DImpact(density=density, attraction=attraction, noise_threshold=0.01).fit(X)
    assert np.isfinite(model.embedding_).all()
    assert_allclose(model.embedding_[-1], model.embedding_[-2])
    assert not model.outlier_mask_[-2:].any()


@pytest.mark.parametrize("density", ["den1", "den2"])
@pytest.mark.parametrize(("X", "q"), [([[1, 2]], 0.01), ([[1, 2]] * 5, 0.01), ([[0], [3]], 1)])
def test_nothing_moves_when_all_rows_are_neighbours(X, q, density):
    model = DImpact(q=q, density=density, noise_threshold=0.5)
    assert_array_equal(model.fit_transform(X), X)
    assert model.n_iter_ == 0
    assert not (model.noise_mask_ | model.outlier_mask_).any()


def test_a_constant_feature_stays_constant_and_changes_nothing():
    X = noisy()
    moved = DImpact().fit_transform(np.column_stack([X, np.full(len(X), 0.1)]))
    assert_allclose(moved[:, :2], DImpact().fit_transform(X))
    assert_allclose(moved[:, 2], 0.1)


@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.uint8])
def test_other_number_types_give_the_float64_result(dtype):
    X = np.round(noisy() * 5 + 100)
    assert_array_equal(DImpact().fit_transform(X.astype(dtype)), DImpact().fit_transform(X))


def test_a_power_of_200_moves_points_or_is_named():
    X = noisy()
    step = np.linalg.norm(DImpact(p=200, n_iter=1).fit_transform(X) - X, axis=1).max()
    assert 0 < step <= 0.01 * pdist(X).max()
    with pytest.raises(ValueError, match="p=200"):
        DImpact(p=200).fit([[0], [1]])


def test_values_too_small_to_square_are_refused():
    with pytest.raises(ValueError, match="rescale X"):
        DImpact().fit(noisy() * 1e-200)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("q", 0),
        ("q", 1.5),
        ("p", -1),
        ("n_iter", -1),
        ("noise_threshold", 2),
        ("density", "den3"),
        ("attraction", 1),
        ("stop", "never"),
        ("density_gain", 1),
        ("movement_drop", 0),
        ("n_jobs", 0),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        DImpact(**{name: value}).fit(noisy())
