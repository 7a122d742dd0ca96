"""Sharing independent pieces of work among the cores of this machine."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from joblib import effective_n_jobs

Result = TypeVar("Result")


def map_in_threads(
    n_jobs: int | None, function: Callable[..., Result], *arguments: Iterable[Any]
) -> list[Result]:
    """Like `map`, for work that is too large to send about and that frees the GIL.

    joblib's own threads are polled every 10 ms, which is longer than many pieces take.
    """
    pieces = list(zip(*arguments, strict=False))
    if n_jobs == 1 or len(pieces) < 2 or (n_threads := effective_n_jobs(n_jobs)) == 1:
        return [function(*piece) for piece in pieces]
    with ThreadPoolExecutor(min(n_threads, os.cpu_count() or 1)) as pool:
        return list(pool.map(lambda piece: function(*piece), pieces))
