"""What a column says about the class, how well scores rank, and what has shifted."""

from skfeatnn.metrics._columns import (
    concept_dispersion,
    entropy,
    gain_ratio,
    information_gain,
    information_value,
    population_stability,
)
from skfeatnn.metrics._ranking import gains_table, gini, ks_statistic

__all__ = [
    "concept_dispersion",
    "entropy",
    "gain_ratio",
    "gains_table",
    "gini",
    "information_gain",
    "information_value",
    "ks_statistic",
    "population_stability",
]
