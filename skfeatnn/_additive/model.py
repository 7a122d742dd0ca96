"""One whole fit of an additive model with interactions, from a training set."""

from __future__ import annotations

from typing import NamedTuple

from skfeatnn._additive.design import Design
from skfeatnn._additive.interactions import InteractionSearch
from skfeatnn._additive.parts import column_parts
from skfeatnn._additive.solver import AdditiveFit
from skfeatnn._additive.terms import TermRules
from skfeatnn._base.progress import Progress
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._features.coding import listed_codes, merged_codes
from skfeatnn._features.thermometer import Code
from skfeatnn._model.conditions import Formula

# Above this, the largest classes are thinned. A bin in 32 then still has 8,000 rows.
MAX_ROWS = 250_000


class Fitted(NamedTuple):
    """A fit whose parts are `codes` and then the last round's terms.

    `worths` holds the marginal likelihood that each term adds.
    """

    fit: AdditiveFit
    codes: list[Code]
    rounds: list[list[Formula]]
    worths: list[float]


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
    target = data.target.reweighted()
    parts = column_parts(data, listed_codes(codes), target.weights, rules.signs)
    fit = AdditiveFit(Design(parts, target.n_rows), target)
    progress.begin()
    fit.learn()
    progress.end()
    search = InteractionSearch(fit, data, rules)
    rounds = [
        [search.formula(term) for term in terms] for terms in search.run(progress)
    ]
    if search.terms:
        fit.learn(2)
    return Fitted(fit, [part.code for part in parts], rounds or [[]], search.worths)
