"""What the table models' explanations and reasons share."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from skfeatnn._input.columns import OTHER, Column
from skfeatnn._input.formatting import text_value, unique_names
from skfeatnn._input.values import Floats
from skfeatnn._target.rates import label_index


def chosen_class(classes: NDArray[Any], label: Any) -> int:
    if label is None and len(classes) > 2:
        raise ValueError(
            f"With more than two classes, give `label`: one of {classes.tolist()}."
        )
    return 1 if label is None else label_index(classes, label, "label")


def chosen_score(classes: NDArray[Any], label: Any) -> tuple[int, int]:
    """Return the raw score that is the log-odds of a class, and the sign to give it."""
    index = chosen_class(classes, label)
    return (index, 1) if len(classes) > 2 else (0, 2 * index - 1)


def effect_names(classes: NDArray[Any]) -> list[str]:
    return ["log_odds"] if len(classes) == 2 else [f"log_odds_{c}" for c in classes]


def explanation_frame(
    X: Any, names: list[str], intercept: float, parts: Floats
) -> pd.DataFrame:
    columns = unique_names(["intercept", *names])
    data = np.column_stack([np.full(len(parts), intercept), parts]) + 0.0
    return pd.DataFrame(data, index=index_of(X), columns=list(columns))


def check_top(top: Any) -> None:
    if not isinstance(top, Integral) or isinstance(top, bool) or int(top) < 1:
        raise ValueError(f"`top` must be a whole number of at least 1, not {top!r}.")


def value_texts(column: Column, numbers: Floats) -> list[str]:
    """Return, for each row, the column's name and its value."""
    distinct, index = np.unique(numbers, return_inverse=True)
    texts = []
    for number in distinct.tolist():
        if number != number:
            texts.append(f"{column.name} is missing")
        elif column.has_levels and number == OTHER:
            texts.append(f"{column.name} is a rare or new level")
        else:
            shown = (
                float(f"{number:.7g}")
                if column.kind == "number" and number % 1
                else number
            )
            texts.append(f"{column.name} = {text_value(column.to_value(shown))}")
    return [texts[i] for i in index.tolist()]


def size_text(size: float) -> str:
    return f"{float(f'{size:.3g}'):.12g}"


def reasons_frame(X: Any, texts: NDArray[np.object_]) -> pd.DataFrame:
    columns = [f"reason_{place + 1}" for place in range(texts.shape[1])]
    return pd.DataFrame(texts, index=index_of(X), columns=columns, dtype=object)


def index_of(X: Any) -> Any:
    return X.index if isinstance(X, pd.DataFrame) else None
