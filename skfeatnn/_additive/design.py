"""An additive model's inputs, held so that a pass costs one look-up for each column."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skfeatnn._additive.parts import STEP, TREND, Part
from skfeatnn._input.values import Floats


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
        empty = sparse.csc_array((n_rows, 0))
        self.slots = sparse.hstack([empty, *(part.slots for part in parts)], "csc")
        self.basis = _block_diagonal([part.basis for part in parts])
        self._transposed = self.basis.T.tocsr(), self.slots.T
        self.blocks = self._blocks()
        self._squares = self._transposed[0].power(2)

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

    def moments(self, by_slot: Floats) -> tuple[Floats, Floats]:
        """Return the sums of each parameter's input, and of its square, by slot."""
        return self._transposed[0] @ by_slot, self._squares @ by_slot

    def of_part(self, index: int) -> slice:
        return slice(self.starts[index], self.starts[index + 1])

    def _blocks(self) -> list[Block]:
        by_size: dict[int, list[Any]] = {}
        first_slot = 0
        for part, start in zip(self.parts, self.starts, strict=False):
            if (part.kinds == STEP).any():
                steps = np.flatnonzero(part.kinds <= TREND)
                dense = part.basis.toarray()[:, steps]
                slots = np.flatnonzero(dense.any(axis=1))
                entry = start + steps, first_slot + slots, dense[slots]
                by_size.setdefault((len(steps) // 3).bit_length(), []).append(entry)
            first_slot += part.slots.shape[1]
        blocks = []
        for entries in by_size.values():
            n_slots, n_steps = np.max([basis.shape for *_, basis in entries], axis=0)
            block = Block(
                np.full((len(entries), n_steps), -1),
                np.zeros((len(entries), n_slots), np.intp),
                np.zeros((len(entries), n_slots, n_steps)),
            )
            for index, (steps, slots, basis) in enumerate(entries):
                block.parameters[index, : len(steps)] = steps
                block.slots[index, : len(slots)] = slots
                block.basis[index, : len(slots), : len(steps)] = basis
            blocks.append(block)
        return blocks


def _block_diagonal(matrices: list[sparse.csr_array]) -> sparse.csr_array:
    return sparse.block_diag(matrices or [sparse.csr_array((0, 0))], format="csr")
