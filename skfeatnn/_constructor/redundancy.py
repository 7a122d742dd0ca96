"""Dropping features that add nothing to the others."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from skfeatnn._input.values import Values
from skfeatnn._model.conditions import Formula
from skfeatnn._model.feature_map import each_holds


def without_redundant(
    formulas: Sequence[Formula], values: Values
) -> tuple[Formula, ...]:
    """Drop each feature whose value on every row follows from the others'.

    Single conditions go first. Each row's pattern is hashed: a feature matters if
    two patterns differ in it alone.
    """
    keys = np.random.default_rng(0).integers(1, 2**63, len(formulas))
    is_on = [np.packbits(holds) for holds in each_holds(formulas, values)]
    hashes = np.zeros(8 * len(is_on[0]), dtype=np.int64)
    for key, packed in zip(keys, is_on, strict=True):
        hashes ^= key * np.unpackbits(packed)
    patterns, rows = np.unique(hashes[: values.n_rows], return_index=True)
    kept = list(range(len(formulas)))
    for index in sorted(kept, key=lambda i: (len(formulas[i].conditions) > 1, -i)):
        without = patterns ^ (keys[index] * np.unpackbits(is_on[index])[rows])
        if len(kept) > 1 and len(np.unique(without)) == len(patterns):
            kept.remove(index)
            patterns = without
    return tuple(formulas[index] for index in kept)
