"""The range outside which an input is compressed, so that no far value sets its scale.

An input reaches as far from its median as it would if no gap between its values were
wider than the spread inside that gap. How many rows lie beyond does not matter.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from skfeatnn._network.products import Array
from skfeatnn._network.scaling import HIGH, LOW, dense

_SAMPLE_ROWS, _MAX_SAMPLE_CELLS = 256, 2**22
# Past a bound, values are compressed on this share of the reach.
_SOFTNESS = 1 / 8


def input_bounds(
    X: Array, chunk: Array, earlier: Array | None, earlier_bounds: Array | None
) -> Array:
    """Return a network's `bounds`, given summaries of X and of any earlier rows."""
    bounds = np.tile([[-np.inf], [np.inf], [0], [0]], X.shape[1])
    ends, seen = chunk[[LOW, HIGH]], np.empty((0, X.shape[1]))
    if earlier is not None and earlier_bounds is not None:
        # Earlier rows count as evenly spread, up to their last value inside a bound.
        inner = earlier_bounds[:2] + earlier_bounds[2:] * [[1], [-1]] / (2 * _SOFTNESS)
        low, high = earlier[[LOW, HIGH]].clip(*inner)
        seen = np.linspace(low, high, 16)
        bounds[:2] = (
            np.minimum(earlier_bounds[0], ends[0]),
            np.maximum(earlier_bounds[1], ends[1]),
        )
        bounds[2:] = earlier_bounds[2:]
    # Sorting every input would be slow, and a sample clears most of them.
    n_rows = max(2, min(_SAMPLE_ROWS, _MAX_SAMPLE_CELLS // X.shape[1]))
    rising = np.sort(np.vstack([dense(X[:: -(-X.shape[0] // n_rows)]), ends, seen]), 0)
    has_inner = ((rising > rising[0]) & (rising < rising[-1])).any(axis=0)
    has_gap = np.diff(rising, axis=0).max(axis=0) > rising[-1] / 4 - rising[0] / 4
    suspects = np.flatnonzero(has_inner & has_gap)
    columns = sparse.csc_array(X[:, suspects]) if sparse.issparse(X) else None
    for index, position in enumerate(suspects):
        column = X[:, position] if columns is None else columns[:, [index]].toarray()
        distinct = np.union1d(column, seen[:, position])
        median = np.median(distinct)
        # This geometric mean moves smoothly as a second population grows.
        middle = np.sort(np.abs(distinct - median))[len(distinct) // 4 or 1 :]
        spread = np.exp(np.log(middle[: len(distinct) // 2]).mean())
        for side, sign in enumerate((-1, 1)):
            reach, excess = _reach(np.sort(sign * (distinct - median)), spread)
            if excess:
                bounds[side, position] = median + sign * reach * (1 + reach / excess)
                bounds[2 + side, position] = _SOFTNESS * reach
    return bounds


def _reach(distances: Array, spread: float) -> tuple[float, float]:
    """Narrow the wide gaps between rising distances. Return their sum, and the cut."""
    gaps, excess = np.diff(distances[distances > spread], prepend=[0, spread]), 0.0
    while (is_wide := gaps[1:] > (inside := np.cumsum(gaps))[:-1]).any():
        first = int(is_wide.argmax())
        excess += gaps[first + 1] - inside[first]
        gaps[first + 1] = inside[first]
    return float(inside[-1]), excess
