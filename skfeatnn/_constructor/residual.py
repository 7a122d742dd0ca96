"""Construction on the residuals of an additive model, as a scorecard does it."""

from __future__ import annotations

from skfeatnn._additive.column_rows import column_rows
from skfeatnn._additive.model import fit_with_interactions
from skfeatnn._additive.terms import TermRules
from skfeatnn._base.progress import Progress
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._constructor.construction import Construction, Recipe
from skfeatnn._constructor.stages import Stage
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.conditions import always_on

_MAX_TERMS = 64


def construct_on_residuals(
    data: BinnedTable, recipe: Recipe, progress: Progress
) -> Construction:
    """Each stage holds the additive model's bins, and the conjunctions of one round."""
    limits = recipe.limits
    rules = TermRules(
        min(limits.max_features, _MAX_TERMS),
        limits.max_literals,
        limits.max_generations - 1,
        limits.barriers,
        initial_features=recipe.initial_features,
    )
    with single_threaded_blas():
        fitted = fit_with_interactions(data, recipe.n_bins, False, rules, progress)
        by_column = column_rows(fitted, recipe.n_bins, rules)
    bins = tuple(row.formula for rows in by_column.values() for row in rows)
    rounds = [[], *fitted.rounds][: limits.max_generations]
    stages = [
        Stage(
            (*terms, *bins) or (always_on(data.schema.columns[0]),),
            tuple(term for term in later if term not in terms),
        )
        for terms, later in zip(rounds, [*rounds[1:], []], strict=True)
    ]
    steps = (bit for code in fitted.codes for bit in (*code.steps, *code.flags))
    return Construction(stages, (*steps, *recipe.initial_features))  # type: ignore[arg-type]
