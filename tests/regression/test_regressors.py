"""The three regressors, on targets and tables as users have them."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.metrics import r2_score

from skfeatnn import (
    BackpropRegressor,
    FeatNNRegressor,
    ScorecardRegressor,
    from_json,
    plot,
)

REGRESSORS = {
    "network": lambda: BackpropRegressor(random_state=0),
    "featnn": lambda: FeatNNRegressor(n_members=3, random_state=0),
    "scorecard": ScorecardRegressor,
}
every = pytest.mark.parametrize("model", REGRESSORS, indirect=True)
on_tables = pytest.mark.parametrize("model", ["featnn", "scorecard"], indirect=True)


@pytest.fixture
def model(request, at_effort):
    return at_effort(REGRESSORS[request.param]())


def draw(n, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 4)), columns=[*"abcd"])
    return (
        X,
        (0.6 * X.a + 0.4 * np.abs(X.b) + 0.5 * ((X.c > 0) & (X.a > 0))).values,
        rng,
    )


X_NEW, SIGNAL_NEW, _ = draw(3000, 1)


@every
@pytest.mark.parametrize(
    ("loss", "mean", "sample"),
    [
        ("squared_error", lambda s: s, lambda rng, m: rng.normal(m, 0.5)),
        ("poisson", lambda s: np.exp(s - 1), lambda rng, m: rng.poisson(m)),
        ("gamma", lambda s: 1e4 * np.exp(s), lambda rng, m: rng.gamma(3, m / 3)),
        ("log_loss", lambda s: expit(2 * s), lambda rng, m: rng.binomial(4, m) / 4),
    ],
)
def test_each_loss_recovers_its_mean(model, loss, mean, sample):
    X, signal, rng = draw(4000)
    predictions = (
        model.set_params(loss=loss).fit(X, sample(rng, mean(signal))).predict(X_NEW)
    )
    assert r2_score(mean(SIGNAL_NEW), predictions) > 0.85
    assert predictions.mean() == pytest.approx(mean(SIGNAL_NEW).mean(), rel=0.06)
    for copy in (from_json(model.to_json()), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict(X_NEW), predictions)
    if hasattr(model, "explain"):
        link = {"squared_error": np.array, "log_loss": logit}.get(loss, np.log)
        assert_allclose(model.explain(X_NEW).sum(axis=1), link(predictions), atol=1e-9)


@every
@pytest.mark.parametrize(("factor", "shift"), [(1e-12, 0), (1e9, 1e12)])
def test_the_targets_scale_does_not_matter(model, factor, shift):
    X, signal, rng = draw(600)
    y = signal + rng.normal(size=600) / 3
    scaled = clone(model).fit(X, factor * y + shift).predict(X_NEW)
    assert r2_score(model.fit(X, y).predict(X_NEW), (scaled - shift) / factor) > 0.999


@every
@pytest.mark.parametrize("wild", [999_999_999, -99_999])
def test_one_wild_target_stands_and_is_named(model, wild):
    X, signal, rng = draw(2000)
    y, weights = signal + rng.normal(size=2000) / 3, np.sign(np.arange(2000))
    y[17] = wild
    with pytest.warns(UserWarning, match=f"y is {wild} in row 17") as caught:
        model.fit(X, y, weights)
    assert len(caught) == 1
    assert weights @ model.predict(X) == pytest.approx(weights @ y, rel=0.01)


@every
def test_a_heavy_tail_keeps_its_mean(model):
    X, signal, rng = draw(6000)
    model.fit(X, np.exp(signal + 1.5 * rng.normal(size=6000) - 1.5**2 / 2))
    assert model.score(X_NEW, np.exp(SIGNAL_NEW)) > 0.5


@every
def test_a_rare_segment_is_not_taken_for_wild(model):
    X, signal, _ = draw(2000)
    X["d"] = np.arange(2000) % 50 == 0
    assert model.fit(X, signal + 100 * X.d).predict(X[X.d]).mean() > 90


@every
@pytest.mark.parametrize("value", [0.0, 7.5])
def test_a_constant_target(model, value):
    assert_allclose(
        model.fit(X_NEW[:80], [value] * 80).predict(X_NEW), value, atol=1e-6
    )


@every
@pytest.mark.parametrize(
    ("loss", "value", "message"),
    [
        ("squared_error", None, "missing values, in 1 rows"),
        ("squared_error", np.inf, "infinity"),
        ("squared_error", "n/a", "needs numbers"),
        ("poisson", -1, "at least 0, but -1"),
        ("gamma", 0, "above 0, but 0"),
        ("log_loss", 1.2, "from 0 to 1, but 1.2"),
        ("huber", 1, "`loss` must be one of"),
    ],
)
def test_a_bad_target_is_refused(model, loss, value, message):
    with pytest.raises(ValueError, match=message):
        model.set_params(loss=loss).fit(X_NEW[:30], [value] + [0.5] * 29)


@pytest.mark.slow
@every
@pytest.mark.parametrize(
    "damage", ["twice", "snapshots", "groups", "amounts", "tiny weights"]
)
def test_repeats_and_weights_do_no_harm(model, damage):
    rng = np.random.default_rng(0)
    X, X_new = rng.normal(size=(2, 800, 10))
    y, options = X[:, 0] + 0.7 * X[:, 1] + 1.5 * rng.normal(size=800), {}
    truth = X_new[:, 0] + 0.7 * X_new[:, 1]
    clean = clone(model).fit(X, y).score(X_new, truth)
    if damage in ("amounts", "tiny weights"):
        amounts = rng.lognormal(9, 0.5, 800).round()
        options["sample_weight"] = (
            amounts if damage == "amounts" else np.full(800, 1e-3)
        )
    else:
        X, y = np.tile(X, (4, 1)), np.tile(y, 4)
        X += (
            rng.normal(size=X.shape)
            * {"twice": 0, "snapshots": 0.02, "groups": 0.2}[damage]
        )
        options["groups"] = None if damage == "twice" else np.arange(3200) % 800
    assert model.fit(X, y, **options).score(X_new, truth) > clean - 0.07


@on_tables
def test_a_messy_table(model, frame, loans):
    X, rng = loans[0], np.random.default_rng(0)
    y = X.months * 10 + X.amount.fillna(0) / 20 + 200 * (X.home == "own")
    model.fit(frame(X[:700]), y[:700] + rng.normal(size=700) * 20)
    assert model.score(frame(X[700:]), y[700:]) > 0.95
    assert_allclose(
        model.predict(X.assign(home=" OWN")), model.predict(X.assign(home="own"))
    )
    assert_allclose(model.predict(X.iloc[0].to_dict()), model.predict(X)[0])
    blank, usual = (
        model.predict(X.assign(months=m)) for m in (None, X.months.median())
    )
    assert np.abs(blank - usual).mean() < 20
    row = X.iloc[[0]].assign(months=59, amount=100, home="rent")
    assert model.reasons(row).reason_1.item().startswith("months = 59")
    assert plot.plot_effects(model)[0].get_xlabel() == "prediction"
    assert plot.plot_explanation(model, row).get_xlabel() == "added to the prediction"


@every
@pytest.mark.filterwarnings("ignore:`monotonic_cst` lets")
def test_monotone_effects(model):
    X, signal, _ = draw(1500)
    model.set_params(monotonic_cst={"b": 1, "a": 1}).fit(X, signal + np.sin(4 * X.a))
    for name in "ab":
        assert (
            model.predict(X.assign(**{name: X[name] + 0.3})) >= model.predict(X) - 1e-9
        ).all()
    assert model.score(X, signal) > 0.5


def test_the_table_is_the_whole_model():
    X, signal, _ = draw(2000)
    model = ScorecardRegressor().fit(X, 100 * signal)
    table = model.table()
    meets = [
        X.eval(
            re.sub(
                r"(\w) is not missing",
                r"\1 == \1",
                re.sub(r"(\w) is missing", r"\1 != \1", c),
            )
        )
        for c in table.condition[1:]
    ]
    assert len(model.interactions_)
    assert_allclose(
        table.effect[0] + table.effect[1:] @ np.array(meets), model.predict(X)
    )
    assert_allclose(
        table["mean"][1:], [100 * pd.Series(signal)[rows].mean() for rows in meets]
    )
    assert model.evaluate(X_NEW, SIGNAL_NEW)["mean"][0] == pytest.approx(
        SIGNAL_NEW.mean()
    )


def test_members_add_up_and_a_conjunction_is_reported():
    X = pd.DataFrame(
        np.random.default_rng(0).integers(2, size=(2000, 8)), columns=[*"abcdefgh"]
    )
    y = 500 + 100 * (X.a & X.b & X.c) + np.random.default_rng(1).normal(size=2000) * 20
    model = FeatNNRegressor(random_state=0).fit(X, y)
    each = [m.network.predict(m.transform(X)) + m.offset(X) for m in model.members_]
    assert_allclose(np.mean(each, axis=0), model.predict(X), rtol=1e-6)
    found = model.constructed_features_.set_index("feature").loc["a and b and c"]
    assert found["mean"] == pytest.approx(600, abs=5)
    assert 20 < found.effect < 120


def test_several_outputs_on_different_scales():
    X, signal, _ = draw(3000)
    Y = np.column_stack([1e-3 * signal, 1e6 + 1e4 * X.d])
    network = BackpropRegressor(random_state=0).fit(X, Y)
    assert r2_score(Y, network.predict(X), multioutput="raw_values").min() > 0.95
    (first, last), (inner, outer) = network.coefs_, network.intercepts_
    assert_allclose(
        np.maximum(X @ first + inner, 0) @ last + outer, network.predict(X), atol=1e-9
    )


def test_a_stream_learns_its_scale_and_survives_one_wild_row():
    X, signal, _ = draw(3000)
    y, network = 5000 + 1000 * signal, BackpropRegressor(random_state=0)
    network.partial_fit(X[:1], y[:1])
    for start in [*range(0, 3000, 100)] * 4:
        network.partial_fit(X[start : start + 100], y[start : start + 100])
    assert network.score(X, y) > 0.9
    with pytest.warns(UserWarning, match="y is 1000000000000 in row 0"):
        network.partial_fit(X[:1], [1e12])
    assert network.score(X, y) > 0.85
