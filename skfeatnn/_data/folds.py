"""Which rows are held out, and which are sampled."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray


def stratified_folds(
    y: NDArray[np.intp], n_folds: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Deal the rows into folds. A class's only row is in none, and gets -1."""
    folds = _places_by_class(y, rng) % n_folds
    folds[np.bincount(y)[y] == 1] = -1
    return folds


def held_out_rows(
    y: NDArray[np.intp], share: float, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Mark a stratified share of the rows, leaving each class at least one."""
    places = _places_by_class(y, rng)
    is_held = np.floor((places + 1) * share) > np.floor(places * share)
    return is_held & (places != np.cumsum(np.bincount(y))[y] - 1)


def capped_sample(
    y: NDArray[np.intp], max_rows: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Draw at most `max_rows` rows, thinning only the largest classes."""
    counts = np.bincount(y)
    rising = np.sort(counts)
    room = (max_rows - np.cumsum(rising) + rising) // np.arange(len(counts), 0, -1)
    places = _places_by_class(y, rng) - (np.cumsum(counts) - counts)[y]
    return np.flatnonzero(places < room.max())


def _places_by_class(y: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.intp]:
    """Return each row's place when the rows are shuffled, then grouped by class."""
    shuffled = rng.permutation(len(y))
    places = np.empty(len(y), dtype=np.intp)
    places[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y))
    return places
