"""The two credit tables in O'Dea, Griffith and O'Riordan's paper."""

from __future__ import annotations

import json
from importlib.resources import files
from typing import Any

import pandas as pd

from skfeatnn.datasets._bunch import package


def load_german_credit(*, return_X_y: bool = False, as_frame: bool = True) -> Any:
    """Load Statlog German credit: 1,000 applicants, 700 good and 300 bad.

    The data are by Hans Hofmann, from the UCI repository (DOI 10.24432/C5NC77, CC BY
    4.0), with the readable labels of Weka's copy. Their documentation puts the cost
    of accepting a bad risk at 5, and of refusing a good one at 1.

    These are the published labels, which the paper uses. Groemping's "South German
    Credit" (2019) shows that they are wrong for eight attributes. Accuracy is not
    affected, but rules learned here are no findings about real borrowers.

    Parameters
    ----------
    return_X_y : bool, default=False
        Return ``(data, target)`` and not a Bunch.
    as_frame : bool, default=True
        Return pandas objects. The 13 categorical columns keep their published order of
        levels, and the five that form a scale are ordered. False gives object arrays.

    Returns
    -------
    Bunch or tuple
        With `data`, `target`, `frame`, `feature_names` and `target_names`.

    Examples
    --------
    >>> from skfeatnn.datasets import load_german_credit
    >>> X, y = load_german_credit(return_X_y=True)
    >>> X.shape, y.value_counts().to_dict()
    ((1000, 20), {'good': 700, 'bad': 300})
    """
    return _load("german_credit", return_X_y, as_frame)


def load_toy_credit(*, return_X_y: bool = False, as_frame: bool = True) -> Any:
    """Load the 14 loan applications in the paper's Table 5.

    The paper takes this worked example from Luger and Stubblefield.

    Parameters
    ----------
    return_X_y : bool, default=False
        Return ``(data, target)`` and not a Bunch.
    as_frame : bool, default=True
        Return pandas objects with ordered categories. False gives object arrays.

    Returns
    -------
    Bunch or tuple
        With `data`, `target`, `frame`, `feature_names` and `target_names`.

    Examples
    --------
    >>> from skfeatnn.datasets import load_toy_credit
    >>> load_toy_credit().feature_names
    ['credit_history', 'debt', 'collateral', 'income']
    """
    return _load("toy_credit", return_X_y, as_frame)


def _load(name: str, return_X_y: bool, as_frame: bool) -> Any:
    folder = files("skfeatnn.datasets") / "data"
    levels = json.loads((folder / f"{name}.json").read_bytes())
    dtypes = {column: pd.CategoricalDtype(**spec) for column, spec in levels.items()}
    with (folder / f"{name}.csv").open("rb") as file:
        frame = pd.read_csv(file, dtype=dtypes)
    return package(
        frame, return_X_y, as_frame, target_names=sorted(set(frame.iloc[:, -1]))
    )
