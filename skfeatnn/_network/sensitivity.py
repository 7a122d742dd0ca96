"""How much each input matters to a trained network."""

from __future__ import annotations

import numpy as np

from skfeatnn._input.values import Floats
from skfeatnn._model.network import Network
from skfeatnn._network.products import Array
from skfeatnn._network.scaling import HIGH, LOW, MEAN, SQUARES, TOTAL
from skfeatnn._target.losses import Loss

# Enough rows to give each share to within about a tenth of itself.
_N_ROWS = 512


def sensitivities(network: Network, summary: Array, loss: Loss) -> Floats:
    """Return each input's share of how far the scores move when it is drawn anew.

    No training row is kept, so inputs are drawn singly, with their means and spreads.
    """
    rng, links = np.random.default_rng(0), network.coefs[0]
    deviations = np.sqrt(summary[SQUARES] / summary[TOTAL])
    draws = rng.standard_normal((_N_ROWS, len(links))) * deviations + summary[MEAN]
    draws = draws.clip(summary[LOW], summary[HIGH])
    sums, moves = draws @ links, np.zeros(len(links))
    scores = network.scores(sums, loss)
    for index in np.flatnonzero(links.any(axis=1)):
        change = np.roll(draws[:, index], 1) - draws[:, index]
        moved = network.scores(sums + np.outer(change, links[index]), loss) - scores
        moves[index] = np.sqrt((moved**2).mean())
    return moves / (moves.sum() or 1)
