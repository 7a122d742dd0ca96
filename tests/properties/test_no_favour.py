"""What training never saw scores as the average applicant, or as its neighbour."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from skfeatnn import NeuroRuleClassifier, ScorecardClassifier

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "arrears": rng.choice([0, 1, 2, 5], 3000, p=[0.7, 0.1, 0.1, 0.1]),
        "home": rng.choice(["own", "rent", "free"], 3000, p=[0.1, 0.8, 0.1]),
        "grade": pd.Categorical.from_codes(
            rng.poisson(0.4, 3000).clip(max=2), [*"ABC"], True
        ),
        "insured": rng.random(3000) < 0.8,
        "months": rng.uniform(6, 60, 3000),
    }
)
SCORE = 0.7 * X.arrears + 1.5 * (X.home == "rent") + X.grade.cat.codes - X.insured - 3
SCORE += 2 * ((X.months > 45) & (X.home == "rent"))
y = rng.random(3000) < expit(SCORE)
UNSEEN = [*((name, None) for name in X), ("home", "boat"), ("arrears", -9)]
pytestmark = pytest.mark.filterwarnings("ignore:Most values in column 'home'")


def test_an_unseen_state_of_a_classifier(table_classifier):
    model = table_classifier.set_params(special_codes={"arrears": [-9]}).fit(X, y)
    for name, state in UNSEEN:
        rows = X.assign(**{name: state})
        if isinstance(model, NeuroRuleClassifier):
            # A rule cannot half apply, but it gives no favour.
            assert model.predict_proba(rows)[:, 1].mean() > 0.97 * y.mean(), name
        else:
            change = model.decision_function(rows) - model.decision_function(X)
            assert abs(change.mean()) < 0.05, name


def test_an_unseen_state_of_a_regressor(table_regressor):
    table_regressor.set_params(special_codes={"arrears": [-9]})
    model = table_regressor.fit(X, SCORE + rng.normal(size=3000))
    for name, state in UNSEEN:
        change = model.predict(X.assign(**{name: state})) - model.predict(X)
        assert abs(change.mean()) < 0.05, name


def test_leaving_a_field_blank_gains_no_points():
    model = ScorecardClassifier().fit(X, y)
    for name in X:
        assert (
            model.points(X.assign(**{name: None})).mean() < model.points(X).mean() + 1
        )


@pytest.mark.parametrize("interpolate", [False, True])
def test_an_empty_bin_scores_as_its_nearest_neighbour(table_classifier, interpolate):
    age = np.append(rng.uniform(20, 38, 1000), rng.uniform(62, 70, 1000))
    table_classifier.set_params(cuts={"age": [10, 30, 40, 45, 58, 60, 90]})
    if "interpolate" in table_classifier.get_params():
        table_classifier.set_params(interpolate=interpolate)
    model = table_classifier.fit(
        pd.DataFrame({"age": age}), rng.random(2000) < age / 80
    )
    pairs = [[5, 15], [95, 85], *[[42, 35], [59, 65]] * (not interpolate)]
    empty, near = (
        model.predict_proba(pd.DataFrame({"age": a})) for a in np.transpose(pairs)
    )
    assert_allclose(empty, near)
