"""How much of a column's gain is more than chance would give it."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammainccinv

from skfeatnn._binning.histogram import Histogram
from skfeatnn._binning.information import Contingency, xlog2x


class _Margins(NamedTuple):
    """One side of a table within strata: each cell's total, and sums by stratum."""

    of_cell: NDArray[np.float64]
    n_used: NDArray[np.intp]
    sum_of_inverses: NDArray[Any]
    log_sum: float


def _margins(
    stratum: NDArray[np.intp], side: NDArray[np.intp], weight: NDArray[np.float64]
) -> _Margins:
    width, n_strata = int(side.max()) + 1, int(stratum.max()) + 1
    totals = np.bincount(stratum * width + side, weight)
    used = np.flatnonzero(totals)
    return _Margins(
        totals[stratum * width + side],
        np.bincount(used // width, None, n_strata),
        np.bincount(used // width, 1 / totals[used], n_strata),
        xlog2x(totals[used]).sum(),
    )


def pearson_with_null_moments(
    table: Contingency, n_bins: int
) -> tuple[float, float, float, float]:
    """Return Pearson's statistic, its mean and variance with shuffled labels, and gain.

    Each `n_bins` bins are a stratum, and labels are shuffled within each. The moments
    are exact (Haldane and Dawson), so they also hold for identifiers and rare classes,
    where the chi-squared law does not.
    """
    (stratum, bins), weight = np.divmod(table.bin, n_bins), table.weight
    by_bin, by_class = (_margins(stratum, side, weight) for side in (bins, table.label))
    n = np.bincount(stratum, weight)
    joint = xlog2x(weight).sum() + xlog2x(n).sum()
    gain = (joint - by_bin.log_sum - by_class.log_sum) / n.sum()

    is_used = n > 3
    ratio = np.bincount(stratum, weight**2 / (by_bin.of_cell * by_class.of_cell))
    n, r, c = n[is_used], by_bin.n_used[is_used], by_class.n_used[is_used]
    mean = (r - 1) * (c - 1) * n / (n - 1)
    bin_skew = (n * by_bin.sum_of_inverses[is_used] - r**2) / (n - 2)
    class_skew = (n * by_class.sum_of_inverses[is_used] - c**2) / (n - 2)
    bin_spread = (r - 1) * (n - r) / (n - 1) - bin_skew
    class_spread = (c - 1) * (n - c) / (n - 1) - class_skew
    variance = 2 * n / (n - 3) * bin_spread * class_spread
    variance += n**2 / (n - 1) * bin_skew * class_skew
    return float(n @ (ratio[is_used] - 1)), mean.sum(), variance.clip(0).sum(), gain


def _share_beyond_chance(
    statistic: float, mean: float, variance: float, significance: float
) -> float:
    """Return how far the statistic is above its critical value, as a share of it."""
    if mean <= 0 or statistic <= 1e-9 or variance <= 1e-9 * mean:
        return -math.inf
    critical = gammainccinv(mean**2 / variance, significance) * variance / mean
    return float(1 - critical / statistic)


def excess_gain(table: Contingency, n_bins: int, significance: float) -> float:
    """Return the gain within strata, in bits, less the share that chance explains.

    It is positive when the bins are significant. It is minus infinity when
    shuffling the labels could change nothing, as for a constant or an identifier.
    """
    statistic, mean, variance, gain = pearson_with_null_moments(table, n_bins)
    share = _share_beyond_chance(statistic, mean, variance, significance)
    return share if share == -math.inf else float(share * gain)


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
    sums = np.bincount(cells.label, cells.weight * ranks[cells.bin])[sizes > 0]
    statistic = (n - 1) * (sums**2 / sizes[sizes > 0]).sum() / (totals @ ranks**2)
    freedom = len(sums) - 1
    share = _share_beyond_chance(statistic, freedom, 2 * freedom, significance)
    return share if share == -math.inf else share * statistic / (2 * n * math.log(2))
