"""What the two studies' results share."""

from __future__ import annotations

from dataclasses import dataclass, fields

import pandas as pd


@dataclass(frozen=True)
class Study:
    """Result tables. A field with a title in its metadata is printed."""

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return every table, by the name of its attribute."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: v for name, v in values.items() if isinstance(v, pd.DataFrame)}

    def __str__(self) -> str:
        return "\n\n".join(
            f"{each.metadata['title']}\n{_to_text(getattr(self, each.name))}"
            for each in fields(self)
            if "title" in each.metadata
        )


def _to_text(table: pd.DataFrame) -> str:
    # pandas right-aligns text, which is hard to read in long cells.
    widths = {
        c: table[c].str.len().max()
        for c in table
        if pd.api.types.is_string_dtype(table[c])
    }
    formatters = {column: f"{{:<{width}}}".format for column, width in widths.items()}
    text = table.to_string(
        index=False,
        na_rep="",
        float_format="{:.4g}".format,
        formatters=formatters,
        justify="left",
    )
    return "\n".join(line.rstrip() for line in text.splitlines())
