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
        if record.name.endswith("Regressor"):
            fields |= {"power": 1.5, "quantile": 0.5}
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
        elif record.name == "Effects":
            columns = [
                next(r for r in records_in(b) if r.name == "Column")
                for b in fields["bins"]
            ]
            positions = np.array(
                [column.fields["position"] for column in columns], np.intp
            )
            fields["total"] = float(
                np.bincount(positions, fields["counts"]).max(initial=1e-300)
            )
        elif record.name == "Predictor":
            fields |= dict.fromkeys(["forest", "offset", "exposure"])
        elif record.name == "Deviance":
            fields |= {"parameter": 0.0, "width": 1e-200}
        elif record.name == "Scale":
            fields |= {"parameter": 0.0, "residuals": 0.5}
        elif record.name in ("FeatNNClassifier", "FeatNNRegressor"):
            fields["effort"] = "normal"
            fields |= {"_conjunctions_": []} if "members_" in fields else {}
        elif record.name == "Network" and fields["bounds"] is not None:
            # Inputs were clipped, which is compression in a unit of 0.
            fields["bounds"] = np.pad(fields["bounds"], [(0, 2), (0, 0)])
    if estimator.name.startswith(("FeatNN", "NeuroRule", "Scorecard")):
        _upgrade_table_model(estimator.fields)
    if estimator.name.startswith(("FeatNN", "Scorecard")):
        given = ["offset", "exposure"][: 1 + estimator.name.endswith("Regressor")]
        estimator.fields |= dict.fromkeys(given)
    if estimator.name.startswith("Scorecard"):
        estimator.fields |= dict.fromkeys(["max_features", "max_bins", "min_bin_size"])
        estimator.fields["fixed_rows"] = False
    if "_counts_" in estimator.fields:
        _upgrade_scorecard(estimator.fields)
    return estimator


def _upgrade_table_model(fields: dict[str, Any]) -> None:
    fields["reason_codes"] = None
    if "_predictor_" not in fields:
        return
    names = [
        c.fields["name"]
        for c in fields["_predictor_"].fields["schema"].fields["columns"]
    ]
    given = fields["monotonic_cst"]
    pairs = (
        given.items()
        if hasattr(given, "items")
        else enumerate([] if given is None else given)
    )
    signs = {
        key if isinstance(key, str) else names[key]: int(sign)
        for key, sign in pairs
        if sign
    }
    fields["monotonic_cst_"] = {
        name: sign for name, sign in signs.items() if name in names
    }
    fields |= {"_baseline_": None, "_changes_": ()}


def _upgrade_scorecard(fields: dict[str, Any]) -> None:
    """Turn the arrays of weights, counts and gains into terms with rows."""
    counts, gains = fields.pop("_counts_"), fields.pop("_worths_").tolist()
    n_scores = len(fields["_predictor_"].fields["head"].fields["intercept"])
    sizes = counts.sum(axis=1) if "classes_" in fields else counts[:, 0]
    totals = counts[:, -n_scores:]
    excess = totals - np.outer(sizes, totals[0] / sizes[0])
    if "classes_" not in fields:
        # The exposure was the count, and the expected totals were not kept.
        counts = np.column_stack([counts, sizes, np.full(len(sizes), np.nan)])
    for predictor in filter(None, [fields["_predictor_"], fields.get("_points_")]):
        head = predictor.fields["head"].fields
        features = predictor.fields["feature_map"].fields["features"]
        n_columns = len(predictor.fields["schema"].fields["columns"])
        weights, numbers = head.pop("weights"), head.pop("term")
        terms, later_counts = [], zip(counts[1:], excess[1:], strict=True)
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
        head |= {"terms": tuple(terms), "counts": counts[0], "std_error": np.nan}
    for term in fields["_predictor_"].fields["head"].fields["terms"]:
        _set_heights([row.fields for row in term.fields["rows"]], "classes_" in fields)
    if "classes_" in fields:
        fields["_scale_"] = None
    if fields.get("_points_"):
        scale = {
            name: float(fields[name]) for name in ("pdo", "base_points", "base_odds")
        }
        fields["_scale_"] = Record("PointsScale", scale | {"event": fields["_event_"]})
        for term in fields["_points_"].fields["head"].fields["terms"]:
            _set_heights([row.fields for row in term.fields["rows"]], True)


def _set_heights(rows: list[dict[str, Any]], has_classes: bool) -> None:
    """A column's effects averaged 0, which says how far up its ramps the rows lay."""
    weights = np.array(
        [r["counts"].sum() if has_classes else r["counts"][0] for r in rows]
    )
    start = weights @ [row["effect"][0] for row in rows]
    rise = weights @ [
        row["end"][0] - row["effect"][0] if row["ramp"] else 0 for row in rows
    ]
    for row in rows:
        row["height"] = float(np.clip(-start / rise, 0, 1)) if rise else 0.5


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
        row["counts"], row["excess"] = next(counts)
        rows.append(Record("Row", row | {"std_error": np.nan}))
    return tuple(rows)
