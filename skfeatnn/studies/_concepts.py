"""Reading the concepts that a student gives to the DNF study."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from skfeatnn.datasets import load_dnf_concept
from skfeatnn.datasets._concepts import any_term

Concepts = Mapping[str, Any] | Sequence[str]

# The paper has nine attributes. Past eleven, a truth table is sampled.
_MIN_ATTRIBUTES, _MAX_ROWS = 9, 2048


def read_concepts(
    concepts: Concepts | None, rng: np.random.Generator
) -> dict[str, tuple[Any, Any]]:
    if isinstance(concepts, Mapping):
        tables = {name: _table(name, given, rng) for name, given in concepts.items()}
    else:
        names = (
            [concepts] if isinstance(concepts, str) else concepts or ("y1", "y2", "y3")
        )
        tables = {name: load_dnf_concept(name, return_X_y=True) for name in names}
    for name, (_, y) in tables.items():
        if len(np.unique(y)) != 2:
            raise ValueError(f"Concept {name!r} must have two classes.")
    return {name: (X, np.asarray(y)) for name, (X, y) in tables.items()}


def flipped(y: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    classes, codes = np.unique(y, return_inverse=True)
    return classes[codes ^ (rng.permutation(len(y)) < round(share * len(y)))]


def _table(name: str, given: Any, rng: np.random.Generator) -> tuple[Any, Any]:
    if len(given) == 2 and np.ndim(given[0]) == 2:
        return given[0], given[1]
    literals = [literal for term in given for literal in np.ravel(term).tolist()]
    if not literals or not all(isinstance(each, int) and each for each in literals):
        raise ValueError(
            f"Concept {name!r} must be (X, y), or terms such as [(1, -2), (3, 4)]."
        )
    size = max(_MIN_ATTRIBUTES, *map(abs, literals))
    is_whole = 2**size <= _MAX_ROWS
    X = (
        np.array(list(product((0, 1), repeat=size)))
        if is_whole
        else rng.integers(2, size=(_MAX_ROWS, size))
    )
    y = any_term(X, [np.ravel(term).tolist() for term in given])
    return pd.DataFrame(X, columns=[f"x{i + 1}" for i in range(size)]), y
