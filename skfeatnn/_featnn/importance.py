"""What each original column is worth to a member's network."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from skfeatnn._data.target import Target
from skfeatnn._data.values import Values
from skfeatnn._featnn.members import Member
from skfeatnn._jit import single_threaded_blas


def loss_when_shuffled(
    member: Member, values: Values, target: Target, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Return the rise in loss when the inputs that read each column are shuffled."""
    network = member.network._network_
    inputs = member.feature_map.matrix(values).astype(np.float64)
    readers = defaultdict(list)
    for index, feature in enumerate(member.feature_map.features):
        for position in feature.columns:
            readers[position].append(index)

    def mean_loss(sums: NDArray[np.float64]) -> float:
        losses = target.loss.pointwise(network.scores(sums, target.loss), target.y)
        return float(np.average(losses, weights=target.weights))

    rises = np.zeros(len(member.schema.columns))
    shuffled = rng.permutation(values.n_rows)
    with single_threaded_blas():
        sums = inputs @ network.coefs[0]
        baseline = mean_loss(sums)
        for position, indices in readers.items():
            own = inputs[:, indices]
            # The first layer is linear, so only the shuffled inputs' part is redone.
            change = (own[shuffled] - own) @ network.coefs[0][indices]
            rises[position] = mean_loss(sums + change) - baseline
    return rises
