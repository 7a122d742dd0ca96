"""Run benchmarks, by default all, and print their results as Markdown tables."""

from __future__ import annotations

import argparse
import importlib
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.report import describe_machine

STANDALONE = ("speed", "scale", "startup", "growth", "noise", "german", "spark")
ON_THE_PANEL = (
    "accuracy",
    "robustness",
    "ablation",
    "selection",
    "rules",
    "scorecard",
    "explanations",
    "models",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        help=f"any of {', '.join(STANDALONE + ON_THE_PANEL)} and regression",
    )
    parser.add_argument(
        "--panel", type=Path, help=f"folder of data sets, for {', '.join(ON_THE_PANEL)}"
    )
    parser.add_argument(
        "--regression", type=Path, help="folder of data sets, for regression"
    )
    options = parser.parse_args()
    folders = dict.fromkeys(ON_THE_PANEL, options.panel) | {
        "regression": options.regression
    }
    runnable = STANDALONE + tuple(name for name in folders if folders[name])
    if refused := set(options.names) - set(runnable):
        parser.error(f"unknown, or in need of a folder: {', '.join(sorted(refused))}")
    print(describe_machine())
    for name in options.names or runnable:
        module = importlib.import_module(f"benchmarks.{name}")
        with threadpool_limits(1):
            module.run(folders[name]) if name in folders else module.run()


if __name__ == "__main__":
    main()
