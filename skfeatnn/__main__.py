"""Run both papers' experiments, and print our results beside theirs."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skfeatnn import __version__
from skfeatnn.datasets import load_german_credit
from skfeatnn.studies import DnfStudy, run_credit_study, run_dnf_study
from skfeatnn.studies.german_credit import PAPER_ATTRIBUTES, paper_pipeline

_HEADINGS = {
    "dnf": "Ragavan and Piramuthu: feature construction on boolean DNF concepts",
    "credit": "O'Dea, Griffith and O'Riordan: attribute selection on German credit",
}


def main(arguments: list[str] | None = None) -> None:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.splits < 2 or options.seed < 0:
        parser.error("--splits must be at least 2, and --seed must not be negative")
    if not 0 <= options.noise <= 0.5:
        parser.error("--noise must be from 0 to 0.5")
    if options.save:
        # Fail now, and not after the studies have run.
        try:
            import skfeatnn.plot  # noqa: F401

            options.save.mkdir(parents=True, exist_ok=True)
        except (ModuleNotFoundError, OSError) as error:
            parser.error(str(error))
    for name in _HEADINGS if options.study == "both" else [options.study]:
        print(f"{_HEADINGS[name]}\n{'=' * len(_HEADINGS[name])}\n", flush=True)
        study = (
            run_dnf_study(
                flip_y=options.noise, random_state=options.seed, on_progress=_show
            )
            if name == "dnf"
            else run_credit_study(
                n_splits=options.splits,
                n_jobs=-1,
                random_state=options.seed,
                on_progress=_show,
            )
        )
        print(f"{study}\n")
        if options.save:
            for title, table in study.tables().items():
                table.to_csv(options.save / f"{name}_{title}.csv", index=False)
            for title, ax in _figures(study, options.seed):
                ax.figure.savefig(options.save / f"{name}_{title}.png", dpi=150)
            print(f"Saved the tables and figures in {options.save}\n")


def _show(done: int, total: int) -> None:
    """Draw a bar on a terminal, and wipe it at the end."""
    if sys.stderr.isatty():
        bar = f"[{'#' * (30 * done // total):<30}] {done} of {total}"
        print(
            bar if done < total else " " * len(bar),
            end="\r",
            file=sys.stderr,
            flush=True,
        )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m skfeatnn",
        description=__doc__,
        epilog="The first run also compiles the kernels, which takes a few seconds.",
    )
    parser.add_argument(
        "study",
        nargs="?",
        choices=[*_HEADINGS, "both"],
        default="both",
        help="; ".join(f"{name}: {text}" for name, text in _HEADINGS.items())
        + " (default: both)",
    )
    parser.add_argument(
        "--save",
        type=Path,
        metavar="FOLDER",
        help="write the tables as CSV and the figures as PNG (needs matplotlib)",
    )
    parser.add_argument(
        "--splits",
        type=int,
        default=10,
        metavar="N",
        help="train/test splits of German credit (default: 10)",
    )
    parser.add_argument(
        "--noise",
        type=float,
        default=0.0,
        metavar="SHARE",
        help="flip this share of the DNF concepts' labels (default: 0)",
    )
    parser.add_argument(
        "--seed", type=int, default=0, help="seeds splits and weights (default: 0)"
    )
    parser.add_argument(
        "--version", action="version", version=f"skfeatnn {__version__}"
    )
    return parser


def _figures(study: Any, seed: int) -> Iterator[tuple[str, Any]]:
    from skfeatnn import plot

    if isinstance(study, DnfStudy):
        yield "generations", plot.plot_generations(study)[0]
        yield "fringe", plot.plot_fringe(study.generations["y1"][0])
        return
    X, y = load_german_credit(return_X_y=True)
    yield "scores", plot.plot_scores(paper_pipeline(3)["select"].fit(X, y))
    yield "loss", plot.plot_loss(study.network)
    pruned = paper_pipeline(3, selects=False, random_state=seed)
    pruned.set_params(network__prune=True).fit(X[PAPER_ATTRIBUTES], y)
    yield (
        "pruned_network",
        plot.plot_network(pruned[-1], pruned[:-1].get_feature_names_out()),
    )


if __name__ == "__main__":
    main()
