"""The head of an ensemble: the mean of some networks, plus a linear model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._input.values import Floats
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.network import Network
from skfeatnn._storage.registry import stored
from skfeatnn._tables.featnn.attribution import Attribution
from skfeatnn._target.links import AddNode
from skfeatnn._target.losses import LogLoss, Loss

NO_REFERENCE = (
    "This model was stored without the training means that explanations are measured "
    "from. Fit it again."
)


@stored
@dataclass(frozen=True, eq=False)
class NetworkHead:
    """The mean of some networks, each on the features in `inputs`, plus a linear model.

    `linear` has shape (n_features, n_scores). The mean is of the networks' scores, or
    if not `averages_scores` of their probabilities. `reference` holds the training
    means that explanations are measured from, if they were kept.
    """

    networks: tuple[Network, ...]
    inputs: tuple[NDArray[np.intp], ...]
    linear: NDArray[np.float64]
    intercept: NDArray[np.float64]
    averages_scores: bool = True
    reference: NDArray[np.float64] | None = None

    def check(self, feature_map: FeatureMap, loss: Loss) -> None:
        n_features = len(feature_map)
        for network, inputs in zip(self.networks, self.inputs, strict=True):
            fits = inputs.shape == network.coefs[0].shape[:1]
            if not (fits and inputs.min() >= 0 and inputs.max() < n_features):
                raise ValueError("a network's inputs are not the model's features")
            if len(network.intercepts[-1]) not in (loss.n_scores, loss.n_outputs):
                raise ValueError("a network's outputs are not the model's classes")
        if not self.networks:
            raise ValueError("a model has no network")
        if (*self.linear.shape, *self.intercept.shape) != (
            n_features,
            *[loss.n_scores] * 2,
        ):
            raise ValueError("a linear model's weights do not fit the features")

    def rescaled(self, factor: Any, shift: Any) -> NetworkHead:
        return replace(
            self,
            networks=tuple(network.rescaled(factor, 0) for network in self.networks),
            linear=self.linear * factor,
            intercept=self.intercept * factor + shift,
        )

    def first_layer(self, n_features: int) -> Floats:
        blocks = []
        for network, inputs in zip(self.networks, self.inputs, strict=True):
            blocks.append(np.zeros((n_features, network.coefs[0].shape[1])))
            np.add.at(blocks[-1], inputs, network.coefs[0])
        return np.hstack([*blocks, self.linear])

    def scores(self, sums: Floats, loss: Loss) -> Floats:
        each, start = [], 0
        for network in self.networks:
            stop = start + len(network.intercepts[0])
            each.append(network.scores(sums[:, start:stop], loss))
            start = stop
        linear = sums[:, start:] + self.intercept
        if self.averages_scores or not isinstance(loss, LogLoss):
            return linear + sum(each) / len(each)
        logs = loss.log_probabilities(np.concatenate(each))
        logs = logs.reshape(len(each), len(sums), -1)
        return linear + loss.scores_of(np.logaddexp.reduce(logs) - np.log(len(each)))

    @property
    def n_linear(self) -> int:
        return len(self.intercept)

    def explainer(self, feature_map: FeatureMap) -> Attribution:
        if self.reference is None:
            raise ValueError(NO_REFERENCE)
        members = list(zip(self.networks, self.inputs, strict=True))
        return Attribution(
            feature_map, members, self.linear, self.intercept, self.reference
        )

    def onnx_outputs(self, add: AddNode, sums: str, loss: Loss) -> tuple[str, None]:
        widths = [len(network.intercepts[0]) for network in self.networks]
        ends = np.cumsum([0, *widths, self.n_linear], dtype=np.int64)
        *firsts, linear = (
            add("Slice", sums, ends[[i]], ends[[i + 1]], np.ones(1, np.int64))
            for i in range(len(ends) - 1)
        )
        each = [n.onnx_sums(add, s) for n, s in zip(self.networks, firsts, strict=True)]
        if self.averages_scores:
            mean = add("Div", add("Sum", *each), float(len(each)))
            return add("Sum", mean, linear, self.intercept), None
        logs = add("Log", add("Sum", *(loss.onnx_inverse_link(add, s) for s in each)))
        mean = add("MatMul", logs, [[-1.0], [1.0]]) if loss.n_scores == 1 else logs
        return add("Sum", mean, linear, self.intercept), None
