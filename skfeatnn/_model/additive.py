"""The head of an additive model: a list of terms, each with its rows."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, count
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats, Values
from skfeatnn._model.conditions import Condition, Junction
from skfeatnn._model.feature_map import AnyFeature, FeatureMap
from skfeatnn._model.partitions import Partitions
from skfeatnn._model.ramp import Ramp
from skfeatnn._model.wording import row_texts, short_text
from skfeatnn._storage.registry import stored
from skfeatnn._target.links import AddNode
from skfeatnn._target.losses import Loss


@stored
@dataclass(frozen=True, eq=False)
class Row:
    """A condition and its effect, of shape (n_scores,).

    Along a `ramp`, the effect runs to `end`. `counts` are the tallies of the target on
    the rows that meet the condition, and `height` is how far up the ramp they lie on
    average. `excess` is how far their targets exceed what a model with no columns
    predicts. `std_error` is that of the effect at its start.
    """

    formula: Condition | Junction
    effect: Floats
    ramp: Ramp | None = None
    end: Floats | None = None
    counts: Floats | None = None
    excess: Floats | None = None
    height: float = 0.0
    std_error: float = math.nan

    @property
    def is_ordinary(self) -> bool:
        """Whether a row of an ordered column is for values, not just gaps or codes."""
        conditions = self.formula.conditions
        return any(
            c.test != "in" or set(c.operand) - set(c.column.special) for c in conditions
        )

    @property
    def mean(self) -> Floats:
        return self.effect + self.height * (self.ends[1] - self.effect)

    @property
    def ends(self) -> tuple[Floats, Floats]:
        return self.effect, self.effect if self.end is None else self.end

    def mapped(self, change: Callable[[Floats], Floats]) -> Row:
        end = None if self.end is None else change(self.end)
        return replace(self, effect=change(self.effect), end=end)


@stored
@dataclass(frozen=True, eq=False)
class Term:
    """A column's rows, of which any value meets one, or an interaction's only row.

    An interaction has no `position`, and adds `gain` to the log marginal likelihood.
    """

    position: int | None
    rows: tuple[Row, ...]
    gain: float = 0.0

    @cached_property
    def texts(self) -> list[str]:
        """Each row's condition, as the table shows it."""
        formulas = [row.formula for row in self.rows]
        return (
            [short_text(formulas[0])] if self.position is None else row_texts(formulas)
        )

    @property
    def weighted_features(self) -> list[tuple[AnyFeature, Floats]]:
        """Each row's formula, and then each ramp, with their weights."""
        ramps = [(row.ramp, row.ends[1] - row.effect) for row in self.rows if row.ramp]
        # The ramps below a row have all been climbed. Gaps and codes climb none.
        below = accumulate((rise for _, rise in ramps), initial=0 * self.rows[0].effect)
        rows = [
            (row.formula, row.effect - next(below) if row.ramp else row.effect)
            for row in self.rows
        ]
        return [*rows, *ramps]

    def heights(self, places: NDArray[Any], values: Values) -> Floats | None:
        """Return how far up its row's ramp each case lies, if the term has ramps."""
        ramps = [row.ramp for row in self.rows if row.ramp]
        if not ramps:
            return None
        # Halves, because the difference of two floats can overflow.
        low, high = (
            np.array([(r.low, r.high) for r in ramps]).T.take(places, 1, mode="clip")
            / 2
        )
        inside = (values[ramps[0].column.position] / 2).clip(low, high)
        return np.where(places < len(ramps), (inside - low) / (high - low), 0)

    def parts(self, places: NDArray[Any], values: Values, score: int) -> Floats:
        """Return what the term adds to a score, given the row that each case meets."""
        start, end = np.array(
            [*(row.ends for row in self.rows), np.zeros((2, len(self.rows[0].effect)))]
        )[..., score].T
        heights = self.heights(places, values)
        return (
            start.take(places)
            if heights is None
            else start.take(places) + heights * (end - start).take(places)
        )

    def mapped(self, change: Callable[[Floats], Floats]) -> Term:
        return replace(self, rows=tuple(row.mapped(change) for row in self.rows))


@stored
@dataclass(frozen=True, eq=False)
class AdditiveHead:
    """An intercept plus some terms, the columns first. `counts` are of all the rows."""

    terms: tuple[Term, ...]
    intercept: Floats
    counts: Floats | None = None
    std_error: float = math.nan
    n_linear: ClassVar[int] = 0

    @cached_property
    def feature_map(self) -> FeatureMap:
        pairs = (pair for term in self.terms for pair in term.weighted_features)
        return FeatureMap(tuple(feature for feature, _ in pairs))

    @cached_property
    def partitions(self) -> Partitions:
        return Partitions([[row.formula for row in term.rows] for term in self.terms])

    def numbers(self, n_columns: int) -> list[int]:
        """Number the terms as explanations do: the columns, then the interactions."""
        later = count(n_columns)
        return [next(later) if t.position is None else t.position for t in self.terms]

    def check(self, feature_map: FeatureMap, loss: Loss) -> None:
        effects = [end for t in self.terms for row in t.rows for end in row.ends]
        shapes = {effect.shape for effect in (self.intercept, *effects)}
        if (
            shapes != {(loss.n_scores,)}
            or feature_map.features != self.feature_map.features
        ):
            raise ValueError("an additive model's terms do not fit its features")

    def first_layer(self, n_features: int) -> Floats:
        weights = [w for term in self.terms for _, w in term.weighted_features]
        return np.reshape(weights, (n_features, len(self.intercept)))

    def scores(self, sums: Floats, loss: Loss) -> Floats:
        return sums + self.intercept

    def explainer(self, feature_map: FeatureMap) -> AdditiveHead:
        return self

    def onnx_outputs(self, add: AddNode, sums: str, loss: Loss) -> tuple[str, None]:
        return add("Add", sums, self.intercept), None

    def rescaled(self, factor: Any, shift: Any) -> AdditiveHead:
        """Return the head whose scores are `factor` times these, plus `shift`."""
        size = float(np.abs(factor).max())
        terms = tuple(
            replace(
                term,
                rows=tuple(
                    replace(
                        row.mapped(lambda e: e * factor), std_error=row.std_error * size
                    )
                    for row in term.rows
                ),
            )
            for term in self.terms
        )
        return replace(
            self,
            terms=terms,
            intercept=self.intercept * factor + shift,
            std_error=self.std_error * size,
        )

    def contributions(
        self, values: Values, n_columns: int, score: int
    ) -> tuple[float, Floats]:
        """Return the intercept, and each term's part of a score, (n_rows, n_terms)."""
        numbers = self.numbers(n_columns)
        parts = np.zeros((max([n_columns - 1, *numbers]) + 1, values.n_rows)).T
        for term, number, places in zip(
            self.terms, numbers, self.partitions.places(values), strict=True
        ):
            parts[:, number] = term.parts(places, values, score)
        return float(self.intercept[score]), parts
