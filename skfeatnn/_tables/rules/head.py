"""The head of an ordered list of rules."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NoReturn

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._storage.registry import stored
from skfeatnn._target.links import AddNode
from skfeatnn._target.losses import LogLoss, Loss


@stored
@dataclass(frozen=True, eq=False)
class RuleHead:
    """Each feature is a rule's premise, and the first that holds decides.

    `shares` has shape (n_rules + 1, n_classes). Its last row is the default's.
    `decisions` holds the class that each predicts, which costs may have moved.
    """

    shares: NDArray[np.float64]
    decisions: NDArray[np.intp]

    n_linear: ClassVar[int] = 0

    def check(self, feature_map: FeatureMap, loss: Loss) -> None:
        n_features = len(feature_map)
        if self.shares.shape != (n_features + 1, loss.n_outputs):
            raise ValueError("a rule list's shares are not one row for each rule")
        is_class = np.isin(self.decisions, range(loss.n_outputs))
        if is_class.shape != (n_features + 1,) or not is_class.all():
            raise ValueError("a rule list's decisions are not one class for each rule")

    def first_layer(self, n_features: int) -> Floats:
        return np.eye(n_features, n_features + 1)

    def scores(self, sums: Floats, loss: Loss) -> Floats:
        return LogLoss(loss.n_outputs).scores_of(np.log(self.shares))[
            first_to_fire(sums)
        ]

    def explainer(self, feature_map: FeatureMap) -> NoReturn:
        raise TypeError("A rule's score is no sum of parts.")

    def rescaled(self, factor: Any, shift: Any) -> RuleHead:
        """The decisions stay, as they also depend on costs."""
        loss = LogLoss(self.shares.shape[1])
        scores = factor * loss.scores_of(np.log(self.shares)) + shift
        return replace(self, shares=loss.inverse_link(scores).clip(1e-300))

    def onnx_outputs(self, add: AddNode, sums: str, loss: Loss) -> tuple[str, str]:
        holds = add("Add", sums, np.eye(len(self.shares))[-1])
        rule = add("ArgMax", holds, axis=1, keepdims=0)
        decisions = add("Gather", self.decisions.astype(np.int64), rule)
        return add(
            "Gather", self.scores(np.eye(len(self.shares)), loss), rule
        ), decisions


def first_to_fire(sums: Floats) -> NDArray[np.intp]:
    """Return each row's rule, given `RuleHead.first_layer`'s sums."""
    sums[:, -1] = 1
    return sums.argmax(axis=1)
