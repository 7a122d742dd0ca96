"""How far each term, and the score, has moved since training."""

from __future__ import annotations

import numpy as np

from skfeatnn._input.values import Floats, Values
from skfeatnn._model.predictor import Predictor
from skfeatnn._tables.reports.baseline import Baseline
from skfeatnn._tables.reports.breakdown import Breakdown
from skfeatnn._target.rates import divergence


def stability(
    breakdown: Breakdown,
    predictor: Predictor,
    baseline: Baseline | None,
    values: Values,
    weights: Floats,
) -> tuple[Floats, Floats]:
    """Return the stability indices, and the shifts in the mean scores.

    They have shapes (n_terms + 1,) and (n_terms + 1, n_scores). The score comes last.
    """
    places, shares = breakdown.places(values), weights / weights.sum()
    indices, shifts = [], []
    for profile, counts in zip(
        breakdown.profiles, breakdown.counts(places, weights[:, None]), strict=True
    ):
        indices.append(divergence(profile.counts, counts[:, 0]))
        moved = counts[:, 0] / counts.sum() - profile.counts / profile.counts.sum()
        shifts.append(moved @ profile.effects)
    of_terms = np.reshape(shifts, (-1, predictor.loss.n_scores))
    if breakdown.is_additive and breakdown.explain is not None:
        # Along a slope, cases can move without leaving their row.
        for score, column in enumerate(of_terms.T):
            means = [profile.mean[score] for profile in breakdown.profiles]
            column[:] = shares @ breakdown.explain(values, score) - means
    elif predictor.offset is not None:
        of_terms[-1] = (
            shares @ predictor.offset.parts(values) - breakdown.profiles[-1].mean
        )
    index, total = np.nan, of_terms.sum(axis=0)
    if baseline is not None:
        scores = (baseline.as_fitted or predictor).scores(values)
        index = divergence(baseline.counts, baseline.counts_of(scores, weights))
        if not breakdown.is_additive:
            scores = scores if baseline.as_fitted is None else predictor.scores(values)
            total = shares @ scores - baseline.mean
    return np.append(indices, index), np.vstack([of_terms, total])
