"""Feature selection, coding and construction for small neural networks on tables."""

from skfeatnn._algorithms.fringe.features import Feature, Generation
from skfeatnn._algorithms.rules.rule_list import Rule
from skfeatnn._composites.featnn import FeatNNClassifier
from skfeatnn._composites.neurorule import NeuroRuleClassifier
from skfeatnn._estimators.backprop import BackpropClassifier
from skfeatnn._estimators.constructor import FringeFeatureConstructor
from skfeatnn._estimators.encoder import ThermometerEncoder
from skfeatnn._estimators.selector import InfoGainSelector
from skfeatnn._vocabulary.conditions import Condition

__version__ = "0.1.0"

__all__ = [
    "BackpropClassifier",
    "Condition",
    "FeatNNClassifier",
    "Feature",
    "FringeFeatureConstructor",
    "Generation",
    "InfoGainSelector",
    "NeuroRuleClassifier",
    "Rule",
    "ThermometerEncoder",
]
