"""Weighted sums of a feature map's features, in time that follows the columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skfeatnn._input.values import Floats, Values
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.compiled_formulas import BinTotals
from skfeatnn._model.conditions import Condition, Junction
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.ramp import Ramp

# A look-up costs about as much as this many features do in a matrix product, which runs
# on wider vectors. Measured with heads of 1 and of 384 sums.
_FEATURES_A_LOOK_UP = 6
# The totals of this many sums outgrow the cache, so each is fetched once for all rows.
_WIDE = 128


class WeightedSums:
    """The features' matrix times `weights`, of shape (n_features, width).

    The bits that are on in a column's code come first, so their weighted sum is a
    look-up in a running total. Only short codes, and conjunctions, are multiplied out.
    """

    def __init__(
        self, feature_map: FeatureMap, weights: NDArray[np.float64], n_last: int = 0
    ) -> None:
        """Features that feed only the `n_last` sums are added up apart, for less."""
        self._feature_map, features = feature_map, feature_map.features
        self._narrow, self._n_last = None, n_last
        is_wide = np.count_nonzero(weights[:, : -n_last or None], axis=1) > 0
        if n_last and not is_wide.all():
            narrow = FeatureMap(tuple(compress(features, ~is_wide)))
            self._narrow = WeightedSums(narrow, weights[~is_wide, -n_last:])
            features, weights = tuple(compress(features, is_wide)), weights[is_wide]
        keys = [(type(feature) is Ramp, feature.columns) for feature in features]
        sizes: Counter[Any] = Counter()
        for key, feature in zip(keys, features, strict=True):
            # A test of several levels costs as much as a test of each.
            conditions = getattr(feature, "conditions", ())
            sizes[key] += max([1, *(len(c.operand) for c in conditions)])
        by_kind = np.argsort(
            [type(f) is Ramp for f in features], kind="stable"
        ).tolist()
        # A code of ramps takes two look-ups, one for each end of the value's ramp.
        is_long = [
            len(columns) == 1
            and sizes[is_ramp, columns] > _FEATURES_A_LOOK_UP * (1 + is_ramp)
            for is_ramp, columns in keys
        ]
        short, long = ([i for i in by_kind if is_long[i] == side] for side in (0, 1))
        self.short = FeatureMap(tuple(features[i] for i in short))
        self.short_weights = weights[short]
        self.long = FeatureMap(tuple(features[i] for i in long))
        conditions = self.long.of_kind(Condition, Junction)
        self.bins = BinTotals(conditions, self.long.grid)
        of_conditions, of_ramps = np.split(weights[long], [len(conditions)])
        # A row for each bin of the conditions, and then for each knot of the ramps.
        self.totals = np.vstack(
            [
                self.bins.running_totals(of_conditions),
                self.long.ramps.running_totals(of_ramps),
            ]
        )
        self._cells_a_row = max(len(short), weights.shape[1])

    def of_rows(
        self, values: Values, then: Callable[[Floats], Any] = lambda sums: sums
    ) -> NDArray[Any]:
        """Return the sums, or a function of them, taking a block of rows at a time."""
        chunks = self._feature_map.chunks(values, self._cells_a_row)
        with single_threaded_blas():
            return np.concatenate([then(self._of_block(chunk)) for _, chunk in chunks])

    def _of_block(self, values: Values) -> NDArray[np.float64]:
        """Return the sums for a block of rows, of shape (n_rows, width)."""
        inputs = np.empty((len(self.short), values.n_rows))
        self.short.fill(values, inputs)
        sums = inputs.T @ self.short_weights
        if len(self.long):
            choices, is_wide = self._choices(values), sums.shape[1] >= _WIDE
            sums += (choices.tocsc() if is_wide else choices) @ self.totals
        if self._narrow is not None:
            sums[:, -self._n_last :] += self._narrow._of_block(values)
        return sums

    def _choices(self, values: Values) -> sparse.csr_array:
        """Return how much of each running total goes into each row's sums."""
        ramps = self.long.ramps
        slots = self.long.grid.bins(values) + self.bins.first_bin
        shares = np.ones(slots.shape)
        if ramps.codes:
            bins, fractions = ramps.read(values)
            below = bins + (ramps.first_knot + self.bins.n_bins)
            slots = np.concatenate([slots, below, below + 1])
            shares = np.concatenate([shares, 1 - fractions, fractions])
        starts = np.arange(values.n_rows + 1) * len(slots)
        return sparse.csr_array(
            (shares.T.ravel(), slots.T.ravel(), starts),
            shape=(values.n_rows, len(self.totals)),
        )
