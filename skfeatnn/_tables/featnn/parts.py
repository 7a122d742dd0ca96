"""What the trees and the networks share: each starts from the additive model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from skfeatnn._input.values import Floats
from skfeatnn._tables.featnn.additive import Additives
from skfeatnn._tables.featnn.problem import Problem
from skfeatnn._target.target import Target

# Each part starts from this share of the additive model's score.
_START_SHARE = 0.5


class Part(NamedTuple):
    """Each member's score on every row, and how to make its model at some weight."""

    scores: list[Floats]
    models: Sequence[Callable[[float], Any]]


def start_share(problem: Problem, reads_all: bool) -> float:
    """Return less than 1 only where the parts can learn the rest for themselves.

    They cannot for columns that they do not read, and held-out groups stop them before
    they have learned the effects within groups.
    """
    return _START_SHARE if reads_all and problem.table.target.groups is None else 1.0


def starts_of(problem: Problem, additives: Additives, share: float) -> list[Target]:
    """Return each member's target, with the offset that its parts start from."""
    target = problem.table.target
    flat = target.null_scores()
    return [
        replace(target, offset=share * scores + (1 - share) * flat)
        for scores in additives.scores
    ]
