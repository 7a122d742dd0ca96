import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.stats import ks_2samp
from sklearn.metrics import mutual_info_score, roc_auc_score

from skfeatnn import metrics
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


@pytest.mark.parametrize("seed", range(3))
def test_rankings_agree_with_other_tools(seed):
    rng = np.random.default_rng(seed)
    y, weights = rng.random(500) < 0.3, rng.integers(4, size=500)
    scores = (y + rng.normal(size=500)).round(seed)
    auc = roc_auc_score(y, scores, sample_weight=weights)
    assert metrics.gini(y, scores, weights) == pytest.approx(2 * auc - 1)
    assert metrics.gini(
        np.where(y, "bad", "good"), scores, weights, pos_label="bad"
    ) == pytest.approx(2 * auc - 1)
    repeated, ranked = y.repeat(weights), scores.repeat(weights)
    gap = ks_2samp(ranked[repeated], ranked[~repeated]).statistic
    for sign in (1, -1):
        assert metrics.ks_statistic(y, sign * scores, weights) == pytest.approx(gap)
    table = metrics.gains_table(y, scores, weights)
    pd.testing.assert_frame_equal(table, metrics.gains_table(repeated, ranked))
    for band in table.itertuples():
        is_in = (ranked >= band.min_score) & (ranked <= band.max_score)
        assert (band.count, band.events) == (is_in.sum(), repeated[is_in].sum())
        assert band.lift == pytest.approx(repeated[is_in].mean() / repeated.mean())
        assert band.cumulative_gain == pytest.approx(
            (ranked[repeated] >= band.min_score).mean()
        )
    assert table.ks.max() <= gap + 1e-12


def test_amounts_have_a_gini_and_gains_but_no_ks():
    y = np.array([0.0, 1, 2, 7])
    assert metrics.gini(y, y) == 1
    # The gains curve passes through 0.7, 0.8 and 1, where the best has 0.7, 0.9 and 1.
    assert metrics.gini(y, [0, 2, 1, 3]) == pytest.approx(0.25 / 0.275)
    assert metrics.gains_table(y, y, n_bins=2).total.tolist() == [9, 1]
    with pytest.raises(ValueError, match="two classes"):
        metrics.ks_statistic(y, y)
    for labels, scores, message in [
        ([1, 1], [0, 1], "one class"),
        ([0, 1], [0, np.nan], "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            metrics.gini(labels, scores)
