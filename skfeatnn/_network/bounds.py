"""The range that each input is clipped to, so that no wild value sets its scale.

An input's core starts as the shortest run of half its distinct values, and grows until
it meets a wide gap. The bounds lie one core's width beyond the core, on each side.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skfeatnn._data.outliers import WIDE_GAP, grown_core, shortest_half
from skfeatnn._network.layers import Floats
from skfeatnn._network.scaling import dense

# Values beyond a wide gap are wild only if they are under this share of the distinct
# values, or are one or two. More are a second population.
_MAX_WILD_SHARE = 0.25
_SAMPLE_ROWS, _MAX_SAMPLE_CELLS = 256, 2**22


def input_bounds(X: Floats, extremes: Floats, earlier: Floats | None) -> Floats:
    """Return bounds of shape (2, n_inputs), given X's lowest and highest values.

    The cores behind `earlier` bounds are grown, and never shrunk.
    """
    core = extremes.copy()
    seeds = np.full(core.shape, np.nan)
    is_suspect = _may_have_wide_gap(X, extremes)
    if earlier is not None:
        is_seeded = np.isfinite(earlier[0])
        known = earlier[:, is_seeded]
        seeds[:, is_seeded] = known + np.diff(known, axis=0) * [[1 / 3], [-1 / 3]]
        core = np.array([np.fmin(core[0], seeds[0]), np.fmax(core[1], seeds[1])])
        is_far = (core[0] < earlier[0]) | (core[1] > earlier[1])
        is_suspect = np.where(is_seeded, is_far, is_suspect)
    suspects = np.flatnonzero(is_suspect)
    columns = sparse.csc_array(X[:, suspects]) if sparse.issparse(X) else None
    for index, position in enumerate(suspects):
        column = X[:, position] if columns is None else columns[:, [index]].toarray()
        core[:, position] = _core(np.unique(column).astype(float), *seeds[:, position])
    width = core[1] - core[0]
    return core + np.where(width > 0, width, np.inf) * [[-1.0], [1.0]]


def _may_have_wide_gap(X: Floats, extremes: Floats) -> NDArray[np.bool_]:
    """Clear most inputs from a sample of the rows, as sorting them all is slow."""
    n_rows = max(2, min(_SAMPLE_ROWS, _MAX_SAMPLE_CELLS // extremes.shape[1]))
    sample = dense(X[:: -(-X.shape[0] // n_rows)])
    rising = np.sort(np.vstack([sample, extremes]), axis=0)
    low, high = extremes
    # With wide gaps on both sides of a core, the wider is still this share of the
    # range.
    least_share = WIDE_GAP / (2 * WIDE_GAP + 1)
    has_inner_values = ((sample > low) & (sample < high)).any(axis=0)
    widest = np.diff(rising, axis=0).max(axis=0)
    return has_inner_values & (widest > least_share * (high - low))


def _core(distinct: Floats, low: float, high: float) -> tuple[float, float]:
    """Grow a core over rising values, from `low` to `high` unless those are NaN."""
    is_seeded = not np.isnan(low)
    if not is_seeded:
        low, high = shortest_half(distinct)
    low, high = grown_core(distinct, low, high)
    n_wild = np.count_nonzero((distinct < low) | (distinct > high))
    if n_wild < _MAX_WILD_SHARE * len(distinct) or (n_wild <= 2 and not is_seeded):
        return low, high
    if not is_seeded:
        return distinct[0], distinct[-1]
    # A short chunk cannot tell drift from a wild value, so the core gives way slowly.
    width = high - low
    return np.clip(distinct[0], low - width, low), np.clip(
        distinct[-1], high, high + width
    )
