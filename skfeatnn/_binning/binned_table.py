"""The table that every trainer starts from, in which each column is cut once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.binned_column import BinnedColumn, bin_column
from skfeatnn._binning.bins import Bins
from skfeatnn._binning.cuts import Cuts
from skfeatnn._target.training_set import TrainingSet

# A threshold can then lie within 0.2% of the rows from anywhere.
_FINE_BINS = 256
# A fine bin still holds 400 of these rows.
MAX_CUT_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class BinnedTable(TrainingSet):
    """A training set with each column's fine bins, which trainers count in or merge."""

    columns: Mapping[int, BinnedColumn]

    @classmethod
    def of(cls, data: TrainingSet, cuts: Cuts, n_bins: int = 0) -> BinnedTable:
        """Cut the columns finely enough to be merged into `n_bins`, or at `cuts`."""
        sample, n_fine = data.sample(MAX_CUT_ROWS), max(_FINE_BINS, 4 * n_bins)
        counted = sample.values.each_compact(
            sample.target.evidence, sample.target.strata
        )
        columns = {
            p: bin_column(data.schema.columns[p], compact, cuts.get(p), n_fine)
            for p, compact in counted
        }
        return cls(data.schema, data.values, data.target, columns)

    def select(self, positions: Sequence[int]) -> BinnedTable:
        columns = {position: self.columns[position] for position in positions}
        table = replace(self, values=self.values.select(positions), columns=columns)
        table._bins.update(
            (p, self._bins[p]) for p in self._bins.keys() & columns.keys()
        )
        return table

    def cut_at(self, cuts: Cuts) -> BinnedTable:
        """Return the table with some columns' bins merged, for good."""
        fixed = {p: self.columns[p].cut_at(each) for p, each in cuts.items()}
        table = replace(self, columns={**self.columns, **fixed})
        table._bins.update(self._bins | {p: self.merged_bins(fixed[p]) for p in fixed})
        return table

    def bins(self, position: int) -> NDArray[np.int32]:
        """Return each row's fine bin in a column."""
        return self._narrow_bins(position).astype(np.int32)

    def merged_bins(self, coarse: Bins) -> NDArray[np.int32]:
        """Return each row's bin among some that were merged from the fine ones."""
        position = coarse.column.position
        merged = coarse.of(self.columns[position].examples).astype(np.int32)
        return merged.take(self._narrow_bins(position))

    def _narrow_bins(self, position: int) -> NDArray[np.integer]:
        if position not in self._bins:
            column = self.columns[position]
            bins = column.of(self.values[position])
            self._bins[position] = bins.astype(np.min_scalar_type(len(column)))
        return self._bins[position]

    @cached_property
    def _bins(self) -> dict[int, NDArray[np.integer]]:
        # Filled as columns are asked for, as a wide sparse table would not fit.
        return {}
