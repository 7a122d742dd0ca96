"""What credit analysts read beside each bin: rates and weights of evidence."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

# A class with less of the weight than this is clearly the rarer.
_RARE_EVENT = 0.4


def read_event(
    classes: NDArray[Any], totals: NDArray[Any], event_label: Any
) -> int | None:
    """Return the index of the event, or None if the labels do not say which it is."""
    if event_label is not None:
        if len(classes) > 2:
            raise ValueError(
                f"`event_label` is for two classes, but y has {len(classes)}."
            )
        return label_index(classes, event_label, "event_label")
    if classes.tolist() == [0, 1]:
        return 1
    rarest = len(totals) - 1 - int(np.argmin(totals[::-1]))
    return rarest if totals[rarest] < _RARE_EVENT * totals.sum() else None


def needed_event(classes: NDArray[Any], event: int | None, purpose: str) -> int:
    if event is None:
        raise ValueError(
            f"{purpose} need an event, and neither of {classes.tolist()} is clearly "
            "the rarer class. Name it with `event_label`, and fit again."
        )
    return event


def label_index(classes: NDArray[Any], label: Any, setting: str) -> int:
    if not np.isscalar(label) or label not in classes.tolist():
        raise ValueError(
            f"`{setting}` is {label!r}, but the classes are {classes.tolist()}."
        )
    return classes.tolist().index(label)


def log_ratios(
    first: NDArray[Any], second: NDArray[Any], totals: Any = None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the difference and the log ratio of each bin's shares of two totals.

    A count of 0 beside one that is not is read as half a row, or as half the least
    count.
    """
    totals = (first.sum(), second.sum()) if totals is None else totals
    counts = np.array([first, second], dtype=float)
    half = min(0.5, counts[counts > 0].min(initial=1) / 2)
    shares = np.where(counts > 0, counts, half) / np.maximum(totals, half)[:, None]
    is_empty = ~counts.any(axis=0)
    ratios = np.where(is_empty, np.nan, np.log(shares[0] / shares[1]))
    return np.where(is_empty, 0, shares[0] - shares[1]), ratios


def divergence(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Return the sum that both information value and population stability are."""
    return float(np.nansum(np.multiply(*log_ratios(first, second))))


def rate_columns(
    counts: NDArray[Any], totals: NDArray[Any], classes: NDArray[Any], event: int | None
) -> dict[str, NDArray[Any]]:
    """Describe `counts`, (n_bins, n_classes), out of `totals` for each class."""
    sizes = counts.sum(axis=1)
    rates = counts / np.where(sizes > 0, sizes, np.nan)[:, None]
    columns = {"count": as_counts(sizes)}
    if len(classes) > 2 or event is None:
        return columns | {
            f"rate_{c}": rate for c, rate in zip(classes, rates.T, strict=True)
        }
    order = [1 - event, event]
    _, woe = log_ratios(counts[:, 1 - event], counts[:, event], totals[order])
    return columns | {"event_rate": rates[:, event], "woe": woe}


def mean_columns(sums: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Describe each bin's count, total of y and exposure."""
    sizes, totals, exposures = sums.T[:3]
    return {
        "count": as_counts(sizes),
        "mean": totals / np.where(exposures > 0, exposures, np.nan),
    }


def as_counts(sizes: NDArray[Any]) -> NDArray[Any]:
    is_whole = np.allclose(sizes, sizes.round(), rtol=1e-12, atol=1e-6)
    return (
        sizes.round().astype(np.int64)
        if is_whole and sizes.max(initial=1) >= 1
        else sizes
    )
