"""What a conjunction would gain, once the model's other inputs have adjusted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, solve_triangular

from skfeatnn._additive.parts import TERM
from skfeatnn._additive.screening import contrast_gain
from skfeatnn._additive.solver import FIRST_VARIANCES
from skfeatnn._input.values import Floats

# The prior precision of a single condition's weight, when it is projected out.
_MAIN_PRECISION = 4.0
# Cells of a block of rows, which stays in the processor's cache.
_BLOCK_CELLS = 2**17
Truths = NDArray[np.bool_]


def _blocks(*matrices: Truths) -> Iterator[tuple[Any, ...]]:
    """Yield a slice of the rows, and those columns of each matrix as numbers."""
    size = max(_BLOCK_CELLS // sum(map(len, matrices)), 512)
    for start in range(0, matrices[0].shape[1], size):
        rows = slice(start, start + size)
        yield rows, *(each[:, rows].astype(np.float32) for each in matrices)


class Projection:
    """The curvature among single conditions, terms and primitives, for each class.

    With it a term's gain is exact to second order, after the model has adjusted.
    """

    def __init__(
        self,
        singles: Truths,
        gradients: Floats,
        curvatures: Floats,
        terms: Sequence[Truths],
        primitives: Sequence[Truths] = (),
    ) -> None:
        """`singles` has shape (n_singles, n_rows), and each of the others (n_rows,)."""
        self.n_terms = len(terms)
        self.gradients = gradients.T.astype(np.float32, order="C")
        self.curvatures = curvatures.T.astype(np.float32, order="C")
        ones = np.ones((1, len(gradients)), bool)
        built = [holds[None] for holds in (*terms, *primitives)]
        # Its rows are the single conditions, the terms, the primitives and a constant.
        self.matrix = np.vstack([singles, *built, ones])
        self.n_singles = len(singles)
        self.hessians = np.zeros((len(self.curvatures), *[len(self.matrix)] * 2))
        for rows, block in _blocks(self.matrix):
            for hessian, curvature in zip(self.hessians, self.curvatures, strict=True):
                rooted = block * np.sqrt(curvature[rows])
                hessian += rooted @ rooted.T
        self.in_model = np.append(-1, np.arange(self.n_singles + len(terms)))
        precisions = np.repeat(
            [1e-6, _MAIN_PRECISION, 1 / FIRST_VARIANCES[TERM]],
            [1, self.n_singles, len(terms)],
        )
        self.factors = []
        for hessian in self.hessians:
            block = hessian[np.ix_(self.in_model, self.in_model)]
            # float32 sums can leave a curvature a little short of positive.
            block = block + np.diag(precisions + 1e-5 * np.diag(block))
            self.factors.append(np.tril(cho_factor(block, lower=True)[0]))

    def pair_gains(self) -> Floats:
        """Return the contrast of each primitive with each single condition."""
        total, singles = 0.0, slice(self.n_singles)
        crosses = np.zeros((len(self.gradients), len(self.matrix), self.n_singles))
        sums = np.zeros(crosses.shape[:2])
        for rows, block in _blocks(self.matrix):
            sums += self.gradients[:, rows] @ block.T
            for crossed, gradient in zip(crosses, self.gradients, strict=True):
                crossed += block @ (block[singles] * gradient[rows]).T
        for crossed, by_row, hessian in zip(crosses, sums, self.hessians, strict=True):
            total = total + contrast_gain(
                [crossed[:-1], by_row[:-1, None], by_row[singles], by_row[-1]],
                [
                    hessian[:-1, singles],
                    hessian[:-1, -1:],
                    hessian[-1, singles],
                    hessian[-1, -1],
                ],
            )
        return np.asarray(total)

    def admit(
        self, holds: Truths, prices: Floats, signs: Floats, room: int
    ) -> tuple[list[int], Floats]:
        """Admit the best candidate while one pays. Return those, and the others' gains.

        `holds` has shape (n_candidates, n_rows), and `signs` bounds their weights.
        """
        variance = FIRST_VARIANCES[TERM]
        g, h = self.gradients, self.curvatures
        by_row = np.vstack([g, h, g * g, g * h, h * h])
        sums = np.zeros((len(by_row), len(holds)))
        crosses = np.zeros((len(h), len(self.in_model), len(holds)))
        for rows, inputs, block in _blocks(self.matrix[self.in_model], holds):
            sums += by_row[:, rows] @ block.T
            for crossed, curvature in zip(crosses, h, strict=True):
                crossed += (inputs * curvature[rows]) @ block.T
        slopes, total, *squares = np.split(sums, 5)
        # Each candidate's curvature with the model's inputs, in the basis of `factors`.
        explained = np.array(
            [
                solve_triangular(factor, crossed, lower=True, check_finite=False)
                for crossed, factor in zip(crosses, self.factors, strict=True)
            ]
        )
        left = total - (explained**2).sum(axis=1)
        trust = self._trust(slopes, total, *squares)

        admitted: list[int] = []
        while True:
            precision = left.clip(0) + 1 / variance
            gains = (trust * slopes**2 / precision - np.log(variance * precision)).sum(
                axis=0
            ) / 2 - prices
            gains[signs * slopes[0] > 0] = gains[admitted] = -np.inf
            best = int(gains.round(6).argmax())
            if gains[best] <= 0 or len(admitted) >= room:
                break
            admitted.append(best)
            # The admitted term joins the model's inputs, as one more step of
            # Cholesky's.
            inside = h * holds[best]
            shared = sum(inside[:, rows] @ block.T for rows, block in _blocks(holds))
            shared = shared - np.einsum("ki,kij->kj", explained[..., best], explained)
            slopes = slopes - shared * (slopes / precision)[:, best, None]
            shared /= np.sqrt(precision[:, best, None])
            explained = np.concatenate([explained, shared[:, None]], axis=1)
            left = left - shared**2
        return admitted, gains

    def _trust(
        self,
        slopes: Floats,
        total: Floats,
        squares: Floats,
        products: Floats,
        weights: Floats,
    ) -> Floats:
        """Discount a gain that rests on a few extreme rows.

        Those make the gradients inside a term spread more than their curvature says.
        The arguments are each term's sums of g, h, g * g, g * h and h * h.
        """
        g, h = self.gradients, self.curvatures
        shift = slopes / (total + 1 / FIRST_VARIANCES[TERM])
        spread = squares - 2 * shift * products + shift**2 * weights
        # With weights other than 1, even well-behaved gradients spread in proportion.
        usual = np.maximum((g * g).sum(axis=1) / h.sum(axis=1), 1e-9)[:, None]
        return np.minimum((total + 1) / (spread / usual + 1).clip(1), 1)

    def eliminate(self, weights: Floats, prices: Floats) -> dict[int, float]:
        """Drop the term that pays least, until all pay.

        `weights` has shape (n_classes, n_terms). Return the rest, each with the
        marginal likelihood that it adds.
        """
        kept, last = list(range(self.n_terms)), slice(-self.n_terms, None)
        covariances = np.linalg.inv(
            [f[last, last] @ f[last, last].T for f in self.factors]
        )
        while kept:
            worths = self._worths(weights, covariances)
            net = worths - prices[kept]
            worst = int(net.round(6).argmin())
            if net[worst] > 0:
                return dict(zip(kept, worths.tolist(), strict=True))
            shares = covariances[:, :, worst] / covariances[:, worst, worst, None]
            weights = np.delete(weights - shares * weights[:, worst, None], worst, 1)
            covariances = covariances - shares[:, :, None] * covariances[:, None, worst]
            covariances = np.delete(np.delete(covariances, worst, 1), worst, 2)
            del kept[worst]
        return {}

    @staticmethod
    def _worths(weights: Floats, covariances: Floats) -> Floats:
        variances = np.einsum("kii->ki", covariances)
        occam = np.log(FIRST_VARIANCES[TERM] / variances)
        return (weights**2 / variances - occam).sum(axis=0) / 2
