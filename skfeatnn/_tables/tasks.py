"""The two kinds of table model, which differ in their target and its loss."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from skfeatnn._base.classifier import Classifier
from skfeatnn._base.regressor import Regressor
from skfeatnn._input.values import Floats, Values
from skfeatnn._tables.model import TableModel
from skfeatnn._target.labels import class_factors, read_target
from skfeatnn._target.losses import Loss
from skfeatnn._target.quantity import read_quantity
from skfeatnn._target.rates import needed_event, read_event
from skfeatnn._target.target import Target


class TableClassifier(Classifier, TableModel):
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
        target = read_target(y, weights)
        self.classes_, totals = target.classes, target.class_totals
        self._event_ = read_event(self.classes_, totals, self.event_label)
        factors = class_factors(self.classes_, totals, self.class_weight)
        return replace(target, class_weight=factors)

    def _read_later_target(self, y: Any, weights: Floats) -> Target:
        return read_target(y, weights, self.classes_)

    def _reasons(self, values: Values) -> tuple[Floats, str]:
        """Return each term's push towards the event or the likeliest class."""
        if len(self.classes_) > 2:
            return self._predictor_.contributions_to_likeliest(values), "log-odds"
        _, parts = self._predictor_.contributions(values, 0)
        return (2 * self._event("Reasons") - 1) * parts, "log-odds"


class TableRegressor(Regressor, TableModel):
    """Predicts one number."""

    @property
    def _loss(self) -> Loss:
        return self._predictor_.loss

    def _read_target(self, y: Any, weights: Floats) -> Target:
        return read_quantity(y, weights, self._checked_loss())

    def _read_later_target(self, y: Any, weights: Floats) -> Target:
        return read_quantity(y, weights, "squared_error")

    def _reasons(self, values: Values) -> tuple[Floats, str]:
        return self._predictor_.contributions(values, 0)[1], self._loss.link.unit
