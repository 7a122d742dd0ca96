"""From a training set to the rows of a scorecard."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np

from skfeatnn._additive.column_rows import column_rows
from skfeatnn._additive.model import fit_with_interactions
from skfeatnn._additive.terms import TermRules
from skfeatnn._base.progress import Progress
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.bins import Bins
from skfeatnn._features.bin_formulas import formula_of
from skfeatnn._input.columns import Column
from skfeatnn._input.values import Floats
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.additive import AdditiveHead, Row, Term
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.scorecard.card import card_of, with_counts
from skfeatnn._tables.what_if import shortfalls
from skfeatnn._target.losses import balancing_shift
from skfeatnn._target.training_set import TrainingSet

_SHORTFALL_ROWS = 20_000
# In log-odds, at the usual 20 points to double the odds.
_HALF_A_POINT = 0.017


def fit_scorecard(
    data: BinnedTable,
    n_bins: int,
    interpolate: bool,
    rules: TermRules,
    progress: Progress,
) -> Predictor:
    with single_threaded_blas():
        fitted = fit_with_interactions(data, n_bins, interpolate, rules, progress)
        by_column = column_rows(fitted, n_bins, rules)
        found = zip(
            fitted.rounds[-1], fitted.fit.term_weights, fitted.worths, strict=True
        )
        interactions = sorted(
            (
                Term(None, (Row(formula, effect),), gain)
                for formula, effect, gain in found
            ),
            key=lambda term: -round(term.gain, 6),
        )
        return _predictor(by_column, interactions, data)


def _predictor(
    by_column: dict[int, list[Row]], interactions: list[Term], data: TrainingSet
) -> Predictor:
    """Centre each column's effects, and then set unseen states and the intercept."""
    schema, values, target = data.schema, data.values, data.target.reweighted()
    loss, weights = target.loss, target.weights
    start = loss.best_constant(target.observed, weights)

    # An unseen state meets no interaction, so its row makes up their mean effect.
    shifts = defaultdict(list)
    alone = card_of(schema, AdditiveHead(tuple(interactions), start), loss)
    for column, state, shift in shortfalls(alone, data, _SHORTFALL_ROWS):
        shifts[column.position].append((state, shift))
        if column.position not in by_column and np.abs(shift).max() > _HALF_A_POINT:
            by_column[column.position] = _flat_rows(column, loss.n_scores)

    columns = [Term(p, tuple(rows)) for p, rows in sorted(by_column.items())]
    head, tallies = (
        AdditiveHead((*columns, *interactions), start),
        data.target.tallies(),
    )
    by_row = np.column_stack([weights / weights.sum(), tallies])
    sums = head.feature_map.sums_over_rows(values, by_row)
    for index, (position, span) in enumerate(
        zip(sorted(by_column), head.spans, strict=False)
    ):
        columns[index] = _centred(columns[index], sums[span, 0], shifts[position])
    head = with_counts(
        replace(head, terms=(*columns, *interactions)), sums[:, 1:], tallies
    )
    scores = card_of(schema, head, loss).scores(values)
    intercept = start + balancing_shift(loss, scores, target.observed, weights)
    head = replace(head, intercept=intercept).rescaled(*target.to_raw)
    return card_of(schema, head, target.raw_loss)


def _centred(term: Term, shares: Floats, shifts: list[tuple[float, Floats]]) -> Term:
    """Centre a column, given its features' means, and shift the rows of some states."""
    mean = shares @ [weight for _, weight in term.weighted_features]
    rows = list(term.mapped(lambda effect: effect - mean).rows)
    n_states = len(Bins(rows[0].formula.conditions[0].column, np.empty(0)).states())
    for index in range(len(rows) - n_states, len(rows)):
        # A gap and a new level can share a row.
        shift = next((s for state, s in shifts if rows[index].formula.passes(state)), 0)
        effect = rows[index].effect * (shares[index] > 0) + shift
        rows[index] = replace(rows[index], effect=effect)
    return replace(term, rows=tuple(rows))


def _flat_rows(column: Column, n_scores: int) -> list[Row]:
    """Return the rows of a column whose ordinary values act only in interactions."""
    bins = Bins(column, np.empty(0))
    groups = [range(bins.n_seen), *bins.states()]
    return [Row(formula_of(bins, group), np.zeros(n_scores)) for group in groups]
