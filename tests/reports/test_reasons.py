"""Reasons as data, against a plain loop over the explanations."""

import copy

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.base import is_regressor

from skfeatnn import ScorecardClassifier


def explained(model, X):
    """Return each term's push towards the event, the predicted class, or a higher y."""
    if is_regressor(model):
        return model.explain(X).iloc[:, 1:]
    labels = model.predict(X) if len(model.classes_) > 2 else np.full(len(X), "bad")
    parts = [model.explain(X[labels == label], label) for label in set(labels)]
    return pd.concat(parts).loc[X.index].iloc[:, 1:]


@pytest.mark.parametrize("against", ["mean", "best"])
@pytest.mark.parametrize("name", ["scorecard", "scorecard regressor"])
def test_a_cards_reasons_come_from_its_table(fitted, rows, name, against):
    model, (X, y) = fitted(name), rows(name, 1, 40)
    table, expected = model.table()[1:], []
    harm = table.effect if is_regressor(model) else -table.points
    for position, label in enumerate(X.index):
        is_met = model.evaluate(X[position:][:1], y[position:][:1])["count"][1:] > 0
        sizes = []
        for feature, of_term in table.groupby("feature", sort=False):
            met, harms = of_term[is_met[of_term.index]], harm[of_term.index]
            usual = harms @ of_term["count"] / 3000
            usual = usual if is_regressor(model) else round(usual)
            if against == "best":
                usual = min([*harms[of_term["count"] > 0], *[0] * (feature not in X)])
            condition = met.condition.item() if len(met) else f"not ({feature})"
            sizes.append((harm[met.index].sum() - usual, feature, condition))
        ranked = sorted(
            (each for each in sizes if each[0] > 1e-9), key=lambda each: -each[0]
        )
        expected += [
            (label, rank, f, c, size) for rank, (size, f, c) in enumerate(ranked[:3], 1)
        ]
    found = model.reason_table(X, top=3, against=against)
    assert [row[:4] for row in found.itertuples(index=False)] == [
        row[:4] for row in expected
    ]
    assert_allclose(found.iloc[:, 4], [row[4] for row in expected])
    assert found.columns[4] == ("effect" if is_regressor(model) else "points_lost")


@pytest.mark.parametrize("name", ["featnn", "featnn of classes", "featnn regressor"])
def test_an_ensembles_reasons_are_its_largest_parts(fitted, rows, name):
    model, (X, _) = fitted(name), rows(name, 1, 200)
    parts = explained(model, X).stack()
    expected = parts[parts > 1e-6].sort_values(ascending=False).groupby(level=0).head(2)
    found = (
        model.reason_table(X, top=2)
        .astype({"feature": str})
        .set_index(["row", "feature"])
    )
    assert_allclose(found.effect.sort_index(), expected.sort_index())
    of_home = found.xs("home", level=1).condition
    assert (of_home.astype(str) == "home = " + X.home[of_home.index]).all()
    best = (
        model.reason_table(X, top=9, against="best")
        .astype({"feature": str})
        .set_index(["row", "feature"])
    )
    assert (best.effect[found.index] > found.effect).all()


def test_a_sloped_cards_reasons_follow_the_slope(fitted, rows):
    model, (X, _) = fitted("sloped"), rows("sloped", 1, 200)
    found = model.reason_table(X, top=9).query("feature == 'debt'")
    expected = explained(model, X).debt[found.row] * 20 / np.log(2)
    assert_allclose(found.points_lost, expected, atol=1)
    assert found.points_lost.nunique() > 30


def test_a_rules_reasons_are_its_conditions(fitted, rows):
    model, (X, _) = fitted("rules"), rows("rules", 0)
    found, sentences = model.reason_table(X), model.reasons(X)
    log_odds = pd.Series(-model.decision_function(X), X.index)
    assert set(found.row) == set(X.index[log_odds > log_odds.mean()])
    assert_allclose(found.effect, log_odds[found.row] - log_odds.mean(), atol=1e-6)
    for line in found[::50].itertuples():
        assert sentences.loc[line.row].iloc[line.rank - 1].startswith(line.feature)
    best = model.reason_table(X, against="best")
    assert_allclose(best.effect, log_odds[best.row] - log_odds.min(), atol=1e-6)


def test_codes_and_containers(fitted, rows, name):
    model, (X, _) = copy.copy(fitted(name)), rows(name, 1, 60)
    found = model.set_params(reason_codes={"debt": "R01", 1: 7}).reason_table(X)
    codes = [
        {"debt": "R01", "age": 7}.get(feature, feature) for feature in found.feature
    ]
    assert found.code.tolist() == codes
    assert "R01" in codes
    expected = model.reason_table(X.reset_index(drop=True))
    for other in (pl.from_pandas(X), X.to_dict("records")):
        pd.testing.assert_frame_equal(model.reason_table(other), expected)
    with pytest.warns(UserWarning, match="Did you mean 'insured'"):
        model.set_params(reason_codes={"insurd": "R02"}).reason_table(X)
    with pytest.raises(ValueError, match="`against` must be"):
        model.reason_table(X, against="worst")


def test_equal_reasons_keep_the_cards_order_and_a_flat_card_has_none():
    X = pd.DataFrame({"b": [0, 1, 0, 1] * 99, "a": [0, 0, 1, 1] * 99})
    card = ScorecardClassifier(cuts={"a": [1], "b": [1]}, max_interactions=0).fit(
        X, X.a & X.b
    )
    assert card.reason_table(X[3:4]).feature.tolist() == ["b", "a"]
    flat = ScorecardClassifier().fit(X[["a"]], X.b)
    assert flat.reason_table(X[["a"]]).shape == (0, 6)
    assert flat.reasons(X[["a"]]).isna().all(axis=None)
