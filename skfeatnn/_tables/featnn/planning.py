"""Searching for features once, and deciding whether more searches can pay."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from skfeatnn._constructor.report import FeatureList
from skfeatnn._tables.featnn.findings import confirmed
from skfeatnn._tables.featnn.problem import Additive, Problem
from skfeatnn._tables.featnn.training import Plan, losses_of_features_alone, search

# A concept is crisp if its features alone leave under this share of the additive
# model's loss. On the panel's real tables they leave more, and searching again gains
# nothing.
_CRISP_SHARE = 0.9
# Rows that show which way a feature points.
_SIGN_ROWS = 20_000


def plan_members(
    problem: Problem,
    held_out: list[NDArray[np.bool_]],
    additive: Additive,
    rng: np.random.Generator,
) -> list[Plan]:
    """Search the first member's rows. On a crisp concept, the others search too.

    Otherwise all share the features that the first member's held-out rows confirm.
    """
    found, n_members = search(problem, held_out[0], rng), len(held_out)
    if not (found and (held_out[0].any() or problem.validation)):
        return _shared(found, n_members)
    alone, plain = losses_of_features_alone(problem, held_out[0], found, additive, rng)
    if alone.sum() < _CRISP_SHARE * plain.sum():
        # With the user's own validation rows, every search would read the same rows.
        others = Plan(found, has_searched=False) if problem.validation else Plan()
        return [Plan(found), *[others] * (n_members - 1)]
    kept = np.sort(rng.permutation(np.flatnonzero(~held_out[0]))[:_SIGN_ROWS])
    searched, held = (
        replace(part, target=replace(part.target.reweighted(), spread=additive.spread))
        for part in (problem.data.take(kept), problem.held(held_out[0]))
    )
    return _shared(confirmed(found, additive.terms, searched, held), n_members)


def _shared(found: FeatureList, n_members: int) -> list[Plan]:
    return [Plan(found, False, has_searched=index == 0) for index in range(n_members)]
