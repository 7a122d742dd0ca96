"""What each column says about the class, and how far it has shifted."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from skfeatnn._binning.cuts import MAX_BINS, Binning
from skfeatnn._binning.information import Information, dispersion_of, entropy_of
from skfeatnn._input.pooling import Pooling
from skfeatnn._input.schema import fit_schema
from skfeatnn._input.table import Table
from skfeatnn._selector.bin_table import bin_tallies, quantile_bins
from skfeatnn._selector.scoring import score_columns
from skfeatnn._target.labels import label_array, read_target
from skfeatnn._target.rates import divergence
from skfeatnn._target.target import Target
from skfeatnn._target.training_set import TrainingSet, read_training_set
from skfeatnn._target.weights import read_weights


def entropy(y: Any, *, sample_weight: Any = None) -> float:
    """Return the entropy of the class.

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        Class labels.
    sample_weight : array-like of shape (n_samples,), optional
        What each row weighs.

    Returns
    -------
    float
        Bits.

    Examples
    --------
    >>> from skfeatnn.datasets import load_toy_credit
    >>> from skfeatnn.metrics import entropy
    >>> round(entropy(load_toy_credit().target), 3)
    1.531
    """
    weights = read_weights(sample_weight, len(label_array(y)))
    return entropy_of(_target(y, weights).class_totals)


def information_gain(
    X: Any, y: Any, *, sample_weight: Any = None, categorical_features: Any = None
) -> NDArray[np.float64]:
    """Return how much each column lowers the entropy of the class.

    Gaps count as a value. Numbers and dates are cut by Fayyad and Irani's rule, as
    :class:`~skfeatnn.InfoGainSelector` does. A column of 0 and 1 is a boolean.

    Parameters
    ----------
    X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
        A raw table.
    y : array-like of shape (n_samples,)
        Class labels.
    sample_weight : array-like of shape (n_samples,), optional
        What each row weighs.
    categorical_features : list of columns, bool mask, "all" or "from_dtype", optional
        Columns whose numbers are labels, besides those with a categorical dtype.

    Returns
    -------
    ndarray of shape (n_features,)
        Bits.

    Examples
    --------
    >>> from skfeatnn.datasets import load_toy_credit
    >>> from skfeatnn.metrics import information_gain
    >>> information_gain(*load_toy_credit(return_X_y=True)).round(3)
    array([0.266, 0.063, 0.206, 0.966])
    """
    parts = _information(X, y, sample_weight, categorical_features)
    return np.array([part.gain for part in parts])


def gain_ratio(
    X: Any, y: Any, *, sample_weight: Any = None, categorical_features: Any = None
) -> NDArray[np.float64]:
    """Return each column's :func:`information_gain` over its own entropy.

    Parameters
    ----------
    X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
        A raw table.
    y : array-like of shape (n_samples,)
        Class labels.
    sample_weight : array-like of shape (n_samples,), optional
        What each row weighs.
    categorical_features : list of columns, bool mask, "all" or "from_dtype", optional
        Columns whose numbers are labels, besides those with a categorical dtype.

    Returns
    -------
    ndarray of shape (n_features,)
        Ratios from 0 to 1. A constant column gets 0.

    Examples
    --------
    >>> from skfeatnn.metrics import gain_ratio
    >>> gain_ratio([["a", "p"], ["b", "p"], ["c", "q"], ["d", "q"]], [0, 0, 1, 1])
    array([0.5, 1. ])
    """
    parts = _information(X, y, sample_weight, categorical_features)
    return np.array([part.score("gain_ratio") for part in parts])


def concept_dispersion(
    X: Any, y: Any, *, sample_weight: Any = None, categorical_features: Any = None
) -> float:
    """Return the mean of H(class | column): Ragavan and Piramuthu's difficulty.

    Columns are read as in :func:`information_gain`. Pass only those that the concept
    depends on.

    Parameters
    ----------
    X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
        A raw table, or constructed features.
    y : array-like of shape (n_samples,)
        Class labels.
    sample_weight : array-like of shape (n_samples,), optional
        What each row weighs.
    categorical_features : list of columns, bool mask, "all" or "from_dtype", optional
        Columns whose numbers are labels, besides those with a categorical dtype.

    Returns
    -------
    float
        Bits. It is 0 if every column alone decides the class.

    Examples
    --------
    >>> from skfeatnn.metrics import concept_dispersion
    >>> concept_dispersion([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 1, 1])
    0.5
    """
    parts = _information(X, y, sample_weight, categorical_features)
    return dispersion_of(parts)


def information_value(
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    n_bins: int = 10,
    categorical_features: Any = None,
) -> NDArray[np.float64]:
    """Return how far apart two classes lie in each column.

    It is the sum over bins of ``(p - q) * log(p / q)``, where p and q are the bin's
    shares of the two classes. Gaps are a bin. A class that a bin lacks counts as half a
    row there, and the levels of an identifier are pooled.

    Parameters
    ----------
    X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
        A raw table.
    y : array-like of shape (n_samples,)
        Labels of two classes.
    sample_weight : array-like of shape (n_samples,), optional
        What each row weighs.
    n_bins : int, default=10
        Most quantile bins of a number or date.
    categorical_features : list of columns, bool mask, "all" or "from_dtype", optional
        Columns whose numbers are labels, besides those with a categorical dtype.

    Returns
    -------
    ndarray of shape (n_features,)
        By custom, under 0.02 is no use and over 0.3 is strong.

    Examples
    --------
    >>> from skfeatnn.datasets import load_german_credit
    >>> from skfeatnn.metrics import information_value
    >>> X, y = load_german_credit(return_X_y=True)
    >>> information_value(X[["checking_status", "credit_history"]], y).round(3)
    array([0.666, 0.293])
    """
    check_n_bins(n_bins)
    data = _read(X, y, sample_weight, categorical_features, Pooling())
    schema, values, target = data.schema, data.values, data.target
    if target.n_classes != 2:
        raise ValueError(
            f"Information value is for two classes, but y has {target.n_classes}. Use "
            "`information_gain`."
        )
    divergences = []
    for column in schema.columns:
        numbers = values[column.position]
        bins = quantile_bins(column, numbers, target.weights, n_bins)
        divergences.append(divergence(*bin_tallies(bins, numbers, target).T))
    return np.array(divergences)


def population_stability(
    expected: Any, actual: Any, *, n_bins: int = 10, categorical_features: Any = None
) -> NDArray[np.float64]:
    """Return how far each column has shifted: its population stability index.

    It is the sum in :func:`information_value`, with the two tables as the classes. The
    bins come from `expected`, and levels that it lacks share one more.

    Parameters
    ----------
    expected, actual : data frame, array-like or sparse matrix
        Tables with the same columns, or two series such as a model's scores.
    n_bins : int, default=10
        Most quantile bins of a number or date.
    categorical_features : list of columns, bool mask, "all" or "from_dtype", optional
        Columns whose numbers are labels, besides those with a categorical dtype.

    Returns
    -------
    ndarray of shape (n_features,)
        By custom, under 0.1 is stable and over 0.25 is a large shift.

    Examples
    --------
    >>> from skfeatnn.metrics import population_stability
    >>> population_stability(["a"] * 50 + ["b"] * 50, ["a"] * 75 + ["b"] * 25).round(3)
    array([0.275])
    """
    check_n_bins(n_bins)
    before, after = (Table(_as_columns(each)) for each in (expected, actual))
    weights = np.ones(before.n_rows)
    schema, values = fit_schema(
        before, weights, categorical_features=categorical_features
    )
    if sorted(after.names) != sorted(before.names):
        raise ValueError(
            f"`actual` has the columns {after.names}, and `expected` {before.names}."
        )
    if after.names != before.names:
        after = after.select([after.names.index(name) for name in before.names])
    later, indices = schema.read(after, values.columns, is_new=False), []
    for column in schema.columns:
        numbers = values[column.position], later[column.position]
        bins = quantile_bins(column, numbers[0], weights, n_bins)
        counts = (np.bincount(bins.of(each), minlength=len(bins)) for each in numbers)
        indices.append(divergence(*counts))
    return np.array(indices)


def _as_columns(table: Any) -> Any:
    if np.ndim(table) != 1:
        return table
    return pd.DataFrame({"x0": table if isinstance(table, pd.Series) else list(table)})


def _target(y: Any, weights: NDArray[np.float64]) -> Target:
    # Naming the classes allows a single one, whose entropy is simply 0.
    return read_target(y, weights, np.unique(label_array(y)))


def _read(
    X: Any,
    y: Any,
    sample_weight: Any,
    categorical_features: Any,
    pooling: Pooling | None = None,
) -> TrainingSet:
    table = Table(X)
    weights = read_weights(sample_weight, table.n_rows)
    target = _target(y, weights)
    table = table.with_weight(weights)
    return read_training_set(
        table, target, pooling=pooling, categorical_features=categorical_features
    )


def _information(
    X: Any, y: Any, sample_weight: Any, categorical_features: Any
) -> list[Information]:
    data = _read(X, y, sample_weight, categorical_features)
    scores = score_columns(data, Binning("mdl"), {})
    return [score.information for score in scores]


def check_n_bins(n_bins: int) -> None:
    check_scalar(n_bins, "n_bins", Integral, min_val=2, max_val=MAX_BINS)
