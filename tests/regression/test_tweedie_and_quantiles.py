"""The losses that have a parameter, and intervals through MAPIE."""

import numpy as np
import pytest
from mapie.regression import ConformalizedQuantileRegressor, SplitConformalRegressor
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.metrics import mean_pinball_loss, mean_tweedie_deviance

from skfeatnn import BackpropRegressor, FeatNNRegressor, ScorecardRegressor, from_json
from skfeatnn._target.deviance import Deviance

MODELS = {
    "card": ScorecardRegressor,
    "featnn": lambda **settings: FeatNNRegressor(
        effort="quick", random_state=0, **settings
    ),
    "network": lambda **settings: BackpropRegressor(random_state=0, **settings),
}


@pytest.fixture(params=MODELS)
def regressor(request):
    return MODELS[request.param]


def draw(seed, n=6000):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, 3))
    return rng, X, 2 * X[:, 0], 1.2 + X[:, 1]


@pytest.mark.parametrize("power", [1, 1.2, 1.9, 2])
def test_tweedies_deviance_is_scikit_learns(power):
    rng = np.random.default_rng(0)
    y, scores = rng.gamma(1, size=(2, 50, 1))
    y[:9] *= power == 2
    loss = Deviance("tweedie", 1, parameter=power)
    assert 2 * loss.pointwise(scores, y).mean() == pytest.approx(
        mean_tweedie_deviance(y, np.exp(scores), power=power)
    )
    slope = (loss.pointwise(scores + 1e-6, y) - loss.pointwise(scores - 1e-6, y)) / 2e-6
    assert_allclose(loss.derivatives(scores, y)[0][:, 0], slope, atol=1e-6)


def test_a_quantiles_loss_is_the_pinball_with_its_corner_rounded():
    y, scores = np.random.default_rng(0).normal(size=(2, 50, 1))
    sharp = Deviance("quantile", 1, parameter=0.8)
    assert sharp.pointwise(scores, y).mean() == pytest.approx(
        mean_pinball_loss(y, scores, alpha=0.8)
    )
    loss = Deviance("quantile", 1, parameter=0.8, width=0.3)
    slope = (loss.pointwise(scores + 1e-6, y) - loss.pointwise(scores - 1e-6, y)) / 2e-6
    assert_allclose(loss.derivatives(scores, y)[0][:, 0], slope, atol=1e-6)


def test_costs_with_many_zeros(regressor):
    rng, X, centre, _ = draw(0)
    mean = 300 * np.exp(centre / 2)
    y = rng.gamma(rng.poisson(mean**0.5 / 40), 40 * mean**0.5)
    assert np.mean(y == 0) > 0.6
    model = from_json(regressor(loss="tweedie").fit(X, y).to_json())
    assert np.abs(np.log(model.predict(X) / mean)).mean() < 0.15
    assert model.predict(X).sum() == pytest.approx(y.sum(), rel=0.01)
    with pytest.raises(ValueError, match="above 0"):
        regressor(loss="tweedie", power=2).fit(X, y)


@pytest.mark.parametrize("level", [0.1, 0.5, 0.9])
def test_a_quantile_follows_the_centre_and_the_spread(regressor, level):
    rng, X, centre, spread = draw(0)
    model = regressor(loss="quantile", quantile=level).fit(
        X, 1e4 * (centre + spread * rng.normal(size=len(X)))
    )
    rng, X, centre, spread = draw(1)
    found = from_json(model.to_json()).predict(X) / 1e4
    assert np.abs(found - centre - spread * norm.ppf(level)).mean() < 0.16
    assert np.mean(centre + spread * rng.normal(size=len(X)) <= found) == pytest.approx(
        level, abs=0.025
    )


@pytest.mark.filterwarnings("ignore:y is .* in row")
@pytest.mark.parametrize("regressor", ["card", "featnn"], indirect=True)
def test_a_heavy_tail_does_not_blur_a_median(regressor):
    rng, X, centre, _ = draw(0)
    y = centre + rng.standard_cauchy(len(X)) / 2
    y[0] = 1e7
    assert (
        np.abs(regressor(loss="quantile").fit(X, y).predict(X) - centre).mean() < 0.12
    )


def test_mapie_gives_intervals(regressor):
    rng, X, centre, spread = draw(0, 4000)
    y = centre + spread * rng.normal(size=len(X))
    wrapper = SplitConformalRegressor(regressor(), confidence_level=0.9, prefit=False)
    wrapper.fit(X[:1000], y[:1000]).conformalize(X[1000:2500], y[1000:2500])
    low, high = wrapper.predict_interval(X[2500:])[1][..., 0].T
    assert np.mean((low <= y[2500:]) & (y[2500:] <= high)) == pytest.approx(
        0.9, abs=0.03
    )


def test_mapie_conformalises_our_quantiles(regressor):
    rng, X, centre, spread = draw(0, 5000)
    y = centre + spread * rng.normal(size=len(X))
    models = [
        regressor(loss="quantile", quantile=q).fit(X[:2000], y[:2000])
        for q in (0.05, 0.95, 0.5)
    ]
    wrapper = ConformalizedQuantileRegressor(models, confidence_level=0.9, prefit=True)
    low, high = (
        wrapper.conformalize(X[2000:3500], y[2000:3500])
        .predict_interval(X[3500:])[1][..., 0]
        .T
    )
    assert np.mean((low <= y[3500:]) & (y[3500:] <= high)) == pytest.approx(
        0.9, abs=0.03
    )
    assert np.corrcoef(high - low, spread[3500:])[0, 1] > 0.9


def test_a_cards_quantile_covers_new_rows_though_it_hugs_its_own():
    rng, covered = np.random.default_rng(0), []
    for _ in range(6):
        X = rng.normal(size=(3500, 12))
        y = np.sin(2 * X).sum(axis=1) + rng.normal(size=len(X))
        model = ScorecardRegressor(loss="quantile", quantile=0.9).fit(X[:500], y[:500])
        covered.append(np.mean(y[500:] <= model.predict(X[500:])))
    assert np.mean(covered) == pytest.approx(0.9, abs=0.025)
