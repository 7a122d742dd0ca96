"""From an ONNX graph's inputs to the weighted sums of a feature map."""

from __future__ import annotations

from collections import defaultdict
from functools import reduce
from typing import Any

import numpy as np

from skfeatnn._export.onnx_graph import Graph
from skfeatnn._input.columns import OTHER, Column
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.forest import Forest
from skfeatnn._model.ramp import Ramp
from skfeatnn._model.weighted_sums import WeightedSums


def is_text(column: Column) -> bool:
    return column.content in ("text", "mixed")


class FeatureNodes:
    """Each column becomes a bin, and what depends on it alone becomes a look-up.

    The feature map itself fills those tables, from an example of each bin.
    """

    def __init__(
        self, graph: Graph, feature_map: FeatureMap, inputs: list[str]
    ) -> None:
        self._graph, self._map, self._inputs = graph, feature_map, inputs
        self._binned: dict[Any, tuple[str, Values]] = {}

    def sums(self, weights: Floats) -> list[str]:
        """Return tensors of shape (n, width) that add up to the weighted sums."""
        graph, groups = self._graph, defaultdict(list)
        for index, feature in enumerate(self._map.features):
            is_alone = len(feature.columns) == 1
            key = (
                (min(feature.columns), isinstance(feature, Ramp)) if is_alone else None
            )
            groups[key].append(index)
        parts = []
        for key, indices in groups.items():
            features: list[Any] = [self._map.features[index] for index in indices]
            if key is None:
                holds = graph.add("Concat", *map(self._holds, features), axis=1)
                parts.append(
                    graph.add("MatMul", graph.cast(holds, float), weights[indices])
                )
            elif key[1]:
                parts.append(
                    graph.add("MatMul", self._heights(features), weights[indices])
                )
            else:
                bins, examples = self._grid_bins(features[0].conditions[0].column)
                sums = WeightedSums(FeatureMap(tuple(features)), weights[indices])
                parts.append(graph.add("Gather", sums.of_rows(examples), bins))
        return parts

    def _holds(self, formula: Any) -> str:
        """Return where a formula holds, of shape (n, 1)."""
        if len(formula.columns) > 1:
            operator = formula.operator.title()
            parts = map(self._holds, formula.parts)
            return reduce(lambda a, b: self._graph.add(operator, a, b), parts)
        bins, examples = self._grid_bins(formula.conditions[0].column)
        return self._graph.add("Gather", FeatureMap((formula,)).holds(examples).T, bins)

    def _heights(self, ramps: list[Ramp]) -> str:
        """Return the heights of one column's ramps, of shape (n, n_ramps)."""
        add, given = self._graph.add, self._input(ramps[0].column)
        value = add("Where", self._is_gap(given), [ramp.gap for ramp in ramps], given)
        for code in sorted({code for ramp in ramps for code, _ in ramp.special}):
            stand_ins = [dict(ramp.special).get(code, code) for ramp in ramps]
            value = add("Where", add("Equal", given, code), stand_ins, value)
        # Halves, because the difference of two floats can overflow.
        low, high = np.array([(ramp.low, ramp.high) for ramp in ramps]).T / 2
        heights = add("Div", add("Sub", add("Mul", value, 0.5), low), high - low)
        heights = add("Clip", heights, 0.0, 1.0)
        if n_steps := float(ramps[0].n_steps):
            steps = self._graph.cast(
                add("Add", add("Mul", heights, n_steps), 0.5), np.int64
            )
            heights = add("Div", self._graph.cast(steps, float), n_steps)
        return heights

    def of_forest(self, forest: Forest) -> str:
        """Return the trees' total, of shape (n, n_scores)."""
        add, ranks = self._graph.add, []
        for view in forest.views:
            codes = np.array(view.column.special)
            edges = np.unique([*view.cuts, *codes, *np.nextafter(codes, np.inf)])
            bins, examples = self._bins(view.column, edges.tolist())
            of_bin = view.ranks[view.bins.of(examples[view.column.position])]
            ranks.append(add("Gather", of_bin.astype(np.int32)[:, None], bins))
        view_tested, thresholds, of_level = forest.tests
        tested = add("Gather", add("Concat", *ranks, axis=1), view_tested, axis=1)
        passes = self._graph.cast(
            add("Greater", tested, thresholds.astype(np.int32)), np.int32
        )
        n_trees, n_leaves, n_scores = forest.leaves.shape
        reached: Any = np.arange(n_trees, dtype=np.int32) * np.int32(n_leaves)
        for level, tests in enumerate(of_level.T):
            bits = add("Gather", passes, tests.copy(), axis=1)
            reached = add("Add", add("Mul", bits, np.int32(1 << level)), reached)
        leaves = add("Gather", forest.leaves.reshape(-1, n_scores), reached)
        return add("ReduceSum", leaves, np.array([1], np.int64), keepdims=0)

    def _grid_bins(self, column: Column) -> tuple[str, Values]:
        grid = self._map.grid
        return self._bins(column, grid.edges[grid.index[column.position]])

    def _bins(self, column: Column, edges: list[float]) -> tuple[str, Values]:
        """Return each row's bin, of shape (n,), and a value from each bin."""
        key = column.position, None if column.has_levels else tuple(edges)
        if key not in self._binned:
            bins, examples = (
                self._of_levels(column)
                if column.has_levels
                else self._of_number(column, edges)
            )
            flat = self._graph.add("Reshape", bins, np.array([-1], np.int64))
            self._binned[key] = flat, Values({column.position: examples}, len(examples))
        return self._binned[key]

    def _of_number(self, column: Column, edges: list[float]) -> tuple[str, Floats]:
        add, lowest = self._graph.add, np.array([-np.inf, *edges])
        # NaN reaches no edge, and so has bin 0.
        reached = self._graph.cast(
            add("GreaterOrEqual", self._input(column), lowest), np.int64
        )
        return add("ReduceSum", reached, np.array([1], np.int64)), np.append(
            np.nan, lowest
        )

    def _of_levels(self, column: Column) -> tuple[str, Floats]:
        graph, given, n_levels = self._graph, self._input(column), len(column.levels)
        # A level with no place in an order gets no bin, so the runtime refuses it.
        other = n_levels + 1 + (column.kind == "ordered")
        forms = column.forms | {"" if is_text(column) else np.nan: np.nan}
        slots = [n_levels if code != code else int(code) for code in forms.values()]
        if is_text(column):
            bins = graph.add(
                "LabelEncoder",
                given,
                domain="ai.onnx.ml",
                keys_strings=[str(form) for form in forms],
                values_int64s=slots,
                default_int64=other,
            )
        else:
            keys = np.array(list(forms)[:-1], dtype=float)
            if len(np.unique(keys)) < len(keys):
                raise ValueError(
                    f"Column {column.name!r} has levels that a double cannot tell "
                    "apart. Convert it to text before fitting."
                )
            is_key = graph.add(
                "Concat", graph.add("Equal", given, keys), self._is_gap(given), axis=1
            )
            steps = np.array(slots, np.int64)[:, None] - other
            bins = graph.add(
                "Add",
                graph.add("MatMul", graph.cast(is_key, np.int64), steps),
                np.int64(other),
            )
        return bins, np.append(np.arange(n_levels), [np.nan, OTHER])

    def _input(self, column: Column) -> str:
        if column.kind == "empty":
            shape = self._graph.add("Shape", self._inputs[column.position])
            return self._graph.add("Expand", np.nan, shape)
        if column.content in ("datetime", "duration", "time"):
            raise ValueError(
                f"Column {column.name!r} holds {column.content} values, which ONNX has "
                "no type for. Convert it to a number, such as days, before fitting."
            )
        return self._inputs[column.position]

    def _is_gap(self, tensor: str) -> str:
        return self._graph.add("Not", self._graph.add("Equal", tensor, tensor))
