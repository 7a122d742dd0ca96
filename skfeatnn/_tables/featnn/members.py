"""One network of an ensemble, with the inputs that it reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._constructor.report import FeatureList
from skfeatnn._input.schema import Schema
from skfeatnn._input.table import Table
from skfeatnn._input.values import Values
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.forest import Forest, Trees
from skfeatnn._model.predictor import Predictor
from skfeatnn._model.weighted_sums import WeightedSums
from skfeatnn._network.classifier import BackpropClassifier
from skfeatnn._network.regressor import BackpropRegressor
from skfeatnn._storage.registry import stored
from skfeatnn._tables.featnn.head import NetworkHead
from skfeatnn._target.losses import Loss


@stored
@dataclass(frozen=True, eq=False)
class Terms:
    """An additive model, whose `weights` have shape (n_features, n_scores)."""

    feature_map: FeatureMap
    weights: NDArray[np.float64]
    intercept: NDArray[np.float64]

    def scores(self, values: Values) -> NDArray[np.float64]:
        return self._sums.of_rows(values) + self.intercept

    def plus(self, other: Terms | None) -> Terms:
        if other is None:
            return self
        return Terms(
            FeatureMap(other.feature_map.features + self.feature_map.features),
            np.vstack([other.weights, self.weights]),
            other.intercept + self.intercept,
        )

    @cached_property
    def _sums(self) -> WeightedSums:
        return WeightedSums(self.feature_map, self.weights)


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Member:
    """A member of :class:`FeatNNClassifier`: an additive model, trees and a network.

    Its log-odds are those of `network` on :meth:`transform`, plus :meth:`offset`. In
    a regressor, the link of the network's prediction stands for those.

    Attributes
    ----------
    network : BackpropClassifier or BackpropRegressor
        Its part of the blend, or on a crisp concept everything.
    constructed : list of Feature
        The features of a crisp concept that its rows gave. They are its last inputs.

    Examples
    --------
    >>> from skfeatnn import FeatNNClassifier
    >>> from skfeatnn.datasets import load_dnf_concept
    >>> X, y = load_dnf_concept("y2", return_X_y=True)
    >>> member = FeatNNClassifier(random_state=0).fit(X, y).members_[0]
    >>> network, inputs = member.network, member.transform(X)
    >>> log_odds = network.decision_function(inputs) + member.offset(X)
    >>> bool(((log_odds > 0) == y).all())
    True
    """

    network: BackpropClassifier | BackpropRegressor
    constructed: FeatureList
    schema: Schema
    feature_map: FeatureMap
    additive: Terms | None = None
    # Each constructed feature's effect on the scores, and its held-out rows' evidence.
    effects: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 0)))
    z_scores: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    # False where `constructed` was found on another member's rows.
    has_searched: bool = True
    trees: Trees | None = None

    @property
    def input_names(self) -> list[str]:
        """A name for each input of the network."""
        return [str(feature) for feature in self.feature_map.features]

    def transform(self, X: Any) -> NDArray[np.float32]:
        """Return the network's inputs, from 0 to 1, for a table as in `fit`."""
        return self.feature_map.matrix(self._read(X, self.feature_map))

    def offset(self, X: Any) -> NDArray[np.float64]:
        """Return the additive model's and the trees' log-odds, like the network's."""
        zeros = np.zeros((0, self.network._loss.n_scores))
        terms = self.additive or Terms(FeatureMap(()), zeros, zeros.sum(axis=0))
        scores = terms.scores(self._read(X, terms.feature_map))
        if self.trees is not None:
            forest = Forest((self.trees,))
            scores += forest.scores(self._read(X, forest))
        scores *= self.network._to_raw[0]
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _read(self, X: Any, reader: FeatureMap | Forest) -> Values:
        table = Table(X, self.schema.names)
        table.check_names()
        return self.schema.read(table, reader.positions)

    def __repr__(self) -> str:
        return f"Member({'-'.join(map(str, self.network._network_.sizes))})"


def predictor_of(members: Sequence[Member], schema: Schema, loss: Loss) -> Predictor:
    """Average the members, evaluating each feature that they share only once."""
    additives = [member.additive for member in members if member.additive is not None]
    lists = [m.feature_map.features for m in members] + [
        a.feature_map.features for a in additives
    ]
    feature_map, indices = FeatureMap.shared(lists)
    linear = np.zeros((len(feature_map) + 1, loss.n_scores))
    for terms, places in zip(additives, indices[len(members) :], strict=True):
        np.add.at(linear, places, terms.weights / len(members))
        linear[-1] += terms.intercept / len(members)
    networks = tuple(member.network._network_ for member in members)
    head = NetworkHead(
        networks, tuple(indices[: len(members)]), linear[:-1], linear[-1]
    )
    trees = tuple(member.trees for member in members if member.trees is not None)
    forest = Forest(trees, 1 / len(members)) if trees else None
    return Predictor(schema, feature_map, head, loss, forest)
