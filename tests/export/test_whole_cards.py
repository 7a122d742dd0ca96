"""A card's points, prediction and reasons, from a query, PMML and ONNX."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.base import is_regressor

from skfeatnn import ScorecardClassifier, ScorecardRegressor

pytestmark = pytest.mark.filterwarnings("ignore:Column .* differ only in case")

LOSSES = ["squared_error", "poisson", "gamma", "tweedie", "quantile", "log_loss"]
KINDS = ["plain", "sloped", "edited", "recalibrated", "offset", *LOSSES]
CARDS = {}


@pytest.fixture(params=KINDS)
def card(request, mixed_case):
    """Return a card and new rows. Each kind has its own seed."""
    if (kind := request.param) not in CARDS:
        CARDS[kind] = fit(kind, *mixed_case(KINDS.index(kind), False, "mysql"))
    return CARDS[kind]


def fit(kind, X, score, options, new):
    rng = np.random.default_rng(0)
    X, new = (
        each.assign(prior=rng.normal(size=len(each)), years=rng.random(len(each)))
        for each in (X, new[:150])
    )
    options["reason_codes"] = {"grade": "R'1", "rate": "R'1" if len(kind) % 2 else "5%"}
    options["cuts"] = {"grade": ["mid"]}
    if kind in LOSSES:
        options |= {"offset": "prior"} if kind in ("poisson", "log_loss") else {}
        options |= {} if kind == "log_loss" else {"exposure": "years"}
        return ScorecardRegressor(loss=kind, **options).fit(X, expit(score / 3)), new
    options |= {
        "interpolate": kind == "sloped",
        "offset": "prior" if kind == "offset" else None,
    }
    y = score > np.median(score)
    model = ScorecardClassifier(event_label=kind != "recalibrated", **options).fit(X, y)
    if kind == "edited":
        # Coarse points make many ties.
        model = model.with_points(
            model.table().assign(points=lambda t: t.points // 25 * 25)
        )
    return model.recalibrated(
        X[:300], y[:300] | (X.prior[:300] > 1), slope=True
    ) if kind == "recalibrated" else model, new


def assert_matches(found, model, X, top, against):
    if is_regressor(model):
        assert_allclose(found.prediction.astype(float), model.predict(X), atol=1e-9)
    else:
        assert_allclose(found.points.astype(float), model.points(X), atol=1e-9)
        assert_allclose(
            found.probability.astype(float),
            model.predict_proba(X)[:, int(model.event_label_)],
            atol=1e-9,
        )
    reasons = (
        model.reason_table(X, top, against)
        .astype({"code": object})
        .pivot(index="row", columns="rank", values="code")
    )
    expected = (
        reasons.reindex(X.index, columns=range(1, top + 1))
        .astype(object)
        .fillna("none")
    )
    codes = found[[f"reason_{rank}" for rank in expected]].astype(object).fillna("none")
    assert codes.to_numpy().tolist() == expected.to_numpy().tolist()


def test_a_query_matches(engine, card):
    model, X = card
    for dialect, (top, against) in zip(
        engine.dialects[::-1], [(4, "mean"), (2, "best")], strict=False
    ):
        found = engine.query(
            model.to_sql_query("t", dialect, top, against=against),
            X.assign(id=X.index),
            2,
        )
        assert found.columns[: X.shape[1] + 1].tolist() == [*X, "id"]
        assert_matches(found.sort_values("id"), model, X, top, against)
        sql = model.to_sql("prediction" if is_regressor(model) else "points", dialect)
        expected = model.predict(X) if is_regressor(model) else model.points(X)
        assert_allclose(np.array(engine.ask(sql, X, 2), float), expected, atol=1e-9)


@pytest.mark.parametrize(("top", "against"), [(4, "mean"), (30, "best")])
def test_pmml_matches(pmml, card, top, against):
    model, X = card
    assert_matches(pmml(model.to_pmml(top, against=against), X), model, X, top, against)


def test_onnx_matches(onnx_outputs, card):
    model, X = card
    expected = model.predict(X)[:, None] if is_regressor(model) else model.points(X)
    assert_allclose(onnx_outputs(model, X)[-1], expected, atol=1e-9)


@pytest.mark.parametrize("card", ["poisson"], indirect=True)
def test_no_export_scores_what_predict_refuses(engine, pmml, onnx_outputs, card):
    model, X = card
    for wrong in (
        {"prior": np.nan},
        {"years": np.nan},
        {"years": -1.0},
        {"grade": "unheard of"},
    ):
        rows = X[:2].assign(**wrong)
        assert engine.ask(model.to_sql(dialect=engine.dialect), rows) == [None] * 2
        found = engine.query(model.to_sql_query("t", engine.dialect), rows)
        assert found[["prediction", "reason_1"]].isna().all(axis=None)
        assert pmml(model.to_pmml(), rows).errors.notna().all()
        with pytest.raises(Exception, match="out of data bounds"):
            onnx_outputs(model, rows)


@cache
def small_card(name="months"):
    X = pd.DataFrame({name: range(300)})
    return ScorecardClassifier().fit(X, X[name] >= 200), X


def test_a_query_works_out_each_term_once(engine):
    model, X = small_card()
    for dialect in engine.dialects:
        sql = model.to_sql_query("t", dialect)
        assert sql.count("< 200") == 1
        if engine.dialect == "postgres":
            plan = engine.query(f"EXPLAIN VERBOSE {sql}", X).iloc[:, 0]
            assert plan.str.count("< 200").max() == 1


def test_a_query_names_a_table_in_a_schema_and_a_clash():
    assert 'FROM "risk"."loans" t' in small_card()[0].to_sql_query("risk.loans")
    assert 'FROM "a.b" t' in small_card()[0].to_sql_query(["a.b"])
    with pytest.raises(ValueError, match=r"the table has \['Points'\]"):
        small_card("Points")[0].to_sql_query("t")


def test_a_card_with_no_terms(engine, pmml):
    X = pd.DataFrame({"x": [1] * 90})
    model = ScorecardClassifier().fit(X, [False, False, True] * 30)
    assert_matches(
        engine.query(model.to_sql_query("t", engine.dialect), X), model, X, 4, "mean"
    )
    assert_matches(pmml(model.to_pmml(), X), model, X, 4, "mean")


def test_pmml_keeps_an_inputs_name_and_refuses_what_it_cannot_hold(pmml, loans):
    model, X = small_card("points")
    assert pmml(model.to_pmml(), X)["points (2)"].tolist() == model.points(X).tolist()
    with pytest.raises(ValueError, match="'opened' holds datetime"):
        ScorecardClassifier(event_label="bad").fit(*loans).to_pmml()
    with pytest.raises(ValueError, match="control character"):
        small_card("a\x01")[0].to_pmml()
    with pytest.raises(ValueError, match="for two classes"):
        ScorecardClassifier().fit(X, X.points // 100).to_pmml()


def test_pmml_and_onnx_read_a_respelled_level(pmml, onnx_outputs):
    levels = ["rent", "Own", "Peña", "Pena", "PENA", "İzmir"]
    rows = pd.DataFrame({"v": levels * 400})
    y = np.arange(2400) // 6 < np.tile(np.arange(1, 7) * 55, 400)
    model = ScorecardClassifier(cuts={"v": [[None], *([v] for v in levels)]})
    model.fit(rows.mask(np.arange(2400)[:, None] < 60), y)
    X = pd.DataFrame({"v": [*levels, "RENT", " Own ", "PEÑA", "Pena ", "pena", "  "]})
    assert_matches(pmml(model.to_pmml().encode(), X), model, X, 4, "mean")
    X = pd.DataFrame({"v": ["RENT", "Rent", "own", "PEÑA", "pena", "PENA"]})
    assert onnx_outputs(model, X)[2].tolist() == model.points(X).tolist()
