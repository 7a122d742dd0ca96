"""Copies of a column or of a row, and the scale of the weights, take no signal away."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn import clone
from sklearn.datasets import load_wine
from sklearn.metrics import log_loss, roc_auc_score

from skfeatnn import (
    FeatNNClassifier,
    FringeFeatureConstructor,
    InfoGainSelector,
    ScorecardClassifier,
    ScorecardRegressor,
)

FACTORS = [1e-5, 0.013, 0.1, 2.5, 1000]


def auc(model, X, y, n_train):
    fitted = clone(model).fit(X[:n_train], y[:n_train])
    return roc_auc_score(y[n_train:], fitted.predict_proba(X[n_train:])[:, 1])


@pytest.mark.parametrize("n_readings", [5, 40])
def test_noisy_readings_of_one_signal(classifier, n_readings):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=3250)
    X = signal[:, None] + rng.normal(0, 0.2, (3250, n_readings))
    y = rng.random(3250) < expit(1.3 * signal)
    assert auc(classifier, X, y, 250) > auc(classifier, X[:, :1], y, 250) - 0.04


def test_fifty_rows_of_correlated_columns():
    X, y = load_wine(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    assert auc(ScorecardClassifier(), X[order], y[order] == 1, 50) > 0.97


@pytest.mark.parametrize("shape", [lambda x: 3 * x, lambda x: 4 * np.abs(x) - 3])
@pytest.mark.slow
def test_one_strong_column_among_a_thousand(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2150, 1000))
    y, model = rng.random(2150) < expit(shape(X[:, 0])), ScorecardClassifier()
    assert auc(model, X, y, 150) > auc(model, X[:, :1], y, 150) - 0.07


@pytest.mark.parametrize("n_copies", [1500, 50_000])
def test_many_copies_of_one_row_in_a_regression(regressor, n_copies):
    rng = np.random.default_rng(0)
    X, new = rng.gamma(2, 1, (2, 700, 3))
    rows, zeros = np.vstack([X, np.zeros((n_copies, 3))]), np.zeros(n_copies)
    y, truth = (2 * a[:, 0] + a[:, 1] + rng.normal(size=700) for a in (X, new))
    clean = clone(regressor).fit(X, y).score(new, truth)
    assert regressor.fit(rows, np.append(y, zeros)).score(new, truth) > clean - 0.03


@pytest.mark.parametrize("n_copies", [1500, 50_000])
def test_many_copies_of_one_row(classifier, n_copies):
    rng = np.random.default_rng(0)
    X, new = rng.gamma(2, 1, (2, 700, 3))
    rows, zeros = np.vstack([X, np.zeros((n_copies, 3))]), np.zeros(n_copies)
    y, truth = (rng.random(700) < expit(2 * a[:, 0] - 4) for a in (X, new))
    clean, copied = (
        log_loss(truth, classifier.fit(*data).predict_proba(new))
        for data in ((X, y), (rows, np.append(y, zeros)))
    )
    assert copied < clean + 0.04


@pytest.mark.parametrize("factor", FACTORS)
def test_weights_on_a_fine_table_have_no_scale(factor):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(300, 5)), rng.lognormal(size=300)
    y = X[:, 0] + rng.logistic(size=300)
    for model, method, target in (
        (ScorecardClassifier(), "predict_proba", y > 0),
        (ScorecardRegressor(), "predict", y),
        (FringeFeatureConstructor(), "transform", y > 0),
    ):
        one, other = (
            getattr(model.fit(X, target, weights * each), method)(X)
            for each in (1, factor)
        )
        assert_allclose(one, other, atol=1e-6)
    scores = [
        InfoGainSelector().fit(X, y > 0, weights * f).scores_ for f in (1, factor)
    ]
    assert_allclose(*scores, atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize("n_segments", [4, 25])
@pytest.mark.parametrize("kind", [ScorecardClassifier, FeatNNClassifier])
def test_counts_on_any_scale_give_their_rates(
    kind, n_segments, factor, seeded, at_effort
):
    rng = np.random.default_rng(0)
    segments = pd.DataFrame({"segment": [f"s{n}" for n in range(n_segments)]})
    bad = rng.binomial(800, rng.uniform(0.05, 0.4, n_segments))
    model = at_effort(seeded(kind())).fit(
        pd.concat([segments] * 2),
        np.repeat([1, 0], n_segments),
        np.r_[bad, 800 - bad] * factor,
    )
    assert np.abs(model.predict_proba(segments)[:, 1] - bad / 800).mean() < 0.012


@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize("regions", [list("uvwxyz"), range(6)], ids=["text", "numbers"])
@pytest.mark.slow
def test_exposures_on_any_scale_give_their_rates(table_regressor, regions, factor):
    X, rates = pd.DataFrame({"region": regions}), np.array([7, 19, 9, 14, 22, 11]) / 100
    years = np.array([4100.3, 2900.8, 7600.1, 1800.6, 2500.2, 5300.9])
    table_regressor.set_params(loss="poisson").fit(X, rates, years * factor)
    assert_allclose(table_regressor.predict(X), rates, atol=0.012)


def test_the_noise_of_tariff_cells_is_not_fitted(table_regressor):
    rng = np.random.default_rng(1)
    X = pd.DataFrame(itertools.product("abcde", "fghi", "jklm"), columns=[*"uvw"])
    effects = dict(zip("abcdefghijklm", rng.normal(0, 0.25, 13), strict=True))
    rates, years = (
        0.1 * np.exp(X.map(effects.get).sum(axis=1)),
        rng.lognormal(5.5, 1, 80),
    )
    observed = rng.poisson(years * rates) / years
    table_regressor.set_params(loss="poisson").fit(X, observed, years)
    ours, raw = (
        np.abs(p / rates - 1).mean() for p in (table_regressor.predict(X), observed)
    )
    assert ours < raw / 2


@pytest.mark.parametrize("n_bits", [8, 20])
def test_amounts_on_a_coarse_table_are_not_counts(n_bits):
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(2000, n_bits)), rng.random(2000) < 0.3
    model = ScorecardClassifier().fit(X, y, rng.lognormal(9, 0.7, 2000).round())
    assert model.predict_proba(X)[:, 1].std() < 0.06


@pytest.mark.parametrize("n_bits", [2, 6])
def test_a_concept_on_few_bits_keeps_its_repeated_rows(table_classifier, n_bits):
    X = np.random.default_rng(0).integers(2, size=(1000, n_bits))
    X, y = np.c_[X, 1 - X], X[:, 0] ^ X[:, 1]
    assert log_loss(y, table_classifier.fit(X, y).predict_proba(X)) < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_groups_discount_only_what_is_fixed_within_them(table_regressor, seed):
    rng = np.random.default_rng(seed)
    shop = np.repeat(np.arange(15), 120)
    X = pd.DataFrame(rng.normal(size=(15, 4))[shop]).add_prefix("fixed")
    X["price"] = rng.normal(size=len(X))
    y = rng.normal(0, 4, 15)[shop] - 0.4 * X.price + rng.normal(0, 0.4, len(X))
    model = table_regressor.fit(X, y, groups=shop)
    effect = model.predict(X.assign(price=1)) - model.predict(X.assign(price=-1))
    assert effect.mean() == pytest.approx(-0.8, abs=0.16)
    # Without `groups`, the fixed columns would reproduce the shops' spread of 4.
    assert model.predict(X.assign(price=0)).std() < 2
