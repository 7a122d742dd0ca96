"""A network in training, whose weights are one flat array on scaled inputs."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skfeatnn._model.network import Network
from skfeatnn._network.backprop import (
    ADAM,
    EVALUATE,
    FIRST_MOMENT,
    IS_LIVE,
    PARAMETERS,
    SECOND_MOMENT,
    SGD,
    SIGN,
    Step,
    run_rows,
)
from skfeatnn._network.batches import Batches
from skfeatnn._network.layers import ACTIVATIONS, CLASSES
from skfeatnn._network.products import Array
from skfeatnn._network.scaling import Scaling
from skfeatnn._target.deviance import Deviance
from skfeatnn._target.target import Target

# Links visited between returns to Python, where Ctrl-C can be seen.
_WORK_PER_CALL = 2**29
_NO_SCORES = np.empty((0, 0))


@dataclass
class Learner:
    """`sizes` counts each layer's units. See `backprop` for the rows of `state`."""

    sizes: NDArray[np.intp]
    activation: Any
    is_squared: bool
    state: Array
    deviance: Deviance | None = None
    n_steps: int = 0
    has_signs: bool = False

    def __post_init__(self) -> None:
        self.n_links = count_links(self.sizes)
        self._n_units = int(self.sizes.sum())
        self._scratch = np.empty((3, 0), dtype=self.state.dtype)

    def links(self, row: int = PARAMETERS) -> list[Array]:
        """Return a view of each layer's links, of shape (n_inputs, n_outputs)."""
        ends = np.cumsum(self.sizes[:-1] * self.sizes[1:])
        parts = np.split(self.state[row, : self.n_links], ends[:-1])
        return [p.reshape(-1, n) for p, n in zip(parts, self.sizes[1:], strict=True)]

    def biases(self) -> list[Array]:
        ends = np.cumsum(self.sizes[1:])
        return np.split(self.state[PARAMETERS, self.n_links :], ends[:-1])

    def make_monotone(self, signs: NDArray[Any]) -> None:
        """Bound the links, so that the last class's score follows each signed input.

        Hidden units take turns to raise and to lower that score. A link between two
        units has the product of their directions, so every path has the input's sign.
        """
        directions = [np.resize([1, -1], size) for size in self.sizes[1:]]
        directions[-1] = abs(directions[-1]) if self.deviance else directions[-1][::-1]
        layers = zip(
            self.links(), self.links(SIGN), pairwise([signs, *directions]), strict=True
        )
        for links, bounds, ends in layers:
            bounds[...] = np.outer(*ends)
            links[bounds * links < 0] *= -1
        # Links of one sign add up, and would start every unit on a steep slope.
        self.links()[0][signs != 0] *= 0.1
        self.has_signs = True

    def step(self, mode: int, batch_size: int, **settings: Any) -> Step:
        activation = ACTIVATIONS.index(self.activation)
        return Step(
            mode,
            activation,
            self.is_squared,
            int(batch_size),
            self.has_signs,
            *kernel_loss(self.deviance),
            **settings,
        )

    def run(
        self,
        rows: Batches,
        order: NDArray[np.intp],
        step: Step,
        scores: Array = _NO_SCORES,
    ) -> tuple[float, float]:
        """Make one pass. Return the mean loss and the largest error of an output."""
        if self._scratch.shape[1] < step.batch_size * self._n_units:
            shape = (3, step.batch_size * self._n_units)
            self._scratch = np.empty(shape, dtype=self.state.dtype)
        total = worst = 0.0
        max_rows = min(_WORK_PER_CALL // self.n_links, 2**16 * step.batch_size)
        for X, y, weights, offsets, visit in rows.blocks(
            order, step.batch_size, max_rows
        ):
            loss, error = run_rows(
                X,
                y,
                weights,
                offsets,
                visit,
                self.sizes,
                self.state,
                step,
                self.n_steps,
                self._scratch,
                scores,
            )
            scores = scores[len(visit) :]
            total, worst = total + loss, max(worst, error)
            if step.mode in (SGD, ADAM):
                self.n_steps += -(-len(visit) // step.batch_size)
        return total / rows.n_rows, worst

    def evaluate(
        self, rows: Batches, scores: Array = _NO_SCORES
    ) -> tuple[float, float]:
        """Like `run`, with no step. It fills `scores`, of shape (n_rows, n_outputs)."""
        return self.run(rows, np.arange(rows.n_rows), self.step(EVALUATE, 256), scores)

    def start_at_mean(self, target: Target, smoothing: float) -> None:
        """Set the output biases, so that hidden units need not learn the base rates."""
        if self.deviance is not None:
            self.biases()[-1][...] = self.deviance.best_constant(
                target.observed, target.weights
            )
            return
        totals = target.class_totals + smoothing
        logits = np.log(totals)
        if self.is_squared or self.sizes[-1] == 1:
            logits -= np.log(totals.sum() - totals + 1e-12 * totals.sum())
        self.biases()[-1][...] = logits[-self.sizes[-1] :]

    def start_near_zero(self) -> None:
        """Shrink the last layer, for a network that only corrects another model."""
        self.links()[-1][...] *= 0.1
        self.biases()[-1][...] = 0

    def to_network(self, scaling: Scaling, start: Network | None = None) -> Network:
        """Return the network that applies to unscaled inputs.

        An input that was constant has not been trained, and keeps its links in `start`.
        """
        coefs = [links.astype(np.float64, order="C") for links in self.links()]
        intercepts = [biases.astype(np.float64) for biases in self.biases()]
        coefs[0] *= scaling.factor[:, None]
        if start is not None:
            coefs[0][scaling.factor == 0] = start.coefs[0][scaling.factor == 0]
            coefs[0][self.links(SIGN)[0] * coefs[0] < 0] = 0
        intercepts[0] -= scaling.offset @ coefs[0]
        return Network(
            coefs, intercepts, self.activation, self.is_squared, scaling.bounds
        )

    def load(self, network: Network, scaling: Scaling, is_pruned: bool) -> None:
        """Go on from a trained network. If it was pruned, its cut links stay cut."""
        coefs, intercepts = network.coefs, network.intercepts
        if [coef.shape for coef in coefs] != [links.shape for links in self.links()]:
            raise ValueError(
                "`hidden_layer_sizes` and `output_units` cannot change while training "
                "goes on from fitted weights."
            )
        spread = 1 / np.where(scaling.factor > 0, scaling.factor, np.inf)
        scaled = [coefs[0] * spread[:, None], *coefs[1:]]
        scaled += [intercepts[0] + scaling.offset @ coefs[0], *intercepts[1:]]
        for view, values in zip(self.links() + self.biases(), scaled, strict=True):
            view[...] = values
        parameters = self.state[PARAMETERS]
        parameters[self.state[SIGN] * parameters < 0] = 0
        for mask, coef in zip(self.links(IS_LIVE), coefs, strict=True):
            mask[...] = coef != 0 if is_pruned else 1

    def restore_moments(self, state: Array, n_steps: int) -> None:
        """Take the optimiser's memory from an earlier state, but not its weights."""
        moments = [FIRST_MOMENT, SECOND_MOMENT]
        self.state[moments], self.n_steps = state[moments], n_steps

    def count_live_links(self) -> int:
        return int(np.count_nonzero(self.state[IS_LIVE, : self.n_links]))


def kernel_loss(
    deviance: Deviance | None,
) -> tuple[int, tuple[float, float], float, float]:
    """Return what a kernel needs of a loss: its branch, shape, unit and factor."""
    if deviance is None:
        return CLASSES, (0.0, 0.0), 1.0, 1.0
    shape = float(deviance.parameter), float(deviance.width)
    return deviance.branch, shape, deviance.unit, 1 / deviance.dispersion


def count_links(sizes: Any) -> int:
    return sum(int(n_in) * int(n_out) for n_in, n_out in pairwise(sizes))


def initial_state(
    sizes: list[int],
    has_biases: bool,
    init_range: float | None,
    dtype: Any,
    rng: np.random.Generator,
) -> Array:
    """Draw uniform first weights, within Glorot's bound unless a range is given."""
    n_links = count_links(sizes)
    shapes = list(pairwise(sizes))
    bounds = [init_range or np.sqrt(6 / (n_in + n_out)) for n_in, n_out in shapes]
    counts = [n_in * n_out for n_in, n_out in shapes] + sizes[1:]
    state = np.zeros((SIGN + 1, sum(counts)), dtype=dtype)
    state[IS_LIVE, : None if has_biases else n_links] = 1
    draws = rng.uniform(-1, 1, sum(counts)) * np.repeat(bounds * 2, counts)
    state[PARAMETERS] = draws * state[IS_LIVE]
    return state
