"""Offsets and exposures, against statsmodels and the same rows in other forms."""

import sqlite3
from contextlib import closing

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.base import clone, is_regressor
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from skfeatnn import (
    FeatNNClassifier,
    FeatNNRegressor,
    ScorecardClassifier,
    ScorecardRegressor,
    from_json,
)
from skfeatnn.plot import plot_effects

CUTS = {"age": [25, 40, 60], "zone": [["a"], ["b"], ["c"]]}
GIVEN = {"cuts": CUTS, "max_interactions": 0}
QUICK = {"effort": "quick", "random_state": 0}


def policies(loss, n=4000, seed=0):
    """Return a table with `years` and a `prior` score, its totals, and true scores."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.integers(18, 80, n), "zone": rng.choice([*"abc"], n)})
    X["years"] = rng.uniform(0.1, 1, n).round(2) + (X.zone == "a")
    X["prior"] = (rng.normal(size=n) / 2 + (X.age < 40) - (X.zone == "b") / 2).round(3)
    score = (
        np.array([0.7, 0.1, -0.3, 0.2])[np.digitize(X.age, CUTS["age"])]
        + 0.4 * (X.zone == "c")
        - 0.5
    )
    mean = X.years * np.exp(score + X.prior)
    y = {
        "poisson": lambda: rng.poisson(mean),
        "gamma": lambda: rng.gamma(2, 500 * mean),
        "tweedie": lambda: rng.gamma(rng.poisson(mean**0.5), 800 * mean**0.5),
        "squared_error": lambda: X.years * (score + X.prior) + rng.normal(size=n),
        "quantile": lambda: X.years * (score + X.prior + rng.normal(size=n)),
        "log_loss": lambda: rng.binomial(9, expit(score + X.prior)) / 9,
        "classes": lambda: rng.random(n) < expit(score + X.prior),
    }[loss]()
    return X, np.asarray(y), score


def model_for(loss, is_card, **settings):
    settings |= {"offset": "prior"} | ({} if is_card else QUICK)
    if loss == "classes":
        return (ScorecardClassifier if is_card else FeatNNClassifier)(
            exclude=["years"], **settings
        )
    settings |= {"exclude": ["years"]} if loss == "log_loss" else {"exposure": "years"}
    return (ScorecardRegressor if is_card else FeatNNRegressor)(loss=loss, **settings)


def predictions(model, X):
    return model.predict(X) if is_regressor(model) else model.predict_proba(X)[:, 1]


FAMILIES = {
    "poisson": sm.families.Poisson(),
    "gamma": sm.families.Gamma(sm.families.links.Log()),
    "tweedie": sm.families.Tweedie(var_power=1.5),
    "classes": sm.families.Binomial(),
}


@pytest.mark.parametrize("loss", FAMILIES)
def test_multipliers_are_those_of_a_glm(loss):
    X, y, _ = policies(loss, 60_000)
    table = model_for(loss, True, **GIVEN).fit(X, y).table().query("count > 0")
    inputs = np.hstack(
        [
            np.eye(4)[np.digitize(X.age, CUTS["age"])],
            pd.get_dummies(X.zone).to_numpy()[:, 1:],
        ]
    )
    exposure = None if loss == "classes" else X.years.to_numpy()
    plain = (
        sm.GLM(y * 1.0, inputs, FAMILIES[loss], X.prior.to_numpy(), exposure)
        .fit()
        .params
    )
    found = np.exp(table.log_odds) if loss == "classes" else table.multiplier
    base, *age, a, b, c = found[:8]
    assert_allclose(
        [*(base * a * np.array(age)), b / a, c / a], np.exp(plain), rtol=0.01
    )


@pytest.fixture(
    scope="module",
    params=[
        (loss, is_card)
        for loss in [*FAMILIES, "squared_error", "quantile", "log_loss"]
        for is_card in (True, False)
    ],
    ids=str,
)
def case(request):
    X, y, _ = policies(request.param[0])
    return model_for(*request.param).fit(X, y), request.param[0]


def test_the_model_learns_what_the_offset_leaves(case):
    (model, loss), (X, _, score) = case, policies(case[1], seed=1)
    parts = model.explain(X)
    assert_allclose(parts.prior, X.prior)
    learned = parts.drop(columns=["prior", "years"]).sum(axis=1)
    assert np.std(learned - score) < 0.5 * score.std()
    assert not model.feature_importances_[2:].any()
    link = {"classes": expit, "log_loss": expit}.get(
        loss, np.exp if loss in FAMILIES else np.positive
    )
    assert_allclose(link(parts.sum(axis=1)), predictions(model, X), atol=1e-9)
    if getattr(model, "exposure", None):
        assert_allclose(
            model.predict(X.assign(years=3 * X.years)), 3 * model.predict(X)
        )
        assert not model.predict(X.assign(years=0)).any()


def test_totals_balance(case):
    model, loss = case
    for seed, each in [
        (0, model),
        (1, model.recalibrated(*policies(loss, seed=1)[:2], slope=True)),
    ]:
        X, y, _ = policies(loss, seed=seed)
        if loss == "quantile":
            assert np.mean(y <= each.predict(X)) == pytest.approx(0.5, abs=0.02)
        else:
            assert predictions(each, X).sum() == pytest.approx(
                y.sum(), abs=1e-3 * np.abs(y).sum()
            )


def test_every_interface_has_them(case):
    (model, loss), (X, y, _) = case, policies(case[1], 50, seed=1)
    expected = predictions(model, X)
    assert_allclose(
        predictions(from_json(model.to_json()), pl.from_pandas(X)), expected
    )
    assert_allclose(predictions(model, X.iloc[0].to_dict()), expected[:1])
    inputs = {
        name: X[[name]].to_numpy(object if name == "zone" else float) for name in X
    }
    found = onnxruntime.InferenceSession(model.to_onnx().SerializeToString()).run(
        None, inputs
    )
    assert_allclose(found[1][:, 1] if loss == "classes" else found[0][:, 0], expected)
    shift = model.monitor(policies(loss)[0].eval("prior = prior + 1")).iloc[:, 1]
    per_unit = -20 / np.log(2) if hasattr(model, "points") else 1
    assert_allclose(shift[["prior", "score"]], per_unit, rtol=0.1)
    assert model.reason_table(X.assign(prior=9), top=1).feature.eq("prior").all()
    assert "prior" in model.to_html(X, y, by="zone")
    assert {ax.get_title() for ax in plot_effects(model)} == {"age", "zone"}
    if hasattr(model, "table"):
        assert (
            model.table()
            .query("feature == 'prior'")
            .condition.item()
            .startswith("added as it is")
        )
        assert_allclose(
            predictions(model.with_points(model.table()), X), expected, rtol=0.06
        )
        sql = model.to_sql("probability" if loss == "classes" else "prediction")
        with closing(sqlite3.connect(":memory:")) as database:
            X.to_sql("t", database)
            assert_allclose(
                np.ravel(database.execute(f"SELECT {sql} FROM t").fetchall()), expected
            )


def test_an_offset_that_says_it_all_leaves_an_empty_card():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(6000, 3)), columns=[*"abc"])
    X["prior"] = X.a + 2 * ((X.b > 0) & (X.c > 0))
    for model, y in [
        (ScorecardClassifier(offset="prior"), rng.random(6000) < expit(X.prior)),
        (
            ScorecardRegressor(offset="prior", loss="poisson"),
            rng.poisson(np.exp(X.prior)),
        ),
    ]:
        assert model.fit(X, y).table().feature.tolist() == ["intercept", "prior"]


def test_points_with_an_offset_follow_the_scale():
    X, y, _ = policies("classes")
    model = model_for("classes", True).fit(X, y)
    assert_allclose(
        model.points(X),
        600 + 20 * np.log2(np.exp(-model.decision_function(X)) / 50),
        atol=2,
    )


@pytest.mark.parametrize(
    "model", [ScorecardRegressor(), FeatNNRegressor(**QUICK)], ids=["card", "featnn"]
)
def test_totals_with_exposure_are_rates_with_weights(model):
    X, y, _ = policies("poisson")
    model = clone(model).set_params(loss="poisson")
    of_totals = clone(model).set_params(exposure="years").fit(X, y)
    of_rates = clone(model).set_params(exclude=["years"]).fit(X, y / X.years, X.years)
    assert_allclose(of_totals.predict(X), of_rates.predict(X) * X.years, rtol=1e-6)


@pytest.mark.parametrize("settings", [GIVEN, {}], ids=["given", "learned"])
@pytest.mark.parametrize("loss", ["poisson", "tweedie"])
def test_policies_and_tariff_cells_give_nearly_one_tariff(loss, settings):
    X, y, _ = policies(loss, 40_000)
    X = X.drop(columns="prior")
    cells = X.assign(y=y).groupby(["age", "zone"], as_index=False).sum()
    model = ScorecardRegressor(loss=loss, exposure="years", **settings)
    of_policies, of_cells = (
        clone(model).fit(*data).predict(X)
        for data in [(X, y), (cells[X.columns], cells.y)]
    )
    assert np.abs(of_cells / of_policies - 1).mean() < 0.02


def test_a_tariffs_table_has_observed_against_expected():
    X, y, _ = policies("tweedie")
    model = model_for("tweedie", True, **GIVEN).fit(X, y)
    later, later_y, _ = policies("tweedie", seed=1)
    for table, rows, totals in [
        (model.table(), X, y),
        (model.evaluate(later, later_y), later, later_y),
    ]:
        sums = (
            rows.assign(n=1, y=totals, fitted=model.predict(rows))
            .groupby("zone")[["n", "years", "y", "fitted"]]
            .sum()
        )
        found = table.query("feature == 'zone'")[:3]
        assert_allclose(found[["count", "exposure", "observed", "expected"]], sums)
        assert_allclose(found["mean"], sums.y / sums.years)
    table = model.table()
    for column, change in [
        ("multiplier", lambda m: 2 * m),
        ("effect", lambda e: e + np.log(2)),
    ]:
        edited = table.copy()
        edited.loc[0, column] = change(table[column][0])
        assert_allclose(
            model.with_points(edited.round(6)).predict(X),
            2 * model.predict(X),
            rtol=1e-5,
        )
    edited.loc[0, "multiplier"] *= 3
    with pytest.raises(ValueError, match="which disagree"):
        model.with_points(edited)


@pytest.mark.parametrize("is_card", [True, False])
def test_a_wrong_value_is_named_by_column_and_row(is_card):
    X, y, _ = policies("poisson", 300)
    y[7], model = 2, model_for("poisson", is_card)
    weights = np.arange(300) > 2
    fitted = clone(model).fit(X, y)
    for name, value, message in [
        ("years", np.nan, "exposure in column 'years' is missing in row 7"),
        ("years", -1, "exposure in column 'years' is -1 in row 7"),
        ("prior", np.nan, "offset in column 'prior' is missing in row 7"),
        ("years", 0, "'years' is 0 in row 7, where y is 2"),
        ("prior", 650, "'prior' is 650 in row 7, but it must be a logarithm"),
    ]:
        wrong = X.assign(**{name: X[name].mask(X.index == 7, value)})
        with pytest.raises(ValueError, match=message):
            model.fit(wrong, y, weights)
        if not value >= 0:
            with pytest.raises(ValueError, match=message):
                fitted.predict(wrong)
            with pytest.raises(ValueError, match=name):
                fitted.predict(wrong.iloc[7].to_dict())
    for settings, error in [
        ({"offset": "absent"}, "X lacks"),
        ({"offset": "zone"}, "numbers"),
        ({"offset": "years"}, "different"),
        ({"offset": y}, "not its values"),
    ]:
        with pytest.raises((ValueError, TypeError), match=error):
            clone(model).set_params(**settings).fit(X, y)
    with pytest.raises(ValueError, match="more than two classes"):
        model_for("classes", is_card).fit(X, y.clip(max=2))


def test_a_row_with_no_exposure_and_no_claim_is_absent():
    X, y, _ = policies("poisson")
    is_empty = (y == 0) & (X.index % 5 == 0)
    model = model_for("poisson", True)
    with_empty = clone(model).fit(
        X.assign(years=X.years.mask(is_empty, 0)), y, groups=X.index
    )
    assert_allclose(
        with_empty.predict(X),
        model.fit(X[~is_empty], y[~is_empty], groups=X.index[~is_empty]).predict(X),
    )


@pytest.mark.parametrize("loss", ["poisson", "classes"])
def test_they_need_no_routing_and_reach_the_rows_to_stop_on(loss):
    (X, y, score), (X_val, y_val, _) = policies(loss), policies(loss, 1000, seed=1)
    assert (
        cross_val_score(make_pipeline(model_for(loss, True)), X, y, cv=2) > 0.4
    ).all()
    parts = model_for(loss, False).fit(X, y, X_val=X_val, y_val=y_val).explain(X)
    assert np.std(parts.age + parts.zone - score) < 0.5 * score.std()
