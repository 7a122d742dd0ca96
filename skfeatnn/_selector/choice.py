"""Choosing columns by their scores, one column at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skfeatnn._selector.scoring import Score


class Choice(NamedTuple):
    """The kept positions, what each column was judged by, and the pass mark."""

    kept: list[int]
    margins: NDArray[np.float64]
    threshold: float = 0.0


def choose(
    scores: list[Score],
    criterion: str,
    threshold: float | str,
    k: int | None,
    forced: list[int],
) -> Choice:
    if k is not None or threshold in ("auto", "significant"):
        margins, mark = np.array([score.margin(criterion) for score in scores]), 0.0
    else:
        margins = textbook(scores, criterion)
        mark = float(margins.mean() if threshold == "mean" else threshold)
    # Rounding lets the earlier column win a tie, whatever the order of the rows.
    keys = -textbook(scores, "gain").round(12), -margins.round(12)
    ranked = np.lexsort(keys).tolist()
    if k is not None:
        return Choice(
            list(dict.fromkeys(forced + ranked))[: max(k, len(forced))], margins
        )
    passed = np.flatnonzero(margins > mark + 1e-14).tolist()
    return Choice(forced + passed or ranked[:1], margins, mark)


def textbook(scores: list[Score], criterion: str) -> NDArray[np.float64]:
    return np.array([score.information.score(criterion) for score in scores])
