"""SQL gives what Python gives, on real engines."""

import sqlite3
import sys

import numpy as np
import pandas as pd
import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

from skfeatnn import (
    NeuroRuleClassifier,
    ScorecardClassifier,
    ScorecardRegressor,
    ThermometerEncoder,
)

pytestmark = pytest.mark.filterwarnings("ignore:Column .* differ only in case")

MODELS = {
    "rules": lambda **options: NeuroRuleClassifier(random_state=0, **options),
    "scorecard": ScorecardClassifier,
    "sloped": lambda **options: ScorecardClassifier(interpolate=True, **options),
}
LABELS = np.array(["b'ad\\", 'go"od', "fair"])
FITTED = {}


def fitted(kind, seed, mixed_case):
    if (kind, seed) not in FITTED:
        X, score, options, new = mixed_case(seed)
        y = LABELS[pd.qcut(score, 3 if seed % 3 == 0 else 2, labels=False)]
        event = LABELS[0] if seed % 3 else None
        FITTED[kind, seed] = MODELS[kind](event_label=event, **options).fit(X, y), new
    return FITTED[kind, seed]


@pytest.mark.parametrize("kind", MODELS)
@settings(max_examples=3)
@given(seed=st.integers(0, 10**6))
def test_every_output_matches(engine, mixed_case, kind, seed):
    (dialect, ask), (model, X) = engine, fitted(kind, seed, mixed_case)
    expected = {"probability": model.predict_proba(X)[:, 0]}
    if kind == "rules":
        expected["rule"] = model.apply(X)
    elif len(model.classes_) == 2:
        expected["points"] = model.points(X)
    for variant in range(4):
        for named in [dialect] if kind == "sloped" else [None, dialect]:
            for output, values in expected.items():
                sql = model.to_sql(output, named, label=model.classes_[0])
                assert_allclose(
                    np.array(ask(sql, X, variant), float), values, atol=1e-6, rtol=0
                )
            if variant == seed % 4:
                assert (
                    ask(model.to_sql(dialect=named), X, variant)
                    == model.predict(X).tolist()
                )


@pytest.mark.parametrize("seed", range(3))
def test_every_condition_matches(engine, mixed_case, seed):
    X, _, options, new = mixed_case(seed)
    encoder = ThermometerEncoder(n_bins=5, **options).fit(X)
    bits = [*encoder.bits_, *(bit.negate() for bit in encoder.bits_)]
    holds = encoder.transform(new).astype(int)
    sql = " || ".join(f"CASE WHEN {bit.to_sql()} THEN '1' ELSE '0' END" for bit in bits)
    expected = ["".join(map(str, row)) for row in np.hstack([holds, 1 - holds])]
    for variant in range(4):
        assert engine[1](sql, new, variant) == expected


@pytest.mark.parametrize("loss", ["squared_error", "gamma", "log_loss"])
def test_a_regressors_prediction_matches(engine, mixed_case, loss):
    (dialect, ask), (X, score, options, new) = engine, mixed_case(0)
    model = ScorecardRegressor(loss=loss, **options).fit(X, expit(score / 3))
    for named in (None, dialect):
        found = np.array(ask(model.to_sql(dialect=named), new, 0), float)
        assert_allclose(found, model.predict(new), atol=1e-9)


def test_durations(engine):
    dialect, ask = engine
    X = pd.DataFrame({"wait": pd.to_timedelta(np.arange(300) % 30 * 250, "ms")})
    model = ScorecardClassifier().fit(X, X.wait > "3.1s")
    if dialect == "sqlite":
        with pytest.raises(ValueError, match="'wait' holds durations"):
            model.to_sql(dialect=dialect)
        return
    for named in (None, dialect):
        assert ask(model.to_sql("points", named), X, 0) == model.points(X).tolist()


def test_what_predict_refuses_is_never_scored(engine, german):
    (dialect, ask), (X, y) = engine, german
    model = ScorecardClassifier().fit(X, y)
    odd = X[:3].assign(checking_status="unheard of")
    for named in (None, dialect):
        assert ask(model.to_sql(dialect=named), odd, 0) == [None] * 3
    if dialect == "sqlite":
        lacking = X[:3].drop(columns="duration")
        assert ask(model.to_sql(), lacking, 0) == [None] * 3
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            ask(model.to_sql(dialect=dialect), lacking, 0)


def test_a_model_that_reads_nothing(engine):
    X = pd.DataFrame({"x": [1] * 90})
    for model in (NeuroRuleClassifier(), ScorecardClassifier()):
        sql = model.fit(X, [0, 0, 1] * 30).to_sql("probability")
        assert_allclose(
            np.array(engine[1](sql, X, 0), float), model.predict_proba(X)[:, 1]
        )


@pytest.mark.parametrize(
    "dialect", ["spark", "bigquery", "mysql", "snowflake", "tsql", "trino"]
)
def test_names_and_text_survive_in_other_dialects(mixed_case, dialect):
    model, X = fitted("scorecard", 1, mixed_case)
    sql = model.to_sql(dialect=dialect)
    tree = sqlglot.parse_one(f"SELECT {sql} FROM t", dialect)
    assert {column.name for column in tree.find_all(sqlglot.exp.Column)} == set(X)
    texts = {each.this for each in tree.find_all(sqlglot.exp.Literal) if each.is_string}
    assert texts >= set(LABELS[:2])
    assert ("TRUE" in sql or "FALSE" in sql) == (dialect != "tsql")


def test_errors_say_what_to_do(mixed_case, monkeypatch):
    model, _ = fitted("sloped", 3, mixed_case)
    for arguments, message in (
        ({"output": "rule"}, "`output` must be one of"),
        ({"dialect": "excel"}, "`dialect` must be None or one of"),
        ({"output": "probability"}, "give `label`"),
        ({"output": "points"}, "for two classes"),
        ({}, "is a time with a sloped effect"),
    ):
        with pytest.raises(ValueError, match=message):
            model.to_sql(**arguments)
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    with pytest.raises(ModuleNotFoundError, match="pip install sqlglot"):
        model.to_sql(dialect="spark")
    assert fitted("rules", 3, mixed_case)[0].to_sql().startswith("CASE")
