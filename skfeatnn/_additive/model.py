"""One whole fit of an additive model with interactions, from a training set."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from skfeatnn._additive.design import Design, column_parts
from skfeatnn._additive.interactions import InteractionSearch
from skfeatnn._additive.solver import AdditiveFit
from skfeatnn._additive.terms import TermRules
from skfeatnn._base.progress import Progress
from skfeatnn._binning.cuts import Binning
from skfeatnn._features.coding import fit_codes
from skfeatnn._features.thermometer import Code, Style
from skfeatnn._model.conditions import Formula
from skfeatnn._target.folds import capped_sample
from skfeatnn._target.training_set import TrainingSet

# Above this, the largest classes are thinned. A bin in 32 then still has 8,000 rows.
MAX_ROWS = 250_000


class Fitted(NamedTuple):
    """A fit on `data`, whose parts are `codes` and then the last round's terms.

    `worths` holds the marginal likelihood that each term adds.
    """

    fit: AdditiveFit
    data: TrainingSet
    codes: list[Code]
    rounds: list[list[Formula]]
    worths: list[float]


def fit_with_interactions(
    data: TrainingSet,
    n_bins: int,
    interpolate: bool,
    rules: TermRules,
    progress: Progress,
) -> Fitted:
    if data.target.n_rows > MAX_ROWS:
        data = data.take(capped_sample(data.target, MAX_ROWS, np.random.default_rng(0)))
    style = Style(interpolate, rare_share=np.inf, joins_empty_bins=True)
    # MDL finds where an effect jumps, which a slope cannot use.
    binning = Binning("tails" if interpolate else "fine", n_bins)
    codes = fit_codes(data, binning, rules.cuts, style)
    codes = [code for code in codes if code.steps or code.flags]
    target = data.target.reweighted()
    parts = column_parts(codes, data.values, target.weights, rules.signs)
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
    return Fitted(fit, data, codes, rounds or [[]], search.worths)
