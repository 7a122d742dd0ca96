"""What an ensemble makes of each column: the mean of its explanations in each bin."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.bins import Bins
from skfeatnn._features.bin_formulas import formula_of
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import Formula
from skfeatnn._model.predictor import Predictor
from skfeatnn._storage.registry import stored

# Rows that are explained, over all the scores. That gives a bin about a hundred.
_N_EXPLAINED, _MIN_ROWS = 1000, 300
_MAX_COLUMNS, _N_BINS, _MAX_LEVELS = 300, 10, 20


@stored
@dataclass(frozen=True, eq=False)
class Effects:
    """Each bin's training weight, and its effects, of shape (n_bins, n_scores)."""

    bins: tuple[Formula, ...]
    counts: NDArray[np.float64]
    effects: NDArray[np.float64]

    def to_frame(self, names: list[str]) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "feature": [formula.conditions[0].column.name for formula in self.bins],
                "condition": [str(formula) for formula in self.bins],
                "count": self.counts,
            }
            | dict(zip(names, self.effects.T, strict=True))
        )


def measure_effects(
    predictor: Predictor,
    data: BinnedTable,
    importances: Floats,
    rng: np.random.Generator,
) -> Effects:
    values, target = data.values, data.target
    n_scores = target.loss.n_scores
    rows = np.sort(
        rng.permutation(target.n_rows)[: max(_N_EXPLAINED // n_scores, _MIN_ROWS)]
    )
    read = np.array(predictor.positions)
    chosen = np.sort(read[np.argsort(-importances[read], kind="stable")[:_MAX_COLUMNS]])
    sample, weights = values.take(rows), target.weights[rows]
    parts = np.array(
        [
            predictor.contributions(sample, score)[1][:, chosen]
            for score in range(n_scores)
        ]
    )
    formulas, counts, effects = [], [], []
    for position, of_column in zip(chosen.tolist(), parts.T, strict=True):
        column = data.columns[position].column
        bins = Bins(column, data.columns[position].merged(_N_BINS))
        of_row = bins.of(values[position])
        totals = np.bincount(of_row, target.weights, len(bins))
        filled = np.unique(of_row[rows])
        if column.kind == "unordered":
            filled = filled[np.argsort(-totals[filled], kind="stable")[:_MAX_LEVELS]]
        for index in filled.tolist():
            is_in = of_row[rows] == index
            formulas.append(formula_of(bins, [index]))
            counts.append(totals[index])
            effects.append(weights[is_in] @ of_column[is_in] / weights[is_in].sum())
    return Effects(tuple(formulas), np.array(counts), np.array(effects))
