"""Scorecards, rules and small neural networks for tables."""

from skfeatnn._constructor.estimator import FringeFeatureConstructor
from skfeatnn._constructor.report import Feature, Generation
from skfeatnn._constructor.trees import DecisionTree
from skfeatnn._encoder.estimator import ThermometerEncoder
from skfeatnn._export.onnx_model import to_onnx
from skfeatnn._model.conditions import Condition
from skfeatnn._network.classifier import BackpropClassifier
from skfeatnn._network.regressor import BackpropRegressor
from skfeatnn._selector.estimator import InfoGainSelector
from skfeatnn._storage.document import from_json
from skfeatnn._tables.featnn.classifier import FeatNNClassifier
from skfeatnn._tables.featnn.members import Member
from skfeatnn._tables.featnn.regressor import FeatNNRegressor
from skfeatnn._tables.rules.estimator import NeuroRuleClassifier
from skfeatnn._tables.rules.rule import Rule
from skfeatnn._tables.scorecard.classifier import ScorecardClassifier
from skfeatnn._tables.scorecard.regressor import ScorecardRegressor

__version__ = "0.3.0"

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
    "to_onnx",
]
