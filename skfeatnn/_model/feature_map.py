"""The features that a model reads, and the only code that evaluates them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skfeatnn._data.values import Values
from skfeatnn._model.compiled_formulas import BinTotals, Circuit, Grid
from skfeatnn._model.compiled_ramps import CompiledRamps
from skfeatnn._model.conditions import Condition, Junction
from skfeatnn._model.ramp import Ramp
from skfeatnn._storage.registry import stored

AnyFeature = Condition | Junction | Ramp

# Cells that are worked on at a time: about what a processor's cache holds.
_BLOCK_CELLS = 2**19
# With fewer rows than this, the time goes on calls and not on cells.
_MIN_BLOCK_ROWS = 256


@stored
@dataclass(frozen=True, eq=False)
class FeatureMap:
    """Conditions, junctions and ramps on the columns of one schema.

    They are compiled to arrays when they are first evaluated.
    """

    features: tuple[AnyFeature, ...]

    @classmethod
    def shared(
        cls, lists: Iterable[Iterable[AnyFeature]]
    ) -> tuple[FeatureMap, list[NDArray[np.intp]]]:
        """Return a map of the distinct features, and each list's indices into it."""
        index: dict[AnyFeature, int] = {}
        indices = [
            np.array([index.setdefault(f, len(index)) for f in features], dtype=np.intp)
            for features in lists
        ]
        return cls(tuple(index)), indices

    def __len__(self) -> int:
        return len(self.features)

    @cached_property
    def positions(self) -> list[int]:
        """The columns that any feature reads."""
        return sorted(set().union(*(feature.columns for feature in self.features)))

    def matrix(
        self, values: Values, out: NDArray[Any] | None = None, full: int = 1
    ) -> NDArray[Any]:
        """Return each feature on each row, from 0 to `full`, as (n_rows, n_features).

        A ramp is rounded if `out` holds whole numbers.
        """
        if out is None:
            out = np.empty((values.n_rows, len(self)), np.float32, order="F")
        is_ramp = self.is_kind(Ramp)
        ramp_rows, formula_rows = np.flatnonzero(is_ramp), np.flatnonzero(~is_ramp)
        for rows, chunk in self.chunks(values, len(self)):
            by_feature = out[rows].T
            if len(formula_rows):
                truths = self._circuit.truths(self.grid.bins(chunk))
                on = truths if full == 1 else truths * out.dtype.type(full)
                by_feature[formula_rows if len(ramp_rows) else slice(None)] = on
            if len(ramp_rows):
                heights = self.ramps.outputs(self.ramps.read(chunk))
                is_whole = out.dtype.kind != "f"
                by_feature[ramp_rows] = heights * full + 0.5 if is_whole else heights
        return out

    def holds(self, values: Values) -> NDArray[np.bool_]:
        """Return where each formula holds, of shape (n_features, n_rows)."""
        return self.matrix(values, np.empty((len(self), values.n_rows), bool).T).T

    def chunks(self, values: Values, width: int) -> Iterator[tuple[slice, Values]]:
        """Split the rows into blocks, for work that takes `width` cells a row."""
        size = max(_BLOCK_CELLS // max(width, len(self.positions), 1), _MIN_BLOCK_ROWS)
        return values.select(self.positions).chunks(size)

    def of_kind(self, *kinds: type) -> list[Any]:
        return [feature for feature in self.features if type(feature) in kinds]

    def is_kind(self, kind: type) -> NDArray[np.bool_]:
        return np.array([type(feature) is kind for feature in self.features], bool)

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.of_kind(Condition, Junction))

    @cached_property
    def ramps(self) -> CompiledRamps:
        return CompiledRamps(self.of_kind(Ramp))

    @cached_property
    def _circuit(self) -> Circuit:
        return Circuit(self.of_kind(Condition, Junction), self.grid)


def each_holds(
    formulas: Sequence[Condition | Junction], values: Values
) -> Iterator[NDArray[np.bool_]]:
    """Yield where each formula holds, without keeping all of that in memory."""
    size = max(1, 2**24 // max(values.n_rows, 1))
    for start in range(0, len(formulas), size):
        yield from FeatureMap(tuple(formulas[start : start + size])).holds(values)


class WeightedSums:
    """`feature_map.matrix(values) @ weights`, without the matrix.

    The bits of a column's code that are on come first, so their weighted sum is a
    look-up in a running total. The cost follows the columns, and not the bits.
    """

    def __init__(self, feature_map: FeatureMap, weights: NDArray[np.float64]) -> None:
        """`weights` has shape (n_features, width)."""
        self.grid, self.ramps = feature_map.grid, feature_map.ramps
        self.singles = BinTotals(feature_map.of_kind(Condition), self.grid)
        self.junctions = Circuit(feature_map.of_kind(Junction), self.grid)
        of_singles, of_ramps, self.junction_weights = (
            weights[feature_map.is_kind(kind)] for kind in (Condition, Ramp, Junction)
        )
        # A row for each bin of the single conditions, and then for each knot.
        self.totals = np.vstack(
            [
                self.singles.running_totals(of_singles),
                self.ramps.running_totals(of_ramps),
            ]
        )

    def __call__(self, values: Values) -> NDArray[np.float64]:
        """Return the sums, of shape (n_rows, width)."""
        bins, reading = self.grid.bins(values), self.ramps.read(values)
        singles = bins[self.singles.columns] + self.singles.first_bin
        below = reading.bins + (self.ramps.first_knot + self.singles.n_bins)
        slots = np.concatenate([singles, below, below + 1], dtype=np.int32)
        shares = np.concatenate(
            [np.ones(singles.shape), 1 - reading.fractions, reading.fractions]
        )
        starts = np.arange(values.n_rows + 1, dtype=np.int32) * len(slots)
        chosen = sparse.csr_array(
            (shares.T.ravel(), slots.T.ravel(), starts),
            shape=(values.n_rows, len(self.totals)),
        )
        sums = chosen @ self.totals
        if len(self.junction_weights):
            sums += self.junctions.truths(bins).T @ self.junction_weights
        return sums
