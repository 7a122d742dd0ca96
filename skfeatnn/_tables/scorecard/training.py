"""Fitting a card that chooses its own rows, or that has them given."""

from __future__ import annotations

from skfeatnn._additive.column_rows import column_rows
from skfeatnn._additive.model import (
    fit_given_columns,
    fit_with_interactions,
    with_given_terms,
)
from skfeatnn._additive.terms import TermRules
from skfeatnn._base.progress import Progress
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.scorecard.assembly import (
    assembled_card,
    given_rows,
    interactions_of,
    strongest_first,
)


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
        interactions = strongest_first(interactions_of(fitted))
        return assembled_card(by_column, interactions, data, fitted, adds_columns=True)


def fit_fixed_card(data: BinnedTable, interpolate: bool, rules: TermRules) -> Predictor:
    """Fit the effects of just the rows that the cuts and the initial features give."""
    with single_threaded_blas():
        fitted = with_given_terms(fit_given_columns(data, interpolate, rules), rules)
        return assembled_card(
            given_rows(fitted, rules),
            interactions_of(fitted),
            data,
            fitted,
            adds_columns=False,
        )
