"""What a fitted constructor reports about its features and generations."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skfeatnn._algorithms.fringe.pool import Stage
from skfeatnn._vocabulary.conditions import Condition, Formula, Values
from skfeatnn._vocabulary.information import Information, dispersion_of, information_of
from skfeatnn._vocabulary.labels import Labels
from skfeatnn._vocabulary.simplify import plainest


@dataclass(frozen=True)
class Feature:
    """One output of a :class:`FringeFeatureConstructor`; ``str`` prints it.

    Attributes
    ----------
    formula : object
        A :class:`Condition`, or several joined by "and" and "or".
    support : float
        The share of the training weight on which the feature is on.
    class_shares : dict
        Each class's share of that weight.
    generation : int
        The index of the first generation that could test it: 0 for a single condition
        or a starting feature.

    Examples
    --------
    >>> from skfeatnn import FringeFeatureConstructor
    >>> from skfeatnn.datasets import load_dnf_concept
    >>> X, y = load_dnf_concept("y2", return_X_y=True)
    >>> feature = FringeFeatureConstructor().fit(X, y).features_[0]
    >>> feature.conditions, feature.support, feature.class_shares
    ((x1, not x6, x8), 0.125, {0: 0.0, 1: 1.0})
    """

    formula: Formula
    support: float
    class_shares: dict[Any, float]
    generation: int

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The single conditions in the formula."""
        return self.formula.conditions

    def __str__(self) -> str:
        return self.formula.to_text()


class FeatureList(list[Feature]):
    """A list of :class:`Feature` that converts to a frame."""

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each feature, with a column of shares for each class."""
        return pd.DataFrame(
            {
                "feature": str(feature),
                "n_conditions": len(feature.conditions),
                "generation": feature.generation,
                "support": feature.support,
                **{f"share_{c}": share for c, share in feature.class_shares.items()},
            }
            for feature in self
        )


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


class Describer:
    """Measures formulas on the training rows, each of them once."""

    def __init__(self, values: Values, labels: Labels) -> None:
        self._values, self._labels = values, labels
        self._totals = labels.class_totals
        self._features: dict[Formula, Feature] = {}

    def features(self, formulas: Iterable[Formula], generation: int = 0) -> FeatureList:
        distinct = list(dict.fromkeys(map(plainest, formulas)))
        for formula in distinct:
            if formula not in self._features:
                self._features[formula] = self._measure(formula, generation)
        return FeatureList(self._features[formula] for formula in distinct)

    def generations(self, stages: Sequence[Stage]) -> list[Generation]:
        generations = []
        for index, stage in enumerate(stages):
            tested = self.features(stage.tested)
            dispersion = dispersion_of(
                [self._information(feature) for feature in tested]
            )
            built = self.features(stage.built, index + 1)
            generations.append(Generation(tested, built, dispersion))
        return generations

    def _measure(self, formula: Formula, generation: int) -> Feature:
        on = self._labels.take(
            np.flatnonzero(formula.evaluate(self._values))
        ).class_totals
        shares = (on / (on.sum() or 1)).tolist()
        by_class = dict(zip(self._labels.classes.tolist(), shares, strict=True))
        return Feature(
            formula, float(on.sum() / self._totals.sum()), by_class, generation
        )

    def _information(self, feature: Feature) -> Information:
        on = feature.support * np.array(list(feature.class_shares.values()))
        off = (self._totals / self._totals.sum() - on).clip(0)
        return information_of(np.array([on, off]))


def without_redundant(
    formulas: Sequence[Formula], values: Values
) -> tuple[Formula, ...]:
    """Drop each feature whose value on every row follows from the others'.

    Single conditions go first. Each row's pattern is hashed: a feature matters if
    two patterns differ in it alone.
    """
    keys = np.random.default_rng(0).integers(1, 2**63, len(formulas))
    is_on = [np.packbits(formula.evaluate(values)) for formula in formulas]
    hashes = np.zeros(8 * len(is_on[0]), dtype=np.int64)
    for key, packed in zip(keys, is_on, strict=True):
        hashes ^= key * np.unpackbits(packed)
    n_rows = len(formulas[0].evaluate(values))
    patterns, rows = np.unique(hashes[:n_rows], return_index=True)
    kept = list(range(len(formulas)))
    for index in sorted(kept, key=lambda i: (len(formulas[i].conditions) > 1, -i)):
        without = patterns ^ (keys[index] * np.unpackbits(is_on[index])[rows])
        if len(kept) > 1 and len(np.unique(without)) == len(patterns):
            kept.remove(index)
            patterns = without
    return tuple(formulas[index] for index in kept)
