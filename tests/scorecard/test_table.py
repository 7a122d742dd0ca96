"""The table is the whole model: its points, counts and reasons."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine

from skfeatnn import ScorecardClassifier, from_json

N = 4000


def applicants(seed, n=N):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "debt": np.where(rng.random(n) < 0.1, np.nan, rng.random(n)).astype("f4"),
            "age": np.where(rng.random(n) < 0.1, -9, rng.integers(18, 80, n)),
            "home": rng.choice(np.array([*"abcdef", None]), n),
            "insured": rng.random(n) < 0.5,
            "noise": rng.normal(size=n),
        }
    )
    score = (
        3 * X.debt.fillna(0.9)
        - np.where(X.age < 0, 3, X.age / 25)
        + 1.2 * X.home.isin(["a", "b", "c"])
        - 0.7 * X.insured
        + 3 * ((X.debt >= 0.5) & (X.age >= 55))
    )
    return X, np.where(score + rng.logistic(size=n) > 1.5, "bad", "good")


X, y = applicants(0)
NEW, NEW_Y = applicants(1, 600)
NEW.loc[:20, "debt"] = np.linspace(-5, 5, 21, dtype="f4")
NEW.loc[21:30, "home"] = "unseen"
pytestmark = pytest.mark.filterwarnings("ignore:Column 'home'")


@pytest.fixture(scope="module", params=[False, True], ids=["flat", "sloped"])
def model(request):
    return ScorecardClassifier(
        interpolate=request.param, special_codes={"age": [-9]}
    ).fit(X, y)


def meets(condition, row):
    """Read a condition's text as a person would."""
    if condition == "always":
        return True
    return all(meets_part(part, row) for part in condition.split(" and "))


def meets_part(text, row):
    if text.startswith("("):
        text = text[1:-1]
    test, *others = re.split(r", (?=or |except )", text)
    name = next(word for word in test.split() if word in row)
    if pd.isna(value := row[name]):
        return "or missing" in others or test.endswith("is missing")
    if f"or {value}" in others or f"except {value}" in others:
        return f"or {value}" in others
    if " is " in test:
        return {
            "true": value,
            "false": not value,
            "missing": False,
            "not missing": True,
        }[test.split(" is ")[1]]
    return eval(test.replace(" = ", " == "), {level: level for level in "abcdef"}, row)


def with_a_calculator(table, row, effect):
    total = 0
    for line in table.to_dict("records"):
        if meets(line["full_condition"], row):
            total += line[effect]
            if pd.notna(line.get("low")):
                share = (row[line["feature"]] - line["low"]) / (
                    line["high"] - line["low"]
                )
                total += np.clip(share, 0, 1) * (
                    line[f"{effect}_at_high"] - line[effect]
                )
    return total


def test_a_calculator_gives_the_points_and_the_log_odds(model):
    table, rows = model.table(), NEW.to_dict("records")[:200]
    assert len(model.interactions_)
    assert table.points.dtype == np.int64
    for effect, ours in (
        ("points", model.points),
        ("log_odds", model.decision_function),
    ):
        totals = [with_a_calculator(table, row, effect) for row in rows]
        assert_allclose(ours(NEW[:200]), totals, atol=1e-4)


def test_counts_and_rates_are_those_of_the_rows(model):
    for table, data, labels in (
        (model.table(), X, y),
        (model.evaluate(NEW, NEW_Y), NEW, NEW_Y),
    ):
        rows, is_bad = data.to_dict("records"), labels == "bad"
        for line in table[::3].itertuples():
            holds = np.array([meets(line.full_condition, row) for row in rows])
            assert line.count == holds.sum()
            if 0 < is_bad[holds].sum() < holds.sum():
                assert line.event_rate == pytest.approx(is_bad[holds].mean())
                woe = np.log(holds[~is_bad].mean() / holds[is_bad].mean())
                assert line.woe == pytest.approx(woe)


@pytest.mark.parametrize("event", ["bad", "good"])
def test_points_follow_the_scale(event):
    scale = {"pdo": 400, "base_points": 5000, "base_odds": 3}
    model = ScorecardClassifier(event_label=event, **scale).fit(X, y)
    rate = model.predict_proba(NEW)[:, model.classes_.tolist().index(event)]
    exact = 5000 + 400 * np.log2((1 - rate) / rate / 3)
    n_terms = model.table().feature.nunique()
    assert np.abs(model.points(NEW) - exact).max() <= n_terms / 2


def test_rows_are_few_and_thresholds_short(model):
    table = model.table()
    assert "noise" not in set(table.feature)
    assert (table.feature == "home").sum() <= 4
    assert {"age = -9", "debt is missing"} <= set(table.condition)
    assert not table.condition.str.contains(r"\.\d{5}").any()


def test_explanations_sum_to_the_score(model):
    parts = model.explain(NEW)
    assert parts.columns.tolist() == ["intercept", *X, *model.interactions_.feature]
    assert_allclose(parts.sum(axis=1), model.decision_function(NEW))
    assert_allclose(model.explain(NEW, label="bad"), -parts)
    assert not parts.noise.any()


def test_reasons_name_the_value_and_the_points_lost():
    model = ScorecardClassifier(max_interactions=0, special_codes={"age": [-9]}).fit(
        X, y
    )
    row = {"debt": None, "age": 19, "home": "a", "insured": True, "noise": 0.0}
    table = model.table()[1:]
    own = table[[meets(c, row | {"debt": np.nan}) for c in table.full_condition]]
    own = own[own.points < 0].sort_values("points", kind="stable")
    reasons = model.reasons(row).iloc[0].tolist()
    assert len(own) == 3
    assert reasons[3] is None
    starts = {
        "debt": "debt is missing",
        "age": "age = 19 (age < ",
        "home": "home = 'a'",
    }
    for reason, line in zip(reasons, own.itertuples(), strict=False):
        assert reason.startswith(starts[line.feature])
        assert reason.endswith(f": {-line.points} points lost")


def test_a_stored_scorecard_is_the_same(model):
    for stored in (pickle.loads(pickle.dumps(model)), from_json(model.to_json())):
        assert stored.table().equals(model.table())
        assert_array_equal(stored.points(NEW), model.points(NEW))
        assert stored.reasons(NEW).equals(model.reasons(NEW))


def test_many_classes_have_log_odds_and_no_points():
    data, labels = load_wine(return_X_y=True, as_frame=True)
    model = ScorecardClassifier().fit(data[::2], labels[::2])
    assert model.score(data[1::2], labels[1::2]) > 0.9
    assert {"log_odds_2", "rate_2"} <= set(model.table())
    assert_allclose(
        model.explain(data, label=2).sum(axis=1), model.decision_function(data)[:, 2]
    )
    assert model.reasons(data).reason_1.notna().all()
    with pytest.raises(ValueError, match="Points are for two classes"):
        model.points(data)
    with pytest.raises(ValueError, match="give `label`"):
        model.explain(data)
    with pytest.raises(ValueError, match="two classes"):
        ScorecardClassifier(monotonic_cst={"alcohol": 1}).fit(data, labels)


def test_users_text_stays_text_in_a_notebook():
    data = pd.DataFrame({"<b>": ["<script>x</script>", "a&b"] * 50})
    html = ScorecardClassifier().fit(data, [0, 1] * 50)._repr_mimebundle_()["text/html"]
    assert "&lt;script&gt;" in html
    assert "a&amp;b" in html
    assert "<script>" not in html
    assert "<b>" not in html
