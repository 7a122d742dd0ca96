"""How well scores rank a target, which is 0 or 1 or else an amount."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from skfeatnn._input.quantiles import quantile_boundaries
from skfeatnn._input.values import Floats
from skfeatnn._target.rates import as_counts


class Ranking(NamedTuple):
    """The distinct scores, highest first, with each one's weight and total of y."""

    scores: Floats
    weights: Floats
    totals: Floats

    @classmethod
    def of(cls, y: Floats, scores: Floats, weights: Floats) -> Ranking:
        distinct, ranks = np.unique(-scores[weights > 0], return_inverse=True)
        sums = (
            np.bincount(ranks, each[weights > 0]).astype(float)
            for each in (weights, weights * y)
        )
        return cls(-distinct + 0.0, *sums)

    def covariance(self) -> float:
        """Return the covariance of y with the share of the weight that scores lower."""
        above = (np.cumsum(self.weights) - self.weights / 2) / self.weights.sum()
        return float(self.totals @ (0.5 - above) / self.weights.sum())


def normalised_gini(y: Floats, scores: Floats, weights: Floats) -> float:
    """Return NaN if y is constant."""
    if not np.ptp(y[weights > 0]):
        return np.nan
    return (
        Ranking.of(y, scores, weights).covariance()
        / Ranking.of(y, y, weights).covariance()
    )


def largest_gap(y: Floats, scores: Floats, weights: Floats) -> float:
    _, sizes, events = Ranking.of(y, scores, weights)
    return float(np.abs(_shares(events) - _shares(sizes - events)).max())


def gains(
    y: Floats, scores: Floats, weights: Floats, n_bins: int, is_event: bool
) -> pd.DataFrame:
    """Describe bands of about equal weight. Equal scores share a band."""
    distinct, *by_score = Ranking.of(y, scores, weights)
    starts = np.append(0, quantile_boundaries(by_score[0], n_bins))
    sizes, totals, predicted = (
        np.add.reduceat(each, starts) for each in (*by_score, by_score[0] * distinct)
    )
    table = {
        "min_score": distinct[np.append(starts[1:], len(distinct)) - 1],
        "max_score": distinct[starts],
        "mean_score": predicted / sizes,
        "count": as_counts(sizes),
        "events" if is_event else "total": as_counts(totals) if is_event else totals,
        "event_rate" if is_event else "mean": totals / sizes,
        "lift": totals / sizes * sizes.sum() / (totals.sum() or np.nan),
        "cumulative_share": _shares(sizes),
        "cumulative_gain": _shares(totals),
    }
    if is_event:
        table["ks"] = np.abs(_shares(totals) - _shares(sizes - totals))
    return pd.DataFrame(table, pd.RangeIndex(1, len(starts) + 1, name="band"))


def _shares(amounts: Floats) -> Floats:
    return np.cumsum(amounts) / (amounts.sum() or np.nan)
