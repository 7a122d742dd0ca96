"""Scorecards, rules and small neural networks for tables."""

from skfeatnn._constructor.estimator import FringeFeatureConstructor
from skfeatnn._constructor.report import Feature, Generation
from skfeatnn._constructor.trees import DecisionTree
from skfeatnn._encoder.estimator import ThermometerEncoder
from skfeatnn._featnn.classifier import FeatNNClassifier
from skfeatnn._featnn.members import Member
from skfeatnn._featnn.regressor import FeatNNRegressor
from skfeatnn._model.conditions import Condition
from skfeatnn._network.classifier import BackpropClassifier
from skfeatnn._network.regressor import BackpropRegressor
from skfeatnn._rules.estimator import NeuroRuleClassifier
from skfeatnn._rules.report import Rule
from skfeatnn._scorecard.classifier import ScorecardClassifier
from skfeatnn._scorecard.regressor import ScorecardRegressor
from skfeatnn._selector.estimator import InfoGainSelector
from skfeatnn._storage.document import from_json

__version__ = "0.3.0.dev0"

__all__ = [
    "BackpropClassifier",
    "BackpropRegressor",
    "Condition",
    "DecisionTree",
    "FeatNNClassifier",
    "FeatNNRegressor",
    "Feature",
    "FringeFeatureConstructor",
    "Generation",
    "InfoGainSelector",
    "Member",
    "NeuroRuleClassifier",
    "Rule",
    "ScorecardClassifier",
    "ScorecardRegressor",
    "ThermometerEncoder",
    "from_json",
]
