"""Every model, for the five properties in docs/input.md."""

import pytest
from sklearn.pipeline import make_pipeline

from skfeatnn import (
    BackpropClassifier,
    BackpropRegressor,
    FeatNNClassifier,
    FeatNNRegressor,
    NeuroRuleClassifier,
    ScorecardClassifier,
    ScorecardRegressor,
    ThermometerEncoder,
)

RULES = pytest.param("rules", marks=pytest.mark.slow)
MODELS = {
    "scorecard": ScorecardClassifier,
    "sloped": lambda: ScorecardClassifier(interpolate=True),
    "featnn": lambda: FeatNNClassifier(random_state=0),
    "rules": lambda: NeuroRuleClassifier(random_state=0),
    "network": lambda: BackpropClassifier(random_state=0),
    "pipeline": lambda: make_pipeline(
        ThermometerEncoder(), BackpropClassifier(random_state=0)
    ),
}
REGRESSORS = {
    "scorecard": ScorecardRegressor,
    "featnn": lambda: FeatNNRegressor(random_state=0),
    "network": lambda: BackpropRegressor(random_state=0),
}


@pytest.fixture(params=["scorecard", "featnn", RULES, "network"])
def classifier(request, at_effort):
    return at_effort(MODELS[request.param]())


@pytest.fixture(params=["scorecard", "sloped", "featnn", RULES])
def table_classifier(request, at_effort):
    return at_effort(MODELS[request.param]())


@pytest.fixture(params=REGRESSORS)
def regressor(request, at_effort):
    return at_effort(REGRESSORS[request.param]())


@pytest.fixture(params=["scorecard", "featnn"])
def table_regressor(request, at_effort):
    return at_effort(REGRESSORS[request.param]())
