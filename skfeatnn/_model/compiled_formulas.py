"""A feature map's conditions and junctions, as tests on bin numbers."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skfeatnn._input.values import Values
from skfeatnn._model.binner import Binner
from skfeatnn._model.conditions import Condition, Formula

# A column's index in the grid, a first bin, and the bin after the last.
Span = tuple[int, int, int]


class Grid:
    """Each column, cut wherever a condition on it changes. Gaps get the last bin."""

    def __init__(self, formulas: Sequence[Formula]) -> None:
        found: dict[int, set[float]] = defaultdict(set)
        for formula in formulas:
            for condition in formula.conditions:
                found[condition.column.position].update(condition.switches[1])
        self.positions = sorted(found)
        self.edges = [sorted(found[position]) for position in self.positions]
        self.index = {position: i for i, position in enumerate(self.positions)}
        self._binner = Binner(self.edges)
        self.dtype = self._binner.dtype
        self.n_bins = np.array([len(edges) + 2 for edges in self.edges], dtype=np.intp)
        self._gap_bins = (self.n_bins - 1).astype(self.dtype)[:, None]

    def bins(self, values: Values) -> NDArray[Any]:
        """Return each value's bin, of shape (n_columns, n_rows)."""
        block = values.block(self.positions)
        bins = self._binner.bins(block)
        bins += np.isnan(block) * self._gap_bins
        return bins

    def spans(self, formula: Formula) -> list[Span]:
        """Return the runs of bins in which a formula on one column holds."""
        if isinstance(formula, Condition):
            return self._spans_of_condition(formula)
        spans = [span for part in formula.parts for span in self.spans(part)]
        index = spans[0][0]
        needed = len(formula.parts) if formula.operator == "and" else 1
        changes = [0] * (len(self.edges[index]) + 3)
        for _, start, stop in spans:
            changes[start] += 1
            changes[stop] -= 1
        holds = [False, *(count >= needed for count in accumulate(changes))]
        ends = [at for at, (before, now) in enumerate(pairwise(holds)) if before != now]
        return _runs(index, ends)

    def _spans_of_condition(self, condition: Condition) -> list[Span]:
        index = self.index[condition.column.position]
        starts_on, switches = condition.switches
        edges = self.edges[index]
        ends = [0] * starts_on + [bisect_right(edges, edge) for edge in switches]
        if len(ends) % 2 != condition.missing:
            ends.append(len(edges) + 1)
        if condition.missing:
            ends.append(len(edges) + 2)
        return _runs(index, ends)


def _runs(index: int, ends: list[int]) -> list[Span]:
    runs = zip(ends[::2], ends[1::2], strict=True)
    return [(index, start, stop) for start, stop in runs] or [(index, 0, 0)]


class Circuit:
    """Formulas as tests of spans, joined by layers of "and" and "or" gates."""

    def __init__(self, formulas: Sequence[Formula], grid: Grid) -> None:
        # Each node has a depth, an operator, and its index among those that share both.
        layers: dict[tuple[int, str], dict[Any, int]] = defaultdict(dict)

        def add(depth: int, operator: str, content: Any) -> tuple[int, str, int]:
            layer = layers[depth, operator]
            return depth, operator, layer.setdefault(content, len(layer))

        def node(formula: Any) -> tuple[int, str, int]:
            if len(formula.columns) > 1:
                operator, inputs = formula.operator, tuple(map(node, formula.parts))
            else:
                spans = grid.spans(formula)
                operator, inputs = "or", tuple(add(0, "", span) for span in spans)
            if len(inputs) == 1:
                return inputs[0]
            return add(max(inputs)[0] + 1, operator, inputs)

        outputs = [node(formula) for formula in formulas]
        spans = np.array(list(layers[0, ""]), dtype=np.intp).reshape(-1, 3)
        self.span_columns = spans[:, 0]
        self.span_starts = spans[:, 1:2].astype(grid.dtype)
        self.span_lengths = (spans[:, 2:] - spans[:, 1:2]).astype(grid.dtype)
        first, self.n_nodes = {}, 0
        for key in sorted(layers):
            first[key], self.n_nodes = self.n_nodes, self.n_nodes + len(layers[key])

        def numbered(nodes: Any) -> list[int]:
            return [first[depth, operator] + i for depth, operator, i in nodes]

        self.outputs = np.array(numbered(outputs), dtype=np.intp)
        # Each layer's first node, operator, and inputs of shape (n_gates, n_inputs).
        self.gates = []
        for key in sorted(layers)[1:]:
            width = max(map(len, layers[key]))
            # Repeating an input changes neither an "and" nor an "or".
            inputs = [numbered((gate * width)[:width]) for gate in layers[key]]
            self.gates.append((first[key], key[1], np.array(inputs)))

    def truths(self, bins: NDArray[Any]) -> NDArray[np.bool_]:
        """Return where each formula holds, of shape (n_formulas, n_rows)."""
        nodes = np.empty((self.n_nodes, bins.shape[1]), dtype=bool)
        # Bins are unsigned, so one below a span's start wraps round past its length.
        offsets = bins[self.span_columns] - self.span_starts
        np.less(offsets, self.span_lengths, out=nodes[: len(offsets)])
        for first, operator, inputs in self.gates:
            join = np.logical_and if operator == "and" else np.logical_or
            join.reduce(nodes[inputs], axis=1, out=nodes[first : first + len(inputs)])
        return nodes[self.outputs]


class BinTotals:
    """Weighted sums of formulas on one column each, as one look-up for each column."""

    def __init__(self, conditions: Sequence[Formula], grid: Grid) -> None:
        spans = [(i, *s) for i, c in enumerate(conditions) for s in grid.spans(c)]
        condition, column, start, stop = np.array(spans, np.intp).reshape(-1, 4).T
        # One more bin takes the step down at the end of a column's last span.
        self._sizes = grid.n_bins + 1
        first = np.cumsum(self._sizes) - self._sizes
        self.first_bin, self.n_bins = first[:, None], int(self._sizes.sum())
        at = np.concatenate([first[column] + start, first[column] + stop])
        self._steps = sparse.csr_array(
            (np.repeat([1.0, -1.0], len(start)), (at, np.tile(condition, 2))),
            shape=(self.n_bins, len(conditions)),
        )

    def running_totals(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """Turn weights of shape (n_conditions, width) into sums for (n_bins, width)."""
        totals = self._steps @ weights
        for first, size in zip(self.first_bin[:, 0], self._sizes, strict=True):
            of_column = totals[first : first + size]
            np.cumsum(of_column, axis=0, out=of_column)
        return totals
