"""How well scores rank the outcomes."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, column_or_1d

from skfeatnn._input.values import Floats
from skfeatnn._target.labels import check_length, read_target
from skfeatnn._target.quantity import read_quantity
from skfeatnn._target.ranking import gains, largest_gap, normalised_gini
from skfeatnn._target.rates import label_index
from skfeatnn._target.weights import read_weights
from skfeatnn.metrics._columns import check_n_bins


def ks_statistic(
    y_true: Any, y_score: Any, sample_weight: Any = None, *, pos_label: Any = None
) -> float:
    """Return the largest gap between two classes' cumulative shares, along the scores.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes.
    y_score : array-like of shape (n_samples,)
        Scores that rise with the event, such as its probability. Negate points.
    sample_weight : array-like of shape (n_samples,), optional
        What each row weighs.
    pos_label : label, optional
        The event. By default it is the greater label, as in ``roc_auc_score``.

    Returns
    -------
    float
        The Kolmogorov-Smirnov statistic, from 0 to 1.

    Examples
    --------
    >>> from skfeatnn.metrics import ks_statistic
    >>> ks_statistic([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.5
    """
    *ranked, is_event = _read_ranked(y_true, y_score, sample_weight, pos_label)
    if not is_event:
        raise ValueError(
            "`ks_statistic` is for two classes, but y_true has more values."
        )
    return largest_gap(*ranked)


def gini(
    y_true: Any, y_score: Any, sample_weight: Any = None, *, pos_label: Any = None
) -> float:
    """Return the Gini coefficient of a ranking, which for two classes is 2 AUC - 1.

    For amounts it is the area between the gains curve and the diagonal, as a share of
    that area under a perfect ranking.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes, or amounts.
    y_score : array-like of shape (n_samples,)
        Scores that rise with the event, such as its probability. Negate points.
    sample_weight : array-like of shape (n_samples,), optional
        What each row weighs.
    pos_label : label, optional
        The event. By default it is the greater label, as in ``roc_auc_score``.

    Returns
    -------
    float
        1 for a perfect ranking, 0 for chance, and -1 for a reversed one.

    Examples
    --------
    >>> from skfeatnn.metrics import gini
    >>> gini([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.5
    """
    *ranked, _ = _read_ranked(y_true, y_score, sample_weight, pos_label)
    return normalised_gini(*ranked)


def gains_table(
    y_true: Any,
    y_score: Any,
    sample_weight: Any = None,
    *,
    pos_label: Any = None,
    n_bins: int = 10,
) -> pd.DataFrame:
    """Describe bands of about equal weight, from the highest scores down.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Labels of two classes, or amounts.
    y_score : array-like of shape (n_samples,)
        Scores that rise with the event, such as its probability. Negate points.
    sample_weight : array-like of shape (n_samples,), optional
        What each row weighs.
    pos_label : label, optional
        The event. By default it is the greater label, as in ``roc_auc_score``.
    n_bins : int, default=10
        Most bands. Equal scores share one.

    Returns
    -------
    pandas.DataFrame
        Each band's `min_score`, `max_score`, `mean_score`, `count`, `events`,
        `event_rate`, and `lift` over the overall rate. Down to that band, the
        `cumulative_share` of the weight, the `cumulative_gain` of the events, and the
        gap `ks`. Amounts have a `total` and a `mean`, and no `ks`.

    Examples
    --------
    >>> from skfeatnn.metrics import gains_table
    >>> table = gains_table([0, 0, 1, 1], [0.1, 0.3, 0.35, 0.8], n_bins=2)
    >>> table.cumulative_gain.tolist(), table.lift.tolist()
    ([1.0, 1.0], [2.0, 0.0])
    """
    check_n_bins(n_bins)
    y, scores, weights, is_event = _read_ranked(
        y_true, y_score, sample_weight, pos_label
    )
    return gains(y, scores, weights, n_bins, is_event)


def _read_ranked(
    y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any
) -> tuple[Floats, Floats, Floats, bool]:
    """Return the targets, scores and weights of the rows with weight."""
    scores = column_or_1d(
        check_array(y_score, ensure_2d=False, dtype=np.float64, input_name="y_score")
    )
    weights = read_weights(sample_weight, len(scores))
    check_length(y_true, len(scores))
    is_event = len(pd.unique(np.ravel(np.asarray(y_true))[weights > 0])) <= 2
    if is_event or pos_label is not None:
        target = read_target(y_true, weights)
        event = (
            1
            if pos_label is None
            else label_index(target.classes, pos_label, "pos_label")
        )
        return (target.y == event) * 1.0, scores[weights > 0], target.weights, True
    target = read_quantity(y_true, weights)
    return target.y[:, 0], scores[weights > 0], target.weights, False
