"""Fitting a card within limits on its columns and rows."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skfeatnn._additive.model import (
    fit_given_columns,
    with_found_terms,
    with_given_terms,
)
from skfeatnn._additive.shortening import short_cuts
from skfeatnn._additive.terms import TermRules
from skfeatnn._base.progress import Progress
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.cuts import Cuts
from skfeatnn._input.values import Floats
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.additive import AdditiveHead, Term
from skfeatnn._model.conditions import Formula
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.scorecard.assembly import (
    assembled_card,
    given_rows,
    interactions_of,
    strongest_first,
)
from skfeatnn._tables.scorecard.card import (
    by_term,
    head_of,
    reversed_terms,
    row_weights,
)
from skfeatnn._target.target import Target


class CardSize(NamedTuple):
    """The limits of a short card. `min_share` is of the weight in each row."""

    max_columns: int | None = None
    max_rows: int | None = None
    min_share: float | None = None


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
    max_columns = size.max_columns or len(data.columns)
    max_rows = min(size.max_rows or n_bins, n_bins)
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
            interactions = strongest_first(interactions_of(fitted))
            predictor = assembled_card(
                given_rows(fitted, chosen),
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
