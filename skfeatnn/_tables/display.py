"""Showing a fitted model's table in a notebook."""

from __future__ import annotations

from typing import Any

import pandas as pd
from sklearn.utils import estimator_html_repr

# A notebook shows no more rows than this.
_MAX_ROWS = 300


def html_table(table: pd.DataFrame) -> str:
    """Return a table in which users' text stays text, also where MathJax runs."""
    classes = "tex2jax_ignore mathjax_ignore"
    with pd.option_context("display.max_colwidth", 300):
        return table.to_html(
            index=False,
            na_rep="",
            classes=classes,
            max_rows=_MAX_ROWS,
            float_format="{:.3f}".format,
        )


class ShowsTable:
    """In a notebook, shows a table once fitted, and else scikit-learn's diagram."""

    def _shown_table(self) -> pd.DataFrame:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        is_fitted = hasattr(self, "_predictor_")
        return (
            html_table(self._shown_table()) if is_fitted else estimator_html_repr(self)
        )

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}
