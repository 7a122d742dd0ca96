"""Run benchmarks, by default all, and print their results as Markdown tables."""

from __future__ import annotations

import argparse
import importlib
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.report import describe_machine

# The folders that each benchmark needs.
NEEDS = {
    **dict.fromkeys(
        ["speed", "scale", "startup", "growth", "noise", "german", "spark"], ()
    ),
    **dict.fromkeys(
        [
            "accuracy",
            "pipeline",
            "robustness",
            "ablation",
            "selection",
            "rules",
            "scorecard",
            "sql",
            "explanations",
            "models",
        ],
        ("panel",),
    ),
    **dict.fromkeys(["regression", "quantiles"], ("regression",)),
    "pricing": ("motor",),
    "tabarena": ("tabarena",),
    "heuristics": ("panel", "tabarena"),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(NEEDS)}")
    for folder in ("panel", "regression", "tabarena", "motor"):
        users = ", ".join(name for name in NEEDS if folder in NEEDS[name])
        parser.add_argument(
            f"--{folder}", type=Path, help=f"folder of sets, for {users}"
        )
    options = parser.parse_args()
    folders = {name: [getattr(options, f) for f in NEEDS[name]] for name in NEEDS}
    runnable = [name for name in NEEDS if all(folders[name])]
    if refused := set(options.names) - set(runnable):
        parser.error(f"unknown, or in need of a folder: {', '.join(sorted(refused))}")
    print(describe_machine())
    for name in options.names or runnable:
        module = importlib.import_module(f"benchmarks.{name}")
        with threadpool_limits(1):
            module.run(*folders[name])


if __name__ == "__main__":
    main()
