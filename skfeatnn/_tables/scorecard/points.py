"""The scale between log-odds and points."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from skfeatnn._input.values import Floats
from skfeatnn._model.predictor import Predictor
from skfeatnn._storage.registry import stored
from skfeatnn._tables.scorecard.card import head_of


@stored
@dataclass(frozen=True)
class PointsScale:
    """`base_points` stand for `base_odds` against the event, and `pdo` double them."""

    pdo: float
    base_points: float
    base_odds: float
    event: int

    @property
    def factor(self) -> float:
        """The points for a unit of the second class's log-odds."""
        return self.pdo / math.log(2) * (-1 if self.event else 1)

    @property
    def at_even_odds(self) -> float:
        return self.base_points - abs(self.factor) * math.log(self.base_odds)

    def in_points(self, predictor: Predictor) -> Predictor:
        """Return the model in whole points, which fall as the event gets likelier."""
        head = head_of(predictor).rescaled(self.factor, self.at_even_odds)
        terms = tuple(
            term.mapped(lambda points: points.round() + 0.0) for term in head.terms
        )
        offset = predictor.offset and replace(predictor.offset, factor=self.factor)
        return replace(
            predictor,
            offset=offset,
            head=replace(head, terms=terms, intercept=head.intercept.round()),
        )

    def in_log_odds(self, points: Floats) -> Floats:
        """Convert the rows of a table, of which the first is the intercept."""
        return (
            np.vstack([points[:1] - self.at_even_odds, points[1:]]) / self.factor + 0.0
        )
