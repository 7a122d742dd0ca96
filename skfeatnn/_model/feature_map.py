"""The features that a model reads, and the only code that evaluates them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Values
from skfeatnn._model.compiled_formulas import Circuit, Grid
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
        for rows, chunk in self.chunks(values, len(self)):
            self.fill(chunk, out[rows].T, full)
        return out

    def fill(self, values: Values, out: NDArray[Any], full: int = 1) -> None:
        """Like `matrix`, for one block and `out` of shape (n_features, n_rows)."""
        formula_rows, ramp_rows = self._rows
        if formula_rows is not None:
            truths = self._circuit.truths(self.grid.bins(values))
            out[formula_rows] = truths if full == 1 else truths * out.dtype.type(full)
        if ramp_rows is not None:
            is_whole = out.dtype.kind != "f"
            dtype = np.float32 if is_whole else out.dtype
            heights = self.ramps.outputs(self.ramps.read(values), dtype)
            out[ramp_rows] = heights * full + 0.5 if is_whole else heights

    def sums_over_rows(
        self, values: Values, by_row: NDArray[Any]
    ) -> NDArray[np.float64]:
        """Return `matrix(values).T @ by_row`, of shape (n_features, n)."""
        sums = np.zeros((len(self), by_row.shape[1]))
        for rows, chunk in self.chunks(values, len(self)):
            inputs = np.empty((len(self), chunk.n_rows))
            self.fill(chunk, inputs)
            sums += inputs @ by_row[rows]
        return sums

    def holds(self, values: Values) -> NDArray[np.bool_]:
        """Return where each formula holds, of shape (n_features, n_rows)."""
        return self.matrix(values, np.empty((len(self), values.n_rows), bool).T).T

    def chunks(self, values: Values, width: int) -> Iterator[tuple[slice, Values]]:
        """Split the rows into blocks, for work that takes `width` cells a row."""
        size = max(_BLOCK_CELLS // max(width, len(self.positions), 1), _MIN_BLOCK_ROWS)
        return values.select(self.positions).chunks(size)

    def of_kind(self, *kinds: type) -> list[Any]:
        return [feature for feature in self.features if type(feature) in kinds]

    @cached_property
    def _rows(self) -> list[Any]:
        """Index the formulas and the ramps, by a slice where that can be done."""
        is_ramp = np.array([type(feature) is Ramp for feature in self.features], bool)
        indices: list[Any] = []
        for rows in (np.flatnonzero(~is_ramp), np.flatnonzero(is_ramp)):
            is_run = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
            index = slice(rows[0], rows[-1] + 1) if is_run else rows
            indices.append(index if len(rows) else None)
        return indices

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
