"""Drawing rows class by class."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray


def capped_sample(
    y: NDArray[np.intp], max_rows: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Draw at most `max_rows` rows, thinning only the largest classes."""
    counts = np.bincount(y)
    rising = np.sort(counts)
    room = (max_rows - np.cumsum(rising) + rising) // np.arange(len(counts), 0, -1)
    places = places_by_class(y, rng) - (np.cumsum(counts) - counts)[y]
    return np.flatnonzero(places < room.max())


def places_by_class(y: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.intp]:
    """Return each row's place when the rows are shuffled, then grouped by class."""
    shuffled = rng.permutation(len(y))
    places = np.empty(len(y), dtype=np.intp)
    places[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y))
    return places
