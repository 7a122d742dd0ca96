"""Which conjunctions may be terms of an additive model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from skfeatnn._additive.screening import Conjunction
from skfeatnn._binning.cuts import Cuts
from skfeatnn._features.constraints import Barriers
from skfeatnn._features.monotone import sign_of_all
from skfeatnn._model.conditions import Formula


@dataclass(frozen=True)
class TermRules:
    """Which terms are allowed. `signs` holds the monotone columns' directions.

    A row of the table holds `min_share` of the weight or more. With `follows_rates`, an
    effect may not go against the raw rates of its rows.
    """

    max_terms: int
    max_conditions: int = 4
    max_rounds: int = 10
    barriers: Barriers = field(default_factory=Barriers)
    signs: Mapping[int, int] = field(default_factory=dict)
    cuts: Cuts = field(default_factory=dict)
    initial_features: Sequence[Formula] = ()
    min_share: float = 0.0
    follows_rates: bool = False

    def sign_of(self, conditions: Conjunction) -> int | None:
        """Return the sign that a term's weight must have: 0 for any, None for none."""
        return sign_of_all(conditions, self.signs)

    def allows(self, conditions: Conjunction) -> bool:
        columns = frozenset(condition.column.position for condition in conditions)
        is_short = len(columns) > 1 and len(conditions) <= self.max_conditions
        return is_short and not self.barriers.forbid(columns)
