import pytest
from sklearn.pipeline import make_pipeline

from skfeatnn import (
    BackpropClassifier,
    FeatNNClassifier,
    NeuroRuleClassifier,
    ScorecardClassifier,
    ThermometerEncoder,
)

MODELS = {
    "featnn": lambda: FeatNNClassifier(random_state=0),
    "rules": lambda: NeuroRuleClassifier(random_state=0),
    "scorecard": ScorecardClassifier,
    "network": lambda: BackpropClassifier(random_state=0),
    "pipeline": lambda: make_pipeline(
        ThermometerEncoder(interpolate=True), BackpropClassifier(random_state=0)
    ),
}


@pytest.fixture(params=MODELS)
def model(request, at_effort):
    """Each classifier. Parametrise it indirectly, by name, to choose some."""
    return at_effort(MODELS[request.param]())
