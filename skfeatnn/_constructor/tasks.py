"""The two kinds of table model, which differ in their target and its loss."""

from __future__ import annotations

from typing import Any

import numpy as np

from skfeatnn._base.classifier import Classifier
from skfeatnn._base.regressor import Regressor
from skfeatnn._constructor.table_settings import ConstrainedModel
from skfeatnn._data.losses import Floats, Loss
from skfeatnn._data.quantity import read_quantity
from skfeatnn._data.rates import needed_event, read_event
from skfeatnn._data.target import Target, class_factors, read_target
from skfeatnn._data.values import Values

_UNITS = {"identity": "more", "log": "on the log scale", "logit": "log-odds"}


class TableClassifier(Classifier, ConstrainedModel):
    """Has classes, and among them an event."""

    event_label: Any
    class_weight: Any
    _event_: int | None

    @property
    def event_label_(self) -> Any:
        """The class that reasons explain, or None if the labels do not say."""
        return None if self._event_ is None else self.classes_.tolist()[self._event_]

    def _event(self, purpose: str) -> int:
        return needed_event(self.classes_, self._event_, purpose)

    def _read_target(self, y: Any, weights: Floats) -> Target:
        return read_target(y, weights)

    def _read_later_target(self, y: Any, weights: Floats) -> Target:
        return read_target(y, weights, self.classes_)

    def _keep_target(self, target: Target) -> None:
        self.classes_ = target.classes
        self._event_ = read_event(self.classes_, target.class_totals, self.event_label)

    def _class_factors(self, target: Target) -> Floats:
        return class_factors(target.classes, target.class_totals, self.class_weight)

    def _reasons(self, values: Values) -> tuple[Floats, str]:
        """Return each term's push towards the event or the likeliest class."""
        if len(self.classes_) > 2:
            return self._predictor_.contributions_to_likeliest(values), "log-odds"
        _, parts = self._predictor_.contributions(values, 0)
        return (2 * self._event("Reasons") - 1) * parts, "log-odds"


class TableRegressor(Regressor, ConstrainedModel):
    """Predicts one number."""

    @property
    def _loss(self) -> Loss:
        return self._predictor_.loss

    def _read_target(self, y: Any, weights: Floats) -> Target:
        return read_quantity(y, weights, self._checked_loss())

    def _read_later_target(self, y: Any, weights: Floats) -> Target:
        return read_quantity(y, weights, "squared_error")

    def _keep_target(self, target: Target) -> None:
        """The predictor holds all that there is to know."""

    def _class_factors(self, target: Target) -> Floats:
        return np.ones(target.n_classes)

    def _reasons(self, values: Values) -> tuple[Floats, str]:
        return self._predictor_.contributions(values, 0)[1], _UNITS[
            self._loss.link_name
        ]
