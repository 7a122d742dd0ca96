"""The sign that a feature's weight needs in a monotone model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from skfeatnn._model.conditions import COMPARE, Condition
from skfeatnn._model.feature_map import AnyFeature
from skfeatnn._model.ramp import Ramp

# The direction, 1 or -1, of each monotone column, by position.
Signs = Mapping[int, int]


def sign_of_all(conditions: Iterable[Condition], signs: Signs) -> int | None:
    """Return the sign for conditions that are joined: 0 for any, and None for none."""
    needed = set()
    for condition in conditions:
        if sign := signs.get(condition.column.position):
            if condition.test in (*COMPARE, "true", "false"):
                needed.add(sign if condition.test in (">=", ">", "true") else -sign)
            elif not set(condition.operand) <= set(condition.column.special):
                return None
    return None if len(needed) > 1 else sum(needed)


def sign_of(feature: AnyFeature, signs: Signs) -> int | None:
    if isinstance(feature, Ramp):
        return signs.get(feature.column.position, 0)
    return sign_of_all(feature.conditions, signs)
