"""One network of an ensemble, with the inputs that it reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._constructor.report import FeatureList
from skfeatnn._data.losses import LogLoss
from skfeatnn._data.schema import Schema
from skfeatnn._data.table import Table
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.network import NetworkHead
from skfeatnn._model.predictor import Predictor
from skfeatnn._network.estimator import BackpropClassifier
from skfeatnn._storage.registry import stored


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Member:
    """One network of a :class:`FeatNNClassifier`.

    Attributes
    ----------
    network : BackpropClassifier
        It reads the output of :meth:`transform`.
    constructed : list of Feature
        The features that this member's rows gave. They are its last inputs.

    Examples
    --------
    >>> from skfeatnn import FeatNNClassifier
    >>> from skfeatnn.datasets import load_dnf_concept
    >>> X, y = load_dnf_concept("y2", return_X_y=True)
    >>> member = FeatNNClassifier(random_state=0).fit(X, y).members_[0]
    >>> member.network.score(member.transform(X), y)
    1.0
    """

    network: BackpropClassifier
    constructed: FeatureList
    schema: Schema
    feature_map: FeatureMap

    @property
    def input_names(self) -> list[str]:
        """A name for each input of the network."""
        return [str(feature) for feature in self.feature_map.features]

    def transform(self, X: Any) -> NDArray[np.float32]:
        """Return the network's inputs, from 0 to 1, for a table as in `fit`."""
        table = Table(X, self.schema.names)
        table.check_names()
        return self.feature_map.matrix(
            self.schema.read(table, self.feature_map.positions)
        )

    def __repr__(self) -> str:
        return f"Member({'-'.join(map(str, self.network._network_.sizes))})"


def predictor_of(members: Sequence[Member], schema: Schema, loss: LogLoss) -> Predictor:
    """Average the members, evaluating each feature that they share only once."""
    feature_map, inputs = FeatureMap.shared(m.feature_map.features for m in members)
    networks = tuple(member.network._network_ for member in members)
    return Predictor(schema, feature_map, NetworkHead(networks, tuple(inputs)), loss)
