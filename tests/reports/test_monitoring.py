"""Stability without labels, and recalibration with them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from sklearn.base import clone, is_regressor

from skfeatnn import NeuroRuleClassifier, ScorecardClassifier, from_json
from skfeatnn.metrics import population_stability


def raw_scores(model, X):
    if is_regressor(model):
        return np.log(model.predict(X)) if model.loss == "poisson" else model.predict(X)
    return model.decision_function(X) * (-1 if len(model.classes_) == 2 else 1)


def test_the_training_rows_have_not_moved(fitted, rows, name):
    report = fitted(name).monitor(rows(name, 0)[0])
    assert report.index[-1] == "score"
    assert_allclose(report[:-1], 0, atol=1e-9)
    assert_allclose(report[-1:], 0, atol=2e-3)


def test_a_shift_is_found_and_explained(fitted, rows, name):
    model, before, after = fitted(name), rows(name, 0)[0], rows(name, 1, older=15)[0]
    report = model.monitor(after)
    score = model.points if "points_shift" in report else lambda X: raw_scores(model, X)
    moved = score(after).mean(axis=0) - score(before).mean(axis=0)
    assert_allclose(report.iloc[-1, 1:], moved, atol=2e-3)
    if "featnn" not in name:
        assert_allclose(report.iloc[:-1, 1:].sum(), moved)
    if "rules" not in name:
        assert report.psi.idxmax() == "age"
        assert report.psi["home"] < 0.02
    assert "age" in report.psi[:-1].idxmax() or "rules" in name


def test_the_index_is_the_textbook_one(fitted, rows):
    model, before, (after, y) = (
        fitted("scorecard"),
        rows("", 0)[0],
        rows("", 1, older=5),
    )
    report = model.monitor(after)
    then, now = (
        t["count"][t.feature == "debt"] / 3000
        for t in (model.table(), model.evaluate(after, y))
    )
    assert report.psi["debt"] == pytest.approx((now - then) @ np.log(now / then))
    scores = map(model.decision_function, (before, after))
    assert report.psi["score"] == pytest.approx(
        population_stability(*scores)[0], abs=2e-3
    )
    weights = np.arange(3000) % 3
    pd.testing.assert_frame_equal(
        model.monitor(after, weights),
        model.monitor(after.iloc[np.arange(3000).repeat(weights)]),
    )


@pytest.mark.parametrize("slope", [False, True])
def test_recalibrated_predictions_add_up(fitted, rows, name, slope):
    model, (X, y) = fitted(name), rows(name, 1, level=-1, slope=0.6)
    before, weights = raw_scores(model, X), 1 + np.arange(len(X)) % 3
    new = from_json(model.recalibrated(X, y, weights, slope=slope).to_json())
    assert_array_equal(raw_scores(model, X), before)
    if is_regressor(model):
        assert weights @ new.predict(X) == pytest.approx(weights @ y)
    else:
        assert_allclose(
            weights @ new.predict_proba(X),
            weights @ (y[:, None] == new.classes_),
            rtol=1e-3,
        )
        assert_array_equal(
            new.predict(X), new.classes_[new.predict_proba(X).argmax(axis=1)]
        )
    if before.ndim == 1:
        family = (
            sm.families.Poisson()
            if "counts" in name
            else None
            if is_regressor(model)
            else sm.families.Binomial()
        )
        inputs = sm.add_constant(before) if slope else np.ones(len(X))
        plain = sm.GLM(
            np.asarray(y if is_regressor(model) else y == "bad", float),
            inputs,
            family,
            before * (not slope),
            freq_weights=weights,
        ).fit()
        assert_allclose(raw_scores(new, X), plain.predict(which="linear"), atol=1e-3)
    if "rules" not in name:
        label = [] if is_regressor(model) else [model.classes_[1]]
        score = raw_scores(new, X) if is_regressor(model) else new.decision_function(X)
        assert_allclose(
            new.explain(X, *label).sum(axis=1), score[:, 1] if score.ndim > 1 else score
        )
    assert_allclose(new.monitor(rows(name, 0)[0]), 0, atol=2e-3)


@pytest.mark.parametrize("name", ["scorecard", "featnn", "rules"])
def test_an_event_rate_undoes_oversampling(fitted, rows, name):
    model, (X, y) = fitted(name), rows(name, 0)
    new = model.recalibrated(event_rate=0.03)
    shift = logit(0.03) - logit(np.mean(y == "bad"))
    for each in (new, model.recalibrated(event_rate=0.5).recalibrated(event_rate=0.03)):
        assert_allclose(raw_scores(each, X), raw_scores(model, X) + shift)
    if name == "scorecard":
        assert_allclose(
            new.points(X) - model.points(X), -shift * 20 / np.log(2), atol=1
        )
    if name == "rules":
        assert_allclose(
            [rule.precision for rule in new.rules_], new.evaluate(X, y).precision[:-1]
        )
        assert new.to_sql("probability") != model.to_sql("probability")


def test_an_event_rate_undoes_class_weights_and_keeps_a_rules_costs(rows):
    X, y = rows("", 0)
    rate = np.mean(y == "bad")
    weighted = ScorecardClassifier(class_weight={"bad": 8, "good": 1}).fit(X, y)
    assert weighted.recalibrated(event_rate=rate).predict_proba(X)[
        :, 0
    ].mean() == pytest.approx(rate, abs=0.01)
    rules = NeuroRuleClassifier(class_weight={"bad": 8, "good": 1}, random_state=0).fit(
        X, y
    )
    new = rules.recalibrated(event_rate=0.05)
    assert_array_equal(new.predict(X) == "bad", new.predict_proba(X)[:, 0] > 1 / 9)


def test_what_cannot_be_recalibrated_is_refused(fitted, rows):
    model, (X, y) = fitted("scorecard"), rows("", 1)
    for options, message in [
        ({}, "Give X and y"),
        ({"X": X, "y": y, "event_rate": 0.1}, "Give X and y"),
        ({"event_rate": 0.1, "slope": True}, "Give X and y"),
        ({"event_rate": 3}, "event_rate"),
        ({"X": X[y == "bad"], "y": y[y == "bad"]}, r"no row of \['good'\]"),
        (
            {"X": X, "y": np.where(y == "bad", "good", "bad"), "slope": True},
            "No slope fits",
        ),
        ({"X": X, "y": model.predict(X), "slope": True}, "No slope fits"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.recalibrated(**options)
    for name in ("scorecard regressor", "scorecard of classes"):
        with pytest.raises(ValueError, match=r"classifier|two classes"):
            fitted(name).recalibrated(event_rate=0.1)
    assert not hasattr(clone(model.recalibrated(X, y)), "classes_")
