"""What each original column is worth to a member's network."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from skfeatnn._algorithms.jit import single_threaded_blas
from skfeatnn._algorithms.network.model import layer_outputs, probabilities
from skfeatnn._composites.member import Member
from skfeatnn._vocabulary.labels import Labels
from skfeatnn._vocabulary.table import Table


def loss_when_shuffled(
    member: Member, table: Table, labels: Labels, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Return the rise in log loss when the inputs that read a column are shuffled."""
    coefs, intercepts = member.network.coefs_, member.network.intercepts_
    inputs = member.inputs(table).astype(np.float64)
    readers = defaultdict(list)
    for index, positions in enumerate(member.input_columns()):
        for position in positions:
            readers[position].append(index)

    def loss(change: NDArray[np.float64], links: NDArray[np.float64]) -> float:
        # The first layer is linear, so the unchanged inputs act as each row's bias.
        layers = layer_outputs(
            change, [links, *coefs[1:]], [sums, *intercepts[1:]], "relu"
        )
        right = probabilities(layers[-1], False)[np.arange(len(change)), labels.y]
        return float(np.average(-np.log(right.clip(1e-12)), weights=labels.weights))

    rises = np.zeros(table.n_columns)
    shuffled = rng.permutation(table.n_rows)
    with single_threaded_blas():
        sums = inputs @ coefs[0] + intercepts[0]
        baseline = loss(inputs[:, :0], coefs[0][:0])
        for position, indices in readers.items():
            own = inputs[:, indices]
            rises[position] = loss(own[shuffled] - own, coefs[0][indices]) - baseline
    return rises
