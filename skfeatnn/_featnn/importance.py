"""What each original column is worth to a model."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from skfeatnn._data.target import Target
from skfeatnn._data.values import Values
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.predictor import Predictor


def loss_when_shuffled(
    predictor: Predictor, values: Values, target: Target, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Return the rise in loss when the inputs that read each column are shuffled."""
    feature_map, head = predictor.feature_map, predictor.head
    inputs, weights = feature_map.matrix(values), head.first_layer(len(feature_map))
    readers = defaultdict(list)
    for index, feature in enumerate(feature_map.features):
        for position in feature.columns:
            readers[position].append(index)

    observed = target.observed

    def mean_loss(sums: NDArray[np.float64]) -> float:
        losses = target.loss.pointwise(head.scores(sums, target.loss), observed)
        return float(np.average(losses, weights=target.weights))

    rises = np.zeros(len(predictor.schema.columns))
    shuffled = rng.permutation(values.n_rows)
    with single_threaded_blas():
        sums = inputs @ weights
        baseline = mean_loss(sums)
        for position, indices in readers.items():
            own = inputs[:, indices]
            # The first layer is linear, so only the shuffled inputs' part is redone.
            change = (own[shuffled] - own) @ weights[indices]
            rises[position] = mean_loss(sums + change) - baseline
    return rises
