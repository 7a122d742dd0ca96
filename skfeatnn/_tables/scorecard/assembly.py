"""From an additive fit to a finished card: its rows, centred and counted."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._additive.column_rows import column_rows
from skfeatnn._additive.model import Fitted
from skfeatnn._additive.quantiles import optimism
from skfeatnn._additive.terms import TermRules
from skfeatnn._binning.bins import Bins
from skfeatnn._binning.cuts import MAX_BINS
from skfeatnn._features.bin_formulas import formula_of
from skfeatnn._input.columns import Column
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.additive import AdditiveHead, Row, Term
from skfeatnn._model.partitions import sums_by_place
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.scorecard.card import card_of, counted
from skfeatnn._tables.scorecard.std_errors import with_std_errors
from skfeatnn._tables.what_if import shortfalls
from skfeatnn._target.losses import balancing_shift
from skfeatnn._target.training_set import TrainingSet

_SHORTFALL_ROWS = 20_000
# In log-odds, at the usual 20 points to double the odds.
_HALF_A_POINT = 0.017


def given_rows(fitted: Fitted, rules: TermRules) -> dict[int, list[Row]]:
    rows, n_scores = column_rows(fitted, MAX_BINS, rules), fitted.fit.loss.n_scores
    return rows | {
        p: _flat_rows(fitted.data.schema.columns[p], n_scores)
        for p in rules.cuts.keys() - rows.keys()
    }


def interactions_of(fitted: Fitted) -> list[Term]:
    found = zip(fitted.rounds[-1], fitted.fit.term_weights, fitted.worths, strict=True)
    return [
        Term(None, (Row(formula, effect),), gain) for formula, effect, gain in found
    ]


def strongest_first(terms: list[Term]) -> list[Term]:
    return sorted(terms, key=lambda term: -round(term.gain, 6))


def assembled_card(
    by_column: dict[int, list[Row]],
    interactions: list[Term],
    data: TrainingSet,
    fitted: Fitted,
    adds_columns: bool,
) -> Predictor:
    """Centre each column's effects, and then set unseen states and the intercept."""
    schema, values, target = data.schema, data.values, data.target.reweighted()
    loss, start = target.loss, target.constant()
    # An unseen state meets no interaction, so its row makes up their mean effect.
    shifts = defaultdict(list)
    alone = card_of(schema, AdditiveHead(tuple(interactions), start), loss)
    for column, state, shift in shortfalls(alone, data, _SHORTFALL_ROWS):
        shifts[column.position].append((state, shift))
        if (
            adds_columns
            and column.position not in by_column
            and np.abs(shift).max() > _HALF_A_POINT
        ):
            by_column[column.position] = _flat_rows(column, loss.n_scores)
    columns = [Term(p, tuple(rows)) for p, rows in sorted(by_column.items())]
    head = AdditiveHead((*columns, *interactions), start)
    places = head.partitions.places(values)
    terms, scores = list(head.terms), np.tile(start, (values.n_rows, 1))
    for index, position in enumerate(sorted(by_column)):
        term = _with_heights(terms[index], places[index], values, data.target.counts)
        shares = np.bincount(places[index], target.exposures, len(term.rows))
        terms[index] = _centred(term, shares / shares.sum(), shifts[position])
    for term, of_term in zip(terms, places, strict=True):
        for score, column_of_scores in enumerate(scores.T):
            column_of_scores += term.parts(of_term, values, score)
    scores = target.with_offset(scores)
    shift = balancing_shift(loss, scores, target.observed, target.total_weights)
    if target.is_quantile:
        shift += optimism(fitted)
    factor, raw_shift = target.to_raw
    rates = target.raw_loss.inverse_link((scores + shift) * factor + raw_shift)
    head = counted(
        AdditiveHead(tuple(terms), start + shift), data.target, places, rates
    )
    return card_of(
        schema,
        with_std_errors(head, fitted).rescaled(factor, raw_shift),
        target.raw_loss,
    )


def _with_heights(
    term: Term, places: NDArray[Any], values: Values, weights: Floats
) -> Term:
    if (heights := term.heights(places, values)) is None:
        return term
    sums, totals = sums_by_place(
        places, len(term.rows), np.column_stack([weights * heights, weights])
    ).T
    means = (sums / totals.clip(1e-300)).tolist()
    return replace(
        term,
        rows=tuple(replace(r, height=h) for r, h in zip(term.rows, means, strict=True)),
    )


def _centred(term: Term, shares: Floats, shifts: list[tuple[float, Floats]]) -> Term:
    """Centre a column, given its rows' shares, and shift the rows of some states."""
    mean = shares @ [row.mean for row in term.rows]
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
