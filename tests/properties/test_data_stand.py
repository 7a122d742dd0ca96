"""Nothing is capped, coded or grouped unless a setting says so."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.datasets import make_blobs

from skfeatnn import (
    BackpropClassifier,
    BackpropRegressor,
    FeatNNClassifier,
    InfoGainSelector,
    ScorecardClassifier,
    ThermometerEncoder,
)
from skfeatnn.metrics import information_gain


def risk(model, **columns):
    return model.predict_proba(pd.DataFrame(columns))[:, 1]


@pytest.mark.parametrize("n_large", [2, 9, 30])
def test_large_claims_keep_their_cost(regressor, n_large):
    rng = np.random.default_rng(n_large)
    X, y = rng.normal(size=(2000, 2)), rng.gamma(2, 300, 2000)
    y[:n_large] = rng.uniform(1e5, 2e5, n_large)
    assert regressor.fit(X, y).predict(X).sum() == pytest.approx(y.sum(), rel=0.01)


@pytest.mark.parametrize("limit", [5000, 2000, -500])
def test_a_repeated_amount_is_an_amount(table_classifier, limit):
    rng = np.random.default_rng(0)
    amount = np.append(rng.uniform(50, 200, 1800), [limit] * 200)
    y = rng.random(2000) < np.where(amount == limit, 0.8, 0.1)
    model = table_classifier.fit(pd.DataFrame({"amount": amount}), y)
    assert risk(model, amount=[limit - 0.01, limit + 0.01, 2 * limit]).min() > 0.7


def test_the_encoder_makes_no_code_of_its_own():
    X = np.append(np.arange(100.0), [-99999] * 10)[:, None]
    bits = ThermometerEncoder(interpolate=True).fit_transform(X)
    assert (np.diff(bits[np.argsort(X[:, 0])], axis=0) >= 0).all()


def test_a_declared_code_is_no_quantity_in_an_interaction(table_classifier):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"age": rng.uniform(18, 80, 4000), "rents": rng.random(4000) < 0.5}
    )
    X.loc[:399, "age"] = 999
    y = rng.random(4000) < np.where(X.age.between(55, 80) & X.rents, 0.8, 0.1)
    model = table_classifier.set_params(special_codes={"age": [999]}).fit(X, y)
    assert_allclose(risk(model, age=[70, 999], rents=True), [0.8, 0.1], atol=0.08)


def test_given_cuts_are_the_only_knots():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"debt": rng.lognormal(0, 2, 3000)})
    y, settings = rng.random(3000) < expit(np.log(X.debt)), {"cuts": {"debt": [1, 5]}}
    card = ScorecardClassifier(interpolate=True, **settings).fit(X, y).table()
    assert card.high.dropna().tolist()[:-1] == [1, 5]
    ramps = ThermometerEncoder(interpolate=True, **settings).fit(X).bits_
    assert [ramp.high for ramp in ramps[:-1]] == [1, 5]
    member = FeatNNClassifier(n_members=1, **settings).fit(X, y).members_[0]
    assert sum(" from " in name for name in member.input_names) == 3


def test_clusters_are_separate_cases():
    X, cluster = make_blobs(1600, 6, centers=60, random_state=1)
    model = FeatNNClassifier(random_state=0).fit(X[:1200], cluster[:1200] % 2)
    assert model.score(X[1200:], cluster[1200:] % 2) > 0.97


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_textbook_gains_count_every_row(jitter):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 4))
    y = np.tile(rng.random(150) < expit(X[:, 0]), 6)
    X = np.tile(X, (6, 1)) + jitter * rng.normal(size=(900, 4))
    # Beside a row number, no two rows are alike in any way.
    expected = information_gain(np.c_[X, rng.permutation(900)], y)[:4]
    assert expected[1:].max() > 0
    assert_allclose(InfoGainSelector().fit(X, y).gains_, expected)


def test_a_lone_label_stands_and_is_named(classifier):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 2)), rng.choice(["paid", "late"], 400)
    y[123] = "piad"
    with pytest.warns(UserWarning, match="'piad' is only in row 123") as caught:
        classifier.fit(X, y)
    assert len(caught) == 1
    assert "piad" in classifier.classes_


def test_a_network_follows_a_long_tail_and_goes_beyond_it():
    X = np.random.default_rng(0).lognormal(size=(3000, 1))
    network = BackpropRegressor(random_state=0).fit(X, 3 * X[:, 0])
    assert_allclose(network.predict([[20], [100]]), [60, 300], rtol=0.1)


def test_far_inputs_keep_their_order():
    rng = np.random.default_rng(0)
    X = np.append(rng.normal(size=1000), [1e4, 1e6] * 60)[:, None]
    network = BackpropClassifier(random_state=0).fit(X, X[:, 0] > 0)
    assert np.diff(network.decision_function([[1e3], [1e4], [1e6]])).all()
