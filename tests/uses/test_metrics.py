import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import mutual_info_score

from skfeatnn.datasets import load_dnf_concept, load_toy_credit
from skfeatnn.metrics import concept_dispersion, entropy, gain_ratio, information_gain


def test_measures_match_scipy_and_scikit_learn(frame):
    X, y = load_toy_credit(return_X_y=True)
    gains = np.array([mutual_info_score(X[name], y) for name in X]) / np.log(2)
    splits = [stats.entropy(X[name].value_counts(), base=2) for name in X]
    assert entropy(y) == pytest.approx(1.531, abs=5e-4)
    assert_allclose(information_gain(frame(X), y), gains)
    assert_allclose(gain_ratio(frame(X), y), gains / splits)
    assert concept_dispersion(frame(X), y) == pytest.approx(entropy(y) - gains.mean())


def test_bits_are_taken_as_they_are():
    X, y = load_dnf_concept("y1", return_X_y=True)
    assert_allclose(
        information_gain(X, y),
        [mutual_info_score(X[name], y) / np.log(2) for name in X],
        atol=1e-12,
    )


def test_weights_and_a_single_class():
    assert entropy(["a", "b", "c"], sample_weight=[3, 3, 0]) == 1
    assert entropy(["a", "a"]) == 0
    assert information_gain(
        [["p"], ["q"], ["p"]], [0, 1, 1], sample_weight=[1, 1, 0]
    ).tolist() == [1]
    assert information_gain([[1.0], [2.0], [3.0]], [0, 0, 0]).tolist() == [0]
