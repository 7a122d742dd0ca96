"""The parameters of one column, or of one conjunction, in an additive model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtri

from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._binning.bins import Bins
from skfeatnn._features.monotone import Signs
from skfeatnn._features.slots import bins_of, has_step, slots_of
from skfeatnn._features.thermometer import Code
from skfeatnn._input.values import Floats

# The kinds of parameter. Those of one kind in one column share a prior variance.
STEP, TREND, LEVEL, STATE, TERM = range(5)


# A jump has this many times a state's variance, or half that if it crosses this many
# times the column's range.
_JUMP_SCALE, _FAR = 32.0, 10.0


@dataclass(frozen=True, eq=False)
class Part:
    """A row lies in a slot or two: a bin, or the knots at the ends of a ramp.

    The slots' effects are `basis @ parameters`, and the rows' are `slots` times those.
    """

    slots: sparse.csc_array  # (n_rows, n_slots)
    basis: sparse.csr_array  # (n_slots, n_parameters)
    kinds: NDArray[np.intp]  # (n_parameters,)
    scales: Floats  # (n_parameters,), which multiply the prior variances
    signs: Floats  # (n_parameters,), 1 or -1 where bounded by zero, and otherwise 0


@dataclass(frozen=True, eq=False)
class ColumnPart(Part):
    """The slots are the `bins`, but a sloped code has one more: its last knot.

    Effects are measured from the `commonest` slot, whose rows `slots` leaves out.
    """

    code: Code
    bins: Bins
    commonest: int

    @property
    def n_seen(self) -> int:
        """The number of slots before the states'."""
        return self.bins.n_seen + self.code.is_sloped

    def slot_sums(self, by_row: Floats) -> Floats:
        sums = self.slots.T @ by_row
        sums[self.commonest] = by_row.sum(axis=0) - sums.sum(axis=0)
        return sums


def slot_matrix(
    rows: NDArray[Any], slots: NDArray[Any], shares: Floats, shape: tuple[int, int]
) -> sparse.csc_array:
    """Put each share that is not 0 in its row and slot."""
    kept = np.flatnonzero(shares)
    slots = slots.take(kept).astype(np.min_scalar_type(shape[1]))
    # A stable sort of short integers takes one pass.
    kept = kept.take(np.argsort(slots, kind="stable"))
    ends = np.append(0, np.cumsum(np.bincount(slots, minlength=shape[1]))).astype(
        np.int32
    )
    return sparse.csc_array(
        (shares.take(kept), rows.take(kept).astype(np.int32), ends), shape
    )


def term_part(holds: NDArray[np.bool_], sign: int) -> Part:
    rows = np.flatnonzero(holds).astype(np.int32)
    ends = np.array([0, len(rows)], np.int32)
    slots = sparse.csc_array((np.ones(len(rows)), rows, ends), (len(holds), 1))
    one, kinds = sparse.eye_array(1, format="csr"), np.array([TERM])
    return Part(slots, one, kinds, np.ones(1), np.array([float(sign)]))


def column_parts(
    table: BinnedTable, codes: Iterable[Code], weights: Floats, signs: Signs
) -> list[ColumnPart]:
    return [
        _column_part(table, code, weights, signs.get(code.column.position, 0))
        for code in codes
        if code.steps or code.flags
    ]


def _column_part(
    table: BinnedTable, code: Code, weights: Floats, sign: int
) -> ColumnPart:
    """A state has the ordinary values' mean effect, plus a parameter if seen."""
    column = code.column
    bins = bins_of(code)
    n_seen, n_slots = bins.n_seen + code.is_sloped, len(bins) + code.is_sloped
    slot, fraction = slots_of(table, code, bins)
    row = np.arange(len(weights), dtype=np.int32)
    share = 1 - fraction
    if code.is_sloped:
        slot = np.column_stack([slot, slot + 1]).ravel()
        share = np.column_stack([share, fraction]).ravel()
        row = row.repeat(2)
    totals, of_others = np.split(
        np.bincount(slot, share * weights[row], n_slots)[:n_slots], [n_seen]
    )
    commonest, shares = int(totals.argmax()), totals / (totals.sum() or 1)
    slots = slot_matrix(row, slot, share * (slot != commonest), (len(weights), n_slots))

    states = bins.examples[bins.n_seen :]
    is_seen = np.where(np.isnan(states), column.has_gaps, column.kind != "unordered")
    # States that share a row of the table share a parameter.
    of_states = np.array(
        [np.isin(range(bins.n_seen, len(bins)), s) for s in bins.states()]
    ).T
    of_states = of_states[:, (is_seen | (of_others > 0)) @ of_states].astype(float)
    n_states = of_states.shape[1]
    if column.kind == "unordered":
        kinds, scales = np.full(n_seen, LEVEL), np.ones(n_seen)
        basis = _level_basis(shares, commonest, of_states)
    else:
        shape, kinds, scales = _shape_basis(code, shares)
        shape -= shape[commonest]
        means = np.tile(shares @ shape, (len(states), 1))
        blank = np.zeros((n_seen, n_states))
        basis = sparse.csr_array(np.block([[shape, blank], [means, of_states]]))
    signs = np.repeat([float(sign), 0], [len(kinds), n_states])
    kinds = np.append(kinds, np.full(n_states, STATE))
    scales = np.append(scales, np.ones(n_states))
    return ColumnPart(slots, basis, kinds, scales, signs, code, bins, commonest)


def _level_basis(shares: Floats, commonest: int, of_states: Floats) -> sparse.csr_array:
    """Give each level a parameter. There may be too many for a dense matrix."""
    levels = np.arange(len(shares))
    at = np.tile(levels, 2), np.append(levels, np.full(len(levels), commonest))
    shape = len(levels), len(levels) + of_states.shape[1]
    of_levels = sparse.csr_array((np.repeat([1.0, -1.0], len(levels)), at), shape)
    means = np.tile(shares - (levels == commonest), (len(of_states), 1))
    below = sparse.csr_array(np.hstack([means, of_states]))
    return sparse.vstack([of_levels, below], format="csr")


def _shape_basis(code: Code, shares: Floats) -> tuple[Floats, NDArray[np.intp], Floats]:
    """Return the basis, kinds and scales of each step, of a trend, and of any jumps."""
    n_steps = len(code.steps)
    heights = np.tri(len(shares), len(shares) - 1, -1)[:, has_step(code, len(shares))]
    if n_steps <= 1:
        # The step of a bit spans about two standard deviations.
        return heights, np.full(n_steps, TREND), np.full(n_steps, 4.0)
    # Across a stretch that has no values, the effect is free to jump.
    lengths = np.diff(code.stand_ins / 2)
    stretch = lengths / n_steps / np.sort(lengths)[(n_steps - 1) // 2]
    farness = 1 - 1 / (1 + (np.clip(stretch - 1, 0, 1e9) / _FAR) ** 2)
    jumps, rises = np.flatnonzero(farness), _normal_rises(shares @ heights, farness)
    return (
        np.column_stack([heights, heights @ rises, heights[:, jumps]]),
        np.repeat([STEP, TREND, STATE], [n_steps, 1, len(jumps)]),
        np.concatenate([rises, [1.0], _JUMP_SCALE * farness[jumps]]),
    )


def _normal_rises(shares_on: Floats, farness: Floats) -> Floats:
    """Return how far each step climbs on a normal scale, given how often it is on.

    Values beyond a far step do not take the place of the others' tail.
    """
    shares = -np.diff(shares_on, prepend=1, append=0).clip(max=0)
    distances = np.append(0, np.cumsum(-np.log1p(-farness.clip(max=0.999999))))
    closeness = np.exp(
        -np.abs(distances - distances[np.count_nonzero(shares_on > 0.5)])
    )
    each = np.array([shares, shares * closeness])
    middles = (np.cumsum(each, axis=1) - each / 2) / each.sum(axis=1, keepdims=True)
    return np.diff(ndtri(middles.clip(1e-3, 1 - 1e-3))).max(axis=0).clip(0.01)
