"""The weighted sums of one row, for which a call to NumPy costs more than its work."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

import numpy as np

from skfeatnn._input.values import Floats
from skfeatnn._model.compiled_formulas import BinTotals
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.ramp import Ramp


class RowSums:
    """Like `WeightedSums`, on the same grid and running totals.

    Each bin has a bit for every conjunction that its column does not rule out.
    """

    def __init__(self, feature_map: FeatureMap, weights: Floats) -> None:
        features: Any = feature_map.features
        grid, ramps = feature_map.grid, feature_map.ramps
        kinds = np.array(
            [type(f) is Ramp or 2 * (len(f.columns) > 1) for f in features]
        )
        single, sloped, joined = (np.flatnonzero(kinds == kind) for kind in range(3))
        bins = BinTotals([features[index] for index in single], grid)
        self._totals = np.vstack(
            [
                weights[joined],
                bins.running_totals(weights[single]),
                ramps.running_totals(weights[sloped]),
            ]
        )
        self._all_met = (1 << len(joined)) - 1
        masks = [[self._all_met] * int(n_bins) for n_bins in grid.n_bins]
        for bit, index in enumerate(joined):
            for part in _conjuncts(features[index]):
                spans = grid.spans(part)
                of_column = masks[spans[0][0]]
                for at in set(range(len(of_column))).difference(
                    *(range(*s[1:]) for s in spans)
                ):
                    of_column[at] &= ~(1 << bit)
        firsts = (bins.first_bin[:, 0] + len(joined)).tolist()
        self._columns = list(
            zip(grid.positions, grid.edges, firsts, masks, strict=True)
        )
        knots = (ramps.first_knot[:, 0] + len(joined) + bins.n_bins).tolist()
        self._codes = [
            (code[0], dict(code[0].special), [ramp.low for ramp in code], code, first)
            for code, first in zip(ramps.codes, knots, strict=True)
        ]

    def of(self, row: Mapping[int, float]) -> Floats:
        """Return the sums, of shape (1, width), given a number for each position."""
        slots, met = [], self._all_met
        for position, edges, first, masks in self._columns:
            number = row[position]
            at = bisect_right(edges, number) if number == number else len(edges) + 1
            slots.append(first + at)
            met &= masks[at]
        while met:
            slots.append(bit := met.bit_length() - 1)
            met ^= 1 << bit
        shares = [1.0] * len(slots)
        for lowest, special, lows, code, first in self._codes:
            number = row[lowest.column.position]
            number = special.get(number, number) if number == number else lowest.gap
            at = max(bisect_right(lows, number) - 1, 0)
            low, high = code[at].low / 2, code[at].high / 2
            height = min(max(number / 2 - low, 0), high - low) / (high - low)
            if lowest.n_steps:
                height = math.floor(height * lowest.n_steps + 0.5) / lowest.n_steps
            slots += first + at, first + at + 1
            shares += 1 - height, height
        return np.dot(shares, self._totals.take(slots, axis=0))[None]


def _conjuncts(formula: Any) -> list[Any]:
    """Return formulas on one column each, which all hold where a conjunction does."""
    if len(formula.columns) == 1:
        return [formula]
    assert formula.operator == "and"
    return [each for part in formula.parts for each in _conjuncts(part)]
