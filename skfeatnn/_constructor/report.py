"""What a fitted constructor reports about its features and generations."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._binning.information import (
    Contingency,
    Information,
    dispersion_of,
    information_of,
)
from skfeatnn._constructor.inputs import Input
from skfeatnn._constructor.stages import Stage
from skfeatnn._constructor.trees import DecisionTree
from skfeatnn._input.values import Values
from skfeatnn._model.conditions import Condition, Formula
from skfeatnn._model.feature_map import each_holds
from skfeatnn._model.simplify import positive_form
from skfeatnn._storage.registry import stored
from skfeatnn._target.target import Target


@stored
@dataclass(frozen=True)
class Feature:
    """One output of a :class:`FringeFeatureConstructor`; ``str`` prints it.

    Attributes
    ----------
    formula : object
        A :class:`Condition`, or several joined by "and" and "or". For a number that is
        passed on, it has no conditions, and counts as always on.
    support : float
        The share of the training weight on which the feature is on.
    class_shares : dict
        Each class's share of that weight.
    generation : int
        The index of the first generation that could test it: 0 for a single condition
        or a starting feature.
    mean : float or None
        For a continuous target, its mean where the feature is on. `class_shares` is
        then empty.

    Examples
    --------
    >>> from skfeatnn import FringeFeatureConstructor
    >>> from skfeatnn.datasets import load_dnf_concept
    >>> X, y = load_dnf_concept("y2", return_X_y=True)
    >>> feature = FringeFeatureConstructor().fit(X, y).features_[0]
    >>> feature.conditions, feature.support, feature.class_shares
    ((x1, not x6, x8), 0.125, {0: 0.0, 1: 1.0})
    """

    formula: Formula | Input
    support: float
    class_shares: dict[Any, float]
    generation: int
    mean: float | None = None

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The single conditions in the formula."""
        return self.formula.conditions

    def __str__(self) -> str:
        return self.formula.to_text()


@stored
class FeatureList(list[Feature]):
    """A list of :class:`Feature` that converts to a frame."""

    def formulas(self) -> tuple[Formula, ...]:
        return tuple(f.formula for f in self if not isinstance(f.formula, Input))

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each feature, with a column of shares for each class."""
        return pd.DataFrame(
            {
                "feature": str(feature),
                "n_conditions": len(feature.conditions),
                "generation": feature.generation,
                "support": feature.support,
                **({} if feature.mean is None else {"mean": feature.mean}),
                **{f"share_{c}": share for c, share in feature.class_shares.items()},
            }
            for feature in self
        )


@stored
@dataclass(frozen=True)
class Generation:
    """One round of construction.

    Attributes
    ----------
    features : list of Feature
        What the round's tree tests.
    new_features : list of Feature
        What was built from that tree, for later rounds to test.
    dispersion : float
        The mean of H(class | feature) over `features`, in bits.
    tree : DecisionTree or None
        The tree. Where pruning searches class by class, it is the rarest class's.
        "residual" grows none.

    Examples
    --------
    >>> from skfeatnn import FringeFeatureConstructor
    >>> from skfeatnn.datasets import load_dnf_concept
    >>> X, y = load_dnf_concept("y1", return_X_y=True)
    >>> published = FringeFeatureConstructor(pattern="fringe", prune=False)
    >>> first = published.fit(X, y).generations_[0]
    >>> [str(feature) for feature in first.features]
    ['x3', 'x4', 'x5', 'x6', 'x7', 'x8']
    """

    features: FeatureList
    new_features: FeatureList
    dispersion: float
    tree: DecisionTree | None


class Describer:
    """Measures formulas on the training rows, each of them once."""

    def __init__(self, values: Values, target: Target) -> None:
        self._values, self._target = values, target
        self._totals = np.bincount(target.strata, target.weights)
        self._features: dict[Formula | Input, Feature] = {}
        self._on: dict[Formula | Input, NDArray[Any]] = {}

    def features(
        self, formulas: Iterable[Formula | Input], generation: int = 0
    ) -> FeatureList:
        forms = (f if isinstance(f, Input) else positive_form(f) for f in formulas)
        distinct, new = list(dict.fromkeys(forms)), []
        for formula in distinct:
            if isinstance(formula, Input):
                self._features[formula] = replace(self._everywhere, formula=formula)
            elif formula not in self._features:
                new.append(formula)
        for formula, holds in zip(new, each_holds(new, self._values), strict=True):
            self._features[formula] = self._measure(formula, holds, generation)
        return FeatureList(self._features[formula] for formula in distinct)

    @cached_property
    def _everywhere(self) -> Feature:
        """The figures of all the rows, which a number that is passed on gets."""
        nothing: Any = None
        return self._measure(nothing, np.ones(self._values.n_rows, bool), 0)

    def generations(self, stages: Sequence[Stage]) -> list[Generation]:
        generations = []
        for index, stage in enumerate(stages):
            tested = self.features(stage.tested)
            dispersion = dispersion_of(
                [self._information(feature) for feature in tested]
            )
            built = self.features(stage.built, index + 1)
            generations.append(Generation(tested, built, dispersion, stage.tree))
        return generations

    def _measure(
        self, formula: Formula, holds: NDArray[np.bool_], generation: int
    ) -> Feature:
        inside = self._target.take(np.flatnonzero(holds))
        on = np.bincount(inside.strata, inside.weights, len(self._totals))
        self._on[formula] = on
        support = float(on.sum() / self._totals.sum())
        if not inside.has_classes:
            mean = inside.tallies()[:, 1].sum() / (on.sum() or np.nan)
            return Feature(formula, support, {}, generation, float(mean))
        shares = (on / (on.sum() or 1)).tolist()
        by_class = dict(zip(inside.classes.tolist(), shares, strict=True))
        return Feature(formula, support, by_class, generation)

    def _information(self, feature: Feature) -> Information:
        on = self._on[feature.formula] / self._totals.sum()
        off = (self._totals / self._totals.sum() - on).clip(0)
        return information_of(
            Contingency(*np.divmod(np.arange(2 * len(on)), len(on)), np.append(on, off))
        )
