"""One whole run of construction, from numbers to described features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._base.progress import Progress
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._constructor.pruned import run_pruned
from skfeatnn._constructor.published import run_published
from skfeatnn._constructor.redundancy import without_redundant
from skfeatnn._constructor.stages import Limits, Stage
from skfeatnn._features.primitives import primitives
from skfeatnn._model.conditions import Formula, always_on
from skfeatnn._search.packing import Layout
from skfeatnn._search.pool import Pool
from skfeatnn._search.tree import grow_tree

# A quantity is searched as this many classes, each of which takes a search.
_QUANTILES = 3


@dataclass(frozen=True)
class Recipe:
    """How to construct. FringeFeatureConstructor's docstring describes the settings."""

    pattern: str = "auto"
    prune: bool = True
    n_bins: int = 16
    limits: Limits = field(default_factory=Limits)
    initial_features: Sequence[Formula] = ()
    # A term on one row in a thousand still has 250 rows behind it.
    max_rows: int = 250_000


class Construction(NamedTuple):
    """The generations, and the conditions and starting features that they had."""

    stages: list[Stage]
    offered: tuple[Formula, ...]

    @property
    def selected(self) -> tuple[Formula, ...]:
        return self.stages[-1].tested


def construct(
    data: BinnedTable,
    recipe: Recipe,
    rng: np.random.Generator,
    progress: Progress | None = None,
    rows: NDArray[np.intp] | None = None,
) -> Construction:
    """Search the data, or some of its `rows`. The last generation is never empty."""
    progress = progress or Progress()
    data = data if rows is None else data.take(rows)
    data = data.sample(recipe.max_rows, rng)
    schema, values = data.schema, data.values
    target = data.target.as_classes(_QUANTILES).as_evidence()
    offered = [
        condition
        for binned in data.columns.values()
        for condition in primitives(binned, binned.merged(recipe.n_bins, jumps=True))
    ]
    layout = Layout(target.y, target.weights, target.n_classes)
    pool = Pool.of(layout, [*offered, *recipe.initial_features], values)
    if not pool.formulas or target.n_classes < 2:
        return Construction([Stage((always_on(schema.columns[0]),), ())], ())
    if not recipe.prune:
        stages = run_published(
            pool,
            list(map(str, target.classes.tolist())),
            recipe.pattern,
            recipe.limits,
            progress,
        )
        return Construction(stages, pool.formulas)
    is_quantity = not data.target.has_classes
    # Both ends of a quantity matter, whichever bin is the rarest.
    pattern = (
        "symmetric" if is_quantity and recipe.pattern == "auto" else recipe.pattern
    )
    stages = run_pruned(
        pool, replace(data, target=target), pattern, recipe.limits, progress
    )
    best_single = pool.formulas[grow_tree(pool.packed, layout.rows, 1).feature[0]]
    stages = [replace(stage, tested=stage.tested or (best_single,)) for stage in stages]
    # A conjunction follows from its parts, yet a linear regression needs it too.
    last = (
        stages[-1].tested
        if is_quantity
        else without_redundant(stages[-1].tested, values)
    )
    stages[-1] = Stage(last, (), stages[-1].tree)
    return Construction(stages, pool.formulas)
