"""One fitted model of each kind."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from skfeatnn import (
    FeatNNClassifier,
    FeatNNRegressor,
    NeuroRuleClassifier,
    ScorecardClassifier,
    ScorecardRegressor,
)

QUICK = {"effort": "quick", "random_state": 0}
MODELS = {
    "scorecard": ScorecardClassifier(),
    "sloped": ScorecardClassifier(interpolate=True),
    "scorecard of classes": ScorecardClassifier(),
    "scorecard regressor": ScorecardRegressor(),
    "scorecard of counts": ScorecardRegressor(loss="poisson"),
    "featnn": FeatNNClassifier(**QUICK),
    "featnn of classes": FeatNNClassifier(**QUICK),
    "featnn regressor": FeatNNRegressor(**QUICK),
    "rules": NeuroRuleClassifier(random_state=0),
    "rules of classes": NeuroRuleClassifier(random_state=0),
}


def draw(name, seed, n=3000, older=0, level=0.0, slope=1.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "debt": np.where(rng.random(n) < 0.1, np.nan, rng.random(n)),
            "age": rng.integers(18, 80, n) + older,
            "home": rng.choice([*"abcdef"], n),
            "insured": rng.random(n) < 0.5,
        },
        index=np.arange(n)[::-1] + 1000,
    )
    score = (
        3 * X.debt.fillna(0.9)
        - X.age / 25
        + 1.2 * X.home.isin([*"abc"])
        - 0.7 * X.insured
    )
    score = slope * (score + 3 * ((X.debt >= 0.5) & (X.age >= 55)) - 1.5) + level
    if "counts" in name:
        return X, rng.poisson(np.exp(score / 3))
    noisy = score + rng.logistic(size=n)
    if "regressor" in name:
        return X, noisy
    if "classes" in name:
        return X, np.array(["low", "mid", "high"])[np.digitize(noisy, [-2, 1])]
    return X, np.where(noisy > 0.3, "bad", "good")


@cache
def fit(name):
    return MODELS[name].fit(*draw(name, 0))


@pytest.fixture
def fitted():
    return fit


@pytest.fixture
def rows():
    return draw


@pytest.fixture(params=MODELS)
def name(request):
    return request.param
