"""Turning the records of format version 1, from 0.2.0, into those of version 2."""

from __future__ import annotations

from typing import Any

import numpy as np

from skfeatnn._storage.registry import Record, records_in


def upgrade(estimator: Record) -> Record:
    """Give each new field the value that keeps the model's behaviour."""
    for record in records_in(estimator):
        fields: dict[str, Any] = record.fields
        if record.name == "Column":
            fields["matching"] = "exact" if fields.pop("is_exact") else "numerals"
        elif record.name == "Member":
            fields["has_searched"] = True
        elif record.name == "Network" and fields["bounds"] is not None:
            # Inputs were clipped, which is compression in a unit of 0.
            fields["bounds"] = np.pad(fields["bounds"], [(0, 2), (0, 0)])
    return estimator
