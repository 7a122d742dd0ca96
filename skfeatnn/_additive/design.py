"""An additive model's inputs, held so that a pass costs one look-up for each column."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtri

from skfeatnn._features.thermometer import Code
from skfeatnn._input.columns import OTHER
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.conditions import Condition, Formula, state_test
from skfeatnn._model.feature_map import AnyFeature, FeatureMap
from skfeatnn._model.ramp import Ramp

# The kinds of parameter. Those of one kind in one column share a prior variance.
STEP, TREND, LEVEL, STATE, TERM = range(5)
# A jump has this many times a state's variance, or half that if it crosses this many
# times the column's range.
_JUMP_SCALE, _FAR = 32.0, 10.0


@dataclass(frozen=True, eq=False)
class Part:
    """The features of one column, or one constructed term, and their parameters.

    A row lies in a slot or two: a bin, or the knots at the ends of a ramp. Its score is
    `slots @ basis @ parameters` plus `origin @ parameters`, and the features' weights
    are `expansion @ parameters`. The commonest slot is left out, to keep `slots`
    sparse.
    """

    features: tuple[AnyFeature, ...]
    slots: sparse.csc_array  # (n_rows, n_slots)
    basis: sparse.csr_array  # (n_slots, n_parameters)
    origin: Floats  # (n_parameters,)
    expansion: sparse.csr_array  # (n_features, n_parameters)
    kinds: NDArray[np.intp]  # (n_parameters,)
    scales: Floats  # (n_parameters,), which multiply the prior variances
    signs: Floats  # (n_parameters,), 1 or -1 where bounded by zero, and otherwise 0


def column_part(code: Code, values: Values, weights: Floats, sign: int = 0) -> Part:
    """Give each bit a parameter, and a column of several steps one for its trend."""
    features, n_steps = code.steps + code.flags, len(code.steps)
    slots, basis, origin, means = _slots_of(features, values, weights)
    is_level = code.column.kind == "unordered"
    flags = [LEVEL if is_level and flag.operand else STATE for flag in code.flags]
    kinds = np.array([STEP] * n_steps + flags, dtype=np.intp)
    scales, signs = np.ones(len(features)), np.zeros(len(features))
    signs[:n_steps] = sign
    expansion = sparse.eye_array(len(features), format="csr")
    if n_steps == 1:
        # The step of a bit spans about two standard deviations.
        kinds[0], scales[0] = TREND, 4.0
    elif n_steps:
        # Across a stretch that has no values, the effect is free to jump.
        lengths = np.diff(code.stand_ins / 2)
        stretch = lengths / n_steps / np.quantile(lengths, 0.5, method="lower")
        farness = 1 - 1 / (1 + (np.clip(stretch - 1, 0, 1e9) / _FAR) ** 2)
        jumps = np.flatnonzero(farness)
        scales[:n_steps] = rises = _normal_rises(means[:n_steps], farness)
        identity = np.eye(len(features))
        trend = np.append(rises, np.zeros(len(flags)))[:, None]
        expansion = sparse.csr_array(np.hstack([identity, trend, identity[:, jumps]]))
        kinds = np.append(kinds, [TREND] + [STATE] * len(jumps))
        scales = np.concatenate([scales, [1.0], _JUMP_SCALE * farness[jumps]])
        signs = np.append(signs, [sign] * (1 + len(jumps)))
    column = code.column
    states = [np.nan] * (not column.has_gaps) + [OTHER] * (
        is_level and not column.pooled
    )
    unseen = tuple(state_test(column, state) for state in states)
    expansion = _from_the_average(code, means, len(unseen)) @ expansion
    of_seen = expansion[: len(features)]
    basis, origin = basis @ of_seen, origin @ of_seen
    return Part(
        features + unseen, slots, basis, origin, expansion, kinds, scales, signs
    )


def _from_the_average(code: Code, means: Floats, n_unseen: int) -> sparse.csr_array:
    """Return the matrix that adds the ordinary values' mean effect to each state's.

    A state takes the median's steps, and no level, so those are taken off again.
    """
    is_level = code.column.kind == "unordered"
    is_state = [f.test == "in" and not (is_level and f.operand) for f in code.flags]
    states = len(code.steps) + np.flatnonzero(is_state + [True] * n_unseen)
    seen, shift = states[: len(states) - n_unseen], means.copy()
    shift[: len(code.steps)] -= [step.passes(code.column.median) for step in code.steps]
    shift /= max(1 - means[seen].sum(), 1e-9)
    shift[seen] = 0
    size = len(means)
    rows = np.append(np.arange(size), np.repeat(states, size))
    entries = np.append(np.ones(size), np.tile(shift, len(states)))
    at = rows, np.tile(np.arange(size), len(states) + 1)
    return sparse.csr_array((entries, at), (size + n_unseen, size))


def term_part(formula: Formula, holds: NDArray[np.bool_], sign: int = 0) -> Part:
    rows = np.flatnonzero(holds).astype(np.int32)
    one = sparse.eye_array(1, format="csr")
    ends = np.array([0, len(rows)], np.int32)
    slots = sparse.csc_array((np.ones(len(rows)), rows, ends), (len(holds), 1))
    kinds, signs = np.array([TERM]), np.array([float(sign)])
    return Part((formula,), slots, one, np.zeros(1), one, kinds, np.ones(1), signs)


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


def _slots_of(
    features: Sequence[AnyFeature], values: Values, weights: Floats
) -> tuple[sparse.csc_array, sparse.csr_array, Floats, Floats]:
    """Return `slots`, and the features' `basis`, `origin` and weighted means."""
    all_slots, bases, origins, means = [], [], [], []
    for slots, heights in _slot_sets(FeatureMap(tuple(features)), values):
        totals = slots.T @ weights
        commonest = int(totals.argmax())
        others = np.flatnonzero(np.arange(len(totals)) != commonest)
        origin = heights[[commonest]]
        all_slots.append(slots.tocsc()[:, others])
        bases.append(heights[others] - origin[np.zeros(len(others), np.intp)])
        origins.append(origin.toarray()[0])
        means.append(totals @ heights / weights.sum())
    if len(bases) == 1:
        return all_slots[0], bases[0], origins[0], means[0]
    basis = sparse.block_diag(bases, format="csr")
    return sparse.hstack(all_slots), basis, np.hstack(origins), np.hstack(means)


def _slot_sets(
    feature_map: FeatureMap, values: Values
) -> Iterator[tuple[sparse.csr_array, sparse.csr_array]]:
    """Yield each row's shares of the slots, and the features' heights in each slot."""
    n_rows = values.n_rows
    if ramps := feature_map.of_kind(Ramp):
        (below,), (fractions,) = feature_map.ramps.read(values)
        knots = np.column_stack([below, below + 1]).astype(np.int32).ravel()
        shares = np.column_stack([1 - fractions, fractions]).ravel()
        starts = np.arange(0, 2 * n_rows + 1, 2, dtype=np.int32)
        slots = sparse.csr_array((shares, knots, starts), (n_rows, len(ramps) + 1))
        slots.eliminate_zeros()
        yield slots, sparse.csr_array(np.tri(len(ramps) + 1, len(ramps), -1))
    if conditions := feature_map.of_kind(Condition):
        grid = feature_map.grid
        (bins,), starts = grid.bins(values), np.arange(n_rows + 1, dtype=np.int32)
        shape = (n_rows, int(grid.n_bins[0]))
        slots = sparse.csr_array(
            (np.ones(n_rows), bins.astype(np.int32), starts), shape
        )
        cells = [
            (slot, index)
            for index, condition in enumerate(conditions)
            for _, start, stop in grid.spans(condition)
            for slot in range(start, stop)
        ]
        at = np.array(cells, np.int32).reshape(-1, 2).T
        yield (
            slots,
            sparse.csr_array((np.ones(len(cells)), at), (shape[1], len(conditions))),
        )


class Block(NamedTuple):
    """Columns of about as many steps, padded to one shape to be solved at once."""

    parameters: NDArray[np.intp]  # (n_columns, n_parameters), padded with -1
    slots: NDArray[np.intp]  # (n_columns, n_slots)
    basis: Floats  # (n_columns, n_slots, n_parameters)


class Design:
    """Parts side by side."""

    def __init__(self, parts: Sequence[Part], n_rows: int) -> None:
        self.parts, self.n_rows = list(parts), n_rows
        sizes = [len(part.kinds) for part in parts]
        self.starts = np.cumsum([0, *sizes])
        self.part_of = np.repeat(np.arange(len(parts)), sizes)
        self.kinds = self._joined("kinds").astype(np.intp)
        self.scales, self.signs = self._joined("scales"), self._joined("signs")
        self.origin = self._joined("origin")
        empty = sparse.csc_array((n_rows, 0))
        self.slots = sparse.hstack([empty, *(part.slots for part in parts)], "csc")
        self.basis = _block_diagonal([part.basis for part in parts])
        self._transposed = self.basis.T.tocsr(), self.slots.T
        self.blocks = self._blocks()

    def _joined(self, name: str) -> Floats:
        return np.concatenate([np.empty(0), *(getattr(p, name) for p in self.parts)])

    def scores(self, parameters: Floats) -> Floats:
        """Turn (n_parameters, n_scores) into (n_rows, n_scores), but for a constant."""
        return self.slots @ (self.basis @ parameters)

    def slot_sums(self, by_row: Floats) -> Floats:
        return self._transposed[1] @ by_row

    def sums(self, by_row: Floats) -> Floats:
        """The transpose of `scores`."""
        return self._transposed[0] @ self.slot_sums(by_row)

    def of_part(self, index: int) -> slice:
        return slice(self.starts[index], self.starts[index + 1])

    def weights(self, parameters: Floats) -> Floats:
        """Return the weights of all the parts' features, (n_features, n_scores)."""
        return self._expansion @ parameters

    @cached_property
    def _expansion(self) -> sparse.csr_array:
        return _block_diagonal([part.expansion for part in self.parts])

    def _blocks(self) -> list[Block]:
        by_size: dict[int, list[Any]] = {}
        first_slot = 0
        for part, start in zip(self.parts, self.starts, strict=False):
            if (part.kinds == STEP).any():
                own = np.flatnonzero(part.kinds <= TREND)
                dense = part.basis.toarray()[:, own]
                slots = np.flatnonzero(dense.any(axis=1))
                entry = start + own, first_slot + slots, dense[slots]
                by_size.setdefault((len(own) // 3).bit_length(), []).append(entry)
            first_slot += part.slots.shape[1]
        blocks = []
        for entries in by_size.values():
            n_slots, n_own = np.max([basis.shape for *_, basis in entries], axis=0)
            block = Block(
                np.full((len(entries), n_own), -1),
                np.zeros((len(entries), n_slots), np.intp),
                np.zeros((len(entries), n_slots, n_own)),
            )
            for index, (own, slots, basis) in enumerate(entries):
                block.parameters[index, : len(own)] = own
                block.slots[index, : len(slots)] = slots
                block.basis[index, : len(slots), : len(own)] = basis
            blocks.append(block)
        return blocks


def _block_diagonal(matrices: list[sparse.csr_array]) -> sparse.csr_array:
    return sparse.block_diag(matrices or [sparse.csr_array((0, 0))], format="csr")


def column_parts(
    codes: Sequence[Code], values: Values, weights: Floats, signs: Mapping[int, int]
) -> list[Part]:
    return [
        column_part(code, values, weights, signs.get(code.column.position, 0))
        for code in codes
        if code.steps or code.flags
    ]
