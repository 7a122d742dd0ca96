"""Rows that the user has put in groups, and how far they repeat each other."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from skfeatnn._input.values import Floats, Values
from skfeatnn._target.ranks import ranks_of, varied_positions
from skfeatnn._target.target import Target


def read_groups(groups: Any, is_kept: NDArray[np.bool_]) -> NDArray[np.intp] | None:
    """Number the groups of the rows that have weight. A row with none is alone."""
    if groups is None:
        return None
    labels = column_or_1d(np.asarray(groups, dtype=object))
    if len(labels) != len(is_kept):
        raise ValueError(
            f"`groups` has {len(labels)} values, but X has {len(is_kept)} rows."
        )
    codes = pd.factorize(labels[is_kept])[0]
    codes[codes < 0] = codes.max() + 1 + np.arange(np.count_nonzero(codes < 0))
    return codes if codes.max() > 0 else None


def design_effects(values: Values, target: Target, groups: NDArray[np.intp]) -> Floats:
    """Return Moulton's factor for each row: how many like it make one case.

    This serves the searches, which need one figure for all the columns.
    """
    ranks = ranks_of(values.select(varied_positions(values)), np.arange(len(groups)))
    of_columns = [intraclass_correlation(each[None], groups) for each in ranks]
    of_labels = intraclass_correlation(target.variables(), groups)
    correlation = of_labels * np.quantile(of_columns or [0], 0.75)
    return 1 + (np.bincount(groups)[groups] - 1) * correlation


def intraclass_correlation(variables: NDArray[Any], groups: NDArray[np.intp]) -> float:
    """Pool the correlation within groups over variables of shape (n, n_rows)."""
    sizes = np.bincount(groups)
    is_shared = sizes[groups] > 1
    within = total = 0.0
    for numbers in variables:
        means = np.bincount(groups, numbers) / sizes.clip(1)
        within += ((numbers - means[groups]) ** 2).sum()
        total += ((numbers[is_shared] - numbers.mean()) ** 2).sum()
    if total == 0:
        return 0.0
    freedom = len(groups) - np.count_nonzero(sizes)
    return max(0.0, 1 - within / freedom * is_shared.sum() / total)
