"""The head of an additive model: a list of terms, each with its rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, count, pairwise
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from skfeatnn._input.values import Floats, Values
from skfeatnn._model.conditions import Condition, Junction
from skfeatnn._model.feature_map import AnyFeature, FeatureMap
from skfeatnn._model.ramp import Ramp
from skfeatnn._storage.registry import stored
from skfeatnn._target.links import AddNode
from skfeatnn._target.losses import Loss


@stored
@dataclass(frozen=True, eq=False)
class Row:
    """A condition and its effect, of shape (n_scores,).

    Along a `ramp`, the effect runs to `end`. `counts` are the tallies of the target on
    the rows that meet the condition.
    """

    formula: Condition | Junction
    effect: Floats
    ramp: Ramp | None = None
    end: Floats | None = None
    counts: Floats | None = None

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

    @property
    def weighted_features(self) -> list[tuple[AnyFeature, Floats]]:
        """Each row's formula, and then each ramp, with their weights."""
        # The ramps below a row have all been climbed, so it starts from the first.
        first = self.rows[0].effect
        return [(r.formula, first if r.ramp else r.effect) for r in self.rows] + [
            (r.ramp, r.ends[1] - r.effect) for r in self.rows if r.ramp
        ]

    def mapped(self, change: Callable[[Floats], Floats]) -> Term:
        return replace(self, rows=tuple(row.mapped(change) for row in self.rows))


@stored
@dataclass(frozen=True, eq=False)
class AdditiveHead:
    """An intercept plus some terms, the columns first. `counts` are of all the rows."""

    terms: tuple[Term, ...]
    intercept: Floats
    counts: Floats | None = None
    n_linear: ClassVar[int] = 0

    @cached_property
    def feature_map(self) -> FeatureMap:
        pairs = (pair for term in self.terms for pair in term.weighted_features)
        return FeatureMap(tuple(feature for feature, _ in pairs))

    @cached_property
    def spans(self) -> list[slice]:
        """Where each term's features lie in the feature map."""
        sizes = [len(term.weighted_features) for term in self.terms]
        return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]

    def places(self, n_columns: int) -> list[int]:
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
        terms = tuple(term.mapped(lambda e: e * factor) for term in self.terms)
        return replace(self, terms=terms, intercept=self.intercept * factor + shift)

    def contributions(
        self, values: Values, n_columns: int, score: int
    ) -> tuple[float, Floats]:
        """Return the intercept, and each term's part of a score, (n_rows, n_terms)."""
        by_term, n_features = self._by_term(n_columns, score), len(self.feature_map)
        parts = np.empty((values.n_rows, by_term.shape[0]), order="F")
        for rows, chunk in self.feature_map.chunks(values, n_features):
            inputs = np.empty((n_features, chunk.n_rows))
            self.feature_map.fill(chunk, inputs)
            parts[rows] = (by_term @ inputs).T
        return float(self.intercept[score]), parts

    def _by_term(self, n_columns: int, score: int) -> sparse.csr_array:
        places, n_features = self.places(n_columns), len(self.feature_map)
        sizes = [span.stop - span.start for span in self.spans]
        at = np.repeat(np.array(places, np.intp), sizes), np.arange(n_features)
        shape = max([n_columns - 1, *places]) + 1, n_features
        return sparse.csr_array((self.first_layer(n_features)[:, score], at), shape)
