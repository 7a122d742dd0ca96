"""The ThermometerEncoder estimator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from skfeatnn._algorithms.thermometer import Binning, Code, fit_code, with_first_bit
from skfeatnn._estimators import checks
from skfeatnn._estimators.base import TableEstimator, all_or_nothing, allocate_output
from skfeatnn._vocabulary import settings
from skfeatnn._vocabulary.columns import Column, fit_column
from skfeatnn._vocabulary.cuts import MAX_BINS, STRATEGIES
from skfeatnn._vocabulary.spelling import unique_names
from skfeatnn._vocabulary.table import Table

MAX_BITS = 200_000
# This many values stay in the processor's cache while each bit reads them.
_CACHED_ROWS = 2**15
_REMEDY = "lower `n_bins` or `max_categories`, or select columns first"


class ThermometerEncoder(TransformerMixin, TableEstimator):
    """Code a raw table as bits that keep the order of its values.

    A number, date or ordered category gets a bit for each cut, which is on from that
    cut upwards. An unordered category gets a bit for each level. A column with gaps
    gets a missing bit too.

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
    max_categories : int, default=128
        Most bits for the levels of an unordered column. The rarest share one.
    keep_first : bool or list of columns, default=False
        Give the lowest bin of an ordered column its bit, which is always on. It can
        stand in for a bias.
    interpolate : bool, default=False
        Let the bit of a value's own bin ramp from 0 to 1 across that bin, which is
        the piecewise-linear encoding. The lowest bin then has a bit as well.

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
        max_categories: int = 128,
        keep_first: bool | Sequence[Any] = False,
        interpolate: bool = False,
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

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn each column's cuts or levels.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A raw table.
        y : array-like of shape (n_samples,), optional
            Class labels, which only ``strategy="mdl"`` reads.
        sample_weight : array-like of shape (n_samples,), optional
            How many times each row counts.

        Returns
        -------
        self
            The fitted encoder.
        """
        checks.check_integer(self, "n_bins", 2, MAX_BINS)
        checks.check_option(self, "strategy", STRATEGIES)
        checks.check_real(self, "min_frequency", 0)
        checks.check_integer(self, "max_categories", 2, MAX_BITS)
        checks.check_flags(self, "interpolate")
        if self.strategy == "mdl":
            table, labels = self._open_labelled(X, y, sample_weight)
            codes = self._fit_codes(table, labels.weights, labels.y)
        else:
            table, weights = self._open_weighted(X, sample_weight)
            codes = self._fit_codes(table, weights[weights > 0], None)
        if not any(code.bits for code in codes):
            # The next step needs an input, if only to learn the class shares.
            codes[0] = with_first_bit(codes[0])
        self._codes_ = tuple(codes)
        self._columns_ = tuple(code.column for code in codes)
        self.bits_ = tuple(bit for code in codes for bit in code.bits)
        self.cuts_ = settings.cuts_by_column(
            table,
            [(code.column, code.cuts) for code in codes if code.column.is_quantity],
        )
        return self

    def _fit_codes(
        self, table: Table, weights: NDArray[np.float64], y: NDArray[np.intp] | None
    ) -> list[Code]:
        cuts, orders, specials = (
            settings.lists_by_position(table, getattr(self, name), name)
            for name in ("cuts", "categories", "special_codes")
        )
        categorical = settings.listed_positions(
            table, self.categorical_features, "categorical_features"
        )
        first: Any = self.keep_first
        if isinstance(first, bool | np.bool_):
            first = "all" if first else None
        has_first = settings.listed_positions(table, first, "keep_first")

        codes, n_bits = [], 0
        for position in range(table.n_columns):
            column, values = fit_column(
                table.column(position),
                position,
                weights,
                is_categorical=position in categorical,
                order=orders.get(position),
                min_frequency=self.min_frequency,
                max_levels=self.max_categories,
            )
            binning = Binning(
                self.strategy,
                self.n_bins,
                settings.read_cuts(column, cuts.get(position)),
            )
            special = _read_special_codes(column, specials.get(position))
            code = fit_code(
                column, values, weights, y, binning, special, self.interpolate
            )
            is_ordered = column.is_quantity or column.kind in ("ordered", "boolean")
            codes.append(
                with_first_bit(code) if position in has_first and is_ordered else code
            )
            n_bits += len(codes[-1].bits)
            if n_bits > MAX_BITS:
                raise ValueError(
                    f"The code passes the limit of {MAX_BITS:,} bits at column "
                    f"{column.name!r}. To shorten it, {_REMEDY}."
                )
        return codes

    def transform(self, X: Any) -> NDArray[np.float32]:
        """Code the rows.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        ndarray of float32 of shape (n_samples, n_bits)
            The bits.
        """
        table = self._open_fitted(X)
        bits = allocate_output(table.n_rows, len(self.bits_), _REMEDY)
        start = 0
        for code in self._codes_:
            position = code.column.position
            values = code.column.read(table.column(position))
            for first in range(0, table.n_rows, _CACHED_ROWS):
                rows = slice(first, first + _CACHED_ROWS)
                for index, bit in enumerate(code.bits, start):
                    bits[rows, index] = bit.evaluate({position: values[rows]})
            start += len(code.bits)
        return bits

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

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name each bit by its condition.

        Parameters
        ----------
        input_features : array-like of str, optional
            Names for the columns, if `fit` saw none.

        Returns
        -------
        ndarray of str
            Unique names, such as ``duration >= 20``.
        """
        names = self._input_names(input_features)
        return unique_names(bit.to_text(names) for bit in self.bits_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _read_special_codes(column: Column, codes: list[Any] | None) -> tuple[float, ...]:
    # Each level of an unordered column has its own bit already.
    if codes is None or column.kind in ("empty", "unordered"):
        return ()
    numbers = settings.read_setting(column, codes, "special_codes")
    return tuple(numbers[~np.isnan(numbers)].tolist())


def _to_series(column: Column, numbers: NDArray[np.float64]) -> pd.Series:
    if column.kind == "number":
        return pd.Series(numbers)
    distinct, index = np.unique(numbers, return_inverse=True)
    series = pd.Series([column.to_value(number) for number in distinct]).take(index)
    if column.kind == "ordered":
        series = series.astype(pd.CategoricalDtype(list(column.levels), ordered=True))
    return series.reset_index(drop=True)
