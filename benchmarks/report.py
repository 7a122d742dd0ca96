"""Timing a call, and printing a table."""

from __future__ import annotations

import os
import platform
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context
from typing import Any

import pandas as pd


def seconds(call: Callable[[], Any], repeats: int = 1) -> float:
    """Return the time of the fastest of some calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def in_fresh_process(call: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(call, *arguments).result()


def describe_machine() -> str:
    packages = ", ".join(
        f"{p} {version(p)}" for p in ("scikit-learn", "numpy", "numba")
    )
    machine = f"{os.cpu_count()} cores, {platform.machine()}"
    return f"{machine}, Python {platform.python_version()}, {packages}"


def show(title: str, table: pd.DataFrame, digits: int = 4) -> None:
    def cell(value: Any) -> str:
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:.{digits}g}"
        return str(value)

    table = table.reset_index(drop=table.index.names == [None])
    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    print(
        f"\n## {title}\n",
        *(f"| {' | '.join(map(cell, row))} |" for row in rows),
        sep="\n",
        flush=True,
    )
