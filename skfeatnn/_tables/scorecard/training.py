"""From a training set to the rows of a scorecard."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._additive.column_rows import column_rows
from skfeatnn._additive.model import (
    Fitted,
    fit_given_columns,
    fit_with_interactions,
    with_found_terms,
    with_given_terms,
)
from skfeatnn._additive.quantiles import optimism
from skfeatnn._additive.shortening import short_cuts
from skfeatnn._additive.terms import TermRules
from skfeatnn._base.progress import Progress
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.bins import Bins
from skfeatnn._binning.cuts import MAX_BINS, Cuts
from skfeatnn._features.bin_formulas import formula_of
from skfeatnn._input.columns import Column
from skfeatnn._input.values import Floats, Values
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.additive import AdditiveHead, Row, Term
from skfeatnn._model.conditions import Formula
from skfeatnn._model.partitions import sums_by_place
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.scorecard.card import (
    by_term,
    card_of,
    counted,
    head_of,
    reversed_terms,
    row_weights,
)
from skfeatnn._tables.scorecard.std_errors import with_std_errors
from skfeatnn._tables.what_if import shortfalls
from skfeatnn._target.losses import balancing_shift
from skfeatnn._target.target import Target
from skfeatnn._target.training_set import TrainingSet

_SHORTFALL_ROWS = 20_000
# In log-odds, at the usual 20 points to double the odds.
_HALF_A_POINT = 0.017


class CardSize(NamedTuple):
    """The limits of a short card. `min_share` is of the weight in each row."""

    max_columns: int | None = None
    max_rows: int | None = None
    min_share: float | None = None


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
        interactions = sorted(
            _interactions(fitted), key=lambda term: -round(term.gain, 6)
        )
        return _predictor(by_column, interactions, data, fitted, adds_columns=True)


def fit_fixed_card(data: BinnedTable, interpolate: bool, rules: TermRules) -> Predictor:
    """Fit the effects of just the rows that the cuts and the initial features give."""
    with single_threaded_blas():
        fitted = with_given_terms(fit_given_columns(data, interpolate, rules), rules)
        return _predictor(
            _given_rows(fitted, rules),
            _interactions(fitted),
            data,
            fitted,
            adds_columns=False,
        )


def fit_short_card(
    data: BinnedTable,
    n_bins: int,
    interpolate: bool,
    rules: TermRules,
    size: CardSize,
    progress: Progress,
) -> Predictor:
    """Choose the columns' rows and then the interactions, and drop what is unsound."""
    rules = replace(rules, min_share=size.min_share or 0.0, follows_rates=True)
    max_columns, max_rows = (
        size.max_columns or len(data.columns),
        min(size.max_rows or n_bins, n_bins),
    )
    with single_threaded_blas():
        progress.begin()
        chosen = replace(
            rules, cuts=short_cuts(data, n_bins, rules, max_columns, max_rows)
        )
        fitted = fit_given_columns(data, interpolate, chosen)
        progress.end()
        searched = fitted.data
        if len(chosen.cuts) == max_columns:
            searched = searched.select(sorted(chosen.cuts))
            given = [
                f for f in rules.initial_features if f.columns <= chosen.cuts.keys()
            ]
            chosen = replace(chosen, initial_features=given)
        fitted = with_found_terms(fitted, searched, chosen, progress)
        while True:
            interactions = sorted(
                _interactions(fitted), key=lambda term: -round(term.gain, 6)
            )
            predictor = _predictor(
                _given_rows(fitted, chosen),
                interactions,
                data,
                fitted,
                adds_columns=True,
            )
            cuts, features = _sound_rows(
                head_of(predictor), data.target, chosen, max_columns
            )
            cuts |= {p: rules.cuts[p] for p in cuts.keys() & rules.cuts.keys()}
            is_same = cuts.keys() == chosen.cuts.keys() and all(
                len(cuts[p]) == len(chosen.cuts[p]) for p in cuts
            )
            if is_same and len(features) == len(interactions):
                return predictor
            chosen = replace(chosen, cuts=cuts, initial_features=features)
            fitted = with_given_terms(
                fit_given_columns(data, interpolate, chosen), chosen
            )


def _given_rows(fitted: Fitted, rules: TermRules) -> dict[int, list[Row]]:
    rows, n_scores = column_rows(fitted, MAX_BINS, rules), fitted.fit.loss.n_scores
    return rows | {
        p: _flat_rows(fitted.data.schema.columns[p], n_scores)
        for p in rules.cuts.keys() - rows.keys()
    }


def _sound_rows(
    head: AdditiveHead, target: Target, rules: TermRules, max_columns: int
) -> tuple[Cuts, list[Formula]]:
    """Leave out what is reversed, too small, of no effect, or a column too many."""
    weights = row_weights(head, target.has_classes)
    cuts: Cuts = {}
    features: list[Formula] = []
    for term, is_reversed, shares in zip(
        head.terms,
        reversed_terms(head),
        by_term(head, weights[1:] / weights[0]),
        strict=True,
    ):
        if term.position in rules.cuts and not is_reversed:
            parting = _parting(term, rules.cuts[term.position])
            if any(row.effect.any() for row in term.rows):
                cuts[term.position] = parting
        elif term.position is None and not is_reversed:
            row = term.rows[0]
            read = set(cuts).union(*(f.columns for f in (*features, row.formula)))
            if (
                row.effect.any()
                and shares[0] >= rules.min_share
                and len(read) <= max_columns
            ):
                features.append(row.formula)
    return cuts, features


def _parting(term: Term, cuts: Floats) -> Floats:
    """Drop the cuts at which a monotone column's effect was held from changing."""
    if term.rows[0].formula.conditions[0].column.kind == "unordered":
        return cuts
    ends = np.array([row.ends for row in term.rows[: len(cuts) + 1]])
    return cuts[(ends[:-1, 0] != ends[1:, 1]).any(axis=1)]


def _interactions(fitted: Fitted) -> list[Term]:
    found = zip(fitted.rounds[-1], fitted.fit.term_weights, fitted.worths, strict=True)
    return [
        Term(None, (Row(formula, effect),), gain) for formula, effect, gain in found
    ]


def _predictor(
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
