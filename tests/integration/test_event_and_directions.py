"""Which class is the event, and which way a constraint points."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from skfeatnn import (
    BackpropClassifier,
    FeatNNClassifier,
    InfoGainSelector,
    ScorecardClassifier,
    ScorecardRegressor,
    from_json,
)
from skfeatnn.datasets import load_dnf_concept
from skfeatnn.plot import plot_effects, plot_explanation

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(1200, 2)), columns=["debt", "noise"])
LATENT = 2 * X.debt + rng.logistic(size=1200)


def labelled(bad_share, bad="bad", good="good"):
    return np.where(LATENT.rank(pct=True) > 1 - bad_share, bad, good)


@pytest.mark.parametrize(
    ("y", "event"),
    [
        (labelled(0.8, 1, 0), 1),
        (labelled(0.8, True, False), True),
        (labelled(0.39), "bad"),
        (labelled(0.61), "good"),
        (labelled(0.2, 1, 2), 1),
        (labelled(0.41), None),
        (labelled(0.5, 1, -1), None),
    ],
)
def test_the_default_event(y, event):
    assert ScorecardClassifier().fit(X, y).event_label_ == event


def test_without_an_event_only_what_needs_one_is_refused(table_model):
    y = labelled(0.5)
    model = from_json(table_model.fit(X, y).to_json())
    assert model.score(X, y) > 0.7
    for method in {"reasons", "points"} & set(dir(model)):
        with pytest.raises(ValueError, match=r"need an event.*`event_label`"):
            getattr(model, method)(X)
    if hasattr(model, "explain"):
        assert plot_explanation(model, X[:1]).get_xlabel().endswith("of good")
        assert plot_effects(model)[0].get_xlabel() == "log-odds of good"
    assert "rate_bad" in InfoGainSelector().fit(X, y).bin_table(X, y)
    with pytest.raises(ValueError, match="'rises' and 'falls' need an event"):
        model.set_params(monotonic_cst={"debt": "rises"}).fit(X, y)


@pytest.mark.parametrize(("event", "word"), [("bad", "rises"), ("good", "falls")])
def test_words_speak_of_the_event(table_model, event, word):
    table_model.set_params(event_label=event)
    found = [
        table_model.set_params(monotonic_cst={"debt": sign})
        .fit(X, labelled(0.3))
        .predict_proba(X)
        for sign in (word, -1)
    ]
    assert_array_equal(*found)


def test_words_speak_of_a_regressors_prediction():
    model = ScorecardRegressor(monotonic_cst=["rises", 0]).fit(X, LATENT)
    assert model.score(X, LATENT) > 0.5
    with pytest.warns(UserWarning, match="the prediction only fall with column 'debt'"):
        model.set_params(monotonic_cst={"debt": "falls"}).fit(X, LATENT)


@pytest.mark.parametrize(
    "model", ["featnn", "rules", "scorecard", "network"], indirect=True
)
def test_a_constraint_that_erases_a_column_is_named(model):
    model.set_params(monotonic_cst={"debt": 1, "noise": 1})
    with pytest.warns(
        UserWarning, match="of 'good' only rise with column 'debt'"
    ) as caught:
        model.fit(X, labelled(0.3))
    assert len(caught) == 1
    BackpropClassifier(monotonic_cst={"debt": "rises"}).fit(X, labelled(0.3))


def test_the_table_marks_a_term_that_runs_against_its_own_rates():
    income = rng.normal(size=4000)
    rows = pd.DataFrame({"income": income, "loan": income + rng.normal(0, 0.5, 4000)})
    y = -3 * rows.income + 1.5 * rows.loan + rng.logistic(size=4000)
    for model, target in ((ScorecardClassifier(), y > 1), (ScorecardRegressor(), y)):
        table = model.set_params(max_interactions=0).fit(rows, target).table()
        assert set(table.feature[table.is_reversed]) == {"loan"}


@pytest.mark.parametrize("seed", range(3))
def test_a_handful_of_events_gives_noise_no_importance(seed):
    rows = np.random.default_rng(seed).normal(size=(3000, 8))
    y = np.arange(3000) < 7
    rows[y, 0] += 3
    importances = FeatNNClassifier(random_state=0).fit(rows, y).feature_importances_
    assert not importances[1:].any()


def test_members_that_share_a_search_are_one_finding():
    rows, y = load_dnf_concept("y2", return_X_y=True)
    model = FeatNNClassifier(random_state=0)
    assert set(model.fit(rows, y).constructed_features_.n_members) == {6}
    shared = model.fit(rows, y, X_val=rows, y_val=y).constructed_features_
    assert shared.n_members.tolist() == [1, 1, 1]
