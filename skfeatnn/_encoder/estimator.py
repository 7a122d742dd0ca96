"""The ThermometerEncoder estimator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.table_estimator import FeatureTransformer
from skfeatnn._binning.cuts import MAX_BINS, STRATEGIES, Binning
from skfeatnn._binning.given_cuts import cuts_by_column, read_cuts
from skfeatnn._features.coding import (
    MAX_BITS,
    REMEDY,
    check_code_length,
    listed_codes,
    textbook_codes,
)
from skfeatnn._features.thermometer import Code
from skfeatnn._input import settings
from skfeatnn._input.columns import Column
from skfeatnn._input.pooling import FEW_LEVELS, Pooling
from skfeatnn._input.table import Table
from skfeatnn._model.conditions import Condition
from skfeatnn._model.feature_map import FeatureMap
from skfeatnn._model.ramp import Ramp
from skfeatnn._storage.registry import public_estimator
from skfeatnn._target.quantity import TARGET_TYPES, read_any_target
from skfeatnn._target.target import Target
from skfeatnn._target.training_set import read_training_set


@public_estimator
class ThermometerEncoder(FeatureTransformer):
    """Code a raw table as bits that keep the order of its values.

    A number, date or ordered category gets a bit for each cut, which is on from that
    cut upwards. An unordered category gets a bit for each level. A column with gaps
    gets a missing bit too. Where gaps are rare, they also take the median's bits.

    Settings that name columns take names or positions. A name that X lacks is passed
    over, because a selector upstream may have dropped it.

    Parameters
    ----------
    n_bins : int, default=8
        Most bins for a number or date, up to 1024. "mdl" ignores it.
    strategy : {"quantile", "uniform", "mdl"}, default="quantile"
        Bins of equal weight, of equal width, or by Fayyad and Irani's minimum
        description length rule, which needs `y`.
    cuts : dict of column to list, optional
        Rising cuts that override the strategy.
    categories : dict of column to list, optional
        Every level of a column, lowest first. This makes the column ordered.
    categorical_features : list of columns, bool mask or "all", optional
        Columns whose values are unordered labels, although they look like numbers.
    special_codes : dict of column to list, optional
        Values such as -999 that are no quantities. Each gets a bit of its own.
    min_frequency : float, default=0
        Unordered levels with less weight than this share one bit.
    max_categories : int or "auto", default="auto"
        Most bits for the levels of an unordered column. The rarest share one. "auto" is
        4,096, or fewer if one column's bits would take over 1 GiB, and at least 128.
    keep_first : bool or list of columns, default=False
        Give the lowest bin of an ordered column its bit, which is always on. It can
        stand in for a bias.
    interpolate : bool, default=False
        Let the bit of a value's own bin ramp from 0 to 1 across that bin, which is
        the piecewise-linear encoding. The lowest bin then has a bit as well.
    target_type : {"auto", "continuous", "binary", "multiclass"}, default="auto"
        As in TargetEncoder. A continuous y is read in quantile bins. "auto" takes whole
        numbers as continuous if there are over 20, or over 100 that count from 0 or 1.

    Attributes
    ----------
    cuts_ : dict of column to ndarray
        The cuts of each number or date, by name, or by position if X had no names.
    bits_ : tuple
        What each output tests: a :class:`Condition`, or a ramp. Each has a `column`.
    n_features_in_ : int
        Number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame.

    Examples
    --------
    >>> import pandas as pd
    >>> from skfeatnn import ThermometerEncoder
    >>> loans = pd.DataFrame({"duration": [12, 24, 48], "home": ["own", "rent", "own"]})
    >>> encoder = ThermometerEncoder(cuts={"duration": [20, 40]})
    >>> encoder.fit_transform(loans)
    array([[0., 0., 1., 0.],
           [1., 0., 0., 1.],
           [1., 1., 1., 0.]], dtype=float32)
    >>> encoder.get_feature_names_out().tolist()
    ['duration >= 20', 'duration >= 40', "home == 'own'", "home == 'rent'"]
    """

    cuts_: dict[str | int, NDArray[Any]]
    bits_: tuple[Condition | Ramp, ...]
    _codes_: tuple[Code, ...]

    _REMEDY = REMEDY

    def __init__(
        self,
        *,
        n_bins: int = 8,
        strategy: str = "quantile",
        cuts: Mapping[Any, Sequence[Any]] | None = None,
        categories: Mapping[Any, Sequence[Any]] | None = None,
        categorical_features: Any = None,
        special_codes: Mapping[Any, Sequence[Any]] | None = None,
        min_frequency: float = 0,
        max_categories: int | str = "auto",
        keep_first: bool | Sequence[Any] = False,
        interpolate: bool = False,
        target_type: str = "auto",
    ) -> None:
        self.n_bins = n_bins
        self.strategy = strategy
        self.cuts = cuts
        self.categories = categories
        self.categorical_features = categorical_features
        self.special_codes = special_codes
        self.min_frequency = min_frequency
        self.max_categories = max_categories
        self.keep_first = keep_first
        self.interpolate = interpolate
        self.target_type = target_type

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn each column's cuts or levels.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A raw table.
        y : array-like of shape (n_samples,), optional
            Class labels or numbers, which only ``strategy="mdl"`` needs.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs. See :doc:`input` for how much evidence it is.

        Returns
        -------
        self
            The fitted encoder.
        """
        checks.check_integer(self, "n_bins", 2, MAX_BINS)
        checks.check_option(self, "strategy", STRATEGIES)
        checks.check_real(self, "min_frequency", 0)
        checks.check_integer(self, "max_categories", 2, MAX_BITS, also=["auto"])
        checks.check_flags(self, "interpolate")
        checks.check_option(self, "target_type", TARGET_TYPES)
        table, weights = self._open_weighted(X, sample_weight)
        if len(varied := table.varied_columns()) > MAX_BITS:
            check_code_length(len(varied), table.names[varied[MAX_BITS]])
        is_supervised = self.strategy == "mdl"
        data = read_training_set(
            table,
            read_any_target(y, weights, self.target_type)
            if is_supervised
            else _no_target(weights[weights > 0]),
            pooling=Pooling(self._max_levels(table), self.min_frequency),
            needs_evidence=is_supervised,
            categorical_features=self.categorical_features,
            categories=self.categories,
            special_codes=self.special_codes,
        )
        binning = Binning(self.strategy, self.n_bins)
        has_first = self._with_first_bit(table)
        cuts = read_cuts(table, data.schema.columns, self.cuts)
        codes = listed_codes(
            code.with_first_bit()
            if code.column.position in has_first
            and code.column.kind not in ("unordered", "empty")
            else code
            for code in textbook_codes(data, binning, cuts, self.interpolate)
        )
        self._schema_ = data.schema
        self._codes_ = tuple(codes)
        self.bits_ = tuple(bit for code in codes for bit in code.bits)
        self._feature_map_ = FeatureMap(self.bits_)
        self.cuts_ = cuts_by_column(table, [(c.column, c.cuts) for c in codes])
        return self

    def _max_levels(self, table: Table) -> int:
        if self.max_categories != "auto":
            return int(self.max_categories)
        # One column's bits then take 1 GiB at most, unless they are few.
        return int(np.clip(2**28 // table.n_rows, FEW_LEVELS, 4096))

    def _with_first_bit(self, table: Table) -> set[int]:
        columns: Any = self.keep_first
        if isinstance(columns, bool | np.bool_):
            columns = "all" if columns else None
        return settings.listed_positions(table, columns, "keep_first")

    def inverse_transform(self, X: Any) -> Any:
        """Turn bits back into a table that would be coded the same.

        A bin gives its training median, a ramp gives the value itself, and the
        pooled bit gives "(other)", or the commonest pooled level if it is not text.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_bits)
            The output of `transform`.

        Returns
        -------
        pandas.DataFrame or ndarray of shape (n_samples, n_features)
            A frame if `fit` saw column names, otherwise an array.
        """
        check_is_fitted(self)
        bits = check_array(X, dtype=np.float64)
        if bits.shape[1] != len(self.bits_):
            raise ValueError(
                f"X has {bits.shape[1]} columns, but the code has {len(self.bits_)}."
            )
        ends = np.cumsum([len(code.bits) for code in self._codes_])
        frame = pd.DataFrame(
            {
                code.column.name: _to_series(code.column, code.decode(part))
                for code, part in zip(self._codes_, np.hsplit(bits, ends), strict=False)
            }
        )
        if hasattr(self, "feature_names_in_"):
            return frame.set_axis(X.index) if isinstance(X, pd.DataFrame) else frame
        return frame.to_numpy()


def _no_target(weights: NDArray[np.float64]) -> Target:
    return Target.of_classes(np.zeros(1), np.zeros(len(weights), np.intp), weights)


def _to_series(column: Column, numbers: NDArray[np.float64]) -> pd.Series:
    if column.kind == "number":
        return pd.Series(numbers)
    distinct, index = np.unique(numbers, return_inverse=True)
    series = pd.Series([column.to_value(number) for number in distinct]).take(index)
    if column.kind == "ordered":
        series = series.astype(pd.CategoricalDtype(list(column.levels), ordered=True))
    return series.reset_index(drop=True)
