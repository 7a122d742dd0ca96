import sqlite3
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

from skfeatnn import NeuroRuleClassifier, ScorecardClassifier
from skfeatnn.datasets import load_dnf_concept


def fit(X, y, **settings):
    return NeuroRuleClassifier(random_state=0, **settings).fit(X, y)


def run_sql(model, X):
    with sqlite3.connect(":memory:") as database:
        X.to_sql("loans", database, index=False)
        return [
            label
            for (label,) in database.execute(f"SELECT {model.to_sql()} FROM loans")
        ]


@pytest.mark.parametrize("name", ["y1", "y2", "y3"])
def test_three_rules_for_each_concept(name):
    X, X_test, y, y_test = train_test_split(
        *load_dnf_concept(name, return_X_y=True), test_size=0.2, random_state=0
    )
    model = fit(X, y)
    assert (len(model.rules_), model.fidelity_, model.score(X_test, y_test)) == (
        3,
        1,
        1,
    )


def test_the_monks_problems():
    grid = pd.DataFrame(
        product("abc", "abc", "ab", "abc", "abcd", "ab"),
        columns=[f"a{i}" for i in range(1, 7)],
    )
    first = (grid.a1 == grid.a2) | (grid.a5 == "a")
    third = (grid.a5 == "c") & (grid.a4 == "a") | (grid.a5 != "d") & (grid.a2 != "c")
    for labels in (first, third):
        X, X_test, y, y_test = train_test_split(
            grid, labels, test_size=0.2, random_state=0
        )
        assert fit(X, y).score(X_test, y_test) == 1


def test_figures_describe_the_rows_that_each_rule_decides(frame, german):
    X, y = frame(german[0]), german[1].to_numpy()
    weights = np.arange(1000) % 2 + 1
    model = NeuroRuleClassifier(
        max_rules=5, class_weight={"bad": 2}, random_state=0
    ).fit(X, y, weights)
    fired, predicted = model.apply(X), model.predict(X)
    assert 0 < len(model.rules_) == len(model.rules_.to_frame()) <= 5
    for index, rule in enumerate([*model.rules_, model.default_rule_]):
        rows = fired == index
        assert set(predicted[rows]) == {rule.label}
        assert rule.support == pytest.approx(np.average(rows, weights=weights))
        assert rule.precision == pytest.approx(
            np.average(y[rows] == rule.label, weights=weights[rows])
        )
        line = model.to_text().splitlines()[index]
        assert f"[support {rule.support:.1%}, P('bad') = {rule.rate:.1%}]" in line
        assert rule.rate == pytest.approx(model.predict_proba(X)[rows, 0])
    assert model.teacher_ == "scorecard"
    teacher = ScorecardClassifier().fit(X, y, weights).predict_proba(X)
    taught = model.classes_[(teacher * [2, 1]).argmax(axis=1)]
    assert model.fidelity_ == pytest.approx(
        np.average(taught == predicted, weights=weights)
    )
    assert model.predict_proba(X).min() > 0
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_costs_are_honoured(german):
    X, X_test, y, y_test = train_test_split(*german, random_state=0)

    def cost(model):
        return (
            (model.predict(X_test) != y_test) * np.where(y_test == "bad", 5, 1)
        ).mean()

    assert cost(fit(X, y, class_weight={"bad": 5, "good": 1})) < cost(fit(X, y)) - 0.1


@pytest.mark.filterwarnings("ignore:Most values in column")
def test_sql_agrees_on_hostile_text_gaps_and_cuts(loans):
    X, y = loans
    X["home"] = X.home.replace({"own": "o'wn; DROP TABLE loans; --", "rent": 'r"ent\\'})
    X = X.rename(columns={"months": 'mon"ths; --', "home": "ho'me"})
    model = fit(X, np.where(y == "bad", "b'ad;", 'go"od'))
    conditions = [condition for rule in model.rules_ for condition in rule.conditions]
    assert {condition.column.name for condition in conditions} >= set(X) - {"id"}

    probes = [X, X.assign(**{"ho'me": "unheard of"})]
    probes += [X.assign(**{name: None}) for name in X]
    probes += [
        X.assign(**{c.column.name: c.value})
        for c in conditions
        if c.test in (">=", "<")
    ]
    for rows in probes:
        assert run_sql(model, rows) == model.predict(rows).tolist()


@pytest.mark.parametrize("labels", [[0, 1, 2], [1.0, 2.0, 3.0], [True, False, True]])
def test_sql_agrees_for_any_labels(labels):
    X, y = load_iris(return_X_y=True, as_frame=True)
    model = fit(X, np.array(labels)[y])
    assert model.score(X, np.array(labels)[y]) > 0.93
    assert run_sql(model, X) == model.predict(X).tolist()


def test_a_large_table_is_sampled_but_measured_whole(monkeypatch):
    monkeypatch.setattr("skfeatnn._tables.rules.probes._MAX_REAL_ROWS", 500)
    monkeypatch.setattr("skfeatnn._tables.rules.probes._ENOUGH_ROWS", 500)
    X = np.random.default_rng(0).integers(2, size=(9000, 4))
    y = X[:, 0] & X[:, 1]
    (rule,) = fit(X, y).rules_
    assert (str(rule), rule.support) == ("if x0 and x1 then 1", pytest.approx(y.mean()))


def test_nothing_to_learn_gives_only_the_default():
    X = pd.DataFrame({"x": [1] * 90})
    model = fit(X, ["a", "a", "b"] * 30)
    assert model.to_text() == (
        "rule 0: always predict 'a'  [support 100.0%, P('b') = 33.3%]\n"
        "No rule predicts: 'b'"
    )
    assert run_sql(model, X) == ["a"] * 90
