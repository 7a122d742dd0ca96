"""How much of a column's gain is more than chance would give it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammainccinv

from skfeatnn._data.histogram import Histogram
from skfeatnn._data.information import xlog2x


def pearson_with_null_moments(
    tables: NDArray[np.float64],
) -> tuple[float, float, float]:
    """Return Pearson's statistic, and its mean and variance with shuffled labels.

    `tables` has shape (n_strata, n_bins, n_classes), and labels are shuffled within
    each stratum. The moments are exact (Haldane and Dawson), so they also hold for
    identifiers and rare classes, where the chi-squared law does not.
    """
    tables = tables[tables.sum(axis=(1, 2)) > 3]
    by_bin, by_class = tables.sum(axis=2), tables.sum(axis=1)
    n = by_bin.sum(axis=1)
    per_bin, per_class = (
        np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)
        for totals in (by_bin, by_class)
    )
    ratio = np.einsum("sbc,sb,sc->s", tables**2, per_bin, per_class)
    r, c = np.count_nonzero(by_bin, axis=1), np.count_nonzero(by_class, axis=1)
    mean = (r - 1) * (c - 1) * n / (n - 1)
    bin_skew = (n * per_bin.sum(axis=1) - r**2) / (n - 2)
    class_skew = (n * per_class.sum(axis=1) - c**2) / (n - 2)
    bin_spread = (r - 1) * (n - r) / (n - 1) - bin_skew
    class_spread = (c - 1) * (n - c) / (n - 1) - class_skew
    variance = 2 * n / (n - 3) * bin_spread * class_spread
    variance += n**2 / (n - 1) * bin_skew * class_skew
    return float(n @ (ratio - 1)), float(mean.sum()), float(variance.clip(0).sum())


def _share_beyond_chance(
    statistic: float, mean: float, variance: float, significance: float
) -> float:
    """Return how far the statistic is above its critical value, as a share of it."""
    if mean <= 0 or statistic <= 1e-9 or variance <= 1e-9 * mean:
        return -math.inf
    critical = gammainccinv(mean**2 / variance, significance) * variance / mean
    return float(1 - critical / statistic)


def excess_gain(tables: NDArray[Any], significance: float) -> float:
    """Return the gain within strata, in bits, less the share that chance explains.

    It is positive when the bins are significant. It is minus infinity when
    shuffling the labels could change nothing, as for a constant or an identifier.
    """
    share = _share_beyond_chance(*pearson_with_null_moments(tables), significance)
    if share == -math.inf:
        return share
    cells, strata = xlog2x(tables).sum(), xlog2x(tables.sum(axis=(1, 2))).sum()
    margins = xlog2x(tables.sum(axis=1)).sum() + xlog2x(tables.sum(axis=2)).sum()
    return float(share * (cells + strata - margins) / tables.sum())


def excess_trend(histogram: Histogram, significance: float) -> float:
    """Like `excess_gain`, for a steady trend that is too faint for any one cut.

    This is the Kruskal-Wallis test, whose statistic is about 2 n times a gain in nats.
    """
    _, totals, cells = histogram
    n = totals.sum()
    if cells is None or len(totals) < 2 or n <= 1:
        return -math.inf
    ranks = np.cumsum(totals) - totals / 2 - n / 2
    sizes = np.bincount(cells.label, cells.weight)
    sums = np.bincount(cells.label, cells.weight * ranks[cells.rank])[sizes > 0]
    statistic = (n - 1) * (sums**2 / sizes[sizes > 0]).sum() / (totals @ ranks**2)
    freedom = len(sums) - 1
    share = _share_beyond_chance(statistic, freedom, 2 * freedom, significance)
    return share if share == -math.inf else share * statistic / (2 * n * math.log(2))
