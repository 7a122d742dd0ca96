"""Plots of what a table model has learned, and of why it scored one row as it did."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn.base import is_regressor

from skfeatnn import (
    FeatNNClassifier,
    FeatNNRegressor,
    ScorecardClassifier,
    ScorecardRegressor,
)
from skfeatnn.plot._canvas import (
    BLUE,
    GREY,
    ORANGE,
    check_kind,
    height_for,
    new_axes,
    new_grid,
    wrap,
)

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes


_MAX_PANELS, _LABEL_WIDTH, _ROW_INCHES = 12, 34, 0.17
_KINDS = ScorecardClassifier, ScorecardRegressor, FeatNNClassifier, FeatNNRegressor


def plot_effects(
    model: Any,
    columns: Sequence[str] | None = None,
    *,
    label: Any = None,
    ax: Sequence[Axes] | None = None,
) -> Sequence[Axes]:
    """Draw each column's effect by bin, on one scale, over bars of the bins' counts.

    Parameters
    ----------
    model : scorecard or FeatNN estimator
        A fitted model. A scorecard's effects are its points. An ensemble's are its
        ``effects_``, as log-odds of the event. A regressor's are on its link's scale.
    columns : sequence of str, optional
        The columns to draw. By default the twelve whose effects vary most.
    label : label, optional
        Draw this class's log-odds. More than two classes need it.
    ax : sequence of matplotlib.axes.Axes, optional
        Where to draw, one for each column.

    Returns
    -------
    sequence of matplotlib.axes.Axes
        The axes of the effects.

    Examples
    --------
    >>> from skfeatnn import ScorecardClassifier
    >>> from skfeatnn.datasets import load_german_credit
    >>> from skfeatnn.plot import plot_effects
    >>> scorecard = ScorecardClassifier().fit(*load_german_credit(return_X_y=True))
    >>> plot_effects(scorecard)[0].get_title()
    'checking_status'
    """
    check_kind(model, "plot_effects", *_KINDS)
    table, effect, unit = _effects_of(model, label)
    spreads = (table["count"] * table[effect] ** 2).groupby(table.feature).sum()
    if columns is None:
        columns = spreads.nlargest(_MAX_PANELS).index.tolist()
    if absent := [name for name in columns if name not in spreads.index]:
        raise ValueError(f"The model has no rows for {absent}.")
    if not len(columns):
        raise ValueError("The model has no column with an effect of its own.")
    if ax is None:
        n_rows = table.feature.value_counts()[list(columns)].clip(lower=6).tolist()
        heights = [
            _ROW_INCHES * max(n_rows[i : i + 3]) for i in range(0, len(n_rows), 3)
        ]
        ax = new_grid(len(columns), 3, 5.2, 1.7 + sum(heights) / len(heights))
        ax[0].get_gridspec().set_height_ratios(heights)  # type: ignore[union-attr]
    for axes, name in zip(ax, columns, strict=True):
        _draw_shape(axes, name, table[table.feature == name], effect)
        axes.set_xlabel(unit, parse_math=False)
    limits = np.array([axes.get_xlim() for axes in ax])
    for axes in ax:
        axes.set_xlim(limits.min(), limits.max())
    return ax


def _effects_of(model: Any, label: Any) -> tuple[pd.DataFrame, str, str]:
    """Return the columns' rows, the name of the effect among them, and its unit."""
    is_scorecard = hasattr(model, "table")
    table = model.table() if is_scorecard else model.effects_
    if is_scorecard:
        # An offset and an exposure have no effects to draw.
        table = table[1:].dropna(
            subset=table.filter(regex="^(effect|log_odds)").columns
        )
        table = table[~table.feature.isin(model.interactions_.feature)]
    if "effect" in table:
        return table, "effect", _scale_of(model)
    classes = model.classes_.tolist()
    if label is None and "points" in table:
        return table, "points", "points"
    label = _shown_label(model) if label is None and len(classes) == 2 else label
    if label not in classes:
        raise ValueError(f"Give `label`: one of {classes}.")
    if len(classes) == 2 and label == classes[0]:
        table = table.assign(
            **{name: -table[name] for name in table.filter(like="log_odds")}
        )
    effect = "log_odds" if len(classes) == 2 else f"log_odds_{label}"
    return table, effect, f"log-odds of {label}"


def _shown_label(model: Any) -> Any:
    event = model.event_label_
    return model.classes_.tolist()[1] if event is None else event


def _scale_of(regressor: Any) -> str:
    names = {
        "squared_error": "prediction",
        "quantile": "prediction",
        "log_loss": "log-odds of the share",
    }
    return names.get(regressor.loss, "log of the prediction")


def _draw_shape(ax: Axes, name: str, rows: pd.DataFrame, effect: str) -> None:
    """Give each row a line of its own, so that any label can be read."""
    places, behind = np.arange(len(rows)), ax.twiny()
    behind.barh(places, rows["count"], color=GREY, alpha=0.45)
    behind.set_xlabel("count", color="grey", fontsize=8)
    behind.tick_params(axis="x", colors="grey", labelsize=8)
    behind.locator_params(axis="x", nbins=4)
    ax.set_zorder(behind.get_zorder() + 1)
    ax.patch.set_visible(False)
    ends = rows.get(f"{effect}_at_high", rows[effect])
    ax.plot(
        [rows[effect], ends], [places - 0.5, places + 0.5], color=BLUE, linewidth=2.5
    )
    ax.axvline(0, color="black", linewidth=0.5)
    labels = [_without_name(name, text) for text in rows.condition]
    ax.set_yticks(places, labels, parse_math=False, fontsize=8)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.set_title(wrap([name], 40, 2)[0], parse_math=False, fontsize=10)


def _without_name(name: str, condition: str) -> str:
    """Shorten a condition on a column whose name is in the title."""
    # A very long name is cut in the middle.
    pattern = rf"{re.escape(name)}|{re.escape(name[:6])}.*?….*?{re.escape(name[-5:])}"
    text = re.sub(rf" <= (?:{pattern}) < ", " to < ", condition, count=1)
    text = re.sub(rf"^(?:{pattern}) (?:= |in |is )?", "", text, count=1)
    return text if len(text) <= _LABEL_WIDTH else f"{text[: _LABEL_WIDTH - 1]}…"


def plot_explanation(
    model: Any,
    row: Any,
    *,
    label: Any = None,
    max_terms: int = 12,
    ax: Axes | None = None,
) -> Axes:
    """Draw what each term adds to one row's log-odds, the largest first.

    Parameters
    ----------
    model : scorecard or FeatNN estimator
        A fitted model.
    row : dict, series, or table of one row
        The applicant.
    label : label, optional
        The class whose log-odds are drawn. By default the model's ``event_label_``.
    max_terms : int, default=12
        Draw this many terms, and the sum of the others.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from skfeatnn import ScorecardClassifier
    >>> from skfeatnn.datasets import load_german_credit
    >>> from skfeatnn.plot import plot_explanation
    >>> X, y = load_german_credit(return_X_y=True)
    >>> plot_explanation(ScorecardClassifier().fit(X, y), X[:1]).get_xlabel()
    'added to the log-odds of bad'
    """
    check_kind(model, "plot_explanation", *_KINDS)
    row = row.to_dict() if isinstance(row, pd.Series) else row
    if is_regressor(model):
        explained, scale = model.explain(row), _scale_of(model)
    else:
        label = _shown_label(model) if label is None else label
        explained, scale = model.explain(row, label=label), f"log-odds of {label}"
    if len(explained) != 1:
        raise ValueError(f"Give one row to explain, not {len(explained)}.")
    intercept, parts = explained.iat[0, 0], explained.iloc[0, 1:]
    parts = parts[parts != 0].sort_values(key=np.abs, ascending=False, kind="stable")
    frame = nw.from_native(row, eager_only=True, pass_through=True)
    named = frame.rows(named=True)[0] if isinstance(frame, nw.DataFrame) else row
    named = named if isinstance(named, dict) else {}
    sizes = parts.iloc[:max_terms].tolist()
    texts = [_term_text(name, named) for name in parts.index[:max_terms]]
    if len(others := parts.iloc[max_terms:]):
        sizes, texts = [*sizes, others.sum()], [*texts, f"{len(others)} others"]
    labels = wrap(texts, max_lines=3)
    ax = ax or new_axes(8, height_for(labels))
    bars = ax.barh(
        range(len(sizes)), sizes, color=[ORANGE if size > 0 else BLUE for size in sizes]
    )
    ax.bar_label(bars, fmt="%+.3g", padding=3, fontsize=8)
    ax.axvline(0, color="black", linewidth=0.5)
    ax.set_yticks(range(len(sizes)), labels, parse_math=False)
    ax.set_xlabel(f"added to the {scale}", parse_math=False)
    ax.set_title(f"From {intercept:.4g} to {intercept + parts.sum():.4g}")
    ax.use_sticky_edges = False
    ax.margins(x=0.18, y=0.02)
    ax.invert_yaxis()
    return ax


def _term_text(name: str, values: dict[str, Any]) -> str:
    if name not in values:
        return name
    if pd.isna(value := values[name]):
        return f"{name} is missing"
    text = f"{value:.7g}" if isinstance(value, float) else str(value)
    return f"{name} = {text.removesuffix(' 00:00:00')}"
