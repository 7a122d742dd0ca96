"""Checks on parameters, with errors that name the parameter."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state, check_scalar


def check_option(estimator: Any, name: str, options: Sequence[Any]) -> None:
    check_argument(getattr(estimator, name), name, options)


def check_argument(value: Any, name: str, options: Sequence[Any]) -> None:
    if not _is_among(value, options):
        raise ValueError(f"`{name}` must be one of {list(options)}, not {value!r}.")


def check_flags(estimator: Any, *names: str) -> None:
    for name in names:
        check_option(estimator, name, (True, False))


def check_integer(
    estimator: Any,
    name: str,
    low: int,
    high: int | None = None,
    *,
    also: Sequence[Any] = (),
) -> None:
    value = getattr(estimator, name)
    if not _is_among(value, also):
        _check_type(name, value, Integral, "an integer", also)
        check_scalar(value, name, Integral, min_val=low, max_val=high)


def check_real(
    estimator: Any,
    name: str,
    low: float,
    high: float = math.inf,
    *,
    closed: str = "left",
    also: Sequence[Any] = (),
) -> None:
    value = getattr(estimator, name)
    if not _is_among(value, also):
        _check_type(name, value, Real, "a number", also)
        check_scalar(
            value, name, Real, min_val=low, max_val=high, include_boundaries=closed
        )


def _is_among(value: Any, options: Sequence[Any]) -> bool:
    return (value is None or np.isscalar(value)) and value in options


def _check_type(
    name: str, value: Any, expected: type, words: str, also: Sequence[Any]
) -> None:
    if not isinstance(value, expected) or isinstance(value, bool) or value != value:
        allowed = " or ".join([words, *map(repr, also)])
        raise ValueError(f"`{name}` must be {allowed}, not {value!r}.")


def is_validation_given(X: Any, y: Any, sample_weight: Any) -> bool:
    if X is None and y is None and sample_weight is None:
        return False
    if X is None or y is None:
        raise ValueError("X_val and y_val must be passed together.")
    return True


def make_generator(random_state: Any) -> np.random.Generator:
    """Seed a generator of our own. With None, NumPy's global one is left alone."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return np.random.default_rng(int(random_state))
    try:
        return np.random.default_rng(check_random_state(random_state).randint(2**31))
    except ValueError:
        raise ValueError(
            "`random_state` must be None, a non-negative integer or a NumPy "
            f"generator, not {random_state!r}."
        ) from None
