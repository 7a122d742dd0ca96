"""Showing a table in a notebook."""

from __future__ import annotations

import pandas as pd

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
