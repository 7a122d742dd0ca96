"""A feature map's ramps, as a bin number and a fraction for each column's code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Values
from skfeatnn._model.binner import Binner
from skfeatnn._model.ramp import Ramp


class Reading(NamedTuple):
    """The ramp that each value is on, and how far up. Both are (n_codes, n_rows)."""

    bins: NDArray[Any]
    fractions: NDArray[np.float64]


class CompiledRamps:
    """Ramps that follow on from each other form a code, with a knot at each end."""

    def __init__(self, ramps: Sequence[Ramp]) -> None:
        self.codes: list[list[Ramp]] = []
        for ramp in ramps:
            if self.codes and ramp.continues(self.codes[-1][-1]):
                self.codes[-1].append(ramp)
            else:
                self.codes.append([ramp])
        firsts = [code[0] for code in self.codes]
        sizes = np.array([len(code) for code in self.codes], dtype=np.intp)
        self.positions = [ramp.column.position for ramp in firsts]
        self.first_knot = (np.cumsum(sizes + 1) - sizes - 1)[:, None]
        self.n_knots = len(ramps) + len(sizes)
        self._code_of_ramp = np.repeat(np.arange(len(sizes)), sizes)
        self._first_ramp = (np.cumsum(sizes) - sizes)[:, None]
        ranks = np.arange(len(ramps)) - self._first_ramp[self._code_of_ramp, 0]
        self._rank_of_ramp = ranks[:, None].astype(np.float32)
        self._binner = Binner([[ramp.low for ramp in code[1:]] for code in self.codes])
        # Halves, because the difference of two floats can overflow.
        self._half_low = np.array([ramp.low / 2 for ramp in ramps])
        self._half_width = np.array([ramp.high / 2 for ramp in ramps]) - self._half_low
        self._gaps = np.array([ramp.gap for ramp in firsts])[:, None]
        self._special = [(i, r.special) for i, r in enumerate(firsts) if r.special]
        self._rounded = [(i, r.n_steps) for i, r in enumerate(firsts) if r.n_steps]

    def read(self, values: Values) -> Reading:
        block = values.block(self.positions)
        for index, special in self._special:
            masks = [block[index] == code for code, _ in special]
            block[index] = np.select(
                masks, [value for _, value in special], block[index]
            )
        np.copyto(block, self._gaps, where=np.isnan(block))
        bins = self._binner.bins(block)
        ramps = bins + self._first_ramp
        block *= 0.5
        block -= self._half_low.take(ramps)
        widths = self._half_width.take(ramps)
        np.minimum(np.maximum(block, 0, out=block), widths, out=block)
        block /= widths
        for index, n_steps in self._rounded:
            block[index] = np.floor(block[index] * n_steps + 0.5) / n_steps
        return Reading(bins, block)

    def outputs(self, reading: Reading, dtype: Any) -> NDArray[Any]:
        """Return each ramp's height, of shape (n_ramps, n_rows)."""
        heights = reading.bins.astype(dtype)[self._code_of_ramp]
        heights -= self._rank_of_ramp
        heights += reading.fractions.astype(dtype)[self._code_of_ramp]
        return np.minimum(np.maximum(heights, 0, out=heights), 1, out=heights)

    def running_totals(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the weighted sum of a code's ramps at each of its knots.

        `weights` has shape (n_ramps, width), and the result (n_knots, width).
        """
        totals = np.zeros((self.n_knots, weights.shape[1]))
        for index, code in enumerate(self.codes):
            ramp, knot = self._first_ramp[index, 0], self.first_knot[index, 0] + 1
            of_code = weights[ramp : ramp + len(code)]
            np.cumsum(of_code, axis=0, out=totals[knot : knot + len(code)])
        return totals
