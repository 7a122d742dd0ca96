"""SQL gives what Python gives, on real engines."""

import sqlite3
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import sqlalchemy
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone

from skfeatnn import (
    NeuroRuleClassifier,
    ScorecardClassifier,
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


def fitted(kind, seed, mixed_case, dialect=None):
    key = kind, seed, dialect == "mysql"
    if key not in FITTED:
        has_times = not (dialect == "mysql" and kind == "sloped")
        X, score, options, new = mixed_case(seed, has_times, dialect)
        y = LABELS[pd.qcut(score, 3 if seed % 3 == 0 else 2, labels=False)]
        event = LABELS[0] if seed % 3 else None
        FITTED[key] = MODELS[kind](event_label=event, **options).fit(X, y), new
    return FITTED[key]


def assert_scores_match(engine, model, X, variant=0, **options):
    for dialect in engine.dialects:
        found = engine.ask(model.to_sql("probability", dialect), X, variant, **options)
        assert_allclose(np.array(found, float), model.predict_proba(X)[:, 1], atol=1e-6)


def card_of(levels, name="v"):
    """Return a card on which each level has its own rate, and a row for each level."""
    X = pd.DataFrame({name: pd.Series(levels, dtype=object)})
    rates = np.linspace(0.1, 0.9, len(levels)).repeat(400)
    y = np.tile(np.arange(400) / 400, len(levels)) < rates
    return ScorecardClassifier(cuts={name: [[level] for level in levels]}).fit(
        X.loc[X.index.repeat(400)], y
    ), X


@pytest.mark.parametrize("kind", MODELS)
@settings(max_examples=settings().max_examples // 12)
@given(seed=st.integers(0, 10**6))
def test_every_output_matches(engine, mixed_case, kind, seed):
    model, X = fitted(kind, seed, mixed_case, engine.dialect)
    expected = {"probability": model.predict_proba(X)[:, 0]}
    if kind == "rules":
        expected["rule"] = model.apply(X)
    elif len(model.classes_) == 2:
        expected["points"] = model.points(X)
    for variant in range(4):
        for named in engine.dialects[-1:] if kind == "sloped" else engine.dialects:
            sql = ", ".join(
                model.to_sql(output, named, label=model.classes_[0])
                for output in expected
            )
            found = engine.select(sql, X, variant).to_numpy(float)
            # A slope shows the rounding of single precision.
            is_rounded = kind == "sloped" and variant < 2
            assert_allclose(
                found.T, [*expected.values()], atol=1e-3 if is_rounded else 1e-6, rtol=0
            )
            if variant == seed % 4:
                assert (
                    engine.ask(model.to_sql(dialect=named), X, variant)
                    == model.predict(X).tolist()
                )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres"], indirect=True)
def test_every_condition_matches(engine, mixed_case, seed):
    X, _, options, new = mixed_case(seed)
    encoder = ThermometerEncoder(n_bins=5, **options).fit(X)
    bits = [*encoder.bits_, *(bit.negate() for bit in encoder.bits_)]
    holds = encoder.transform(new).astype(int)
    sql = " || ".join(f"CASE WHEN {bit.to_sql()} THEN '1' ELSE '0' END" for bit in bits)
    expected = ["".join(map(str, row)) for row in np.hstack([holds, 1 - holds])]
    for variant in range(4):
        assert engine.ask(sql, new, variant) == expected


def test_durations_and_zones_are_right_or_refused(engine):
    X = pd.DataFrame({"wait": pd.to_timedelta(np.arange(300) % 30 * 250, "ms")})
    model = ScorecardClassifier().fit(X, X.wait > "3.1s")
    if engine.dialect in ("duckdb", "postgres"):
        assert_scores_match(engine, model, X)
        return
    with pytest.raises(ValueError, match="'wait' holds durations"):
        model.to_sql(dialect=engine.dialect)
    model.fit(X + pd.Timestamp("2020-01-01", tz="UTC"), X.wait > "3.1s")
    with pytest.raises(ValueError, match="'wait' holds times with a zone"):
        model.to_sql(dialect="mysql")


def test_what_predict_refuses_is_never_scored(engine, german):
    model = ScorecardClassifier().fit(*german)
    X = german[0][:3]
    for named in engine.dialects:
        odd = X.assign(checking_status="unheard of")
        assert engine.ask(model.to_sql(dialect=named), odd) == [None] * 3
    if engine.dialect == "sqlite":
        lacking = X.drop(columns="duration")
        assert engine.ask(model.to_sql(), lacking) == [None] * 3
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            engine.ask(model.to_sql(dialect="sqlite"), lacking)


def test_a_model_that_reads_nothing(engine):
    X = pd.DataFrame({"x": [1] * 90})
    for model in (NeuroRuleClassifier(), ScorecardClassifier()):
        assert_scores_match(engine, model.fit(X, [0, 0, 1] * 30), X)


def test_a_boolean_that_acts_only_in_an_interaction(engine):
    X = pd.DataFrame({"a": [True, False] * 200, "b": [True, True, False, False] * 100})
    model = ScorecardClassifier(
        fixed_rows=True,
        cuts={"a": [[False, True]]},
        initial_features=[[("a", "is", True), ("b", "is", True)]],
    )
    assert model.fit(X, X.a & X.b).table()["count"].tolist() == [400, 400, 0, 100]
    assert_scores_match(engine, model, X[:4])


@pytest.mark.parametrize(
    "levels", [["grade A", "grade B"], ["grade", "grades"], ["grade\tA", "Grade"]]
)
def test_levels_that_start_with_the_columns_name(engine, levels):
    assert_scores_match(engine, *card_of(levels, "grade"))


COLLATED = {
    "sqlite": ["TEXT COLLATE NOCASE"],
    "duckdb": ["VARCHAR COLLATE NOCASE.NOACCENT", "ENUM('Peña', 'Pena', 'PENA')"],
    "postgres": ["CHAR(9)", "VARCHAR(9)"],
    "mysql": [
        "TEXT CHARACTER SET latin1",
        "CHAR(9) CHARACTER SET utf16",
        "TEXT COLLATE utf8mb4_unicode_ci",
        "ENUM('Peña', 'Pena', 'PENA') COLLATE utf8mb4_bin",
    ],
}


def test_no_collation_confuses_two_levels(engine):
    model, X = card_of(["Peña", "Pena", "PENA"])
    for kind in COLLATED[engine.dialect]:
        found = engine.ask(model.to_sql("points", engine.dialect), X, types={"v": kind})
        assert found == model.points(X).tolist(), kind


def test_postgres_enumerations_and_loose_collations(postgres):
    model, X = card_of(["Peña", "Pena", "PENA"])
    listed = "('Peña'), ('Pena'), ('PENA')"
    with postgres.connect() as database:
        database.exec_driver_sql("CREATE TYPE family AS ENUM ('Peña', 'Pena', 'PENA')")
        database.exec_driver_sql(
            "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', "
            "deterministic = false)"
        )
        for dialect, column in [
            (None, "CAST(v AS family)"),
            ("postgres", "CAST(v AS family)"),
            ("postgres", "v COLLATE loose"),
        ]:
            rows = f"SELECT {column} AS v FROM (VALUES {listed}) AS given (v)"
            found = database.exec_driver_sql(
                f"SELECT {model.to_sql('points', dialect)} FROM ({rows}) AS t"
            )
            assert found.scalars().all() == model.points(X).tolist()


def test_levels_that_are_bytes(engine):
    kind = "BYTEA" if engine.dialect == "postgres" else "BLOB"
    assert_scores_match(
        engine, *card_of([b"own", b"rent", "é".encode()]), types={"v": kind}
    )
    with pytest.raises(ValueError, match=r"'v' has the level .* no UTF-8"):
        card_of([b"own", b"\xff"])[0].to_sql()


@pytest.mark.parametrize("fitted_as", [np.float32, np.float64])
def test_single_precision_meets_the_same_cuts_and_codes(
    engine, onnx_outputs, fitted_as
):
    X = pd.DataFrame(
        {
            "x": [-999.9, 0.6, 0.7, 0.8, 0.9, 1.1, 1.2],
            "z": [0.1, 0.1, 0.6, 0.6, 0.7, 0.7, 0.7],
        }
    )
    rows = X.loc[X.index.repeat(100)]
    y = np.tile(np.arange(100), 7) < np.repeat([90, 10, 50, 50, 80, 80, 20], 100)
    given = {"special_codes": {"x": [-999.9]}, "cuts": {"x": [0.7, 0.9]}}
    given["initial_features"] = [[("x", "<=", 1.1), ("z", "==", 0.7)]]
    model = ScorecardClassifier(**given).fit(rows.astype(fitted_as), y)
    assert_allclose(
        model.table().points,
        ScorecardClassifier(**given).fit(rows, y).table().points,
        atol=1,
    )
    assert {
        "0.7 <= x < 0.9",
        "x = -999.9",
        "(x <= 1.1, except -999.9, or missing) and z = 0.7",
    } <= set(model.table().condition)
    expected, single = model.predict_proba(X), X.astype(np.float32)
    assert_allclose(expected[:, 1], [0.9, 0.1, 0.5, 0.5, 0.8, 0.8, 0.2], atol=0.06)
    for data in (single, single.astype(float)):
        assert_allclose(model.predict_proba(data), expected)
        assert_allclose(model.predict_proba(data.iloc[0].to_dict()), expected[:1])
        assert_allclose(onnx_outputs(model, data)[1], expected)
        for variant in (0, 2):
            assert_scores_match(engine, model, data, variant)


def test_a_learned_cut_is_the_same_in_either_precision():
    X = pd.DataFrame({"x": [0.62, 0.78] * 50})
    encoder = ThermometerEncoder().fit(X)
    assert encoder.cuts_["x"].tolist() == [encoder.bits_[0].value] == [0.7]
    assert encoder.transform(
        pd.DataFrame({"x": np.float32([0.7, 0.6999])})
    ).tolist() == [[1], [0]]


@pytest.mark.parametrize("engine", ["sqlite", "postgres", "mysql"], indirect=True)
def test_the_text_is_safe_to_hand_to_a_driver(engine):
    model, X = card_of(
        ["50% off", "%s", "%(v)s", "x :name", ":x", "%:y", "a\\:b", "?", "$1", "%%"]
    )
    with (engine.server or sqlalchemy.create_engine("sqlite://")).connect() as database:
        X.to_sql("levels", database, if_exists="replace")
        for dialect in engine.dialects:
            for sql in (
                f"SELECT {model.to_sql('points', dialect)} AS points FROM levels",
                model.to_sql_query("levels", dialect),
            ):
                for query in (sql, sqlalchemy.text(sql)):
                    assert (
                        pd.read_sql(query, database).points.tolist()
                        == model.points(X).tolist()
                    )


@pytest.mark.parametrize("engine", ["postgres"], indirect=True)
def test_postgres_escapes_names_and_computes_in_double(engine):
    model, X = card_of(["a", "b"], "used % :x")
    sql = model.to_sql("probability", "postgres")
    assert not {"%", ":"} & set(sql)
    assert_scores_match(engine, model, X)
    for dialect in engine.dialects:
        assert (
            engine.ask(
                f"CAST(pg_typeof({model.to_sql('probability', dialect)}) AS TEXT)", X
            )[0]
            == "double precision"
        )


def test_a_knock_out_does_not_overflow(engine):
    model, X = card_of(["a", "b"])
    assert_scores_match(
        engine,
        model.with_points(model.table().assign(points=[600, -99999, 99999, 0])),
        X,
    )


def test_names_that_an_engine_would_confuse_are_refused():
    for names, dialect, remedy in [
        (["Age", "age"], "duckdb", "postgres"),
        (["x" * 63 + "a", "x" * 63 + "b"], "postgres", "duckdb"),
    ]:
        X = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=names)
        model = ScorecardClassifier().fit(X, X[names[1]] > 0.5)
        assert names[1] in model.to_sql(dialect=remedy)
        for refused in (None, dialect):
            with pytest.raises(ValueError, match="would have one name"):
                model.to_sql(dialect=refused)


OTHERS = ["spark", "bigquery", "snowflake", "tsql", "trino", "oracle"]


@pytest.mark.parametrize("dialect", OTHERS)
def test_names_and_text_survive_in_other_dialects(mixed_case, dialect):
    X, score, options, _ = mixed_case(1)
    X = X.drop(columns=["hour"] * (dialect == "oracle"))
    model = ScorecardClassifier(event_label=LABELS[1], **options).fit(
        X, LABELS[1 + (score > 0)].tolist()
    )
    for sql in (
        f"SELECT {model.to_sql(dialect=dialect)} FROM t",
        model.to_sql_query("t", dialect),
    ):
        names = {
            column.name
            for column in sqlglot.parse_one(sql, dialect).find_all(sqlglot.exp.Column)
        }
        folds = dialect in ("snowflake", "oracle")
        assert names >= {
            name.upper() if folds and name.isalpha() else name for name in X
        }
        assert ("TRUE" in sql or "FALSE" in sql) == (dialect not in ("tsql", "oracle"))
        assert "${" not in sql


def test_what_the_vendors_manuals_ask_for():
    times = pd.DataFrame({"t": pd.date_range("2020-01-01", periods=300, freq="D")})
    naive = ScorecardClassifier(cuts={"t": ["2020-03-01"]}).fit(
        times, np.arange(300) % 3
    )
    zoned = clone(naive).fit(
        times.t.dt.tz_localize("Europe/Paris").to_frame(), np.arange(300) % 3
    )
    for model, dialect, text in [
        (naive, "bigquery", "CAST(`t` AS DATETIME) < DATETIME '2020-03-01 00:00:00'"),
        (
            zoned,
            "bigquery",
            "CAST(`t` AS TIMESTAMP) < TIMESTAMP '2020-02-29 23:00:00+00:00'",
        ),
        (zoned, "trino", "\"t\" < TIMESTAMP '2020-02-29 23:00:00 +00:00'"),
        (
            naive,
            "tsql",
            "CAST([t] AS DATETIME2) < CAST('2020-03-01 00:00:00' AS DATETIME2)",
        ),
        (naive, "snowflake", '"T" <'),
        (naive, "snowflake, normalization_strategy=case_sensitive", '"t" <'),
    ]:
        assert text in model.to_sql(dialect=dialect)
    assert "GREATEST" not in naive.to_sql(dialect="tsql")
    codes = pd.DataFrame({"v": np.arange(3000)})
    many = ScorecardClassifier(cuts={"v": [[*range(2500)]]}).fit(codes, codes.v < 2500)
    lists = sqlglot.parse_one(many.to_sql(dialect="oracle"), "oracle").find_all(
        sqlglot.exp.In
    )
    assert max(len(each.expressions) for each in lists) == 1000
    with pytest.raises(ValueError, match="would substitute"):
        card_of(["a", "b"], "${x}")[0].to_sql(dialect="spark")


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


RESPELLED = ["RENT", " rent", "Own  ", "own", "PEÑA", " Pena", "pena", "  ", "İzmir "]


@pytest.mark.parametrize("is_ordered", [False, True])
def test_a_level_in_another_case_or_padded_scores_as_in_python(engine, is_ordered):
    levels = ["rent", "Own", "Peña", "Pena", "PENA", "İzmir"]
    card, _ = card_of(levels)
    # "pena" could be either of two levels, so it is neither.
    X = pd.DataFrame({"v": [v for v in RESPELLED if v != "pena" or not is_ordered]})
    if is_ordered:
        rows = pd.DataFrame({"v": pd.Categorical(levels * 200, levels, ordered=True)})
        card = ScorecardClassifier().fit(rows, rows.v.isin(levels[1::2]))
    assert card.points(X)[0] == card.points({"v": "rent"})[0]
    assert_scores_match(engine, card, X)
    for dialect in engine.dialects:
        found = engine.query(card.to_sql_query("t", dialect), X).set_index("v").points
        assert found[X.v].tolist() == card.points(X).tolist()


def test_rules_read_a_respelled_level(engine):
    rows = pd.DataFrame({"v": ["rent", "own", "free"] * 200, "n": [0, 1] * 300})
    model = NeuroRuleClassifier(random_state=0).fit(rows, (rows.v == "own") & rows.n)
    X = pd.DataFrame({"v": ["OWN", " own ", "Rent", "FREE "], "n": 1})
    assert model.predict(X).tolist() == [True, True, False, False]
    assert_scores_match(engine, model, X)


def test_standard_sql_never_scores_levels_that_a_collation_confuses(engine):
    model, X = card_of(["Peña", "Pena", "PENA", "Ruiz"])
    for kind in COLLATED[engine.dialect][:1] * (None in engine.dialects):
        found = engine.ask(model.to_sql("points"), X, types={"v": kind})
        right = model.points(X).tolist()
        assert all(a in (None, b) for a, b in zip(found, right, strict=True)), kind
        assert found[-1] == right[-1]


def test_standard_sql_never_scores_text_with_an_offset_that_it_cannot_compare():
    hours = pd.date_range("2021-01-01", periods=2000, freq="h", tz="Europe/Paris")
    model = ScorecardClassifier().fit(hours.to_frame(name="t"), np.arange(2000) >= 1000)
    near = hours[997:1003]
    with closing(sqlite3.connect(":memory:")) as database:
        for zone, is_known in [("UTC", 1), ("Europe/Paris", 1), ("Asia/Tokyo", 0)]:
            found = [
                database.execute(
                    f"SELECT {model.to_sql('points')} FROM (SELECT ? AS t)", [str(time)]
                ).fetchone()[0]
                for time in near.tz_convert(zone)
            ]
            right = model.points(near.to_frame(name="t")).tolist()
            assert found == (right if is_known else [None] * 6)
