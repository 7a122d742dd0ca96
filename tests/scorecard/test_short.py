"""Short cards: their limits, and how their columns and rows are chosen."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine

from skfeatnn import (
    BackpropClassifier,
    FeatNNClassifier,
    NeuroRuleClassifier,
    ScorecardClassifier,
    ScorecardRegressor,
)
from skfeatnn._additive.merging import _Runs


def portfolio(seed, n=6000):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 8)), columns=[*"abcdefgh"])
    X["b"] = X.a + 0.5 * X.b
    X["job"] = rng.choice(
        [f"job {i}" for i in range(30)], n, p=rng.dirichlet(np.ones(30))
    )
    X["grade"] = pd.Categorical.from_codes(
        rng.integers(7, size=n), [*"ABCDEFG"], ordered=True
    )
    of_job = dict(zip(sorted(set(X.job)), rng.normal(size=30), strict=False))
    score = (
        1.5 * X.a - 0.7 * X.b + X.c**2 / 2 + 0.6 * X.d + 0.4 * X.e + X.job.map(of_job)
    )
    score += X.grade.cat.codes / 3 + 1.5 * ((X.d > 0) & (X.e > 0.3)) + 3 * (X.f > 2.2)
    X["d"] = X.d.mask(rng.random(n) < 0.02)
    return X, score + rng.logistic(size=n) - 3


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", [ScorecardClassifier, ScorecardRegressor])
def test_every_limit_holds(kind, seed):
    X, score = portfolio(seed)
    n_columns, n_bins, share = [(3, 2, 0.2), (5, 4, 0.05), (9, 3, 0.1), (6, 5, 0.03)][
        seed
    ]
    weights = np.random.default_rng(seed).integers(1, 4, len(X))
    model = kind(
        max_features=n_columns,
        max_bins=n_bins,
        min_bin_size=share,
        monotonic_cst="auto" if seed % 2 else None,
        interpolate=seed == 3,
    ).fit(X, score > 0 if kind is ScorecardClassifier else score, weights)
    table = model.table()[1:]
    assert 2 <= np.count_nonzero(model.feature_importances_) <= n_columns
    assert len(set(table.feature) & set(X)) <= n_columns
    rows = table[(table["count"] > 0) & ~table.condition.str.endswith("is missing")]
    assert rows.feature.value_counts().max() <= n_bins
    assert rows["count"].min() >= share * weights.sum()
    assert not table.is_reversed.any()


def test_a_column_whose_effect_goes_against_its_rates_is_left_out():
    X, score = portfolio(0)
    whole = ScorecardClassifier().fit(X, score > 0).table()
    assert whole.is_reversed[whole.feature == "b"].all()
    short = ScorecardClassifier(max_features=20).fit(X, score > 0).table()
    assert "b" not in set(short.feature)
    for _, rows in short[1:].dropna(subset="woe").groupby("feature"):
        assert (rows["count"] * rows.points * rows.woe).sum() >= 0


def test_columns_are_chosen_for_what_they_add():
    rng = np.random.default_rng(0)
    strong, weak = rng.normal(size=(2, 5000))
    X = pd.DataFrame(
        {f"copy {i}": strong + 0.1 * rng.normal(size=5000) for i in range(6)}
    )
    y = 2 * strong + 0.6 * weak + rng.logistic(size=5000) > 0
    table = ScorecardClassifier(max_features=2).fit(X.assign(weak=weak), y).table()
    assert "weak" in set(table.feature)
    assert table.feature[table.feature.isin(X.columns)].nunique() == 1


def test_the_few_cuts_go_where_the_effect_changes():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.integers(100, size=20_000)})
    y = (
        2 * (X.x >= 20)
        + 0.2 * (X.x >= 50)
        + 2 * (X.x >= 90)
        + rng.logistic(size=len(X))
        > 2
    )
    assert ScorecardClassifier(max_bins=3).fit(X, y).get_bins()["cuts"] == {
        "x": [20, 90]
    }
    cuts = (
        ScorecardClassifier(max_bins=3, min_bin_size=0.15)
        .fit(X, y)
        .get_bins()["cuts"]["x"]
    )
    assert cuts[0] == 20
    assert 80 <= cuts[1] <= 85


@pytest.mark.parametrize("seed", range(5))
def test_runs_are_the_best_of_all_that_are_allowed(seed):
    rng = np.random.default_rng(seed)
    effects, weights, sizes = rng.normal(size=(3, 9, 1))
    weights, sizes = np.exp(weights), np.abs(sizes[:, 0]) / 1.5
    runs = _Runs(effects, weights)
    runs.forbid_small(sizes)

    def cost(rows):
        if np.bincount(rows, sizes).min() < 1:
            return np.inf
        means = np.bincount(rows, (weights * effects)[:, 0]) / np.bincount(
            rows, weights[:, 0]
        )
        return weights[:, 0] @ (effects[:, 0] - means[rows]) ** 2 / 2 + 0.1 * rows.max()

    every = (np.cumsum([0, *steps]) for steps in itertools.product([0, 1], repeat=8))
    assert cost(runs.best(0.1, 3)) == pytest.approx(
        min(cost(r) for r in every if r.max() < 3)
    )


def test_given_cuts_stay_on_a_short_card():
    X, score = portfolio(1)
    cuts = {"a": [-2, -1, 0, 1, 2], "g": [0]}
    model = ScorecardClassifier(cuts=cuts, max_features=3, max_bins=2).fit(X, score > 0)
    assert model.get_bins()["cuts"]["a"] == cuts["a"]
    assert "g" not in set(model.table().feature)


def test_many_classes_and_no_signal():
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = ScorecardClassifier(max_features=3, max_bins=3).fit(X, y)
    assert np.count_nonzero(model.feature_importances_) == 3
    assert model.score(X, y) > 0.9
    noise = np.random.default_rng(0).random(len(X)) < 0.3
    assert len(ScorecardClassifier(max_features=3).fit(X[["ash"]], noise).table()) == 1


@pytest.mark.parametrize(
    "kind", [ScorecardClassifier, FeatNNClassifier, NeuroRuleClassifier]
)
def test_auto_takes_each_direction_from_the_data(kind, seeded):
    X, score = portfolio(2, 2500)
    model = seeded(kind(monotonic_cst="auto")).fit(X, score > 0)
    assert model.monotonic_cst_.keys() == set(X) - {"job"}
    # Alone, b rises with the event. Beside a, it falls.
    assert {"a": 1, "b": -1, "d": 1, "grade": 1}.items() <= model.monotonic_cst_.items()
    for name in "abc":
        grid = X.loc[X.index[:20].repeat(30)].assign(
            **{name: np.tile(np.linspace(-3, 3, 30), 20)}
        )
        steps = np.diff(model.decision_function(grid).reshape(20, 30))
        assert (model.monotonic_cst_[name] * steps >= -1e-9).all()


def test_auto_for_one_column_is_the_same_as_naming_its_direction():
    X, score = portfolio(3)
    auto = ScorecardRegressor(monotonic_cst={"e": "auto", "a": 1}).fit(
        X, -score + 3 * X.a
    )
    named = ScorecardRegressor(monotonic_cst={"e": "falls", "a": 1}).fit(
        X, -score + 3 * X.a
    )
    assert_array_equal(auto.predict(X), named.predict(X))
    with pytest.raises(ValueError, match="'job', which has no order"):
        ScorecardRegressor(monotonic_cst={"job": "auto"}).fit(X, score)
    with pytest.raises(ValueError, match="monotonic_cst"):
        BackpropClassifier(monotonic_cst="auto").fit(X[["a"]], score > 0)


@pytest.mark.parametrize(
    "setting",
    [{"max_features": 0}, {"max_bins": 1}, {"min_bin_size": 5}, {"fixed_rows": "yes"}],
)
def test_a_wrong_limit_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        ScorecardClassifier(**setting).fit([[0], [1]], [0, 1])
