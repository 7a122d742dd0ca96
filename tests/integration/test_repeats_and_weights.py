"""Rows that repeat, and weights that are not counts, in every estimator."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn import clone, config_context
from sklearn.datasets import load_iris, make_blobs, make_moons
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import Pipeline
from sklearn.utils.class_weight import compute_sample_weight

from skfeatnn import (
    BackpropClassifier,
    FeatNNClassifier,
    FringeFeatureConstructor,
    InfoGainSelector,
    NeuroRuleClassifier,
    ScorecardClassifier,
    ThermometerEncoder,
)
from skfeatnn._input.values import Values
from skfeatnn._target.cases import find_cases
from skfeatnn._target.labels import read_target
from skfeatnn.datasets import make_dnf
from skfeatnn.metrics import information_gain


def customers(n, seed, n_columns=10):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, n_columns))
    return X, rng.random(n) < expit(-2 + X[:, 0] + 0.7 * X[:, 1])


X, y = customers(1000, 0)
X_new, y_new = customers(5000, 1)


def fit(model, X, y, weights=None, **metadata):
    metadata |= {} if weights is None else {"sample_weight": weights}
    if isinstance(model, Pipeline):
        metadata = {f"{model.steps[-1][0]}__{k}": v for k, v in metadata.items()}
    return clone(model).fit(X, y, **metadata)


def risk(model, X=X_new):
    return model.predict_proba(X)[:, 1]


def n_constructed(*data):
    features = FringeFeatureConstructor().fit(*data).features_
    return sum(len(feature.conditions) > 1 for feature in features)


def jittered(X, y, copies=4):
    noise = np.random.default_rng(2).normal(0, 0.02, (copies * len(X), X.shape[1]))
    return np.tile(X, (copies, 1)) + noise, np.tile(y, copies)


def snapshots(n_months=12):
    """Seven columns hold still, two drift, and one is drawn again each month."""
    rng, rows = np.random.default_rng(3), np.repeat(np.arange(len(X)), n_months)
    months = X[rows]
    drift = rng.normal(0, 0.1, (len(X), n_months, 2)).cumsum(axis=1)
    months[:, 7:9] += drift.reshape(-1, 2)
    months[:, 9] = rng.normal(size=len(rows))
    return months, y[rows], rows


def test_rows_taken_twice_are_the_rows_taken_once(model):
    twice = fit(model, np.tile(X, (2, 1)), np.tile(y, 2))
    assert log_loss(y_new, risk(twice)) < log_loss(y_new, risk(fit(model, X, y))) + 0.02


def test_a_table_model_forgets_the_order_of_the_rows(table_model):
    backwards = fit(table_model, X[::-1], y[::-1])
    assert_array_equal(risk(backwards), risk(fit(table_model, X, y)))


def test_a_coarse_table_taken_twice_is_not_memorised(model):
    bits, new_bits = X > 0, X_new > 0
    once, twice = (fit(model, np.tile(bits, (n, 1)), np.tile(y, n)) for n in (1, 2))
    losses = [log_loss(y_new, risk(each, new_bits)) for each in (once, twice)]
    assert losses[1] < losses[0] + 0.01


@pytest.mark.parametrize("n_alike", [0, 6, 400])
@pytest.mark.slow
def test_near_copies_do_no_harm_with_groups(model, n_alike):
    copies, labels = jittered(X, y)
    copies = np.vstack([copies, np.zeros((n_alike, X.shape[1]))])
    labels = np.append(labels, np.arange(n_alike) % 6 == 0)
    groups = np.append(np.arange(4000) % 1000, 1000 + np.arange(n_alike))
    once, copied = (
        risk(fit(model, X, y)),
        risk(fit(model, copies, labels, groups=groups)),
    )
    assert log_loss(y_new, copied) < log_loss(y_new, once) + 0.03


@pytest.mark.slow
@pytest.mark.parametrize("copies", [jittered(X, y, 2), snapshots(4)[:2]])
def test_near_copies_without_groups_get_one_warning(table_model, copies):
    with pytest.warns(UserWarning, match="near copies.*`groups`") as caught:
        table_model.fit(*copies)
    assert len(caught) == 1


@pytest.mark.parametrize(
    "data",
    [
        make_blobs(1500, 8, centers=100, random_state=0),
        make_blobs(1000, 2, centers=50, cluster_std=0.3, random_state=0),
        make_moons(2000, noise=0.2, random_state=0),
        load_iris(return_X_y=True),
        (X.round(), y),
        (X[:, [0] * 30] + np.random.default_rng(0).normal(0, 0.05, (1000, 30)), y),
    ],
    ids=["clusters", "tight clusters", "moons", "iris", "coarse", "one signal"],
)
def test_rows_that_are_only_close_get_no_warning(data):
    with warnings.catch_warnings(action="error"):
        ScorecardClassifier(max_interactions=0).fit(data[0], data[1] % 2)


def test_copies_are_no_evidence_for_selection_cuts_or_features():
    noise = np.random.default_rng(4).permutation(y)
    data = np.tile(X, (8, 1)), np.tile(noise, 8)
    assert InfoGainSelector(threshold="significant").fit(*data).get_support().sum() <= 1
    assert len(ThermometerEncoder(strategy="mdl").fit(*data).bits_) == 1
    assert n_constructed(*data) == 0


@pytest.mark.parametrize("damage", ["snapshots", "oversampling"])
@pytest.mark.slow
def test_harm_to_auc_is_no_more_than_boosting_takes(model, damage):
    if damage == "snapshots":
        *damaged, groups = snapshots()
    else:
        extra = np.random.default_rng(3).choice(np.flatnonzero(y), (~y).sum() - y.sum())
        groups = np.append(np.arange(len(y)), extra)
        damaged = X[groups], y[groups]

    def harm(model, **metadata):
        fits = fit(model, X, y), fit(model, *damaged, **metadata)
        return -np.diff([roc_auc_score(y_new, risk(each)) for each in fits])[0]

    # A refit with another seed moves the AUC by about 0.01.
    peer = HistGradientBoostingClassifier(early_stopping=False)
    if damage == "oversampling":
        assert harm(model) < max(harm(peer), 0) + 0.015
    if isinstance(model, Pipeline):
        # Its encoder never sees the groups, and one network varies much with its seed.
        harms = [
            harm(
                clone(model).set_params(backpropclassifier__random_state=seed),
                groups=groups,
            )
            for seed in range(5)
        ]
        assert np.mean(harms) < 0.02
    else:
        assert harm(model, groups=groups) < 0.015


@pytest.mark.slow
def test_groups_tie_rows_that_no_distance_would(model):
    rng, rows = np.random.default_rng(5), np.repeat(np.arange(500), 8)
    loose = np.c_[X[rows], rng.normal(size=(len(rows), 30))]
    new = np.c_[X_new, rng.normal(size=(len(X_new), 30))]
    names = np.array([f"customer {row}" for row in rows])
    grouped = risk(fit(model, loose, y[rows], groups=names), new)
    assert log_loss(y_new, grouped) < log_loss(y_new, np.full(5000, y.mean()))


@pytest.mark.parametrize("n_groups", [1, 2, 12])
@pytest.mark.slow
def test_a_few_large_groups_lose_no_evidence(model, n_groups):
    grouped = risk(fit(model, X, y, groups=np.arange(len(y)) % n_groups))
    assert log_loss(y_new, grouped) < log_loss(y_new, risk(fit(model, X, y))) + 0.03


@pytest.mark.parametrize(
    "kind",
    [BackpropClassifier, FeatNNClassifier, NeuroRuleClassifier, ScorecardClassifier],
)
def test_groups_are_routed_and_checked(kind, seeded):
    groups = np.arange(300) // 3
    with config_context(enable_metadata_routing=True):
        model = seeded(kind()).set_fit_request(groups=True)
        routed = cross_validate(
            model, X[:300], y[:300], cv=GroupKFold(2), params={"groups": groups},
            return_estimator=True, return_indices=True,
        )  # fmt: skip
    rows = routed["indices"]["train"][0]
    direct = fit(model, X[rows], y[rows], groups=groups[rows])
    assert_array_equal(risk(routed["estimator"][0]), risk(direct))
    with pytest.raises(ValueError, match="`groups` has 300 values, but X has 1000"):
        model.fit(X, y, groups=groups)


def test_featnn_stops_on_the_rows_that_it_is_given():
    model = FeatNNClassifier(n_members=2, random_state=0)
    model.fit(X, y, X_val=X_new[:500], y_val=y_new[:500])
    curves = [member.network.validation_loss_curve_ for member in model.members_]
    loss = log_loss(y_new[:500], model.predict_proba(X_new[:500]))
    assert np.min(curves) - 0.02 < loss < np.mean(curves, axis=0).min() + 1e-3
    # The given rows are never trained on.
    flipped = clone(model).fit(X, y, X_val=X_new[:500], y_val=~y_new[:500])
    assert flipped.score(X_new[:500], y_new[:500]) > 0.7
    with pytest.raises(ValueError, match="passed together"):
        model.fit(X, y, X_val=X_new)
    with pytest.raises(ValueError, match="has 3 features"):
        model.fit(X, y, X_val=X_new[:, :3], y_val=y_new)


@pytest.mark.parametrize(
    "model", ["featnn", "scorecard", "network", "pipeline"], indirect=True
)
def test_a_table_of_counts_gives_its_rates(model):
    rng = np.random.default_rng(0)
    bads = rng.binomial(1000, rng.uniform(0.02, 0.4, 30))
    segments = np.array([[a, b] for a in range(5) for b in range(6)])
    segments = np.c_[np.eye(5)[segments[:, 0]], np.eye(6)[segments[:, 1]]]
    counts = np.r_[1000 - bads, bads]
    fitted = fit(model, np.tile(segments, (2, 1)), np.repeat([0, 1], 30), counts)
    assert np.abs(risk(fitted, segments) - bads / 1000).mean() < 0.01


def test_a_table_of_counts_is_its_rows(table_estimator, output):
    rng = np.random.default_rng(0)
    rows = rng.integers(3, size=(3000, 3))
    labels = rng.random(3000) < 0.1 + 0.5 * (rows[:, 0] * rows[:, 1] == 2)
    cells, counts = np.unique(np.c_[rows, labels], axis=0, return_counts=True)
    expected = output(clone(table_estimator).fit(rows, labels), rows)
    table_estimator.fit(cells[:, :3], cells[:, 3] > 0, counts)
    assert_allclose(output(table_estimator, rows), expected, atol=1e-9)


@pytest.mark.parametrize("is_coarse", [False, True])
def test_small_whole_weights_are_repeated_rows(table_estimator, output, is_coarse):
    rows = X[:400, :4] > 0 if is_coarse else X[:400]
    weights = np.random.default_rng(0).integers(5, size=400)
    repeated = np.random.default_rng(0).permutation(np.repeat(np.arange(400), weights))
    expected = output(clone(table_estimator).fit(rows[repeated], y[repeated]), rows)
    assert_allclose(output(table_estimator.fit(rows, y[:400], weights), rows), expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    "form", [lambda X: X, lambda X: X > 0], ids=["numbers", "bits"]
)
@pytest.mark.parametrize("weighting", ["balanced", "dollars", "cents", "one huge"])
def test_weights_that_are_not_counts_are_no_evidence(weighting, form):
    rng = np.random.default_rng(0)
    noise, labels = form(rng.normal(size=(2000, 20))), rng.random(2000) < 0.02
    amounts = rng.lognormal(9, 1, 2000)
    weights = {
        "balanced": compute_sample_weight("balanced", labels),
        "dollars": amounts.round(),
        "cents": amounts.round(2),
        "one huge": np.append(1e9, np.ones(1999)),
    }[weighting]
    assert (
        InfoGainSelector(threshold="significant")
        .fit(noise, labels, weights)
        .get_support()
        .sum()
        <= 2
    )
    assert n_constructed(noise, labels, weights) == 0
    model = FeatNNClassifier(n_members=2, random_state=0).fit(noise, labels, weights)
    assert model.constructed_features_.empty


def test_the_scale_of_weights_changes_nothing(table_estimator, output):
    rows, labels = make_dnf(600, n_features=12, n_terms=2, flip_y=0.05, random_state=0)
    weights = np.random.default_rng(0).lognormal(size=600)
    results = [
        output(clone(table_estimator).fit(rows, labels, weights / scale), rows)
        for scale in (weights.mean(), weights.sum())
    ]
    assert_allclose(*results, atol=1e-3)


def test_weights_that_sum_to_one_still_find_everything():
    rows, labels = make_dnf(600, n_features=12, n_terms=2, random_state=0)
    weights = np.full(600, 1 / 600)
    assert n_constructed(rows, labels, weights) == 2
    assert fit(NeuroRuleClassifier(), rows, labels, weights).score(rows, labels) == 1
    gains = information_gain(X, y, sample_weight=np.full(1000, 1e-3))
    assert_allclose(gains, information_gain(X, y))


def test_class_weights_move_only_the_rules_decisions():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(4000, 4))
    labels = rng.random(4000) < expit(-3.5 + rows[:, 0] + 0.6 * rows[:, 1])
    model = fit(
        NeuroRuleClassifier(class_weight="balanced", random_state=0), rows, labels
    )
    assert risk(model, rows).mean() == pytest.approx(labels.mean(), abs=0.005)
    assert 0.2 < model.predict(rows).mean() < 0.5


def test_an_identifier_is_pooled_however_it_is_weighted_or_repeated():
    rows = pd.DataFrame({"id": pd.Categorical(range(1000)), "x": X[:, 0]})
    amounts = np.random.default_rng(0).lognormal(9, 1, 1000).round()
    for data in ((rows, y, amounts), (pd.concat([rows] * 4), np.tile(y, 4))):
        assert (
            sum(b.column.name == "id" for b in ThermometerEncoder().fit(*data).bits_)
            == 1
        )


@pytest.mark.parametrize("n_columns", [16, 17, 60])
@pytest.mark.parametrize("telling", [0, -1])
def test_repeats_are_found_whichever_column_tells_rows_apart(n_columns, telling):
    rows = np.zeros((50, n_columns))
    rows[:, telling] = np.arange(50)
    for copies in (1, 3):
        target = read_target(np.tile(np.arange(50) % 2, copies), np.ones(50 * copies))
        cases = find_cases(Values.of_matrix(np.tile(rows, (copies, 1))), target)
        assert cases.target.weights.tolist() == [copies] * 50
