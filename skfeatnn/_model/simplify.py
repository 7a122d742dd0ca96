"""Joining formulas so that the result is flat and says nothing twice."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from skfeatnn._model.conditions import Condition, Formula, Junction


def conjoin(formulas: Iterable[Formula]) -> Formula:
    """Join with "and", merging the conditions that test the same column."""
    by_column: dict[int, list[Condition]] = {}
    nested: dict[Junction, None] = {}
    for formula in formulas:
        is_joined = isinstance(formula, Junction) and formula.operator == "and"
        for part in formula.parts if is_joined else [formula]:  # type: ignore[union-attr]
            if isinstance(part, Condition):
                by_column.setdefault(part.column.position, []).append(part)
            else:
                nested[part] = None
    parts: list[Formula] = []
    for position in sorted(by_column):
        parts += _merge(by_column[position])
    parts += sorted(nested, key=str)
    return parts[0] if len(parts) == 1 else Junction("and", tuple(parts))


def is_conjunction(formula: Formula) -> bool:
    """Say whether a formula joins tests of one column each, by "and"."""
    if isinstance(formula, Condition) or len(formula.columns) == 1:
        return True
    return formula.operator == "and" and all(len(p.columns) == 1 for p in formula.parts)


def _merge(conditions: list[Condition]) -> list[Condition]:
    """Return fewer conditions on one column that pass the same rows."""
    if len(conditions) == 1 and len(conditions[0].operand) < 2:
        return conditions
    special = sorted({n for c in conditions for n in c.excluded + c.included})
    if not special:
        return _merge_comparisons(conditions)
    passing = {n for n in special if all(c.passes(n) for c in conditions)}
    plain = [replace(c, excluded=(), included=()) for c in conditions]
    merged = _merge_comparisons(plain)
    # One condition is enough to fail a code, but every one has to pass it.
    wrongly_passed = [
        n for n in special if n not in passing and all(c.passes(n) for c in merged)
    ]
    return [
        replace(
            condition,
            excluded=tuple(wrongly_passed) if condition is merged[0] else (),
            included=tuple(n for n in sorted(passing) if not condition.passes(n)),
        )
        for condition in merged
    ]


def _merge_comparisons(conditions: list[Condition]) -> list[Condition]:
    column = conditions[0].column
    missing = all(condition.missing for condition in conditions)
    operands: dict[str, list[tuple[float, ...]]] = {}
    for condition in conditions:
        operands.setdefault(condition.test, []).append(condition.operand)

    banned = {number for operand in operands.get("not in", []) for number in operand}
    merged = []
    if lower := [c for c in conditions if c.test in (">=", ">")]:
        tightest = max(lower, key=lambda c: (c.operand, c.test == ">"))
        merged.append(replace(tightest, missing=missing))
    if upper := [c for c in conditions if c.test in ("<=", "<")]:
        tightest = min(upper, key=lambda c: (c.operand, c.test == "<="))
        merged.append(replace(tightest, missing=missing))
    if "true" in operands:
        merged.append(Condition(column, "true", (), missing))
    if "false" in operands:
        merged.append(Condition(column, "false", (), missing))
    if "in" in operands:
        allowed = set.intersection(*map(set, operands["in"])) - banned
        allowed_only = Condition(column, "in", tuple(sorted(allowed)), missing)
        return [*merged, allowed_only] if allowed else [allowed_only]
    if banned or not merged:
        merged.append(Condition(column, "not in", tuple(sorted(banned)), missing))
    return merged


def positive_form(formula: Formula) -> Formula:
    """Name the levels that pass, where that is as short as naming those that fail.

    The result is the same on every training row, but not on unseen levels, so call
    this once, before a formula is stored.
    """
    if isinstance(formula, Junction):
        return replace(formula, parts=tuple(map(positive_form, formula.parts)))
    column = formula.column
    if column.kind != "unordered" or column.pooled or formula.test != "not in":
        return formula
    others = tuple(
        float(code) for code in range(len(column.levels)) if code not in formula.operand
    )
    if len(others) > len(formula.operand):
        return formula
    return Condition(column, "in", others, formula.missing and column.has_gaps)
