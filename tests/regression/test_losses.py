"""Each loss against finite differences, and against scikit-learn's models."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model, metrics

from skfeatnn import ScorecardRegressor, ThermometerEncoder
from skfeatnn._network.backprop import PARAMETERS
from skfeatnn._network.batches import Batches
from skfeatnn._network.learner import Learner, initial_state
from skfeatnn._network.scaling import Scaling
from skfeatnn._network.training import loss_and_gradient
from skfeatnn._target.deviance import FAMILIES, Deviance

RNG = np.random.default_rng(0)
SCORES, SHARES = RNG.normal(size=(20, 2)), RNG.uniform(0.05, 1, (20, 2))


def targets(name):
    return SHARES if name == "gamma" else np.vstack([[0, 1], SHARES[1:]])


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "quantile"])
def test_derivatives_match_finite_differences(name):
    loss, y, step = Deviance(name, 2, 0.7, 1.3, 1.5), targets(name), np.array([1e-5, 0])
    rise = loss.pointwise(SCORES + step, y) - loss.pointwise(SCORES - step, y)
    assert_allclose(loss.derivatives(SCORES, y)[0][:, 0], rise / 2e-5, atol=1e-7)
    # The expected curvature is the curvature where y is its mean.
    y = loss.inverse_link(SCORES)
    bend = loss.derivatives(SCORES + step, y)[0] - loss.derivatives(SCORES - step, y)[0]
    assert_allclose(loss.derivatives(SCORES, y)[1][:, 0], bend[:, 0] / 2e-5, atol=1e-7)


@pytest.mark.parametrize(
    ("name", "power"), [("squared_error", 0), ("poisson", 1), ("gamma", 2)]
)
def test_the_loss_is_half_the_deviance(name, power):
    loss, y, scores = Deviance(name, 1), targets(name)[:, :1], SCORES[:, :1]
    deviance = metrics.mean_tweedie_deviance(y, loss.inverse_link(scores), power=power)
    assert loss.pointwise(scores, y).mean() == pytest.approx(deviance / 2)


@pytest.mark.parametrize("name", FAMILIES)
def test_the_networks_gradient_matches_finite_differences(name):
    loss, y, sizes = Deviance(name, 2, 0.7, 1.3, 1.5), targets(name), [2, 5, 2]
    state = initial_state(sizes, True, None, np.float64, np.random.default_rng(0))
    learner = Learner(np.array(sizes), "tanh", False, state, loss)
    scaling, weights = Scaling(np.zeros(2), np.ones(2)), SHARES[:, 0]
    rows = Batches(SCORES, y, weights, scaling, np.float64)
    start = state[PARAMETERS].copy()

    def naive(parameters):
        state[PARAMETERS] = parameters
        scores = learner.to_network(scaling).apply(SCORES, loss)
        return np.average(loss.pointwise(scores, y), weights=weights)

    value, gradient = loss_and_gradient(learner, rows, 0, 0)
    assert value == pytest.approx(naive(start))
    steps = 1e-6 * np.eye(len(start))
    assert_allclose(
        gradient,
        [(naive(start + s) - naive(start - s)) / 2e-6 for s in steps],
        atol=1e-7,
    )


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("squared_error", linear_model.LinearRegression()),
        (
            "poisson",
            linear_model.PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-9),
        ),
        (
            "gamma",
            linear_model.GammaRegressor(alpha=0, solver="newton-cholesky", tol=1e-9),
        ),
    ],
)
def test_with_no_penalty_a_scorecard_is_a_linear_model(name, peer, monkeypatch):
    monkeypatch.setattr("skfeatnn._additive.solver._VARIANCE_RANGE", (1e6, 1e6))
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(2000, 3)), rng.integers(1, 4, 2000)
    y = rng.gamma(4, 50 * np.exp(0.5 * X[:, 0] + np.sin(2 * X[:, 1])))
    cuts = dict.fromkeys(range(3), (-1, 0, 0.5, 1))
    ours = ScorecardRegressor(loss=name, max_interactions=0, cuts=cuts).fit(
        X, y, weights
    )
    bits = ThermometerEncoder(cuts=cuts).fit_transform(X).astype(float)
    expected = peer.fit(bits, y, weights).predict(bits)
    # Of the three, only gamma's likelihood leaves the total to be balanced.
    expected *= weights @ y / (weights @ expected)
    assert_allclose(ours.predict(X), expected, atol=1e-3 * y.std())
