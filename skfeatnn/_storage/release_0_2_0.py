"""Turning the records of format version 1, from 0.2.0, into those of version 2."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from skfeatnn._storage.registry import Record, records_in

_NETWORK_PARAMETERS = {
    "learning_rate": "constant",
    "power_t": 0.5,
    "shuffle": True,
    "verbose": False,
    "beta_1": 0.9,
    "beta_2": 0.999,
    "epsilon": 1e-8,
    "max_fun": 15_000,
}


def upgrade(estimator: Record) -> Record:
    """Give each new field the value that keeps the model's behaviour."""
    for record in records_in(estimator):
        fields: dict[str, Any] = record.fields
        if record.name == "Column":
            fields["matching"] = "exact" if fields.pop("is_exact") else "numerals"
        elif record.name in ("BackpropClassifier", "BackpropRegressor"):
            fields |= _NETWORK_PARAMETERS
            fields["nesterovs_momentum"] = fields["solver"] != "sgd"
            if "_network_" in fields:
                fields |= {"t_": 0, "validation_scores_": None}
                fields |= {"_is_multilabel_": False} if "classes_" in fields else {}
        elif record.name == "Stream":
            counts = "n_epochs", "n_rows_seen", "n_slowdowns", "n_stale_epochs"
            fields["pace"] = Record(
                "Pace", dict.fromkeys(counts, 0) | {"last_fall": np.inf}
            )
        elif record.name == "InfoGainSelector" and "_support_" in fields:
            fields["_categorical_"] = []
        elif record.name == "FringeFeatureConstructor" and "features_" in fields:
            fields["_passes_input_"] = False
        elif record.name == "Member":
            fields |= {"has_searched": True, "trees": None}
        elif record.name == "Predictor":
            fields["forest"] = None
        elif record.name in ("FeatNNClassifier", "FeatNNRegressor"):
            fields["effort"] = "normal"
            fields |= {"_conjunctions_": []} if "members_" in fields else {}
        elif record.name == "Network" and fields["bounds"] is not None:
            # Inputs were clipped, which is compression in a unit of 0.
            fields["bounds"] = np.pad(fields["bounds"], [(0, 2), (0, 0)])
    if "_counts_" in estimator.fields:
        _upgrade_scorecard(estimator.fields)
    return estimator


def _upgrade_scorecard(fields: dict[str, Any]) -> None:
    """Turn the arrays of weights, counts and gains into terms with rows."""
    counts, gains = fields.pop("_counts_"), fields.pop("_worths_").tolist()
    for predictor in filter(None, [fields["_predictor_"], fields.get("_points_")]):
        head = predictor.fields["head"].fields
        features = predictor.fields["feature_map"].fields["features"]
        n_columns = len(predictor.fields["schema"].fields["columns"])
        weights, numbers = head.pop("weights"), head.pop("term")
        terms, later_counts = [], iter(counts[1:])
        for number in np.unique(numbers).tolist():
            pairs = [
                (features[i], weights[i]) for i in np.flatnonzero(numbers == number)
            ]
            is_column = number < n_columns
            term = {
                "position": number if is_column else None,
                "rows": _rows(pairs, later_counts),
                "gain": 0.0 if is_column else gains[number - n_columns],
            }
            terms.append(Record("Term", term))
        head |= {"terms": tuple(terms), "counts": counts[0]}


def _rows(pairs: list[tuple[Record, Any]], counts: Iterator[Any]) -> tuple[Record, ...]:
    """A sloped column's first formulas were its bins, each with its next ramp."""
    formulas = [pair for pair in pairs if pair[0].name != "Ramp"]
    ramps, rows, climbed = pairs[len(formulas) :], [], 0
    for index, (formula, effect) in enumerate(formulas):
        row = {"formula": formula, "effect": effect, "ramp": None, "end": None}
        if index < len(ramps):
            ramp, rise = ramps[index]
            row |= {
                "effect": effect + climbed,
                "ramp": ramp,
                "end": effect + (climbed + rise),
            }
            climbed = climbed + rise
        rows.append(Record("Row", row | {"counts": next(counts)}))
    return tuple(rows)
