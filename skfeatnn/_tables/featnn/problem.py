"""What all the members of an ensemble share: the table, the limits and the folds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.cuts import Binning
from skfeatnn._input.values import Floats
from skfeatnn._network.estimator import Backprop
from skfeatnn._selector.choice import choose
from skfeatnn._selector.scoring import score_columns
from skfeatnn._tables.constraints import Constraints
from skfeatnn._target.evidence import occupancy_of
from skfeatnn._target.folds import stratified_folds
from skfeatnn._target.target import Target
from skfeatnn._target.training_set import TrainingSet

# The most columns whose every pair the constructor's parity search can try. A wider
# table is screened down to these.
MAX_COLUMNS = 4096
# A smaller table that lists most combinations, as a truth table does, needs every row.
_MIN_ROWS_TO_SPLIT = 50
# A member holds out a fifth of the rows at most.
_MIN_FOLDS = 5


class Fold(NamedTuple):
    """The rows that a member trains on, and those that judge it."""

    training: NDArray[np.intp]
    held_out: NDArray[np.intp]


@dataclass(frozen=True)
class Problem:
    """`table` has the rows of `training`, and then any that the user gave to stop on.

    Its target has the class weights applied. `network` is copied for each member.
    """

    training: BinnedTable
    table: BinnedTable
    constraints: Constraints
    network: Backprop

    @classmethod
    def of(
        cls,
        data: BinnedTable,
        constraints: Constraints,
        network: Backprop,
        validation: TrainingSet | None = None,
    ) -> Problem:
        data = table = _screened(data, constraints)
        if validation is not None:
            values = data.values.followed_by(validation.values)
            table = replace(
                data, values=values, target=data.target.followed_by(validation.target)
            )
        return cls(
            data, replace(table, target=table.target.reweighted()), constraints, network
        )

    def folds(self, n_members: int, rng: np.random.Generator) -> list[Fold]:
        """Deal the rows into folds, and deal them again when those are used up."""
        rows = np.arange(self.table.target.n_rows)
        n_training = self.training.target.n_rows
        if len(rows) > n_training or _is_truth_table(self.training):
            return [Fold(rows[:n_training], rows[n_training:])] * n_members
        folds: list[Fold] = []
        while len(folds) < n_members:
            dealt = stratified_folds(
                self.training.target, max(n_members, _MIN_FOLDS), rng
            )
            for number in range(max(dealt.max() + 1, 1)):
                folds.append(Fold(rows[dealt != number], rows[dealt == number]))
        return folds[:n_members]


def _is_truth_table(data: TrainingSet) -> bool:
    unordered = {c.position for c in data.schema.columns if c.kind == "unordered"}
    is_small = data.target.n_rows < _MIN_ROWS_TO_SPLIT
    return is_small and occupancy_of(data.values, unordered) > 0.5


def _screened(data: BinnedTable, constraints: Constraints) -> BinnedTable:
    if len(data.columns) <= MAX_COLUMNS:
        return data
    cuts = {
        position: binned.merged(8, jumps=True)
        for position, binned in data.columns.items()
        if binned.column.kind != "unordered"
    }
    scores = score_columns(data, Binning(), cuts)
    best = choose(scores, "gain", "auto", MAX_COLUMNS, []).kept
    kept = {scores[index].column.position for index in best}
    given = (feature.columns for feature in constraints.initial_features)
    return data.select(sorted(kept.union(*given)))


def losses_of(scores: Floats, target: Target) -> Floats:
    """Return each row's weighted loss."""
    return target.weights * target.loss.pointwise(scores, target.observed)


def is_clearly_better(gains: Floats, standard_errors: float = 2.0) -> bool:
    """Say whether the held-out rows' mean gain is over so many standard errors."""
    return bool(gains.mean() > standard_errors * gains.std() / np.sqrt(len(gains)))
