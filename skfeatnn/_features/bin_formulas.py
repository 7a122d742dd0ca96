"""Bins as the conditions that a table lists."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from skfeatnn._binning.bins import Bins
from skfeatnn._input.columns import Column
from skfeatnn._model.conditions import Condition, Formula, Junction, is_missing

# Up to this many ordered levels are listed by name, and more by their bound.
_MAX_LISTED = 6


def formula_of(bins: Bins, chosen: Iterable[int]) -> Formula:
    """Describe one special code, or the gap with or without some ordinary bins.

    Unless the column is unordered, those must be neighbours.
    """
    chosen, gap = set(map(int, chosen)), bins.n_ordinary
    # So that the text always says where a gap goes.
    column = replace(bins.column, has_gaps=bins.column.has_gaps or gap in chosen)
    if max(chosen) > gap:
        return Condition(column, "in", (column.special[max(chosen) - gap - 1],))
    ordinary = sorted(chosen - {gap})
    if column.kind == "unordered" and gap - 1 in chosen:
        named = bins.levels_in(set(range(gap - 1)) - chosen)
        return Condition(column, "not in", tuple(named), gap in chosen)
    if column.kind == "unordered" or not ordinary:
        return Condition(column, "in", tuple(bins.levels_in(ordinary)), gap in chosen)
    bounds = _bounds(bins, column, ordinary[0], ordinary[-1])
    if len(bounds) == 1:
        return replace(bounds[0], missing=gap in chosen)
    between = Junction("and", tuple(bounds))
    return Junction("or", (between, is_missing(column))) if gap in chosen else between


def _bounds(bins: Bins, column: Column, first: int, last: int) -> list[Condition]:
    if column.kind == "boolean" and first == last and len(bins.cuts):
        return [Condition(column, "true" if first else "false")]
    bounds = [Condition(column, ">=", (float(cut),)) for cut in bins.cuts[:first][-1:]]
    bounds += [Condition(column, "<", (float(cut),)) for cut in bins.cuts[last:][:1]]
    if column.kind == "ordered" and bounds:
        codes = np.arange(len(column.levels), dtype=np.float64)
        levels = codes[np.isin(bins.of(codes), range(first, last + 1))].tolist()
        # A reader of the table may not know the levels' order.
        if levels and (len(bounds) == 2 or len(levels) <= _MAX_LISTED):
            return [Condition(column, "in", tuple(levels))]
    inside = tuple(c for c in column.special if all(b.passes(c) for b in bounds))
    if not bounds:
        return [Condition(column, "not in", inside)]
    return [*bounds[:-1], replace(bounds[-1], excluded=inside)]


def among(bins: Bins, chosen: Iterable[int]) -> Condition:
    """Return the test for some levels, or groups of levels, of an unordered column."""
    return Condition(bins.column, "in", tuple(bins.levels_in(chosen)))
