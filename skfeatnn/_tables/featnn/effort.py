"""What each `effort` spends its time on."""

from __future__ import annotations

from typing import NamedTuple


class Effort(NamedTuple):
    """The members, a factor on the trees' step, and how long a network trains."""

    n_members: int
    step_factor: float
    n_epochs: float
    min_steps: int


# More members help most, since each then trains on more of the rows. A network that
# trains much longer overfits.
EFFORTS = {
    "quick": Effort(6, 2.4, 3, 120),
    "normal": Effort(6, 1.0, 15, 600),
    "best": Effort(24, 0.8, 20, 700),
}
