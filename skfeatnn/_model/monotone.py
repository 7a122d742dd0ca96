"""The sign that a feature's weight needs in a monotone model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
from scipy.stats import rankdata

from skfeatnn._data.caller import warn
from skfeatnn._data.losses import Floats
from skfeatnn._data.target import Target
from skfeatnn._model.conditions import COMPARE, Condition
from skfeatnn._model.feature_map import AnyFeature
from skfeatnn._model.ramp import Ramp

# The direction, 1 or -1, of each monotone column, by position.
Signs = Mapping[int, int]
# A lost effect is reported if it is worth this many nats, and this share of the loss.
_ERASED_NATS, _ERASED_SHARE = 8.0, 0.01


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
    scores, loss, observed = (raw_scores - shift) / factor, target.loss, target.observed
    weights = target.weights * target.evidence.sum() / target.weights.sum()
    gradients, curvatures = (
        weights * d[:, 0] for d in loss.derivatives(scores, observed)
    )
    constant = np.broadcast_to(loss.best_constant(observed, weights), scores.shape)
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
            if loss.is_of_classes:
                subject = f"the chance of {target.classes.tolist()[1]!r}"
            warn(
                f"`monotonic_cst` lets {subject} only {'rise' if sign > 0 else 'fall'} "
                f"with column {name!r}, but in the data it clearly does the opposite, "
                "so that effect is lost. Check the direction."
            )
