"""A table model's weighted predictions add up to its targets."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

from skfeatnn import ScorecardClassifier


def draw(seed):
    rng = np.random.default_rng(seed)
    weights = rng.lognormal(size=900) if seed % 2 else np.ones(900)
    return rng, rng.normal(size=(900, 3)), weights


@pytest.mark.parametrize("shares", [[0.995], [0.5], [0.01, 0.7]], ids=str)
@settings(max_examples=2)
@given(seed=st.integers(0, 1000))
def test_classes(table_classifier, shares, seed):
    rng, X, weights = draw(seed)
    latent = X[:, 0] + rng.logistic(size=900)
    y = np.digitize(latent, np.quantile(latent, shares))
    predicted = weights @ table_classifier.fit(X, y, weights).predict_proba(X)
    assert_allclose(predicted, np.bincount(y, weights), rtol=0.01)


@pytest.mark.parametrize("loss", ["squared_error", "poisson", "gamma", "log_loss"])
@settings(max_examples=2)
@given(seed=st.integers(0, 1000))
def test_numbers(table_regressor, loss, seed):
    rng, X, weights = draw(seed)
    latent = X[:, 0] + (1 + (X[:, 1] > 1)) * rng.normal(size=900) / 2
    y = expit(latent - 2) if loss == "log_loss" else np.exp(latent)
    predicted = table_regressor.set_params(loss=loss).fit(X, y, weights).predict(X)
    assert weights @ predicted == pytest.approx(weights @ y, rel=0.01)


def test_a_table_that_was_thinned(monkeypatch):
    monkeypatch.setattr("skfeatnn._additive.model.MAX_ROWS", 200)
    rng, X, _ = draw(0)
    y = X[:, 0] + rng.logistic(size=900) > 3
    predicted = ScorecardClassifier().fit(X, y).predict_proba(X)[:, 1]
    assert predicted.sum() == pytest.approx(y.sum(), rel=0.01)
