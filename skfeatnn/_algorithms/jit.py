"""How kernels are compiled, cached and kept to one thread."""

from __future__ import annotations

import inspect
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from threadpoolctl import ThreadpoolController

F = TypeVar("F", bound=Callable[..., Any])

# Enough to vectorise sums, while NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
}


def kernel(function: F) -> F:
    """Compile on first call, and cache on disk where a folder is writable.

    A kernel may call only helpers in its own folder. Numba would not notice that a
    helper in another file changed, so the folder's digest is put in the cache's name.
    """
    function.__qualname__ += f"_{_digest(Path(inspect.getfile(function)).parent)}"
    with suppress(RuntimeError):
        return numba.njit(function, cache=True, nogil=True, **_OPTIONS)
    return numba.njit(function, nogil=True, **_OPTIONS)


def helper(function: F) -> F:
    """Mark a function that only kernels call, which saves compiling its wrapper."""
    return numba.extending.register_jitable(**_OPTIONS)(function)


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return f"{zlib.crc32(sources):08x}"


_controller = cache(ThreadpoolController)


def single_threaded_blas() -> AbstractContextManager[Any]:
    """Keep results the same for any `n_jobs`, and workers from oversubscribing."""
    return _controller().limit(limits=1, user_api="blas")
