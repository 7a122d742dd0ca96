"""Information measures of a table about its class, in bits."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._data.cuts import Binning
from skfeatnn._data.information import Information, dispersion_of, entropy_of
from skfeatnn._data.table import Table
from skfeatnn._data.target import Target, label_array, read_target, read_weights
from skfeatnn._data.training_set import read_training_set
from skfeatnn._selector.scoring import score_columns

__all__ = ["concept_dispersion", "entropy", "gain_ratio", "information_gain"]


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
    categorical_features : list of columns, bool mask or "all", optional
        Columns whose values are labels, although they look like numbers.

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
    categorical_features : list of columns, bool mask or "all", optional
        Columns whose values are labels, although they look like numbers.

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
    categorical_features : list of columns, bool mask or "all", optional
        Columns whose values are labels, although they look like numbers.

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


def _target(y: Any, weights: NDArray[np.float64]) -> Target:
    # Naming the classes allows a single one, whose entropy is simply 0.
    return read_target(y, weights, np.unique(label_array(y)))


def _information(
    X: Any, y: Any, sample_weight: Any, categorical_features: Any
) -> list[Information]:
    table = Table(X)
    weights = read_weights(sample_weight, table.n_rows)
    target = _target(y, weights)
    if not weights.all():
        table = table.take_rows(np.flatnonzero(weights))
    data = read_training_set(table, target, categorical_features=categorical_features)
    scores = score_columns(data, Binning("mdl"), {})
    return [score.information for score in scores]
