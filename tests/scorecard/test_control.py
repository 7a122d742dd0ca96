"""Groups of levels, frozen rows and edited points."""

import io
import pickle
import sqlite3
from contextlib import closing

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.base import clone
from sklearn.datasets import load_wine

from skfeatnn import (
    FeatNNClassifier,
    NeuroRuleClassifier,
    ScorecardClassifier,
    ScorecardRegressor,
    from_json,
)

PURPOSES = ["car", "van", "tv", "sofa", "study", "boat"]


def loans(seed, n=5000, gaps=("debt",), purposes=PURPOSES, youngest=18):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "debt": rng.normal(size=n).round(2),
            "age": np.where(rng.random(n) < 0.1, -9, rng.integers(youngest, 80, n)),
            "purpose": rng.choice(purposes, n),
            "NA": rng.integers(2, size=n),
            "insured": pd.array(rng.random(n) < 0.5, "boolean"),
            "grade": pd.Categorical.from_codes(
                rng.integers(9, size=n), [*"ABCDEFGHI"], ordered=True
            ),
            "opened": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(900, size=n), "D"),
            "branch": pd.Categorical(rng.integers(100, 105, n)),
            "noise": rng.normal(size=n),
        }
    )
    score = (
        X.debt
        - np.where(X.age < 0, 3, X.age / 25)
        + X.purpose.isin(PURPOSES[:3])
        + X.NA / 2
    )
    score += (
        X.grade.cat.codes / 4 - 0.7 * X.insured.astype(float) + (X.opened > "2021-06")
    )
    score += 2.5 * ((X.debt < 0) & (X.purpose == "van")) + 2 * (X.age >= 55) * X.NA
    score += 2 * (X.branch == 101) * (X.grade > "D")
    for name in gaps:
        X[name] = X[name].mask(rng.random(n) < 0.1)
    return X, score + rng.logistic(size=n) - 1.5


X, SCORE = loans(0)
y = SCORE > 0
CODES = {"special_codes": {"age": [-9]}}
ROWS = ["feature", "condition", "full_condition"]


@pytest.mark.parametrize(
    "kind", [ScorecardClassifier, FeatNNClassifier, NeuroRuleClassifier]
)
def test_the_levels_of_a_group_are_one_level(kind, seeded):
    cuts = {
        "purpose": [["van", "sofa"], ["tv", "moped"]],
        "branch": [[101, 104]],
        "grade": [[*"ABC"], [*"DEFGHI"]],
    }
    model = seeded(kind(cuts=cuts)).fit(X[:2500], y[:2500])

    def scores(**values):
        return model.decision_function(X[:25].assign(**values))

    for one, other in [
        ("van", "sofa"),
        ("tv", "moped"),
        ("car", "boat"),
        ("car", "never seen"),
    ]:
        assert_allclose(scores(purpose=one), scores(purpose=other), atol=1e-12)
    assert_allclose(scores(branch=101), scores(branch=104), atol=1e-12)
    assert_allclose(scores(grade="D"), scores(grade="I"), atol=1e-12)
    assert not np.allclose(scores(grade="C"), scores(grade="D"))
    assert_allclose(
        from_json(model.to_json()).decision_function(X), model.decision_function(X)
    )


def test_groups_are_the_rows_of_the_card():
    cuts = {"purpose": [["van", "car"], ["tv"]], "NA": [[1], [0]]}
    table = ScorecardClassifier(cuts=cuts).fit(X, y).table().set_index("feature")
    rows = table.loc["purpose"]
    assert rows.condition.tolist() == [
        "purpose in (car, van)",
        "purpose = tv",
        "all others",
        "purpose is missing",
    ]
    assert rows["count"].iloc[2] == X.purpose.isin(PURPOSES[3:]).sum()
    assert table.condition["NA"].tolist() == [
        "NA = 1",
        "NA = 0",
        "all others, or missing",
    ]


@pytest.mark.parametrize(
    ("cuts", "message"),
    [
        ({"purpose": [["car"], ["car", "tv"]]}, "each level once"),
        ({"purpose": [["car"], "tv"]}, "thresholds, or lists of levels"),
        ({"purpose": [["car", None]]}, "gaps have a row of their own"),
        ({"purpose": ["car", "tv"]}, "takes groups of levels"),
        ({"grade": [["A", "C"], ["B"]]}, "must be neighbours"),
        ({"branch": [["north"]]}, "values of another kind"),
    ],
)
def test_wrong_groups_are_named(cuts, message):
    with pytest.raises(ValueError, match=message):
        ScorecardClassifier(cuts=cuts).fit(X, y)


CARDS = {
    "default": ScorecardClassifier(**CODES),
    "sloped": ScorecardClassifier(interpolate=True, **CODES),
    "short": ScorecardClassifier(
        max_features=6, max_bins=4, monotonic_cst="auto", **CODES
    ),
    "regressor": ScorecardRegressor(**CODES),
}
LATER = {
    "alike": {},
    "few": {"n": 150},
    "other gaps": {"gaps": ("purpose", "age", "insured", "branch", "grade")},
    "other values": {"purposes": ["car", "tv", "yacht"], "youngest": 50},
}


def fit(model, data, score):
    return clone(model).fit(
        data, score if isinstance(model, ScorecardRegressor) else score > 0
    )


@pytest.fixture(scope="module", params=CARDS)
def card(request):
    return fit(CARDS[request.param], X, SCORE)


@pytest.mark.parametrize("later", LATER)
def test_a_refit_has_exactly_the_frozen_rows(card, later):
    new, score = loans(1, **LATER[later])
    assert len(card.interactions_)
    for template in (card, type(card)()):
        refit = fit(clone(template).set_params(**card.get_bins()), new, score)
        assert refit.table()[ROWS].equals(card.table()[ROWS])
    labels = score if isinstance(card, ScorecardRegressor) else score > 0
    assert_array_equal(refit.table()["count"], card.evaluate(new, labels)["count"])
    assert from_json(refit.to_json()).get_bins() == card.get_bins()


def test_a_refit_follows_the_new_data():
    card = ScorecardClassifier(**CODES).fit(X, y)
    frozen = clone(card).set_params(**card.get_bins())
    same = frozen.fit(X, y).decision_function(X)
    assert np.abs(same - card.decision_function(X)).mean() < 0.1
    assert np.corrcoef(frozen.fit(X, ~y).decision_function(X), same)[0, 1] < -0.999
    with pytest.raises(ValueError, match=r"needs the columns.*'debt'"):
        frozen.fit(X.drop(columns="debt"), y)


def test_rows_freeze_by_position_and_with_pooled_levels():
    rng = np.random.default_rng(0)
    data = np.column_stack([rng.zipf(1.3, 6000) % 997, rng.normal(size=6000)])
    labels = data[:, 0] % 3 + data[:, 1] + rng.logistic(size=6000) > 1
    card = ScorecardClassifier(categorical_features=[0]).fit(data[:4000], labels[:4000])
    assert card.table().query("condition == 'all others'")["count"].item() > 0
    refit = ScorecardClassifier(**card.get_bins()).fit(data[4000:], labels[4000:])
    assert refit.table()[ROWS].equals(card.table()[ROWS])


def through_csv(table):
    return pd.read_csv(io.StringIO(table.to_csv()))


def through_excel(table):
    table.to_excel(file := io.BytesIO(), index=False)
    return pd.read_excel(file)


def as_a_person_saves_it(table):
    text = table[::-1].assign(condition=table.condition + " ").to_csv(index=False)
    return pl.read_csv(
        (text + "," * (table.shape[1] - 1) + "\n").encode(), infer_schema=False
    )


@pytest.mark.parametrize("trip", [through_csv, through_excel, as_a_person_saves_it])
@pytest.mark.parametrize("interpolate", [False, True])
def test_everything_follows_an_edit(trip, interpolate):
    data = X[["debt", "age", "purpose", "NA"]]
    card = ScorecardClassifier(interpolate=interpolate, event_label=False).fit(data, y)
    table, before = card.table(), card.points(data)
    row = table.index[table.feature == "debt"][1]
    names = ["points", "points_at_high"][: 1 + interpolate]
    table.loc[row, names] -= 300
    table.loc[0, names] += 7
    edited = card.with_points(trip(table))
    is_met = np.flatnonzero(~np.isclose(edited.points(data), before + 7))
    assert len(is_met) == table["count"][row]
    assert_allclose(edited.points(data)[is_met], before[is_met] - 293)
    assert_array_equal(card.points(data), before)
    assert edited.table()[names].equals(table[names])

    chance = expit(-np.log(50) - (edited.points(data) - 600) * np.log(2) / 20)
    for model in (
        edited,
        from_json(edited.to_json()),
        pickle.loads(pickle.dumps(edited)),
    ):
        assert_allclose(model.predict_proba(data)[:, 0], chance)
    assert (edited.reason_table(data.iloc[is_met], top=1).feature == "debt").all()
    assert_allclose(edited.monitor(data), 0, atol=1e-9)
    with closing(sqlite3.connect(":memory:")) as database:
        data.to_sql("t", database)
        query = (
            f"SELECT {edited.to_sql('points')}, {edited.to_sql('probability')} FROM t"
        )
        assert_allclose(
            database.execute(query).fetchall(),
            np.c_[edited.points(data), 1 - chance],
            atol=1e-9,
        )
    inputs = {
        name: data[[name]].to_numpy(object if name == "purpose" else float)
        for name in data
    }
    session = onnxruntime.InferenceSession(edited.to_onnx().SerializeToString())
    assert_allclose(session.run(["probabilities"], inputs)[0][:, 0], chance)


def test_a_wrong_row_is_named():
    card = ScorecardClassifier().fit(X, y)
    table = card.table()
    name = table.condition[2]
    for wrong, message in [
        (table.drop(2), f'lacks rows: "{name}" of "debt"'),
        (pd.concat([table, table[2:3]]), f'repeats rows: "{name}"'),
        (table.replace({name: "debt < 99"}), 'unknown rows: "debt < 99"'),
        (
            table.assign(points=table.points.mask(table.index == 2)),
            f'"{name}".*no whole number',
        ),
        (table.assign(points=table.points + 0.5), '"always".*no whole number'),
        (table.drop(columns="points"), "no column 'points'"),
    ]:
        with pytest.raises(ValueError, match=message):
            card.with_points(wrong)


def test_an_edit_that_breaks_a_direction_gets_a_warning():
    card = ScorecardClassifier(monotonic_cst={"debt": "rises"}).fit(X, y)
    table = card.table()
    assert card.with_points(table).monotonic_cst_ == {"debt": 1}
    table.loc[1, "points"] = -500
    with pytest.warns(UserWarning, match=r"runs against `monotonic_cst` in \['debt'\]"):
        assert card.with_points(table).monotonic_cst_ == {}


def test_cards_with_no_points_take_edited_effects():
    card = ScorecardRegressor().fit(X, SCORE)
    table = card.table()
    doubled = card.with_points(through_csv(table.assign(effect=2 * table.effect)))
    assert_allclose(doubled.predict(X), 2 * card.predict(X))
    data, labels = load_wine(return_X_y=True)
    card = ScorecardClassifier().fit(data, labels)
    table = card.table()
    table.loc[0, "log_odds_2"] += 99
    assert (card.with_points(table).predict(data) == 2).all()
