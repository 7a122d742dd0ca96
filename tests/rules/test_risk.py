"""Rules as segments of risk: their ranking, rates, reasons and reports."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from skfeatnn import NeuroRuleClassifier
from skfeatnn.datasets import make_parity


def fit(X, y, **settings):
    return NeuroRuleClassifier(**{"random_state": 0} | settings).fit(X, y)


def rare_defaults(seed, n):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 6))
    return X, 1 * (rng.random(n) < expit(-3.8 + X[:, 0] + 0.6 * X[:, 1]))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_rare_defaults_are_ranked_and_class_weights_move_only_labels(seed):
    X, y = rare_defaults(seed, 5000)
    X_test, y_test = rare_defaults(100, 50_000)
    plain, weighted = (fit(X, y, class_weight=w) for w in (None, "balanced"))
    risk = plain.predict_proba(X_test)[:, 1]
    theirs = roc_auc_score(y_test, plain.network_proba(X_test)[:, 1])
    assert roc_auc_score(y_test, risk) > theirs - 0.03
    columns = [c.column.position for rule in plain.rules_ for c in rule.conditions]
    assert np.mean(np.array(columns) > 1) < 0.1
    assert_array_equal(weighted.predict_proba(X_test)[:, 1], risk)
    assert_array_equal(weighted.predict(X_test), risk > y.mean())
    measured = plain.evaluate(X_test, y_test)
    assert measured.support @ (measured.rate - measured.event_rate).abs() < 0.015


def test_seeds_agree(german):
    one, other = (fit(*german, random_state=s).predict(german[0]) for s in (1, 2))
    assert np.mean(one != other) <= 0.03


def test_the_network_teaches_only_what_a_scorecard_cannot(german):
    assert fit(*german).teacher_ == "scorecard"
    assert fit(*make_parity(random_state=0)).teacher_ == "network"


def test_evaluate_counts_other_rows(german):
    X, y = german
    model = fit(X[:700], y[:700])
    by_rule = (y[700:] == "bad").groupby(model.apply(X[700:]))
    table = model.evaluate(X[700:], y[700:]).loc[by_rule.size().index]
    assert_allclose(table.support, by_rule.size() / 300)
    assert_allclose(table.event_rate, by_rule.mean())


def test_a_row_that_meets_no_rule_gets_its_nearest_miss():
    X = pd.DataFrame(
        np.random.default_rng(0).integers(10, size=(3000, 4)), columns=[*"abcd"]
    )
    is_good = (X.a >= 4) & (X.b >= 4) & (X.c >= 4) | (X.d >= 7) & (X.a < 2)
    model = fit(X, np.where(is_good, "good", "bad"), event_label="bad")
    refused = X[model.apply(X) == len(model.rules_)]
    assert model.reasons(X).reason_1.notna().all()
    assert len(refused)
    for row, reasons in zip(
        refused[:50].to_dict("records"), model.reasons(refused[:50]).values, strict=True
    ):
        for text in filter(None, reasons):
            value, missed = text.split(" (rule")[0].split(": misses ")
            assert value == f"{value[0]} = {row[value[0]]}"
            assert not eval(missed, {}, row)
    close = model.reasons({"a": 9, "b": 3, "c": 9, "d": 0}).reason_1[0]
    assert close.startswith("b = 3: m")


def test_a_set_of_levels_is_one_condition():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"job": rng.choice([*"abcdefghijkl"], 2000)})
    y = X.job.isin([*"bdfhj"])
    assert fit(X, y, max_rules=1).score(X, y) == 1


@pytest.mark.slow
def test_blended_rows_help_on_a_small_table(monkeypatch):
    def mean_auc():
        rng, scores = np.random.default_rng(0), []
        for _ in range(6):
            X = rng.normal(size=(5150, 6))
            y = X[:, :4].sum(axis=1) + rng.logistic(size=5150) > 0
            risk = fit(X[:150], y[:150]).predict_proba(X[150:])[:, 1]
            scores.append(roc_auc_score(y[150:], risk))
        return np.mean(scores)

    blended = mean_auc()
    monkeypatch.setattr("skfeatnn._tables.rules.probes._ENOUGH_ROWS", 0)
    assert blended > mean_auc() + 0.005


def test_text_stays_text_in_a_notebook():
    X = pd.DataFrame({"<b>": ["<script>", "plain"] * 50})
    model = fit(X, [1, 0] * 50)
    for shown in (model, model.rules_):
        assert "&lt;b&gt;" in shown._repr_html_()
        assert "<script>" not in shown._repr_html_()
    assert repr(model.rules_).startswith("rule 0: if <b> == '<script>' then predict 1")


def test_more_classes_than_rules_can_name():
    X = np.arange(300)[:, None] % 5
    with pytest.warns(UserWarning, match="5 classes, but max_rules=2"):
        model = fit(X, X[:, 0], max_rules=2)
    assert "No rule predicts" in model.to_text()
