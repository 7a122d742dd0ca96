"""Warnings that point at the user's own line, however deep the fit has gone."""

from __future__ import annotations

import inspect
import traceback
import warnings

_LIBRARIES = ("skfeatnn.", "sklearn.")


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    frames = traceback.walk_stack(inspect.currentframe())
    modules = (frame.f_globals.get("__name__", "") for frame, _ in frames)
    outside = (
        n for n, name in enumerate(modules, 1) if not name.startswith(_LIBRARIES)
    )
    warnings.warn(message, category, stacklevel=next(outside, 1))
