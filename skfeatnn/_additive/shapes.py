"""Turning one column of an additive fit into rows of the table."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from skfeatnn._additive.merging import (
    Merged,
    RowLimits,
    Saturation,
    Shape,
    merge,
    needed_knots,
)
from skfeatnn._additive.parts import STATE, TREND, ColumnPart
from skfeatnn._additive.solver import AdditiveFit
from skfeatnn._binning.rounding import roundest
from skfeatnn._features.bin_formulas import formula_of
from skfeatnn._input.values import Floats
from skfeatnn._model.additive import Row
from skfeatnn._model.ramp import Ramp

# A bin's weight on the scale of rates, as a share of its curvature with no model.
_RATE_SHARE = 0.01


class ColumnFit:
    """What a fit says about the column that is its part number `index`."""

    def __init__(
        self,
        fit: AdditiveFit,
        index: int,
        derivatives: tuple[Floats, Floats],
        mean_score: Floats,
    ) -> None:
        part, span = fit.design.parts[index], fit.design.of_part(index)
        assert isinstance(part, ColumnPart)
        self.part, self.bins, self.column = part, part.bins, part.code.column
        self.parameters = fit.parameters[span]
        self.precisions = fit.precisions[span] / fit.design_effects[index]
        self.is_sloped = part.code.is_sloped
        self.gradients, curvatures = map(part.slot_sums, derivatives)
        self.curvatures: Floats = curvatures.clip(0) + 1e-9
        self.effects = part.basis @ self.parameters
        self.smooth_evidence = self._smooth_evidence()
        mean = np.average(self.effects, axis=0, weights=self.curvatures)
        # What the fit would lose without this effect, with nothing in its place.
        self.gain = float((self.curvatures * (self.effects - mean) ** 2).sum() / 2)
        self.n_alike = 1.0
        sizes = part.slot_sums(fit.null_curvatures).clip(1e-9)
        self._base = mean_score - np.average(self.effects, axis=0, weights=sizes)
        self._rate_weights = _RATE_SHARE * sizes / fit.design_effects[index]

    def _saturation(self, n_slots: int) -> Saturation:
        return Saturation(self._base, self._rate_weights[:n_slots])

    def count_stand_ins(self, shared_gain: float) -> None:
        """Judge the column as though it carried what it shares with other columns."""
        self.n_alike = max(shared_gain / (self.gain + 1e-12), 1)
        self.smooth_evidence[0] += (self.n_alike**2 - 1) * self.gain

    def _smooth_evidence(self) -> Floats:
        """Return the log evidence for the ordinary bins, and for each state."""
        part, by_slot = self.part, self.curvatures
        total, means = by_slot.sum(axis=0), part.basis.T @ by_slot
        sharpness = (part.basis.power(2).T @ by_slot - means**2 / total).clip(0)
        sharpness = 1 + sharpness / self.precisions[:, None]
        gains = (
            self.parameters**2 * self.precisions[:, None] * sharpness
            - np.log(sharpness)
        ).sum(1) / 2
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
        seen = np.arange(self.part.n_seen)
        if self.column.kind != "unordered" or len(seen) < 2:
            return 0.0
        curvatures, precision = self.curvatures[seen], self.precisions[0]
        effects = self.parameters[seen]
        centred = effects - np.average(effects, axis=0, weights=curvatures)
        fit = (curvatures * centred**2 + precision * effects**2).sum()
        # The intercept takes up one of the levels' degrees of freedom.
        free = (curvatures * precision / (curvatures + precision)).sum(
            0
        ) / curvatures.sum(0)
        return (
            float(fit - np.log1p(curvatures / precision).sum() - np.log(free).sum()) / 2
        )

    def merged(self, limits: RowLimits, keeps_bins: bool) -> Merged:
        """Merge the ordinary bins that had rows. The others are left to `rows`."""
        seen = np.arange(self.part.n_seen)
        fitted, curvatures = self.effects[seen], self.curvatures[seen]
        if keeps_bins or self.is_sloped or len(seen) < 2:
            return Merged(np.arange(len(seen)), fitted, float(self.smooth_evidence[0]))
        # A bin with almost no curvature would give a wild Newton step.
        observed = fitted - (self.gradients[seen] / curvatures).clip(-4, 4)
        is_ordered = self.column.kind != "unordered"
        shape = Shape(
            fitted, observed, curvatures, self.n_alike, self._saturation(len(seen))
        )
        evidence, sign = float(self.smooth_evidence[0]), int(self.part.signs[0])
        return merge(shape, evidence, is_ordered, sign, limits)

    def rows(self, merged: Merged, max_rows: int, keeps_bins: bool) -> list[Row]:
        """Return rows that every possible value meets exactly one of."""
        if self.is_sloped:
            rows = self._sloped_rows(max_rows, keeps_bins)
        else:
            rows = [
                Row(
                    formula_of(self.bins, np.flatnonzero(merged.row_of_bin == i)),
                    effect,
                )
                for i, effect in enumerate(merged.effects)
            ]
            if self.column.pooled:
                # "All others" comes last.
                rows.append(rows.pop(merged.row_of_bin[-1]))
        states, effects = self.bins.states(), self.effects[self.is_sloped :]
        return rows + [Row(formula_of(self.bins, s), effects[s[-1]]) for s in states]

    def slot_effects(self, merged: Merged) -> Floats:
        """Return each slot's effect, once the bins are merged."""
        ordinary = merged.effects[merged.row_of_bin]
        return np.vstack([ordinary, self.effects[len(ordinary) :]])

    def _sloped_rows(self, max_rows: int, keeps_bins: bool) -> list[Row]:
        knots = self.part.code.stand_ins
        effects, curvatures = self.effects[: len(knots)], self.curvatures[: len(knots)]
        kept = (
            list(range(len(knots)))
            if keeps_bins
            else needed_knots(
                knots, effects, curvatures, self._saturation(len(knots)), max_rows
            )
        )
        knots = _with_short_ends(knots) if self.column.kind == "number" else knots
        off = tuple((code, -np.inf) for code in self.column.special)
        return [
            Row(
                formula_of(self.bins, range(start, stop)),
                effects[start],
                Ramp(self.column, float(knots[start]), float(knots[stop]), special=off),
                effects[stop],
            )
            for start, stop in pairwise(kept)
        ]


def _with_short_ends(knots: Floats) -> Floats:
    """Move the outer knots, which are raw values, a little way out to round numbers."""
    signs = np.array([1, -1])
    ends, inner = signs * knots[[0, -1]], signs * knots[[1, -2]]
    ends = signs * roundest(ends - (inner / 20 - ends / 20), ends, "number").cuts
    return np.array([ends[0], *knots[1:-1], ends[1]]) + 0.0
