"""The one module that uses scikit-learn's experimental callback API."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sklearn import get_config
from sklearn.callback import CallbackSupportMixin, with_callbacks
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object

__all__ = ["CallbackSupportMixin", "Progress", "tracked", "with_callbacks"]

_BEGIN, _END = "on_fit_task_begin", "on_fit_task_end"


class Progress:
    """Tells an estimator's callbacks when each step of a fit begins and ends.

    With no context it tells nobody. Once a callback asks to stop, `is_stopped` stays
    on.
    """

    def __init__(
        self, context: Any = None, step_name: str = "", arguments: Any = None
    ) -> None:
        self._context, self._step_name = context, step_name
        self._arguments = arguments
        self._step: Any = None
        self.is_stopped = False
        # To show callbacks the model as it stands, the trainer sets `current_model`,
        # and the estimator says which of its attributes would hold that.
        self.current_model: Callable[[], Any] | None = None
        self.attributes_of: Callable[[Any], dict[str, Any]] | None = None

    def begin(self) -> None:
        """Begin a step, unless one is under way."""
        if self._context is not None and self._step is None:
            self._step = self._context.subcontext(task_name=self._step_name)
            self._step.call_on_fit_task_begin(**self._arguments[_BEGIN])

    def end(self) -> bool:
        """End the step that is under way, and say whether to stop."""
        step, self._step = self._step, None
        if step is not None:
            self.is_stopped |= step.call_on_fit_task_end(
                reconstruction_attributes=self._attributes, **self._arguments[_END]
            )
        return self.is_stopped

    def _attributes(self) -> dict[str, Any] | None:
        if self.current_model is None or self.attributes_of is None:
            return None
        return self.attributes_of(self.current_model())


@contextmanager
def tracked(
    estimator: Any,
    step_name: str,
    max_steps: int | None,
    X: Any,
    y: Any,
    sample_weight: Any,
) -> Iterator[Progress]:
    """Report a fit to the callbacks. The method needs `with_callbacks` around it."""
    arguments = {
        hook: {"estimator": estimator, "X": X, "y": y, "metadata": metadata}
        for hook, metadata in _metadata_by_hook(estimator, sample_weight).items()
    }
    context = estimator._init_callback_context(max_subtasks=max_steps)
    context.call_on_fit_task_begin(**arguments[_BEGIN])
    progress = Progress(context, step_name, arguments)
    yield progress
    progress.end()
    context.call_on_fit_task_end(reconstruction_attributes={}, **arguments[_END])


def _metadata_by_hook(estimator: Any, sample_weight: Any) -> dict[str, Any]:
    """From scikit-learn 1.10, routing gives weights only to the hooks that ask."""
    metadata = None if sample_weight is None else {"sample_weight": sample_weight}
    if metadata and get_config()["enable_metadata_routing"]:
        router = get_routing_for_object(estimator)
        if isinstance(router, MetadataRouter):
            routed = router.route_params(caller="fit", params=metadata).callback
            return {hook: routed.get(hook) for hook in (_BEGIN, _END)}
    return dict.fromkeys((_BEGIN, _END), metadata)
