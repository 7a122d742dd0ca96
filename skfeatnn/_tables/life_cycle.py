"""What every table model does after its fit: give reasons, adapt and be checked."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._binning.binned_table import BinnedTable
from skfeatnn._input.formatting import unique_names
from skfeatnn._input.values import Floats, Values
from skfeatnn._tables.constraints import Constraints
from skfeatnn._tables.explaining import check_top, index_of, reasons_frame
from skfeatnn._tables.model import TableModel
from skfeatnn._tables.reports.breakdown import Breakdown
from skfeatnn._tables.reports.document import described_columns, render, shapes
from skfeatnn._tables.reports.reasons import (
    AGAINST,
    Reasons,
    check_codes,
    read_codes,
    reason_frame,
    reason_sentences,
    top_reasons,
)
from skfeatnn._tables.reports.stability import stability
from skfeatnn._tables.reports.validation import Outcomes, measures_by, split_off
from skfeatnn._target.recalibration import fitted_calibration
from skfeatnn._target.training_set import TrainingSet
from skfeatnn._target.weights import read_weights


class ReportingModel(TableModel):
    """Reports on any model that can break itself down into terms with rows."""

    reason_codes: Any

    if TYPE_CHECKING:

        def _breakdown(self) -> Breakdown: ...

        def _adverse(self, values: Values) -> tuple[NDArray[np.intp], int]:
            """Return the score that each row's reasons are about, and its bad sign."""

        def _shown_scores(self) -> dict[str, Floats]:
            """Return the mixes of raw scores that reports show, each by a suffix."""

        def _outcomes(self, data: TrainingSet, threshold: float | None) -> Outcomes: ...

        def _summary(self) -> dict[str, str]: ...

        def _card(self) -> tuple[str, pd.DataFrame]:
            """Return a title, and the table for the model in its document."""

    def _read_training(
        self, *arguments: Any, **options: Any
    ) -> tuple[BinnedTable, Constraints]:
        check_codes(self.reason_codes)
        return super()._read_training(*arguments, **options)

    def reasons(self, X: Any, top: int = 4) -> pd.DataFrame:
        """Give the reasons of `reason_table` as sentences, with each row's own values.

        Parameters
        ----------
        X : data frame, array-like, sparse matrix, dict or list of dicts
            Rows with the columns seen in `fit`.
        top : int, default=4
            Most reasons for a row.

        Returns
        -------
        pandas.DataFrame
            `reason_1` and so on, the largest first. None where a row has no more.

        Examples
        --------
        >>> from skfeatnn import ScorecardClassifier
        >>> from skfeatnn.datasets import load_german_credit
        >>> X, y = load_german_credit(return_X_y=True)
        >>> model = ScorecardClassifier().fit(X, y)
        >>> model.reasons(X[:1]).reason_1[0]
        "checking_status = '<0': 23 points lost"
        """
        values = self._read(X)
        breakdown = self._breakdown()
        unit = (
            "points lost" if breakdown.has_points else self._predictor_.loss.link.unit
        )
        found = self._top_reasons(breakdown, values, top, "mean")
        return reasons_frame(
            X, reason_sentences(found, breakdown, self._schema_, values, unit, top)
        )

    def reason_table(self, X: Any, top: int = 4, against: str = "mean") -> pd.DataFrame:
        """Return the terms that count most against each row, as data.

        They add most to the chance of the event, or with more than two classes to that
        of the predicted class, or to a regressor's prediction. Of equal terms, the
        earlier in the model comes first. A rule's reasons are its conditions.

        Parameters
        ----------
        X : data frame, array-like, sparse matrix, dict or list of dicts
            Rows with the columns seen in `fit`.
        top : int, default=4
            Most reasons for a row.
        against : {"mean", "best"}, default="mean"
            Measure each term from its mean in training, or from its best bin.

        Returns
        -------
        pandas.DataFrame
            A line for each reason: the `row`, by a pandas frame's index or else by its
            position; the `rank`, from 1; the term's name as `feature`; the `condition`
            that the row met; `points_lost`, or `effect` on the raw score where there
            are no points; and the `code` from `reason_codes`, or else the term's name.

        Examples
        --------
        >>> from skfeatnn import ScorecardClassifier
        >>> from skfeatnn.datasets import load_german_credit
        >>> X, y = load_german_credit(return_X_y=True)
        >>> model = ScorecardClassifier(reason_codes={"checking_status": "R01"})
        >>> model = model.fit(X, y)
        >>> model.reason_table(X[:1], top=1)
           row  rank          feature               condition  points_lost code
        0    0     1  checking_status  checking_status = '<0'         23.0  R01
        """
        values = self._read(X)
        checks.check_argument(against, "against", AGAINST)
        found, names, conditions, size_name = self._listed_reasons(values, top, against)
        codes = read_codes(self.reason_codes, names, self._schema_)
        return reason_frame(found, index_of(X), names, conditions, codes, size_name)

    def _listed_reasons(
        self, values: Values, top: int, against: str
    ) -> tuple[Reasons, list[str], list[list[str]], str]:
        """Return the reasons, each term's name and conditions, and the sizes' name."""
        breakdown = self._breakdown()
        return (
            self._top_reasons(breakdown, values, top, against),
            [profile.name for profile in breakdown.profiles],
            [profile.conditions for profile in breakdown.profiles],
            "points_lost" if breakdown.has_points else "effect",
        )

    def _top_reasons(
        self, breakdown: Breakdown, values: Values, top: int, against: str
    ) -> Reasons:
        check_top(top)
        scores, sign = self._adverse(values)
        return top_reasons(
            breakdown,
            values,
            scores,
            -1 if breakdown.has_points else sign,
            top,
            against,
        )

    def monitor(self, X: Any, sample_weight: Any = None) -> pd.DataFrame:
        """Measure how far each term, and the score, has moved since training.

        Parameters
        ----------
        X : data frame, array-like, sparse matrix, dict or list of dicts
            Rows with the columns seen in `fit`.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs.

        Returns
        -------
        pandas.DataFrame
            A line for each term, and lastly one for the "score". `psi` is the
            population stability index over the term's rows, or over the score's
            deciles. `points_shift` is the change in the mean points. Without points it
            is `effect_shift`, in the log-odds of the event, of each class, or in a
            regressor's raw score.

        Examples
        --------
        >>> from skfeatnn import ScorecardClassifier
        >>> from skfeatnn.datasets import load_german_credit
        >>> X, y = load_german_credit(return_X_y=True)
        >>> model = ScorecardClassifier().fit(X, y)
        >>> model.monitor(X[X.duration > 24]).points_shift.nsmallest(2).index.tolist()
        ['score', 'duration']
        """
        values = self._read(X)
        return self._stability(values, read_weights(sample_weight, values.n_rows))

    def _stability(self, values: Values, weights: Floats) -> pd.DataFrame:
        breakdown = self._breakdown()
        indices, shifts = stability(
            breakdown, self._predictor_, self._baseline_, values, weights
        )
        columns = {"points_shift": shifts[:, 0]}
        if not breakdown.has_points:
            mixes = self._shown_scores().items()
            columns = {
                f"effect_shift{suffix}": shifts @ mix + 0.0 for suffix, mix in mixes
            }
        names = unique_names(
            [*(profile.name for profile in breakdown.profiles), "score"]
        )
        return pd.DataFrame(
            {"psi": indices} | columns, pd.Index(names.tolist(), name="term")
        )

    def recalibrated(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        slope: bool = False,
        event_rate: float | None = None,
    ) -> Self:
        """Return a copy whose level fits other rows, or a known event rate.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`.
        y : array-like of shape (n_samples,)
            Class labels, or for a regressor numbers. The new predictions add up to
            them.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs.
        slope : bool, default=False
            Also fit one factor on all the effects, though not on an offset.
        event_rate : float, optional
            In place of X and y: the event's share of the population that the training
            rows were drawn from. It undoes oversampling, and `class_weight`.

        Returns
        -------
        estimator
            A new model, which ranks rows as this one does.

        Examples
        --------
        >>> from skfeatnn import ScorecardClassifier
        >>> from skfeatnn.datasets import load_german_credit
        >>> X, y = load_german_credit(return_X_y=True)
        >>> model = ScorecardClassifier().fit(X, y)
        >>> model.points(X[:2]), model.recalibrated(event_rate=0.03).points(X[:2])
        (array([577, 469]), array([653, 545]))
        """
        check_is_fitted(self)
        checks.check_argument(slope, "slope", (True, False))
        is_given = [each is not None for each in (X, y, event_rate)]
        if is_given == [True, True, False]:
            data, _ = self._read_labelled(X, y, sample_weight)
            scores = self._predictor_.fitted_scores(data.values)
            totals = data.target.class_totals
            factor, shift = fitted_calibration(
                self._predictor_.loss, scores, data.target, slope
            )
            prior = totals / (totals.sum() or 1)
            note = f"to {data.target.n_rows:,} rows"
            note += f", with a slope of {factor:.3g}" * slope
        elif is_given == [False, False, True] and not slope and sample_weight is None:
            factor, (shift, prior) = 1.0, self._shift_to(event_rate)
            note = f"to an event rate of {event_rate:g}"
        else:
            raise ValueError("Give X and y, or else `event_rate` and nothing more.")
        model = self._changed(f"Recalibrated {note}")
        if (baseline := model._baseline_) is not None:
            offset = self._predictor_.offset
            of_offset = (
                0 if offset is None else np.average(offset.means, weights=offset.counts)
            )
            mean = (baseline.mean - of_offset) * factor + of_offset + shift
            model._baseline_ = replace(baseline, mean=mean, prior=prior)
        model._rescale(factor, shift)
        return model

    def _shift_to(self, event_rate: Any) -> tuple[Floats, Floats]:
        """Return the shift in the scores, and the class shares."""
        raise ValueError("`event_rate` is for a classifier. Give X and y.")

    def _rescale(self, factor: float, shift: Floats) -> None:
        self._keep(self._predictor_.rescaled(factor, shift))

    def _changed(self, note: str) -> Self:
        """Return a copy for the caller to change."""
        model = copy(self)
        model._changes_ = (*self._changes_, note)
        if (baseline := self._baseline_) is not None:
            model._baseline_ = replace(
                baseline, as_fitted=baseline.as_fitted or self._predictor_
            )
        return model

    def to_html(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        by: Any = None,
        threshold: float | None = None,
        title: str | None = None,
    ) -> str:
        """Return the model's document, with its results on some rows, as one page.

        It holds the data and settings, the model, each shape, discrimination,
        calibration, gains and stability. It has no scripts, and loads nothing.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`, at best of rows that it did not see.
        y : array-like of shape (n_samples,)
            Class labels, or for a regressor numbers.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs.
        by : str or array-like of shape (n_samples,), optional
            Split the results by these values, of which there may be 200. A name is a
            column of X, which need not have been there in `fit`.
        threshold : float, optional
            With two classes, a row is approved if the event's probability is below
            this. By default it is the mean probability of these rows.
        title : str, optional
            The page's heading.

        Returns
        -------
        str
            HTML, in ASCII, so that it can be saved in any encoding.

        Examples
        --------
        >>> from skfeatnn import ScorecardClassifier
        >>> from skfeatnn.datasets import load_german_credit
        >>> X, y = load_german_credit(return_X_y=True)
        >>> model = ScorecardClassifier().fit(X, y)
        >>> "Results by personal_status" in model.to_html(X, y, by="personal_status")
        True
        """
        check_is_fitted(self)
        X, groups = split_off(X, by, self._schema_.names)
        data, kept = self._read_labelled(X, y, sample_weight)
        values, weights, breakdown = data.values, data.target.counts, self._breakdown()
        outcomes, by_group = self._outcomes(data, threshold), None
        if groups is not None:
            by_group = measures_by(outcomes, groups.take_rows(kept).column(0))
            by_group.insert(0, groups.names[0], by_group.index, allow_duplicates=True)
        places, shown = breakdown.places(values), self._shown_scores()
        by_term = [
            (f"{name}{suffix.replace('_', ', for ', 1)}", rows)
            for suffix, mix in (
                {"": np.ones(1)} if breakdown.has_points else shown
            ).items()
            for name, rows in shapes(breakdown, places, outcomes, weights, mix)
        ]
        summary = self._summary() | {"Rows in this document": f"{values.n_rows:,}"}
        summary["Changes since the fit"] = ". ".join(self._changes_) or "None"
        card_title, card = self._card()
        page = render(
            outcomes,
            by_term,
            title=title or f"Model document: {type(self).__name__}",
            summary={"Model": f"{type(self).__name__}, skfeatnn {version('skfeatnn')}"}
            | summary,
            columns=described_columns(self._schema_, values, weights),
            settings={
                name: repr(value)
                for name, value in self.get_params().items()
                if value is not None
            },
            card_title=card_title,
            card=card,
            unit="points" if breakdown.has_points else "effect on the score",
            ranked_by="the probability of their predicted class"
            if len(shown) > 1
            else "their prediction",
            stability=self._stability(values, weights).reset_index(),
            groups=by_group,
        )
        return page.encode("ascii", "xmlcharrefreplace").decode()
