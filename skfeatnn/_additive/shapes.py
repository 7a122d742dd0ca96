"""Turning one column of an additive fit into rows of the table."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._additive.design import STATE, TREND
from skfeatnn._additive.merging import Merged, Shape, merge, needed_knots
from skfeatnn._additive.solver import AdditiveFit
from skfeatnn._binning.rounding import roundest
from skfeatnn._features.thermometer import Code
from skfeatnn._input.pooling import FEW_LEVELS
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.bins import Bins
from skfeatnn._model.conditions import Formula
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.ramp import Ramp
from skfeatnn._model.weighted_sums import WeightedSums


class Row(NamedTuple):
    """A condition and its effect, (n_scores,). Along a ramp that goes to `end`."""

    formula: Formula
    effect: Floats
    ramp: Ramp | None = None
    end: Floats | None = None


class ColumnFit:
    """What a fit says about the column whose code is its part number `index`."""

    def __init__(
        self,
        fit: AdditiveFit,
        index: int,
        code: Code,
        numbers: Floats,
        derivatives: tuple[Floats, Floats],
    ) -> None:
        self.code, self.column = code, code.column
        self.part, own = fit.design.parts[index], fit.design.of_part(index)
        self.parameters = fit.parameters[own]
        self.precisions = fit.precisions[own] / fit.design_effects[index]
        self.is_sloped = bool(code.steps) and isinstance(code.steps[0], Ramp)
        cuts = np.array([0.5]) if self.column.kind == "boolean" else code.cuts
        self.bins = Bins(self.column, code.stand_ins[1:-1] if self.is_sloped else cuts)
        self.sign = int(self.part.signs[0])
        bins = self.bins.of(numbers)
        self.gradients, curvatures = (
            np.column_stack(
                [np.bincount(bins, each, len(self.bins)) for each in by_row.T]
            )
            for by_row in derivatives
        )
        self.curvatures: Floats = curvatures.astype(np.float64) + 1e-9
        self.effects = self._effects_at(self.bins.examples)
        self.smooth_evidence = self._smooth_evidence(derivatives[1])
        mean = np.average(self.effects, axis=0, weights=self.curvatures)
        # What the fit would lose without this effect, with nothing in its place.
        self.gain = float((self.curvatures * (self.effects - mean) ** 2).sum() / 2)
        self.n_alike = 1.0

    def count_stand_ins(self, shared_gain: float) -> None:
        """Judge the column as though it carried what it shares with other columns."""
        self.n_alike = max(shared_gain / (self.gain + 1e-12), 1)
        self.smooth_evidence[0] += (self.n_alike**2 - 1) * self.gain

    def _effects_at(self, numbers: Floats) -> Floats:
        weights = self.part.expansion @ self.parameters
        features: Any = self.part.features
        columns = {self.column.position: numbers}
        if self.is_sloped or len(features) > FEW_LEVELS:
            return WeightedSums(FeatureMap(features), weights).of_rows(
                Values(columns, len(numbers))
            )
        # Compiling a few conditions would take longer than testing them.
        return np.transpose([each.evaluate(columns) for each in features]) @ weights

    def _smooth_evidence(self, curvatures: Floats) -> Floats:
        """Return the log evidence for the ordinary bins, and for each state."""
        part, by_slot = self.part, self.part.slots.T @ curvatures
        total, means = curvatures.sum(axis=0), part.basis.T @ by_slot
        own = (part.basis.power(2).T @ by_slot - means**2 / total).clip(0)
        own = 1 + own / self.precisions[:, None]
        gains = (self.parameters**2 * self.precisions[:, None] * own - np.log(own)).sum(
            1
        ) / 2
        is_state, is_ordered = part.kinds == STATE, part.kinds <= TREND
        if not is_ordered.any():
            return np.append(self._evidence_of_levels(), gains[is_state])
        # The steps of a shape overlap, so their curvature is a full matrix.
        roots = np.sqrt(self.precisions[is_ordered])
        basis, evidence = part.basis.toarray()[:, is_ordered] / roots, 0.0
        for score, weights in enumerate(by_slot.T):
            mean, scaled = weights @ basis, self.parameters[is_ordered, score] * roots
            matrix = (basis.T * weights) @ basis - np.outer(mean, mean) / total[score]
            matrix += np.eye(len(matrix))
            evidence += (scaled @ matrix @ scaled - np.linalg.slogdet(matrix)[1]) / 2
        return np.append(evidence, gains[is_state])

    def _evidence_of_levels(self) -> float:
        seen = self._seen_bins()
        if self.column.kind != "unordered" or len(seen) < 2:
            return 0.0
        curvatures, precision = self.curvatures[seen], self.precisions[0]
        effects = self.effects[seen]
        centred = effects - np.average(effects, axis=0, weights=curvatures)
        fit = (curvatures * centred**2 + precision * effects**2).sum()
        # The intercept takes up one of the levels' degrees of freedom.
        free = (curvatures * precision / (curvatures + precision)).sum(
            0
        ) / curvatures.sum(0)
        return (
            float(fit - np.log1p(curvatures / precision).sum() - np.log(free).sum()) / 2
        )

    def merged(self, max_rows: int, keeps_bins: bool) -> Merged:
        """Merge the ordinary bins that had rows. The others are left to `rows`."""
        seen = self._seen_bins()
        fitted, curvatures = self.effects[seen], self.curvatures[seen]
        if keeps_bins or self.is_sloped or len(seen) < 2:
            return Merged(np.arange(len(seen)), fitted, float(self.smooth_evidence[0]))
        # A bin with almost no curvature would give a wild Newton step.
        observed = fitted - (self.gradients[seen] / curvatures).clip(-4, 4)
        is_ordered = self.column.kind != "unordered"
        shape = Shape(fitted, observed, curvatures, self.n_alike)
        return merge(
            shape, float(self.smooth_evidence[0]), is_ordered, self.sign, max_rows
        )

    def _seen_bins(self) -> NDArray[np.intp]:
        return np.arange(self.bins.states()[0][0])

    def rows(self, merged: Merged, max_rows: int, keeps_bins: bool) -> list[Row]:
        """Return rows that every possible value meets exactly one of."""
        if self.is_sloped:
            rows = self._sloped_rows(max_rows, keeps_bins)
        else:
            rows = [
                Row(self.bins.formula(np.flatnonzero(merged.row_of_bin == i)), effect)
                for i, effect in enumerate(merged.effects)
            ]
        states = self.bins.states()
        return rows + [Row(self.bins.formula(s), self.effects[s[-1]]) for s in states]

    def _sloped_rows(self, max_rows: int, keeps_bins: bool) -> list[Row]:
        knots, own = self.code.stand_ins, self.curvatures[: self.bins.n_ordinary]
        is_code = np.isin(knots, self.column.special)
        effects = self._effects_at(
            np.where(is_code, np.nextafter(knots, np.inf), knots)
        )
        curvatures = (np.vstack([own, 0 * own[:1]]) + np.vstack([0 * own[:1], own])) / 2
        kept = (
            list(range(len(knots)))
            if keeps_bins
            else needed_knots(knots, effects, curvatures, max_rows)
        )
        knots = _with_short_ends(knots) if self.column.kind == "number" else knots
        off = tuple((code, -np.inf) for code in self.column.special)
        return [
            Row(
                self.bins.formula(range(start, stop)),
                effects[start],
                Ramp(self.column, float(knots[start]), float(knots[stop]), special=off),
                effects[stop],
            )
            for start, stop in pairwise(kept)
        ]


def _with_short_ends(knots: Floats) -> Floats:
    """Move the outer knots, which are raw values, a little way out to round numbers."""
    ends = []
    for sign, end, inner in ((1, knots[0], knots[1]), (-1, -knots[-1], -knots[-2])):
        further = end - (inner / 20 - end / 20)
        ends.append(sign * (roundest(further, end, "number") if further < end else end))
    return np.array([ends[0], *knots[1:-1], ends[1]]) + 0.0
