"""Opening the unversioned pickles of 0.1.0. Nothing else knows about that release.

Those pickles name private classes, and hold each object's attributes as they were.
Here the old paths lead to inert stand-ins, which `upgrade` turns into the records of
version 1. The estimators' paths lead to today's classes, which call `read_state`.
"""

from __future__ import annotations

import math
import sys
from functools import partial
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from skfeatnn._storage.registry import CLASSES, Record

_ESTIMATORS = {
    "_composites.featnn": "FeatNNClassifier",
    "_composites.neurorule": "NeuroRuleClassifier",
    "_estimators.backprop": "BackpropClassifier",
    "_estimators.constructor": "FringeFeatureConstructor",
    "_estimators.encoder": "ThermometerEncoder",
    "_estimators.selector": "InfoGainSelector",
}
_PARTS = {
    "_algorithms.fringe.features": ["Feature", "FeatureList", "Generation"],
    "_algorithms.rules.rule_list": ["Rule", "RuleList"],
    "_algorithms.thermometer": ["Code", "Ramp"],
    "_composites.member": ["Member"],
    "_vocabulary.columns": ["Column"],
    "_vocabulary.conditions": ["Condition", "Junction"],
}
# A member's inputs were rounded to bytes, and its network read them from 0 to this.
_ON = 255
# Each with the value that keeps an old model's behaviour.
_TABLE_SETTINGS = dict.fromkeys(
    [
        "special_codes",
        "cuts",
        "exclude",
        "never_combine",
        "initial_features",
        "monotonic_cst",
        "event_label",
    ]
)
_NEW_PARAMETERS: dict[str, dict[str, Any]] = {
    "BackpropClassifier": {"monotonic_cst": None},
    "FringeFeatureConstructor": {"target_type": "auto"},
    "InfoGainSelector": {"target_type": "auto"},
    "ThermometerEncoder": {"target_type": "auto"},
    "FeatNNClassifier": _TABLE_SETTINGS,
    "NeuroRuleClassifier": _TABLE_SETTINGS,
}

# Pickle loads a member's estimators before the ensemble, which needs them as they were.
_OLD_RECORDS: WeakKeyDictionary[Any, Record] = WeakKeyDictionary()


class _Part:
    """Takes whatever attributes a pickle gives it."""


def _install_paths() -> None:
    for path in (*_ESTIMATORS, *_PARTS):
        steps = path.split(".")
        for depth in range(1, len(steps) + 1):
            name = ".".join(["skfeatnn", *steps[:depth]])
            sys.modules.setdefault(name, ModuleType(name))
        module = vars(sys.modules[f"skfeatnn.{path}"])
        for name in _PARTS.get(path, []):
            module[name] = type(
                name, (list,) if name.endswith("List") else (_Part,), {}
            )
        if path in _ESTIMATORS:
            module["__getattr__"] = partial(_find_estimator, _ESTIMATORS[path])


def _find_estimator(known: str, name: str) -> type:
    if name != known:
        raise AttributeError(name)
    return CLASSES[name]


_install_paths()


def read_state(estimator: Any, name: str, state: dict[str, Any]) -> Record:
    _OLD_RECORDS[estimator] = Record(name, state)
    return _OLD_RECORDS[estimator]


def upgrade(old: Record) -> Record:
    """Return an estimator's record in version 1."""
    fields = _NEW_PARAMETERS.get(old.name, {}) | old.fields
    if "n_features_in_" in fields:
        _UPGRADE_FITTED[old.name](fields)
    return Record(old.name, fields)


class _Converter:
    """Turns stand-ins into records, each of them once.

    `columns` gives a column's new record where several old ones share it.
    """

    def __init__(self, columns: dict[Any, Record] | None = None) -> None:
        self._records: dict[Any, Record] = dict(columns or {})

    def __call__(self, value: Any) -> Any:
        name = type(value).__name__
        if isinstance(value, _Part):
            if value not in self._records:
                self._records[value] = Record(name, self._fields(name, value))
            return self._records[value]
        if name in ("FeatureList", "RuleList"):
            return Record(name, {"items": self(list(value))})
        return type(value)(map(self, value)) if type(value) in (list, tuple) else value

    def _fields(self, name: str, old: Any) -> dict[str, Any]:
        fields = {field: self(value) for field, value in vars(old).items()}
        if name == "Condition":
            fields["included"] = ()
            if old.column.kind == "unordered":
                levels = fields["column"].fields["levels"]
                fields["operand"] = tuple(
                    float(levels.index(old.column.levels[int(code)]))
                    for code in old.operand
                )
        elif name == "Column":
            fields = _column_fields(fields)
        elif name == "Feature":
            fields["mean"] = None
        elif name == "Generation":
            fields["tree"] = None
        elif name == "Ramp":
            gap = -math.inf if old.column.has_gaps else old.column.median
            special = tuple((code, -math.inf) for code in fields.pop("excluded"))
            fields |= {"gap": gap, "special": special, "n_steps": 0}
        return fields


def _column_fields(old: dict[str, Any]) -> dict[str, Any]:
    # Levels were matched exactly, and how many rows had rare ones was not kept.
    rare_share = 1.0 if old["pooled"] else 0.0
    new = {
        "special": (),
        "rare_states": (),
        "spellings": (),
        "rare_share": rare_share,
        "is_exact": True,
    }
    return old | new


def _upgrade_part(fields: dict[str, Any]) -> None:
    """Upgrade an encoder, a selector or a constructor."""
    convert = _Converter()
    fields["_schema_"] = Record("Schema", {"columns": convert(fields.pop("_columns_"))})
    for name in fields.keys() & {"_codes_", "bits_", "features_", "generations_"}:
        fields[name] = convert(fields[name])
    if "bits_" in fields:
        fields["_feature_map_"] = _feature_map(fields["bits_"])
    if "features_" in fields:
        features = fields["features_"].fields["items"]
        fields["_feature_map_"] = _feature_map(f.fields["formula"] for f in features)


def _upgrade_network(fields: dict[str, Any]) -> None:
    activation, loss = fields.pop("_units_")
    fields["_network_"] = Record(
        "Network",
        {
            "coefs": fields.pop("coefs_"),
            "intercepts": fields.pop("intercepts_"),
            "activation": activation,
            "is_squared": loss == "squared_error",
            "bounds": None,
        },
    )
    stream = fields.get("_stream_")
    fields["_stream_"] = stream and Record("Stream", stream)


def _upgrade_featnn(fields: dict[str, Any]) -> None:
    members, _, fields["_predictor_"] = _ensemble(fields, fields["members_"])
    fields["_event_"] = len(fields["classes_"]) - 1
    fields["members_"], fields["_effects_"] = members, None


def _upgrade_rules(fields: dict[str, Any]) -> None:
    (member,), convert, teacher = _ensemble(fields, [fields.pop("_member_")])
    fields["network_"], fields["teacher_"] = member.fields["network"], "network"
    fields["_network_predictor_"] = teacher
    rules, default = fields["rules_"], fields["default_rule_"]
    shares = np.array([rule.probabilities for rule in (*rules, default)])
    totals = np.array([rule.support for rule in (*rules, default)]) @ shares
    fields["_event_"] = int(totals.argmin())
    for rule, rates in zip((*rules, default), shares, strict=True):
        rated = rates.argmax() if len(rates) > 2 else fields["_event_"]
        rule.rate = float(rates[rated])
        rule.rate_of = fields["classes_"].tolist()[rated]
    fields["rules_"], fields["default_rule_"] = convert(rules), convert(default)
    fields["_predictor_"] = Record(
        "Predictor",
        teacher.fields
        | {
            "feature_map": _feature_map(convert(rule.premise) for rule in rules),
            "head": Record(
                "RuleHead", {"shares": shares, "decisions": shares.argmax(1)}
            ),
        },
    )


def _ensemble(
    fields: dict[str, Any], old_members: list[Any]
) -> tuple[list[Record], _Converter, Record]:
    """Put members that each typed the columns for themselves under one predictor."""
    sources = [_sources(member) for member in old_members]
    columns = _shared_columns(fields.pop("_columns_"), [s[0] for s in sources])
    schema = Record("Schema", {"columns": tuple(columns)})
    convert = _Converter(
        {old: columns[position] for typed, _ in sources for old, position in typed}
    )
    members, inputs = [], []
    features: list[Record] = []
    for old, (_, old_inputs) in zip(old_members, sources, strict=True):
        converted = convert(old_inputs)
        for feature in converted:
            if feature.name == "Ramp":
                feature.fields["n_steps"] = _ON
        inputs.append(len(features) + np.arange(len(converted)))
        features += converted
        members.append(_member(old, schema, converted))
    networks = tuple(m.fields["network"].fields["_network_"] for m in members)
    n_scores = len(networks[0].fields["intercepts"][-1])
    head = {
        "networks": networks,
        "inputs": tuple(inputs),
        "linear": np.zeros((len(features), n_scores)),
        "intercept": np.zeros(n_scores),
        "averages_scores": False,
        "reference": None,
    }
    predictor = {
        "schema": schema,
        "feature_map": _feature_map(features),
        "head": Record("NetworkHead", head),
        "loss": Record("LogLoss", {"n_classes": len(fields["classes_"])}),
    }
    return members, convert, Record("Predictor", predictor)


def _sources(member: Any) -> tuple[list[tuple[Any, int]], list[Any]]:
    """Return a member's columns, each with its position in X, and its inputs."""
    typed, bits, formulas = [], [], []
    if member.constructor is not None:
        constructor = _OLD_RECORDS[member.constructor].fields
        typed += [(column, column.position) for column in constructor["_columns_"]]
        formulas = [f.formula for f in constructor["generations_"][-1].features]
    if member.encoder is not None:
        encoder = _OLD_RECORDS[member.encoder].fields
        bits, kept = list(encoder["bits_"]), np.arange(encoder["n_features_in_"])
        if member.selector is not None:
            kept = np.flatnonzero(_OLD_RECORDS[member.selector].fields["_support_"])
        typed += zip(encoder["_columns_"], kept.tolist(), strict=True)
    return typed, bits + formulas


def _shared_columns(
    bare: tuple[Any, ...], by_member: list[list[tuple[Any, int]]]
) -> list[Record]:
    """Return one column for each position, with every level that any member had."""
    versions: list[list[Any]] = [[] for _ in bare]
    for typed in by_member:
        for column, position in typed:
            versions[position] += [column] if column.kind != "empty" else []
    columns = []
    for whole, typed_as in zip(bare, versions, strict=True):
        fields = vars(typed_as[0] if typed_as else whole) | {
            "levels": tuple({level: None for c in typed_as for level in c.levels}),
            "has_gaps": any(column.has_gaps for column in typed_as),
        }
        fields |= {
            f: getattr(whole, f) for f in ("name", "position", "content", "zone")
        }
        columns.append(Record("Column", _column_fields(fields)))
    return columns


def _member(old: Any, schema: Record, inputs: list[Record]) -> Record:
    fields = dict(_OLD_RECORDS[old.network].fields)
    fields["coefs_"] = [fields["coefs_"][0] * _ON, *fields["coefs_"][1:]]
    fields["scale_inputs"] = fields["scale_inputs"] / _ON
    constructed: Any = Record("FeatureList", {"items": []})
    if old.constructor is not None:
        constructed = _Converter()(_OLD_RECORDS[old.constructor].fields["features_"])
    shape = len(constructed.fields["items"]), len(fields["intercepts_"][-1])
    return Record(
        "Member",
        {
            "network": upgrade(Record("BackpropClassifier", fields)),
            "constructed": constructed,
            "schema": schema,
            "feature_map": _feature_map(inputs),
            "additive": None,
            "effects": np.full(shape, np.nan),
            "z_scores": np.full(shape[0], np.nan),
        },
    )


def _feature_map(features: Any) -> Record:
    return Record("FeatureMap", {"features": tuple(features)})


_UPGRADE_FITTED = {
    "ThermometerEncoder": _upgrade_part,
    "InfoGainSelector": _upgrade_part,
    "FringeFeatureConstructor": _upgrade_part,
    "BackpropClassifier": _upgrade_network,
    "FeatNNClassifier": _upgrade_featnn,
    "NeuroRuleClassifier": _upgrade_rules,
}
