"""Proposing conjunctions that would explain an additive model's residuals."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from operator import and_
from typing import Any

import numpy as np

from skfeatnn._additive.axes import LEVEL_PRICE, Axis
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import Condition

# Conditions that must all hold.
Conjunction = tuple[Condition, ...]

# A cell's curvature is raised by this, so that a nearly empty one counts for nothing.
_CELL_PRIOR = 0.5
# What a condition must gain to be changed, in nats.
_MOVE_PRICE = 1.0


def contrast_gain(gradients: Sequence[Any], curvatures: Sequence[Any]) -> Any:
    """Return what an interaction would gain in a 2 x 2 table, beyond its margins.

    Each argument lists sums over the rows that pass both tests, one, the other, and
    all.
    """
    return _gain_in(_cells(*gradients), _cells(*curvatures))


def _cells(both: Any, one: Any, other: Any, total: Any) -> Floats:
    return np.array([both, one - both, other - both, total - one - other + both])


def _gain_in(gradients: Floats, curvatures: Floats) -> Floats:
    inverses = 1 / (np.maximum(curvatures, 0) + _CELL_PRIOR)
    both, one, other, neither = gradients * inverses
    return (both - one - other + neither) ** 2 / (2 * inverses.sum(axis=0))


def best_pairs(
    gains: Floats, primitives: Sequence[Conjunction], n_singles: int
) -> Iterator[tuple[int, int]]:
    """Yield a primitive and a condition, best first, once for each set of columns."""
    keys: dict[Any, int] = {}
    # A conjunction is its own family, and a column's single conditions are one.
    families = np.array(
        [
            keys.setdefault(p if len(p) > 1 else p[0].column.position, len(keys))
            for p in primitives
        ]
    )
    gains = np.tril(gains[:, :n_singles], -1) * (
        families[:, None] != families[:n_singles]
    )
    flat, seen = gains.ravel(), set()
    n_best = min(flat.size, 2000)
    best = np.argpartition(-flat, n_best - 1)[:n_best]
    for index in best[np.argsort(-flat[best], kind="stable")].tolist():
        one, other = divmod(index, n_singles)
        key = frozenset([families[one], families[other]])
        if flat[index] > 0 and key not in seen:
            seen.add(key)
            yield one, other


def refine(
    conjunction: Conjunction,
    axes: Mapping[int, Axis],
    derivatives: Floats,
    totals_of: Callable[[Axis], Floats],
) -> Conjunction:
    """Move each threshold and set of levels to where the residuals change most.

    `derivatives` holds each row's gradients and then its curvatures, and `totals_of`
    gives their sums in a column's bins.
    """
    conditions = list(conjunction)
    holds = [axes[c.column.position].holds(c) for c in conditions]
    for index, condition in enumerate(conjunction):
        axis = axes[condition.column.position]
        rows = np.flatnonzero(reduce(and_, holds[:index] + holds[index + 1 :]))
        inside, overall = axis.bin_sums(derivatives, rows), totals_of(axis)
        gradients, curvatures = inside.reshape(len(inside), 2, -1).swapaxes(0, 1)
        residuals = gradients / (curvatures + 1)
        strongest = np.abs(residuals * gradients).sum(axis=0).argmax()
        if (variants := axis.variants(condition, residuals[:, strongest])) is None:
            continue
        tables = np.vstack([variants[0], axis.table(condition)])
        price_now = LEVEL_PRICE * max(len(condition.operand) - 1, 0) - _MOVE_PRICE
        gains = _gains_of(tables.astype(float), inside, overall) - np.append(
            variants[1], price_now
        )
        if (best := int(gains.argmax())) < len(tables) - 1:
            conditions[index] = axis.variant(condition, tables[best], best)
            holds[index] = axis.holds(conditions[index])
    return tuple(conditions)


def _gains_of(tables: Floats, inside: Floats, overall: Floats) -> Floats:
    cells = _cells(
        tables @ inside, inside.sum(axis=0), tables @ overall, overall.sum(axis=0)
    )
    n_scores = inside.shape[1] // 2
    return _gain_in(cells[..., :n_scores], cells[..., n_scores:]).sum(axis=1)
