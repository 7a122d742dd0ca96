"""One whole fit of an additive model with interactions, from a training set."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from skfeatnn._additive.design import Design
from skfeatnn._additive.interactions import InteractionSearch
from skfeatnn._additive.parts import ColumnPart, column_parts
from skfeatnn._additive.solver import AdditiveFit
from skfeatnn._additive.terms import TermRules
from skfeatnn._base.progress import Progress
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.cuts import MAX_BINS
from skfeatnn._features.coding import listed_codes, merged_codes
from skfeatnn._features.monotone import Signs
from skfeatnn._features.thermometer import Code
from skfeatnn._model.conditions import Formula

# Above this, the largest classes are thinned. A bin in 32 then still has 8,000 rows.
MAX_ROWS = 250_000


class Fitted(NamedTuple):
    """A fit to `data`, whose parts are some columns and then the last round's terms.

    `worths` holds the marginal likelihood that each term adds.
    """

    fit: AdditiveFit
    data: BinnedTable
    codes: list[Code]
    rounds: list[list[Formula]]
    worths: list[float]


def additive_fit(data: BinnedTable, codes: Iterable[Code], signs: Signs) -> AdditiveFit:
    """Return a fit of some columns, which has learned nothing yet."""
    target = data.target.reweighted()
    parts = column_parts(data, listed_codes(codes), target.weights, signs)
    return AdditiveFit(Design(parts, target.n_rows), target)


def column_parts_of(fit: AdditiveFit) -> list[ColumnPart]:
    return [part for part in fit.design.parts if isinstance(part, ColumnPart)]


def fit_with_interactions(
    data: BinnedTable,
    n_bins: int,
    interpolate: bool,
    rules: TermRules,
    progress: Progress,
) -> Fitted:
    data = data.sample(MAX_ROWS)
    # MDL finds where an effect jumps, which a slope cannot use.
    codes = merged_codes(data, interpolate, n_bins, tails=True, jumps=not interpolate)
    fit = additive_fit(data, codes, rules.signs)
    progress.begin()
    fit.learn()
    progress.end()
    kept = [part.code for part in column_parts_of(fit)]
    return with_found_terms(Fitted(fit, data, kept, [[]], []), data, rules, progress)


def fit_given_columns(data: BinnedTable, interpolate: bool, rules: TermRules) -> Fitted:
    """Fit just the columns that have `cuts`, with no interactions."""
    data = data.sample(MAX_ROWS)
    with_rows = data.select(sorted(rules.cuts)).cut_at(rules.cuts)
    codes = merged_codes(with_rows, interpolate, MAX_BINS, keeps_cuts=True)
    fit = additive_fit(with_rows, codes, rules.signs)
    fit.learn(2)
    return Fitted(fit, data, [part.code for part in column_parts_of(fit)], [[]], [])


def with_given_terms(fitted: Fitted, rules: TermRules) -> Fitted:
    """Add just the `initial_features`, whether or not they pay."""
    if not (features := list(rules.initial_features)):
        return fitted
    read = set(rules.cuts).union(*(feature.columns for feature in features))
    search = InteractionSearch(fitted.fit, fitted.data.select(sorted(read)), rules)
    return fitted._replace(rounds=[features], worths=search.adopt_given())


def with_found_terms(
    fitted: Fitted, searched: BinnedTable, rules: TermRules, progress: Progress
) -> Fitted:
    """Add the interactions that pay, among some of the fit's columns."""
    search = InteractionSearch(fitted.fit, searched, rules)
    rounds = [
        [search.formula(term) for term in terms] for terms in search.run(progress)
    ]
    if search.terms:
        fitted.fit.learn(2)
    return fitted._replace(rounds=rounds or [[]], worths=search.worths)
