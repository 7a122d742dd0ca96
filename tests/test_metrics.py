import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import mutual_info_score

from skfeatnn.datasets import load_dnf_concept, load_toy_credit
from skfeatnn.metrics import (
    concept_dispersion,
    entropy,
    gain_ratio,
    information_gain,
    information_value,
    population_stability,
)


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


def divergence_by_pandas(bins, sides):
    first, second = pd.crosstab(bins, sides, normalize="columns").to_numpy().T
    return ((first - second) * np.log(first / second)).sum()


def test_information_value_is_the_textbooks(frame, german):
    X, y = german
    X = X.select_dtypes("category").assign(
        score=np.random.default_rng(0).random(1000) + (y == "bad") / 20
    )
    bins = X.assign(score=pd.qcut(X.score, 10))
    expected = [divergence_by_pandas(bins[name], y) for name in X]
    assert_allclose(information_value(frame(X), y), expected)
    with pytest.raises(ValueError, match="two classes"):
        information_value(*load_toy_credit(return_X_y=True))


def test_information_value_counts_gaps_and_not_identifiers(loans):
    X, y = loans
    gaps = np.where((y == "bad") ^ (np.arange(len(y)) % 5 == 0), np.nan, 1)
    values = information_value(X[["id"]].assign(gaps=gaps), y)
    assert_allclose(values, [0, divergence_by_pandas(np.isnan(gaps), y)])


def test_population_stability_is_the_textbooks(frame):
    rng = np.random.default_rng(0)
    before = pd.DataFrame({"a": np.arange(1000.0), "b": rng.choice([*"xy"], 1000)})
    after = pd.DataFrame(
        {
            "b": rng.choice([*"xyy"], 500),
            "a": rng.integers(300, size=(4, 500)).sum(0) // 100 * 100.0,
        }
    )
    after.loc[:9, "a"] = np.arange(10) * 100.0 + 50
    after["a"] += 50 * (after.a % 100 == 0)
    both, sides = pd.concat([before, after], ignore_index=True), np.arange(1500) < 1000
    expected = [
        divergence_by_pandas(bins, sides)
        for bins in (both.a.clip(0, 999) // 100, both.b)
    ]
    assert_allclose(population_stability(frame(before), frame(after)), expected)
    assert_allclose(population_stability(before.a, after.a.to_numpy()), expected[:1])
    assert not population_stability(before, before).any()
    with pytest.raises(ValueError, match="has the columns"):
        population_stability(before, after[["a"]])


@pytest.mark.parametrize("new", ["z", None])
def test_new_levels_and_gaps_are_a_shift(new):
    assert 1 < population_stability(["x", "y"] * 100, ["x", "y", new] * 100)[0] < 3
