"""The figures that Ragavan and Piramuthu print."""

from __future__ import annotations

import pandas as pd

# The paper's Table 1: inputs, epochs, seconds and connection updates by generation.
_PAPER = {
    "y1": [
        (9, 107.0, 57.6, 1605),
        (4, 136.4, 4.2, 1091),
        (4, 95.4, 3.2, 763),
        (3, 76.4, 2.0, 458),
        (3, 76.4, 2.0, 458),
    ],
    "y2": [
        (9, 111.2, 58.4, 1668),
        (6, 123.4, 13.6, 1357),
        (7, 99.0, 10.2, 1188),
        (5, 62.8, 3.2, 565),
        (4, 52.8, 3.0, 422),
        (4, 52.8, 3.0, 422),
    ],
    "y3": [
        (9, 115.4, 61.8, 1731),
        (6, 115.8, 8.6, 1274),
        (6, 77.6, 5.4, 854),
        (5, 66.0, 4.6, 594),
        (4, 57.2, 2.4, 458),
        (4, 57.2, 2.4, 458),
    ],
}
# What each tree tests in the paper's Figure 1, with its numbered features written out.
_PAPER_FIGURE_1 = [
    "x3; x4; x5; x6; x7; x8",
    "x7; not x3 and x5; x4 and not x8; not x6 and x8",
    "x7; not x6 and x8; not x3 and x5 and x7; x4 and not x7 and not x8",
    *["not x3 and x5 and x7; x4 and not x7 and not x8; not x6 and not x7 and x8"] * 2,
]


TABLE_1 = pd.DataFrame(
    [
        (concept, n, *row)
        for concept, rows in _PAPER.items()
        for n, row in enumerate(rows, 1)
    ],
    columns=[
        "concept",
        "generation",
        "paper_inputs",
        "paper_epochs",
        "paper_seconds",
        "paper_updates",
    ],
)
FIGURE_1 = pd.DataFrame(
    enumerate(_PAPER_FIGURE_1, 1), columns=["generation", "features"]
)
