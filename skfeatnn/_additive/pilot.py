"""A first, rough fit, which says how finely a quantile's loss can be smoothed."""

from __future__ import annotations

from dataclasses import replace

from skfeatnn._additive.model import additive_fit
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._features.coding import merged_codes
from skfeatnn._jit import single_threaded_blas
from skfeatnn._target.scale import typical_size

_N_BINS, _MAX_ROWS = 16, 20_000
# Where most residuals are nearly 0, the others still need a loss with some curvature.
_LEAST_SIZE = 0.05


def with_residual_size(data: BinnedTable) -> BinnedTable:
    """Tell a quantile's scale how large the residuals of an additive median are."""
    scale = data.target.scale
    if scale is None or not scale.loss.is_quantile:
        return data
    sample = data.sample(_MAX_ROWS)
    median = replace(scale, parameter=0.5, residuals=2.0)
    target = replace(sample.target, scale=median)
    sample = replace(sample, target=target)
    with single_threaded_blas():
        fit = additive_fit(sample, merged_codes(sample, False, _N_BINS), {})
        fit.learn(2, tolerance=1.0)
    errors = target.observed - fit.loss.inverse_link(fit.scores)
    size = max(typical_size(errors[:, 0], target.weights), _LEAST_SIZE)
    return replace(
        data, target=replace(data.target, scale=replace(scale, residuals=size))
    )
