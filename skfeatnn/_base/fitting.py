"""Fits that leave an estimator whole or unfitted, never half-fitted."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def all_or_nothing(fit: Method) -> Method:
    """Start a fit unfitted, and leave it so if it fails.

    Where training goes on from an earlier fit, a failure brings that fit back.
    """

    @wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        continues = fit.__name__ == "partial_fit" or getattr(self, "warm_start", False)
        if not continues:
            _forget(self)
        before = _fitted_state(self)
        try:
            return fit(self, *args, **kwargs)
        except BaseException:
            _forget(self)
            vars(self).update(before)
            raise

    return cast(Method, guarded)


def _fitted_state(estimator: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(estimator).items() if name[-1] == "_"}


def _forget(estimator: Any) -> None:
    for name in _fitted_state(estimator):
        delattr(estimator, name)
