"""The one module that uses scikit-learn's experimental callback API."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.callback import CallbackSupportMixin, with_callbacks

__all__ = ["Progress", "ProgressMixin", "with_callbacks"]


class Progress:
    """Tells an estimator's callbacks about each finished step of a fit."""

    def __init__(self, estimator: Any, context: Any, step_name: str, data: Any) -> None:
        self._estimator, self._context = estimator, context
        self._step_name, self._data = step_name, data

    def step(
        self, fitted_attributes: Callable[[], dict[str, Any]] | None = None
    ) -> bool:
        """Report a step. Return whether a callback asks to stop."""
        task = self._context.subcontext(task_name=self._step_name)
        task.call_on_fit_task_begin(estimator=self._estimator, **self._data)
        return task.call_on_fit_task_end(
            estimator=self._estimator,
            reconstruction_attributes=fitted_attributes,
            **self._data,
        )


class ProgressMixin(CallbackSupportMixin):
    """Gives `set_callbacks`. Its user wraps `fit` in `with_callbacks`."""

    @contextmanager
    def _progress(
        self, step_name: str, max_steps: int | None, X: Any, y: Any
    ) -> Iterator[Progress]:
        data = {"X": X, "y": y}
        context = self._init_callback_context(max_subtasks=max_steps)
        context.call_on_fit_task_begin(estimator=self, **data)
        yield Progress(self, context, step_name, data)
        context.call_on_fit_task_end(
            estimator=self, reconstruction_attributes={}, **data
        )
