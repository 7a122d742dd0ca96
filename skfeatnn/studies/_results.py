"""What the two studies' results share."""

from __future__ import annotations

import html
from collections.abc import Callable
from dataclasses import dataclass, fields

import pandas as pd

OnProgress = Callable[[int, int], None]


@dataclass(frozen=True)
class Study:
    """Result tables. A field with a title in its metadata is printed."""

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return every table, by the name of its attribute."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: v for name, v in values.items() if isinstance(v, pd.DataFrame)}

    @property
    def verdict(self) -> str:
        """A line for each claim: whether it holds, and the evidence."""
        claims = self.tables()["claims"].itertuples(index=False)
        return "\n".join(
            f"- {claim}: {holds} ({evidence})" for claim, holds, evidence in claims
        )

    def __str__(self) -> str:
        texts = (f"{title}\n{_to_text(table)}" for title, table in self._titled())
        return "\n\n".join([self.verdict, *texts])

    def _repr_html_(self) -> str:
        options = {
            "index": False,
            "na_rep": "",
            "classes": "tex2jax_ignore mathjax_ignore",
        }
        with pd.option_context("display.max_colwidth", None):
            return "".join(
                f"<h4>{html.escape(title)}</h4>{_cells(table).to_html(**options)}"
                for title, table in [
                    ("Claims", self.tables()["claims"]),
                    *self._titled(),
                ]
            )

    def _titled(self) -> list[tuple[str, pd.DataFrame]]:
        tables = ((each.metadata, getattr(self, each.name)) for each in fields(self))
        return [
            (about["title"], table) for about, table in tables if about and len(table)
        ]


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    """Give each column of floats one number of decimals, for four digits at its top."""

    def written(column: pd.Series) -> pd.Series:
        if column.dtype.kind != "f":
            return column.astype(str)
        known = column.dropna()
        decimals = 4 - len(f"{known.abs().max():.0f}") if (known % 1).any() else 0
        return column.map(f"{{:.{max(decimals, 0)}f}}".format).mask(column.isna(), "")

    return table.apply(written)


def _to_text(table: pd.DataFrame) -> str:
    """Set numbers and their headings to the right, and text to the left."""
    columns = []
    for name, cells in _cells(table).items():
        width = max(map(len, [name, *cells]))
        align = str.rjust if table[name].dtype.kind in "iuf" else str.ljust
        columns.append([align(cell, width) for cell in [name, *cells]])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def ignore_progress(done: int, total: int) -> None:
    """Show nothing."""
