"""From an ONNX graph's inputs to the weighted sums of a feature map."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import compress
from typing import Any

import numpy as np

from skfeatnn._export.onnx_graph import Columns, Graph
from skfeatnn._input.columns import OTHER, Column
from skfeatnn._input.values import Floats, Values
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.forest import Forest
from skfeatnn._model.ramp import Ramp
from skfeatnn._model.weighted_sums import WeightedSums
from skfeatnn._sql.syntax import text_of


class FeatureNodes:
    """Each column becomes a bin, and what depends on it alone becomes a look-up.

    The feature map itself fills those tables, from an example of each bin.
    """

    def __init__(self, graph: Graph, feature_map: FeatureMap, inputs: Columns) -> None:
        self._graph, self._map, self._inputs = graph, feature_map, inputs
        self._binned: dict[Any, tuple[str, Values]] = {}

    def sums(self, weights: Floats) -> list[str]:
        """Return tensors of shape (n, width) that add up to the weighted sums."""
        graph, parts = self._graph, []
        for is_tabled, indices, features in self._groups():
            if is_tabled:
                bins, examples = self._grid_bins(features[0].conditions[0].column)
                sums = WeightedSums(FeatureMap(tuple(features)), weights[indices])
                parts.append(graph.add("Gather", sums.of_rows(examples), bins))
            else:
                parts.append(
                    graph.add("MatMul", self._computed(features), weights[indices])
                )
        return parts

    def blocks(self) -> Iterator[tuple[list[int], str]]:
        """Yield some features' indices, and the features, as (n, n_indices)."""
        graph = self._graph
        for is_tabled, indices, features in self._groups():
            if not is_tabled:
                yield indices, self._computed(features)
                continue
            bins, examples = self._grid_bins(features[0].conditions[0].column)
            holds = FeatureMap(tuple(features)).holds(examples)
            # A bit for each of very many levels would make a very large table.
            is_single = holds.sum(axis=1) == 1
            if is_single.any():
                column = graph.add("Unsqueeze", bins, np.ones(1, np.int64))
                found = graph.add(
                    "Equal", column, holds[is_single].argmax(axis=1).astype(np.int64)
                )
                yield [*compress(indices, is_single)], graph.cast(found, float)
            if not is_single.all():
                found = graph.add("Gather", holds[~is_single].T.copy(), bins)
                yield [*compress(indices, ~is_single)], graph.cast(found, float)

    def _groups(self) -> Iterator[tuple[bool, list[int], list[Any]]]:
        """Yield one column's tests, which make a table, its ramps, or conjunctions."""
        groups = defaultdict(list)
        for index, feature in enumerate(self._map.features):
            is_alone = len(feature.columns) == 1
            groups[
                (min(feature.columns), isinstance(feature, Ramp)) if is_alone else None
            ].append(index)
        for key, indices in groups.items():
            yield (
                key is not None and not key[1],
                indices,
                [self._map.features[i] for i in indices],
            )

    def _computed(self, features: list[Any]) -> str:
        if isinstance(features[0], Ramp):
            return self._heights(features)
        return self._graph.cast(
            self._graph.add("Concat", *map(self._holds, features), axis=1), float
        )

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
        add, given = self._graph.add, self.numbers(ramps[0].column)
        value = add(
            "Where", self._graph.is_gap(given), [ramp.gap for ramp in ramps], given
        )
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

    def quantities(self, column: Column) -> str:
        """Return a number, or the place of a level in its order, of shape (n, 1)."""
        if not column.has_levels:
            return self.numbers(column)
        bins, examples = self._bins(column, [])
        return self._graph.add("Gather", examples[column.position][:, None], bins)

    def _of_number(self, column: Column, edges: list[float]) -> tuple[str, Floats]:
        lowest = [-np.inf, *edges]
        return self._graph.count_reached(self.numbers(column), lowest), np.append(
            np.nan, lowest
        )

    def _of_levels(self, column: Column) -> tuple[str, Floats]:
        graph, given, n_levels = self._graph, self.numbers(column), len(column.levels)
        # A level with no place in an order gets no bin, so the runtime refuses it.
        other = n_levels + 1 + (column.kind == "ordered")
        slots = {
            form: n_levels if code != code else int(code)
            for form, code in column.forms.items()
        }
        if self._inputs.is_text(column.position):
            texts = {text_of(column, form): slot for form, slot in slots.items()}
            texts = _other_cases(column) | texts | {"": n_levels}
            bins = graph.add(
                "LabelEncoder",
                given,
                domain="ai.onnx.ml",
                keys_strings=list(texts),
                values_int64s=list(texts.values()),
                default_int64=other,
            )
        else:
            # A selector's output may have been text, where the graph has the numbers.
            numbers = {float(form): slot for form, slot in slots.items() if form != ""}
            if len(numbers) < len(slots.keys() - {""}):
                raise ValueError(
                    f"Column {column.name!r} has levels that a double cannot tell "
                    "apart. Convert it to text before fitting."
                )
            keys = sorted(numbers)
            place = graph.count_reached(given, keys)
            is_key = graph.add(
                "Equal", given, graph.add("Gather", [np.nan, *keys], place)
            )
            of_keys = graph.add(
                "Gather", np.array([other, *map(numbers.get, keys)], np.int64), place
            )
            of_others = graph.add(
                "Where", graph.is_gap(given), np.int64(n_levels), np.int64(other)
            )
            bins = graph.add("Where", is_key, of_keys, of_others)
        return bins, np.append(np.arange(n_levels), [np.nan, OTHER])

    def numbers(self, column: Column) -> str:
        """Return a column's input, with each special code in double precision."""
        if column.kind == "empty":
            shape = self._graph.add("Shape", self._inputs[column.position])
            return self._graph.add("Expand", np.nan, shape)
        if column.content in ("datetime", "duration", "time"):
            raise ValueError(
                f"Column {column.name!r} holds {column.content} values, which ONNX has "
                "no type for. Convert it to a number, such as days, before fitting."
            )
        given = self._inputs[column.position]
        for twin, code in column.twin_codes.items():
            given = self._graph.add(
                "Where", self._graph.add("Equal", given, twin), code, given
            )
        return given


def _other_cases(column: Column) -> dict[str, int]:
    """Return the levels in each usual case, as the operators cannot change one."""
    texts = [level for level in column.levels if isinstance(level, str)]
    cases = (case(text) for text in texts for case in (str.lower, str.upper, str.title))
    return {text: int(code) for text in cases if (code := column.code_of(text)) >= 0}
