"""How kernels are compiled, cached and kept to one thread."""

from __future__ import annotations

import inspect
import threading
import warnings
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from threadpoolctl import ThreadpoolController

F = TypeVar("F", bound=Callable[..., Any])

# Enough to vectorise sums, while NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
}
# The files of the helpers that have been imported, which a later kernel may call.
_HELPERS: set[Path] = set()


def kernel(function: F) -> F:
    """Compile on first call, and cache on disk where a folder is writable.

    Numba would not notice that a helper in another file changed, so the cache's name
    holds a digest of the kernel's folder and of each helper's file.
    """
    folder = Path(inspect.getfile(function)).parent
    function.__qualname__ += f"_{_digest(frozenset({*folder.glob('*.py'), *_HELPERS}))}"
    try:
        return cast(F, _CachedKernel(function))
    except RuntimeError:
        return numba.njit(function, nogil=True, **_OPTIONS)


class _CachedKernel:
    """Goes on without its cache if that turns out to be damaged or full."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.compiled = numba.njit(function, cache=True, nogil=True, **_OPTIONS)

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.compiled(*arguments)
        except TypeError:
            # Two processes that write at once can file one signature's code under
            # another's. Recompiling empties the index, so the next process is spared.
            self.compiled.recompile()
        except (OSError, EOFError, UnpicklingError) as error:
            # Kernels do no input or output, so this came before the kernel ran.
            warnings.warn(
                f"Numba's cache in {self.compiled.stats.cache_path} cannot be used "
                f"({error!r}), so a kernel is compiled again. Delete its .nbi "
                "and .nbc files, or set NUMBA_CACHE_DIR to a writable folder.",
                stacklevel=2,
            )
        self.compiled = numba.njit(self._function, nogil=True, **_OPTIONS)
        return self.compiled(*arguments)


def watch(path: str) -> None:
    """Have kernels compiled again when a file of code that they call changes."""
    _HELPERS.add(Path(path))


def helper(function: F) -> F:
    """Mark a function that kernels call, which saves compiling its wrapper."""
    watch(inspect.getfile(function))
    # Unless it is inlined, a cached kernel runs another copy of it than a fresh one
    # does, whose sums can round differently.
    return numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function)


@cache
def _digest(paths: frozenset[Path]) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(paths))
    return f"{zlib.crc32(sources):08x}"


class _BlasLimit(AbstractContextManager[None]):
    """Holds BLAS to one thread for as long as any thread is inside.

    The limit is process-wide, so only the first to enter sets it, and only the last to
    leave restores it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._n_inside = 0
        self._limiter: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_inside:
                self._limiter = _blas().limit(limits=1)
            self._n_inside += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._n_inside -= 1
            if not self._n_inside:
                self._limiter.restore_original_limits()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


_LIMIT = _BlasLimit()


def single_threaded_blas() -> AbstractContextManager[None]:
    """Keep results the same for any `n_jobs`, and workers from oversubscribing."""
    return _LIMIT
