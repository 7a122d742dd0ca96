"""The two kinds of table model, which differ in their target and its loss."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from skfeatnn._base.classifier import Classifier
from skfeatnn._base.regressor import Regressor
from skfeatnn._input.values import Floats, Values
from skfeatnn._tables.life_cycle import ReportingModel
from skfeatnn._tables.reports.validation import Outcomes
from skfeatnn._target.deviance import Deviance
from skfeatnn._target.labels import read_target
from skfeatnn._target.quantity import read_quantity
from skfeatnn._target.rates import needed_event, read_event
from skfeatnn._target.recalibration import prior_shift
from skfeatnn._target.target import Target
from skfeatnn._target.training_set import TrainingSet
from skfeatnn._target.weights import class_factors


class TableClassifier(Classifier, ReportingModel):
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

    def _adverse(self, values: Values) -> tuple[NDArray[np.intp], int]:
        if len(self.classes_) > 2:
            return self._predictor_.scores(values).argmax(axis=1), 1
        return np.zeros(values.n_rows, np.intp), 2 * self._event("Reasons") - 1

    def _shown_scores(self) -> dict[str, Floats]:
        if len(self.classes_) > 2:
            return {
                f"_{c}": mix
                for c, mix in zip(
                    self.classes_, np.eye(len(self.classes_)), strict=True
                )
            }
        return {"": np.full(1, -1.0 if self._event_ == 0 else 1.0)}

    def _two_class_event(self, purpose: str) -> int:
        if len(self.classes_) > 2:
            raise ValueError(
                f"{purpose} are for two classes, but the model has "
                f"{len(self.classes_)}."
            )
        return self._event(purpose)

    def _shift_to(self, event_rate: Any) -> tuple[Floats, Floats]:
        event = self._two_class_event("Event rates")
        check_scalar(
            event_rate,
            "event_rate",
            Real,
            min_val=0,
            max_val=1,
            include_boundaries="neither",
        )
        if self._baseline_ is None or event_rate != event_rate:
            raise ValueError(
                "`event_rate` needs a number, and a model that knows its training "
                "rate. One from before 0.3.0 does not: give X and y, or fit it again."
            )
        prior = np.where(np.arange(2) == event, event_rate, 1 - event_rate)
        return prior_shift(self._loss, self._baseline_.prior, prior), prior

    def _outcomes(self, data: TrainingSet, threshold: float | None) -> Outcomes:
        predicted = self._predictor_.predictions(data.values)
        weights = data.target.weights
        observed = np.eye(len(self.classes_))[data.target.y]
        if len(self.classes_) > 2 and threshold is None:
            return Outcomes(observed, predicted, weights, True, None)
        event = [self._two_class_event("Approval rates")]
        if threshold is None:
            threshold = float(np.average(predicted[:, event[0]], weights=weights))
        check_scalar(threshold, "threshold", Real, min_val=0, max_val=1)
        return Outcomes(
            observed[:, event], predicted[:, event], weights, True, threshold
        )

    def _summary(self) -> dict[str, str]:
        summary = {"Classes": ", ".join(map(str, self.classes_.tolist()))}
        return (
            summary | {"Event": str(self.event_label_)}
            if len(self.classes_) == 2
            else summary
        )


class TableRegressor(Regressor, ReportingModel):
    """Predicts one number."""

    @property
    def _loss(self) -> Deviance:
        return cast(Deviance, self._predictor_.loss)

    def _read_target(self, y: Any, weights: Floats) -> Target:
        return read_quantity(y, weights, self._checked_loss())

    def _read_later_target(self, y: Any, weights: Floats) -> Target:
        return read_quantity(y, weights, self._loss)

    def _adverse(self, values: Values) -> tuple[NDArray[np.intp], int]:
        return np.zeros(values.n_rows, np.intp), 1

    def _shown_scores(self) -> dict[str, Floats]:
        return {"": np.ones(1)}

    def _outcomes(self, data: TrainingSet, threshold: float | None) -> Outcomes:
        if threshold is not None:
            raise ValueError("`threshold` is for a classifier.")
        # With an exposure, rates are compared.
        predicted = self._loss.inverse_link(self._predictor_.scores(data.values))
        _, totals, exposures = data.target.tallies().T
        return Outcomes(
            (totals / exposures)[:, None], predicted, exposures, False, None
        )

    def _summary(self) -> dict[str, str]:
        summary, exposure = {"Loss": self._loss.name}, self._predictor_.exposure
        if exposure is not None:
            summary["Exposure"] = (
                f"{exposure.name}. Results are for each unit of it, and it is their "
                "count"
            )
        return summary

    def _predictions(self, X: Any) -> Floats:
        if (row := self._read_row(X)) is not None:
            return self._predictor_.predictions_of_row(row)
        values = self._read(X)
        return self._predictor_.predictions(values, getattr(self, "n_jobs", 1))
