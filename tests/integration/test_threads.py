"""Work that is shared among threads."""

import threading

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal

from skfeatnn import FeatNNClassifier, FeatNNRegressor
from skfeatnn._threads import map_in_threads


@pytest.mark.parametrize("estimator", [FeatNNClassifier, FeatNNRegressor])
def test_fits_and_large_predictions_are_the_same_on_any_number_of_cores(estimator):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40_000, 4))
    y = X[:600, 0] * X[:600, 1] + X[:600, 2] + rng.normal(size=600) > 0
    one, two = (
        estimator(effort="quick", n_jobs=n_jobs, random_state=0).fit(
            X[:600], y * 1, groups=np.arange(600) // 2
        )
        for n_jobs in (1, 2)
    )
    method = "decision_function" if estimator is FeatNNClassifier else "predict"
    found = getattr(two, method)(X)
    assert_array_equal(found, getattr(one, method)(X))
    assert_array_equal(one.feature_importances_, two.feature_importances_)
    # One row takes another path, which has no blocks.
    for row in (0, 2**14 - 1, 2**14, len(X) - 1):
        assert_allclose(getattr(two, method)(X[[row]]), found[row], atol=1e-9)


def test_threads_follow_joblibs_setting_and_keep_the_order():
    def work(number):
        return number, threading.current_thread() is threading.main_thread()

    assert map_in_threads(None, work, range(3)) == [(0, True), (1, True), (2, True)]
    with parallel_config(n_jobs=2):
        assert map_in_threads(None, work, range(3)) == [
            (0, False),
            (1, False),
            (2, False),
        ]


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_in_threads(2, lambda number: 1 / number, [1, 0, 2])
