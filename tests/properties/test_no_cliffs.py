"""A small change in the input makes a small change in the model.

A network's folds are dealt anew when a row is added, so its tolerance is that of
another seed.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import clone
from sklearn.metrics import log_loss

from skfeatnn import (
    BackpropClassifier,
    FeatNNClassifier,
    FringeFeatureConstructor,
    NeuroRuleClassifier,
    ScorecardClassifier,
    ScorecardRegressor,
)


def applicants(n, seed=0, n_columns=3):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, n_columns))).add_prefix("x")
    return X, rng.random(n) < expit(1.5 * X.x0 - X.x1 - 0.5)


X, y = applicants(1500)
X_NEW, y_NEW = applicants(4000, 1)


def risks(model, X, y, new=X_NEW, **metadata):
    return clone(model).fit(X, y, **metadata).predict_proba(new)[:, 1]


def assert_close(model, one, other, truth=y_NEW):
    """Predictions move a little, and their quality hardly at all."""
    is_smooth = isinstance(model, ScorecardClassifier)
    assert np.abs(one - other).mean() < (0.03 if is_smooth else 0.08)
    change = abs(log_loss(truth, one) - log_loss(truth, other))
    assert change < (0.01 if is_smooth else 0.04)


@pytest.mark.slow
@pytest.mark.parametrize("is_coarse", [False, True])
@pytest.mark.parametrize(
    ("one", "other"), [(10, 11), (5, 6), (2, 2.001), (1, 1.001), (1, 0.999)]
)
def test_the_largest_weight(classifier, one, other, is_coarse):
    rows, new = (np.sign(X), np.sign(X_NEW)) if is_coarse else (X, X_NEW)
    weights = np.random.default_rng(0).integers(1, one + 1, len(y)).astype(float)
    changed = np.where(weights == one, other, weights)
    found = (
        risks(classifier, rows, y, new, sample_weight=w) for w in (weights, changed)
    )
    assert_close(classifier, *found)


def test_the_evidence_moves_smoothly_from_counts_to_fractions():
    rng = np.random.default_rng(0)
    cells = pd.DataFrame({"shop": [*"abcdefgh"] * 2})
    counts, model = rng.integers(2, 12, 16), ScorecardClassifier()
    rates = [
        risks(model, cells, np.arange(16) < 8, cells, sample_weight=counts + part)
        for part in np.linspace(0, 0.2, 41)
    ]
    assert np.abs(np.diff(rates, axis=0)).mean(axis=1).max() < 0.02


@pytest.mark.parametrize("n_rows", [8, 15, 22, 30, 45])
def test_one_more_average(n_rows):
    rng = np.random.default_rng(0)
    age, counts = np.arange(n_rows + 1.0)[:, None], rng.integers(50, 500, n_rows + 1)
    means = np.sin(age[:, 0] / 3) + rng.normal(size=n_rows + 1) / np.sqrt(counts)
    one, other = (
        ScorecardRegressor().fit(age[:n], means[:n], counts[:n]).predict(age[:-2])
        for n in (n_rows, n_rows + 1)
    )
    assert np.abs(one - other).mean() < 0.1


@pytest.mark.parametrize("n_large", [9, 10, 24])
def test_one_more_large_claim(table_regressor, n_large):
    costs = np.random.default_rng(0).gamma(2, 500, len(X))
    totals = []
    for n in (n_large, n_large + 1):
        costs[:n] = 1e5 + np.arange(n)
        totals.append(table_regressor.fit(X, costs).predict(X).sum())
    assert totals[1] - totals[0] == pytest.approx(1e5, rel=0.05)


@pytest.mark.parametrize("labels", [[0, 1], [False, True], [0.0, 1.0]])
def test_points_keep_their_direction_at_any_event_rate(labels):
    latent = X.x0 + np.random.default_rng(0).logistic(size=len(X))
    for rate in (0.1, 0.39, 0.41, 0.49, 0.51, 0.9):
        events = np.array(labels)[1 * (latent > latent.quantile(1 - rate))]
        model = ScorecardClassifier(max_interactions=0).fit(X, events)
        assert np.corrcoef(model.points(X), X.x0)[0, 1] < -0.8


@pytest.mark.parametrize("n_rows", [49, 199])
@pytest.mark.slow
def test_one_row_past_the_size_at_which_rows_are_held_out(n_rows):
    for model in (FeatNNClassifier(), BackpropClassifier()):
        losses = [
            [
                log_loss(
                    y_NEW, risks(model.set_params(random_state=s), X[a:][:n], y[a:][:n])
                )
                for s, a in enumerate(range(0, 1200, 200))
            ]
            for n in (n_rows, n_rows + 1)
        ]
        assert abs(np.diff(np.mean(losses, axis=1))[0]) < 0.05


@pytest.mark.parametrize(
    ("limit", "model"),
    [
        ("_additive.model.MAX_ROWS", ScorecardClassifier()),
        ("_additive.interactions._MAX_ROWS", ScorecardClassifier()),
        ("_binning.binned_table.MAX_CUT_ROWS", ScorecardClassifier()),
        ("_tables.scorecard.assembly._SHORTFALL_ROWS", ScorecardClassifier()),
        ("_target.cases._MAX_SORTED_ROWS", ScorecardClassifier()),
        ("_target.cases._MAX_SORTED_ROWS", FeatNNClassifier(random_state=0)),
        ("_tables.featnn.additive._MAX_ROWS", FeatNNClassifier(random_state=0)),
        ("_tables.featnn.concepts._SEARCH_ROWS", FeatNNClassifier(random_state=0)),
        ("_tables.featnn.estimator._REFERENCE_ROWS", FeatNNClassifier(random_state=0)),
        ("_tables.rules.probes._MAX_REAL_ROWS", NeuroRuleClassifier(random_state=0)),
    ],
    ids=str,
)
@pytest.mark.slow
def test_one_row_past_a_sampling_size(monkeypatch, limit, model):
    monkeypatch.setattr("skfeatnn._tables.rules.probes._ENOUGH_ROWS", 1000)
    whole = risks(model, X, y)
    monkeypatch.setattr(f"skfeatnn.{limit}", len(X) - 1)
    assert_close(model, whole, risks(model, X, y))


@pytest.mark.parametrize("state", [np.nan, -9])
@pytest.mark.parametrize("n_rows", [0, 19])
def test_one_more_row_in_a_rare_state(table_classifier, state, n_rows):
    model, new = (
        table_classifier.set_params(special_codes={"x0": [-9]}),
        X_NEW.assign(x0=state),
    )
    found = [
        risks(model, X.assign(x0=X.x0.mask(X.index < n, state)), y, new).mean()
        for n in (n_rows, n_rows + 1)
    ]
    # A rule applies or it does not, so a state moves by a whole segment.
    assert abs(np.diff(found)[0]) < (0.2 if hasattr(model, "max_rules") else 0.06)


@pytest.mark.parametrize(("n_levels", "is_ordered"), [(128, False), (256, True)])
def test_one_more_level(table_classifier, n_levels, is_ordered):
    def with_levels(rows, n):
        codes = (expit(1.7 * rows.x0) * n_levels).astype(int).to_numpy(copy=True)
        codes[:3] = n - 1
        return rows.assign(x0=pd.Categorical(codes, range(n), ordered=is_ordered))

    found = (
        risks(table_classifier, with_levels(X, n), y, with_levels(X_NEW, n))
        for n in (n_levels, n_levels + 1)
    )
    assert_close(table_classifier, *found)


@pytest.mark.parametrize(
    "limit", ["additive.MAX_NETWORK_COLUMNS", "problem.MAX_COLUMNS"]
)
def test_one_more_column(monkeypatch, limit):
    model = FeatNNClassifier(random_state=0)
    whole = risks(model, X, y)
    monkeypatch.setattr(f"skfeatnn._tables.featnn.{limit}", 2)
    monkeypatch.setattr("skfeatnn._tables.featnn.additive.MAX_NETWORK_COLUMNS", 2)
    assert_close(model, whole, risks(model, X, y))


@pytest.mark.parametrize("n_far", [1, 10, 100, 370, 500, 745])
def test_ten_more_rows_in_a_second_population(n_far):
    network = BackpropClassifier(random_state=0)
    clean, *losses = (
        log_loss(y_NEW, risks(network, X.assign(x0=X.x0 + 1000 * (X.index < n)), y))
        for n in (0, n_far, n_far + 10)
    )
    assert abs(losses[1] - losses[0]) < 0.04
    assert n_far > len(X) / 4 or losses[0] < clean + 0.02


def test_a_threshold_is_not_put_on_the_edge_of_a_wide_gap():
    loans = pd.DataFrame({"amount": [250, 500, 1000, 2000] * 50})
    near = pd.DataFrame({"amount": [999.99, 1000, 1999.99, 2000]})
    for model in (ScorecardClassifier(), FringeFeatureConstructor(keep="selected")):
        model.fit(loans, loans.amount == 1000)
        outputs = getattr(model, "predict_proba", getattr(model, "transform", None))(
            near
        )
        assert (outputs[::2] == outputs[1::2]).all()
