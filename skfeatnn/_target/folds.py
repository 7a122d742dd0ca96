"""Which rows are held out, or drawn. A group's rows are held out together."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from skfeatnn._target.target import Target


def stratified_folds(
    target: Target, n_folds: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Deal the rows into folds. A class's only group is in none, and gets -1."""
    groups, strata = _groups_and_strata(target)
    folds = places_by_class(strata, rng) % min(n_folds, len(strata))
    folds[np.bincount(strata)[strata] == 1] = -1
    return folds[groups]


def held_out_rows(
    target: Target, share: float, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Mark a stratified share of the groups, leaving each class at least one."""
    groups, strata = _groups_and_strata(target)
    places = places_by_class(strata, rng)
    is_held = np.floor((places + 1) * share) > np.floor(places * share)
    is_spare = places != np.cumsum(np.bincount(strata))[strata] - 1
    if not (is_held & is_spare).any():
        # A few large groups still give up one.
        is_held = places == places[is_spare].min(initial=len(places))
    return (is_held & is_spare)[groups]


def _groups_and_strata(target: Target) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return each row's group, and for each group the rarest class that it has."""
    if target.groups is None:
        return np.arange(target.n_rows), target.strata
    groups = np.unique(target.groups, return_inverse=True)[1]
    rarest_first = np.argsort(np.bincount(target.strata), kind="stable")
    rarity = np.full(groups.max() + 1, len(rarest_first))
    np.minimum.at(rarity, groups, np.argsort(rarest_first)[target.strata])
    return groups, rarest_first[rarity]


def capped_sample(
    target: Target, max_rows: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Draw at most `max_rows` rows, thinning only the largest classes."""
    y = target.y if target.has_classes else np.zeros(target.n_rows, np.intp)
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
