import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score

from skfeatnn import FeatNNClassifier
from skfeatnn._tables.featnn import concepts
from skfeatnn.datasets import make_dnf


def test_german_credit_is_ahead_of_boosting(german):
    ours, theirs = (
        cross_val_score(model, *german, scoring="neg_log_loss", cv=3).mean()
        for model in (
            FeatNNClassifier(random_state=0),
            HistGradientBoostingClassifier(),
        )
    )
    assert ours > theirs


def test_construction_is_what_learns_a_noisy_dnf():
    (X, clean), (_, noisy) = (
        make_dnf(4000, flip_y=flip, random_state=0) for flip in (0, 0.1)
    )
    scores = [
        FeatNNClassifier(construct=construct, random_state=0)
        .fit(X[:2200], noisy[:2200])
        .score(X[2200:], clean[2200:])
        for construct in (True, False)
    ]
    assert scores[0] > 0.98 > scores[1]


def test_probabilities_are_near_the_true_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 3))
    truth = expit(X[:, 0] + X[:, 1] ** 2 - 2)
    model = FeatNNClassifier(random_state=0).fit(
        X[:5000], rng.random(5000) < truth[:5000]
    )
    assert np.abs(model.predict_proba(X[5000:])[:, 1] - truth[5000:]).mean() < 0.04


def test_a_raw_table_and_its_reports(frame, loans):
    X, y = loans
    X["noise"] = np.random.default_rng(1).normal(size=len(X))
    model = FeatNNClassifier(random_state=0).fit(frame(X[:700]), y[:700])
    assert model.score(frame(X[700:]), y[700:]) > 0.92
    importances = dict(zip(X, model.feature_importances_, strict=True))
    assert sum(importances.values()) == pytest.approx(1)
    assert (
        max(importances["id"], importances["noise"])
        < 0.01
        < importances["opened"]
        < importances["months"]
    )
    agreement = model.constructed_features_.set_index("feature").n_members
    assert agreement[agreement.index.str.contains("months.*home")].max() == 6


def test_members_read_their_own_inputs(german):
    X, y = german
    model = FeatNNClassifier(n_members=2, random_state=0).fit(X, y)
    by_hand = [
        m.network.decision_function(m.transform(X)) + m.offset(X)
        for m in model.members_
    ]
    assert_allclose(model.decision_function(X), np.mean(by_hand, axis=0), atol=1e-6)
    member = model.members_[0]
    n_bits = len(member.input_names) - len(member.constructed)
    assert member.input_names[n_bits:] == list(map(str, member.constructed))
    inputs = pd.DataFrame(member.transform(X), columns=member.input_names)
    assert_allclose(inputs["housing == 'rent'"], X.housing == "rent")
    for name in [name for name in inputs if name.startswith("duration from")][1:]:
        ends = [float(word) for word in name.split()[2::2]]
        assert_allclose(inputs[name], np.interp(X.duration, ends, [0, 1]), atol=1e-6)
    assert_allclose(inputs.filter(like="duration from")[X.duration == 4], 0)
    with pytest.raises(ValueError, match="fitted columns"):
        member.transform(X[X.columns[::-1]])


def test_a_feature_that_members_share_is_evaluated_once(german):
    model = FeatNNClassifier(random_state=0).fit(*german)
    lists = [
        m.feature_map.features + m.additive.feature_map.features for m in model.members_
    ]
    assert len(model._predictor_.feature_map) == len(set().union(*lists))


def test_a_very_wide_table_is_screened(monkeypatch):
    monkeypatch.setattr("skfeatnn._tables.featnn.problem.MAX_COLUMNS", 30)
    rng = np.random.default_rng(0)
    X = sparse.csr_array(rng.random((900, 400)) < 0.2, dtype=float)
    y = X[:, [7, 350]].sum(axis=1) > 0
    model = FeatNNClassifier(n_members=1, random_state=0).fit(X[:600], y[:600])
    assert len(model._predictor_.feature_map.positions) <= 30
    assert set(np.argsort(model.feature_importances_)[-2:]) == {7, 350}
    assert model.score(X[600:], y[600:]) == 1


def test_class_weight_moves_the_decisions(german):
    plain, weighted = (
        FeatNNClassifier(n_members=2, class_weight=w, random_state=0).fit(*german)
        for w in (None, {"bad": 5})
    )
    assert (weighted.predict(german[0]) == "bad").mean() > (
        plain.predict(german[0]) == "bad"
    ).mean() + 0.2


def test_chunks_change_nothing(loans, monkeypatch):
    X, y = loans
    whole = FeatNNClassifier(n_members=1, random_state=0).fit(X, y).predict_proba(X)
    monkeypatch.setattr("skfeatnn._model.feature_map._BLOCK_CELLS", 1)
    assert_allclose(
        FeatNNClassifier(n_members=1, random_state=0).fit(X, y).predict_proba(X), whole
    )


def test_a_fitted_model_holds_no_training_rows(loans):
    X, y = loans
    X = X.assign(noise=np.random.default_rng(0).random(len(X)))
    stored = pickle.dumps(FeatNNClassifier(n_members=1, random_state=0).fit(X, y))
    assert b"L00" not in stored
    assert sum(value.tobytes() in stored for value in X.noise.to_numpy()) < 10
    assert len(stored) < 1_000_000


def test_features_alone_give_better_probabilities_on_a_crisp_concept(monkeypatch):
    X, y = make_dnf(4200, flip_y=0.1, random_state=0)

    def loss():
        model = FeatNNClassifier(n_members=2, random_state=0).fit(X[:2200], y[:2200])
        return log_loss(y[2200:], model.predict_proba(X[2200:]))

    alone = loss()
    monkeypatch.setattr(
        "skfeatnn._tables.featnn.ensemble.is_clearly_better", lambda _: False
    )
    assert alone < loss() - 0.01


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.slow
def test_no_member_drops_the_code_on_noisy_credit_data(german, seed):
    X, y = (part.sample(400, random_state=seed) for part in german)
    members = FeatNNClassifier(random_state=seed).fit(X, y).members_
    assert min(len(member.input_names) for member in members) > 50


def test_support_is_measured_on_all_the_rows(monkeypatch):
    monkeypatch.setattr("skfeatnn._tables.featnn.concepts._SEARCH_ROWS", 600)
    X = np.random.default_rng(0).integers(2, size=(5000, 30))
    y = X[:, :4].all(axis=1)
    model = FeatNNClassifier(n_members=2, random_state=0).fit(X, y)
    assert model.constructed_features_.support.tolist() == pytest.approx([y.mean()])


@pytest.mark.slow
def test_a_search_runs_only_as_often_as_it_can_pay(german, monkeypatch):
    searches, construct = [], concepts.construct
    monkeypatch.setattr(
        concepts, "construct", lambda *a, **k: searches.append(1) or construct(*a, **k)
    )
    FeatNNClassifier(random_state=0).fit(*german)
    assert not searches
    FeatNNClassifier(random_state=0).fit(*make_dnf(2000, flip_y=0.1, random_state=0))
    assert len(searches) == 6
