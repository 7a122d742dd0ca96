"""Splitting an ensemble's score among the columns, exactly.

The reference is the row whose every input stands at its training mean. A row's distance
from it is passed back through each unit by the slope of the chord between them, which
is DeepLIFT's rescale rule (Shrikumar, Greenside and Kundaje, 2017). A conjunction's
part is then shared among its columns by their Shapley values.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skfeatnn._input.values import Floats, Values
from skfeatnn._jit import single_threaded_blas
from skfeatnn._model.conditions import Junction
from skfeatnn._model.feature_map import AnyFeature, FeatureMap
from skfeatnn._model.network import Network
from skfeatnn._model.simplify import conjoin


@dataclass(frozen=True, eq=False)
class Factors:
    """A feature map's features, each as a product of factors that read one column."""

    factors: FeatureMap
    of_feature: list[NDArray[np.intp]]

    @classmethod
    def of(cls, feature_map: FeatureMap) -> Factors:
        return cls(*FeatureMap.shared(map(_by_column, feature_map.features)))

    def means(self, values: Values, weights: Floats) -> Floats:
        return (
            self.factors.sums_over_rows(values, weights[:, None])[:, 0] / weights.sum()
        )


def _by_column(feature: AnyFeature) -> list[AnyFeature]:
    if not isinstance(feature, Junction) or len(feature.columns) == 1:
        return [feature]
    assert feature.operator == "and"
    parts = defaultdict(list)
    for part in feature.parts:
        (position,) = part.columns
        parts[position].append(part)
    return [conjoin(of_column) for of_column in parts.values()]


class Attribution:
    """`means` holds the training mean of each of the feature map's factors."""

    def __init__(
        self,
        feature_map: FeatureMap,
        members: list[tuple[Network, NDArray[np.intp]]],
        linear: Floats,
        intercept: Floats,
        means: Floats,
    ) -> None:
        self._members, self._linear, self._intercept = members, linear, intercept
        self._factors = Factors.of(feature_map)
        self._means = means.clip(1e-12)
        sizes = np.array([len(indices) for indices in self._factors.of_feature])
        # Products of equally many factors are worked on together.
        self._groups = [
            (
                indices,
                np.array([self._factors.of_feature[index] for index in indices]).T,
            )
            for indices in (np.flatnonzero(sizes == size) for size in np.unique(sizes))
        ]
        self._reference = self._products(self._means[:, None])

    def contributions(
        self, values: Values, n_columns: int, score: int
    ) -> tuple[float, Floats]:
        """Return the reference's score, and each column's part, (n_rows, n_columns)."""
        factors, reference = self._factors.factors, self._reference
        positions = np.array([min(factor.columns) for factor in factors.features])
        adders = [
            _adder(positions[members.ravel()], n_columns) for _, members in self._groups
        ]
        at_reference = [
            network.layer_outputs(reference[inputs].T @ network.coefs[0])[-1][0, score]
            for network, inputs in self._members
        ]
        linear = self._linear[:, score]
        intercept = (
            self._intercept[score] + linear @ reference[:, 0] + np.mean(at_reference)
        )
        parts = np.zeros((n_columns, values.n_rows))
        with single_threaded_blas():
            for rows, chunk in factors.chunks(values, len(factors) + len(linear)):
                heights = np.empty((len(factors), chunk.n_rows))
                factors.fill(chunk, heights)
                slopes = self._slopes(self._products(heights), score)
                for (indices, members), adder in zip(self._groups, adders, strict=True):
                    shares = _shapley(heights[members], self._means[members, None])
                    shares *= slopes[indices]
                    parts[:, rows] += adder @ shares.reshape(-1, chunk.n_rows)
        return float(intercept), parts.T

    def _products(self, heights: Floats) -> Floats:
        features = np.empty((len(self._factors.of_feature), heights.shape[1]))
        for indices, members in self._groups:
            features[indices] = heights[members].prod(axis=0)
        return features

    def _slopes(self, features: Floats, score: int) -> Floats:
        """Return what a unit of each feature adds on each row, (n_features, n_rows)."""
        slopes = np.repeat(self._linear[:, [score]], features.shape[1], axis=1)
        for network, inputs in self._members:
            by_input = _chord_slopes(
                network, features[inputs], self._reference[inputs], score
            )
            # Two of a network's inputs can be the same feature.
            slopes += _adder(inputs, len(slopes), 1 / len(self._members)) @ by_input
        return slopes


def _adder(
    places: NDArray[np.intp], n_places: int, weight: float = 1.0
) -> sparse.csr_array:
    """Return a matrix that adds each of some rows into its place."""
    n_rows = len(places)
    return sparse.csr_array(
        (np.full(n_rows, weight), (places, np.arange(n_rows))), (n_places, n_rows)
    )


def _chord_slopes(
    network: Network, inputs: Floats, reference: Floats, score: int
) -> Floats:
    """Pass a score back through ReLU layers, to inputs of shape (n_inputs, n_rows)."""
    chords = []
    for coef, intercept in zip(network.coefs[:-1], network.intercepts, strict=False):
        sums, usual = (
            coef.T @ each + intercept[:, None] for each in (inputs, reference)
        )
        inputs, reference = np.maximum(sums, 0), np.maximum(usual, 0)
        sums -= usual
        sums[sums == 0] = 1
        chords.append((inputs - reference) / sums)
    slopes = np.repeat(network.coefs[-1][:, [score]], inputs.shape[1], axis=1)
    for coef, chord in zip(network.coefs[-2::-1], chords[::-1], strict=True):
        slopes = coef @ (slopes * chord)
    return slopes


def _shapley(heights: Floats, means: Floats) -> Floats:
    """Share a product's distance from that of the means among the first axis.

    By Owen's integral along the straight path, which quadrature gets exactly.
    """
    distances = heights - means
    if len(heights) == 1:
        return distances
    shares = np.zeros(heights.shape)
    for node, weight in _quadrature(len(heights)):
        between = means + node * distances
        shares += weight * between.prod(axis=0) / between
    return shares * distances


@cache
def _quadrature(n_factors: int) -> list[tuple[float, float]]:
    nodes, weights = np.polynomial.legendre.leggauss((n_factors + 1) // 2)
    return list(zip((nodes + 1) / 2, weights / 2, strict=True))
