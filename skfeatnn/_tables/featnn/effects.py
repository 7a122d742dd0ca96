"""What an ensemble makes of each column: the mean of its explanations in each bin."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.bins import Bins
from skfeatnn._features.bin_formulas import formula_of
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.conditions import Formula, is_missing
from skfeatnn._model.partitions import Partitions
from skfeatnn._model.predictor import Predictor
from skfeatnn._model.wording import short_text
from skfeatnn._storage.registry import stored
from skfeatnn._tables.reports.breakdown import Breakdown, Profile, rest_of

# Rows that are explained, over all the scores. That gives a bin about a hundred.
_N_EXPLAINED, _MIN_ROWS = 1000, 300
_MAX_COLUMNS, _N_BINS, _MAX_LEVELS = 300, 10, 20


@stored
@dataclass(frozen=True, eq=False)
class Effects:
    """Each bin's training weight, and its effects, of shape (n_bins, n_scores).

    `total` is the weight of all the training rows.
    """

    bins: tuple[Formula, ...]
    counts: NDArray[np.float64]
    effects: NDArray[np.float64]
    total: float

    def to_frame(self, names: list[str]) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "feature": [formula.conditions[0].column.name for formula in self.bins],
                "condition": [short_text(formula) for formula in self.bins],
                "count": self.counts,
            }
            | dict(zip(names, self.effects.T, strict=True))
        )

    def breakdown(self, predictor: Predictor) -> Breakdown:
        """Make a term of each column that is read. Values in no listed bin add 0."""
        bins = defaultdict(list)
        for index, formula in enumerate(self.bins):
            bins[min(formula.columns)].append(index)
        profiles, lists, zeros = [], [], np.zeros((2, predictor.loss.n_scores))
        for position in predictor.feature_positions:
            column, listed = predictor.schema.columns[position], bins[position]
            formulas = [self.bins[index] for index in listed]
            counts = self.counts[listed]
            effects = self.effects.reshape(-1, zeros.shape[1])[listed]
            if not any(formula.passes(np.nan) for formula in formulas):
                formulas, counts = [*formulas, is_missing(column)], np.append(counts, 0)
            lists.append(formulas)
            profile = Profile.of(
                column.name,
                position,
                [*map(short_text, formulas), "all others"],
                np.append(counts, rest_of(self.total, counts)),
                np.vstack([effects, zeros])[: len(formulas) + 1],
            )
            # Explanations are measured from the average applicant already.
            profiles.append(profile._replace(mean=zeros[0]))

        def explain(values: Values, score: int) -> Floats:
            return predictor.contributions(values, score)[1][
                :, predictor.feature_positions
            ]

        breakdown = Breakdown(
            profiles, Partitions(lists).places, explain, is_additive=False
        )
        return breakdown.with_offset(predictor.offset)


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
    read = np.array(predictor.feature_positions)
    chosen = np.sort(read[np.argsort(-importances[read], kind="stable")[:_MAX_COLUMNS]])
    sample, weights = values.take(rows), target.counts[rows]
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
        totals = np.bincount(of_row, target.counts, len(bins))
        filled = np.unique(of_row[rows])
        if column.kind == "unordered":
            filled = filled[np.argsort(-totals[filled], kind="stable")[:_MAX_LEVELS]]
        for index in filled.tolist():
            is_in = of_row[rows] == index
            formulas.append(formula_of(bins, [index]))
            counts.append(totals[index])
            effects.append(weights[is_in] @ of_column[is_in] / weights[is_in].sum())
    return Effects(
        tuple(formulas),
        np.array(counts),
        np.array(effects),
        float(target.counts.sum()),
    )
