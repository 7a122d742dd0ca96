"""What the published and the pruned loops take, and what they give."""

from __future__ import annotations

from dataclasses import dataclass, field

from skfeatnn._constructor.trees import DecisionTree
from skfeatnn._features.constraints import Barriers
from skfeatnn._model.conditions import Formula


@dataclass(frozen=True)
class Limits:
    max_generations: int = 30
    max_features: int = 350
    max_literals: int = 8
    barriers: Barriers = field(default_factory=Barriers)


@dataclass(frozen=True)
class Stage:
    """One generation: what its tree tests, and what was built from that tree."""

    tested: tuple[Formula, ...]
    built: tuple[Formula, ...]
    tree: DecisionTree | None = field(default=None, repr=False)
