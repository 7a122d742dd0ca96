"""What a scorecard finds, what it leaves out, and what it may never do."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from skfeatnn import FringeFeatureConstructor, ScorecardClassifier
from skfeatnn.datasets import load_dnf_concept


def additive(seed, n, planted=lambda X: 0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 6)), columns=[*"abcdef"])
    X["g"] = rng.choice([*"pqrs"], n)
    score = X.a + 0.5 * X.b**2 + (X.c > 0.4) + np.sin(2 * X.d) + 0.8 * (X.g < "r")
    return X, score + 3 * planted(X) + rng.logistic(size=n) > 1.7


def test_additive_data_gets_no_interaction():
    found = [
        len(ScorecardClassifier().fit(*additive(seed, 2000)).interactions_)
        for seed in range(20)
    ]
    assert np.count_nonzero(found) <= 1


@pytest.mark.parametrize(
    ("planted", "columns"),
    [
        (lambda X: (X.a > 0.2) & (X.e < -0.1), {"a", "e"}),
        (lambda X: (X.b < 0.5) & (X.e > -0.3) & (X.g != "p"), {"b", "e", "g"}),
    ],
)
def test_a_planted_conjunction_is_recovered(planted, columns):
    X, y = additive(0, 10_000, planted)
    model = ScorecardClassifier().fit(X, y)
    text = model.interactions_.feature[0]
    assert columns == set(text.replace("(", "").split()) & set(X)
    assert np.mean((model.explain(X)[text] != 0) == planted(X)) > 0.98


@pytest.mark.parametrize("concept", ["y1", "y2", "y3"])
def test_the_dnf_concepts_are_exact(concept):
    X, y = load_dnf_concept(concept, return_X_y=True)
    assert (
        cross_val_score(
            ScorecardClassifier(), X, y, cv=[(X.index % 5 > 0, X.index % 5 == 0)]
        )
        == 1
    )


@pytest.mark.parametrize("limit", [0, 1])
def test_max_interactions_is_kept(limit):
    X, y = load_dnf_concept("y2", return_X_y=True)
    assert (
        len(ScorecardClassifier(max_interactions=limit).fit(X, y).interactions_)
        == limit
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_an_exclusive_or_is_found_among_many_bits(form):
    X = np.random.default_rng(0).integers(2, size=(3000, 301))
    y = X[:, 7] ^ X[:, 290]
    model = ScorecardClassifier().fit(form(X[:2000]), y[:2000])
    assert model.score(form(X[2000:]), y[2000:]) == 1


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([1, -1]))
@pytest.mark.filterwarnings("ignore:`monotonic_cst` lets")
def test_no_input_breaks_a_monotone_constraint(seed, interpolate, sign):
    rng, n = np.random.default_rng(seed), 1500
    grades = pd.CategoricalDtype([*"wxyz"], ordered=True)

    def table(a, grade, n):
        others = {
            "b": rng.normal(size=n),
            "c": rng.choice(np.array(["p", "q", None]), n),
        }
        return pd.DataFrame(
            {"a": a, "grade": pd.Categorical.from_codes(grade, dtype=grades)} | others
        )

    a, grade = rng.normal(size=n), rng.integers(4, size=n)
    X = table(a, grade, n)
    # Every effect runs against the constraints somewhere.
    score = sign * (a + 2 * np.sin(3 * a)) - np.array([0, 2, 1, 3])[grade]
    score += 4 * ((a > rng.normal() / 2) & (X.b > 0)) - 4 * ((grade > 1) & (X.c == "p"))
    score += rng.choice([-4, 4]) * ((a > 0) & (grade > 1))
    X["a"] = X.a.mask(rng.random(n) < 0.05).mask(rng.random(n) < 0.05, -99)
    model = ScorecardClassifier(
        monotonic_cst={"a": sign, "grade": -1},
        interpolate=interpolate,
        special_codes={"a": [-99]},
    ).fit(X, score + rng.logistic(size=n) > np.median(score))

    wild = [-1e300, -100, -98, 1e300]
    low, high = np.sort(rng.choice(np.append(a, wild * 50), (2, n)), axis=0)
    rows = table(low, rng.integers(3, size=n), n)
    raised = pd.Categorical.from_codes(rows.grade.cat.codes + 1, dtype=grades)
    assert {"a", "grade"} & set(model.table().feature)
    with_points = 1 if model.event_label_ == model.classes_[0] else -1
    for output, way in ((model.decision_function, 1), (model.points, with_points)):
        rise = way * sign * (output(rows.assign(a=high)) - output(rows))
        assert rise.min() >= -1e-9
        assert (way * (output(rows.assign(grade=raised)) - output(rows))).max() <= 1e-9


def test_an_unordered_column_cannot_be_monotone():
    with pytest.raises(ValueError, match="'g', which has no order"):
        ScorecardClassifier(monotonic_cst={"g": 1}).fit(*additive(0, 100))


def test_sloped_bins_follow_a_line_better_with_fewer_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 1))
    y = 2 * X[:, 0] + rng.logistic(size=8000) > 0
    flat, sloped = (
        ScorecardClassifier(interpolate=on).fit(X, y) for on in (False, True)
    )
    errors = [
        np.abs(m.decision_function(X) - 2 * X[:, 0]).mean() for m in (flat, sloped)
    ]
    assert errors[1] < 0.7 * errors[0]
    assert len(sloped.table()) < len(flat.table())
    assert all(len(str(end)) <= 5 for end in sloped.table()[["low", "high"]].stack())


def test_a_linear_model_can_use_the_same_search():
    X, y = additive(0, 12_000, lambda X: (X.a < 0.2) & (X.e < -0.1))
    train, test = slice(6000), slice(6000, None)
    scorecard = ScorecardClassifier(n_bins=16).fit(X[train], y[train])
    constructor = FringeFeatureConstructor(pattern="residual")
    chain = make_pipeline(constructor, LogisticRegression()).fit(X[train], y[train])
    ours, chained = (
        log_loss(y[test], m.predict_proba(X[test])) for m in (scorecard, chain)
    )
    assert chained < ours + 0.01
    constructor.set_params(keep="constructed").fit(X[train], y[train])
    assert set(constructor.get_feature_names_out()) == set(
        scorecard.interactions_.feature
    )
    with pytest.raises(ValueError, match="needs prune=True"):
        constructor.set_params(prune=False).fit(X, y)


def test_a_sloped_model_keeps_a_column_of_two_values():
    X, y = additive(0, 2000)
    model = ScorecardClassifier(interpolate=True).fit(X.assign(term=36 + 24 * y), y)
    assert model.score(X.assign(term=36 + 24 * y), y) == 1


def test_a_threshold_is_not_moved_off_its_true_place():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"months": rng.integers(6, 60, 8000), "home": rng.choice(["own", "rent"], 8000)}
    )
    y = 3 * ((X.months >= 48) & (X.home == "rent")) + rng.logistic(size=8000) > 2.5
    found = ScorecardClassifier().fit(X, y).interactions_.feature
    assert found.tolist() == ["months >= 48 and home = rent"]


@pytest.mark.parametrize("has_dates", [False, True])
@pytest.mark.parametrize("values", [[610, 720, -999, None], ["a", "b", "c", None]])
def test_a_few_values_that_decide_the_class_are_all_learned(values, has_dates):
    # Alone, the rows look like copies of four cases. And a bin of one class has almost
    # no curvature, so merging it with any other can look free.
    X = pd.DataFrame({"v": values * 100})
    if has_dates:
        X["day"] = pd.date_range("2024-01-01", periods=400)
    for pattern in range(1, 15):
        y = np.resize(pattern >> np.arange(4) & 1, 400)
        model = ScorecardClassifier(special_codes={"v": [-999]})
        assert model.fit(X, y).score(X, y) == 1, pattern
