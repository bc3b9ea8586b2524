import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from lego_sorter.clustering import DImpact, WeightedKMeans

both = pytest.mark.parametrize("estimator", [WeightedKMeans(random_state=0), DImpact()], ids=repr)


@pytest.fixture
def frame():
    iris = load_iris(as_frame=True).data
    return iris.set_axis(["a", "b", "c", "d"], axis=1).set_axis(iris.index + 1000)


@parametrize_with_checks(
    [
        WeightedKMeans(),
        WeightedKMeans(weighting="uniform", standardize=False, n_init=2),
        WeightedKMeans(n_gaps="k-1", exponent=2, n_init=2),
        DImpact(),
        DImpact(q=0.2, noise_threshold=0.1, density="den2", attraction="aff4", stop="movement"),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@parametrize_with_checks([WeightedKMeans(weighting="cv", n_init=2)])
def test_cv_fails_only_the_checks_whose_data_has_no_positive_mean(estimator, check):
    try:
        check(estimator)
    except (ValueError, AssertionError) as error:
        assert "needs a mean above zero" in str(error.__cause__ or error)


def test_a_pipeline_equals_its_steps(frame):
    steps = [MinMaxScaler(), DImpact(q=0.1), WeightedKMeans(random_state=0)]
    pipeline = make_pipeline(*map(clone, steps)).set_output(transform="pandas").fit(frame)
    labels = steps[2].fit_predict(steps[1].fit_transform(steps[0].fit_transform(frame)))
    assert_array_equal(pipeline[-1].labels_, labels)
    assert_array_equal(pipeline.predict(frame), labels)
    assert list(pipeline[-1].feature_names_in_) == list(frame)


@pytest.mark.parametrize(
    ("estimator", "columns"),
    [(WeightedKMeans(2), ["weightedkmeans0", "weightedkmeans1"]), (DImpact(), list("abcd"))],
)
def test_pandas_output_keeps_the_index_and_names_the_columns(frame, estimator, columns):
    result = clone(estimator).set_output(transform="pandas").fit_transform(frame)
    assert list(result) == columns
    assert result.index.equals(frame.index)


@both
def test_reordered_columns_are_refused(frame, estimator):
    with pytest.raises(ValueError, match="same order"):
        clone(estimator).fit(frame).transform(frame[["b", "a", "c", "d"]])


@both
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "-inf"), (1e200, "1e.200")])
def test_an_unusable_value_is_named_by_feature_and_row(frame, estimator, value, word):
    fitted = clone(estimator).fit(frame)
    frame.iloc[7, 2] = value
    for method in (clone(estimator).fit, fitted.transform):
        with pytest.raises(ValueError, match=f"feature 'c' is {word} in row 7"):
            method(frame)
    with pytest.raises(ValueError, match=f"feature 2 is {word} in row 7"):
        clone(estimator).fit(frame.to_numpy())


@both
@pytest.mark.parametrize("order", ["C", "F"])
def test_the_input_is_left_as_it_was(frame, estimator, order):
    X = np.array(frame, order=order)
    clone(estimator).fit_transform(X)
    assert_array_equal(X, frame)


def test_it_imports_without_ros_pybullet_or_the_rest_of_the_package():
    script = """
import sys
sys.modules.update(rclpy=None, pybullet=None)
import lego_sorter.clustering
print(*{name.split(".")[1] for name in sys.modules if name.startswith("lego_sorter.")})
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "clustering\n"
