"""Reading `monotonic_cst`, and the sign that it asks of a feature's weight."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from skfeatnn._input.caller import warn
from skfeatnn._input.columns import Column
from skfeatnn._input.settings import is_list, locate
from skfeatnn._input.table import Table
from skfeatnn._input.values import Floats
from skfeatnn._model.conditions import COMPARE, Condition
from skfeatnn._model.feature_map import AnyFeature
from skfeatnn._model.ramp import Ramp
from skfeatnn._target.rates import needed_event, read_event
from skfeatnn._target.target import Target

# The direction, 1 or -1, of each monotone column, by position.
Signs = Mapping[int, int]
_WORDS = {"rises": 1, "falls": -1}
# A lost effect is reported if it is worth this many nats, and this share of the loss.
_ERASED_NATS, _ERASED_SHARE = 8.0, 0.01


def read_signs(
    table: Table,
    target: Target,
    given: Any,
    event_label: Any = None,
    columns: Sequence[Column] = (),
) -> dict[int, int]:
    """Read `monotonic_cst`: a mapping, or as in scikit-learn one value a column.

    Given the `columns`, it also reads "auto", as a sign of 0 for the data to decide.
    """
    if given is None:
        return {}
    words = [*_WORDS, *["auto"] * bool(columns)]
    if isinstance(given, str) and given == "auto" and columns:
        has_order = (c for c in columns if c.kind not in ("unordered", "empty"))
        given = dict.fromkeys((column.position for column in has_order), "auto")
    if is_list(given) and len(given := list(given)) == table.n_columns:
        given = dict(enumerate(given))
    if not isinstance(given, Mapping) or any(
        sign not in (-1, 0, 1, *words) for sign in given.values()
    ):
        raise ValueError(
            f"`monotonic_cst` must map columns to 1, -1 or one of {words}, not "
            f"{given!r}."
        )
    found = locate(table, given, "monotonic_cst")
    signs = {position: given[key] for key, position in found.items() if given[key]}
    if signs and target.n_classes > 2:
        raise ValueError(
            f"`monotonic_cst` is for two classes, but y has {target.n_classes}."
        )
    for column in columns:
        if column.position in signs and column.kind == "unordered":
            raise ValueError(
                f"`monotonic_cst` names column {column.name!r}, which has no order. "
                "Make it an ordered categorical, or leave it out."
            )
    up = 1
    if target.has_classes and _WORDS.keys() & signs.values():
        event = read_event(target.classes, target.class_totals, event_label)
        up = 2 * needed_event(target.classes, event, "'rises' and 'falls'") - 1
    meanings = {word: up * sign for word, sign in _WORDS.items()} | {"auto": 0}
    return {position: int(meanings.get(s, s)) for position, s in signs.items()}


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


def warn_of_erased(
    columns: Mapping[str, tuple[int, Floats]], target: Target, raw_scores: Floats
) -> None:
    """Name the columns, given as a sign and values, whose residuals run against it."""
    factor, shift = target.to_raw
    scores = target.with_offset((raw_scores - shift) / factor)
    loss, observed = target.loss, target.observed
    weights = target.weights * target.evidence.sum() / target.weights.sum()
    gradients, curvatures = (
        weights * d[:, 0] for d in loss.derivatives(scores, observed)
    )
    constant = target.null_scores()
    least = max(
        _ERASED_NATS, _ERASED_SHARE * weights @ loss.pointwise(constant, observed)
    )
    for name, (sign, numbers) in columns.items():
        known = ~np.isnan(numbers)
        ranks, size = rankdata(numbers[known]), curvatures[known] + 1e-300
        ranks -= size @ ranks / (size.sum() or 1)
        slope = sign * gradients[known] @ ranks
        if slope > np.sqrt(2 * least * (size @ ranks**2)):
            subject = "the prediction"
            if target.has_classes:
                subject = f"the chance of {target.classes.tolist()[1]!r}"
            warn(
                f"`monotonic_cst` lets {subject} only {'rise' if sign > 0 else 'fall'} "
                f"with column {name!r}, but in the data it clearly does the opposite, "
                "so that effect is lost. Check the direction."
            )
