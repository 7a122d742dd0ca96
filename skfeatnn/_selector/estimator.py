"""The InfoGainSelector estimator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skfeatnn._base import checks
from skfeatnn._base.fitting import all_or_nothing
from skfeatnn._base.table_estimator import TableEstimator
from skfeatnn._binning.cuts import MAX_BINS, STRATEGIES, Binning
from skfeatnn._binning.given_cuts import cuts_by_column, read_cuts
from skfeatnn._export.onnx_graph import Columns, Graph
from skfeatnn._input import settings
from skfeatnn._input.frames import as_frame
from skfeatnn._input.schema import Schema
from skfeatnn._input.singles import threshold_for
from skfeatnn._input.table import Table
from skfeatnn._selector import conditional
from skfeatnn._selector.bin_table import bin_table
from skfeatnn._selector.choice import choose, textbook
from skfeatnn._selector.relevance import relevant_columns
from skfeatnn._selector.scoring import score_columns
from skfeatnn._storage.registry import public_estimator
from skfeatnn._target.quantity import read_any_target
from skfeatnn._target.training_set import read_training_set
from skfeatnn._target.weights import read_weights


@public_estimator
class InfoGainSelector(SelectorMixin, TableEstimator):
    """Keep the columns of a raw table that carry information about the class.

    Each column gets one score, whatever its type, and gaps count as a value of their
    own. A frame goes out as a frame, and a categorical column stays one. At least one
    column is always kept.

    Parameters
    ----------
    criterion : {"gain_ratio", "gain", "symmetric_uncertainty"}, default="gain_ratio"
        The measure that ranks the columns.
    threshold : "auto", "significant", "mean" or float, default="auto"
        "auto" drops a column only on good evidence that it adds nothing, alone or with
        others. "significant" keeps just those that beat chance alone, at the 2.5%
        level. "mean" (the rule of O'Dea, Griffith and O'Riordan) and a number keep
        those whose textbook score is above it, with no correction for chance.
    k : int or "all", optional
        Keep this many columns, ranked by their margin over chance. Overrides
        `threshold`. Columns in `always_keep` count towards it.
    conditional : bool, default=False
        Choose columns one at a time, by what each adds to those already chosen. This
        skips copies, and finds columns that matter only beside a chosen one. It needs
        `k` or ``threshold="auto"``.
    always_keep : list of columns, optional
        Columns that are kept whatever their score.
    strategy : {"mdl", "quantile", "uniform"}, default="mdl"
        How numbers and dates are cut into bins for scoring.
    n_bins : int, default=8
        Most bins under "quantile" and "uniform".
    cuts : dict of column to list, optional
        Rising cuts that override the strategy.
    categorical_features : list of columns, bool mask, "all" or "from_dtype", optional
        Columns whose numbers are labels, besides those with a categorical dtype.
    target_type : {"auto", "continuous", "binary", "multiclass"}, default="auto"
        As in TargetEncoder. A continuous y is read in quantile bins. "auto" takes whole
        numbers as continuous if there are over 20, or over 100 that count from 0 or 1.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Each column's score alone: the part of the criterion that chance cannot
        explain, or under "mean" or a number the textbook's. "auto" can keep a 0.
    threshold_ : float
        The score that a column had to pass, or under `k` the lowest that was kept.
    gains_ : ndarray of shape (n_features,)
        Textbook information gains, in bits.
    gain_ratios_ : ndarray of shape (n_features,)
        Textbook gain ratios.
    cuts_ : dict of column to ndarray
        The cuts of each number or date, by name, or by position if X had no names.
    n_features_in_ : int
        Number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame.

    Examples
    --------
    >>> from skfeatnn import InfoGainSelector
    >>> from skfeatnn.datasets import load_german_credit
    >>> X, y = load_german_credit(return_X_y=True)
    >>> InfoGainSelector(k=2).fit_transform(X, y).columns.tolist()
    ['checking_status', 'duration']
    """

    scores_: NDArray[np.float64]
    threshold_: float
    gains_: NDArray[np.float64]
    gain_ratios_: NDArray[np.float64]
    cuts_: dict[str | int, NDArray[Any]]
    _support_: NDArray[np.bool_]
    _schema_: Schema
    _categorical_: list[int]

    def __init__(
        self,
        *,
        criterion: str = "gain_ratio",
        threshold: float | str = "auto",
        k: int | str | None = None,
        conditional: bool = False,
        always_keep: Sequence[Any] | None = None,
        strategy: str = "mdl",
        n_bins: int = 8,
        cuts: Mapping[Any, Sequence[Any]] | None = None,
        categorical_features: Any = None,
        target_type: str = "auto",
    ) -> None:
        self.criterion = criterion
        self.threshold = threshold
        self.k = k
        self.conditional = conditional
        self.always_keep = always_keep
        self.strategy = strategy
        self.n_bins = n_bins
        self.cuts = cuts
        self.categorical_features = categorical_features
        self.target_type = target_type

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Score the columns and choose among them.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A raw table.
        y : array-like of shape (n_samples,)
            Class labels, or numbers.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs. Only counts add evidence: see :doc:`input`.

        Returns
        -------
        self
            The fitted selector.
        """
        self._check_parameters()
        table, target = self._open_labelled(X, y, sample_weight, self.target_type)
        if self.conditional:
            conditional.check_size(table.n_rows, table.n_columns)
        forced = sorted(
            settings.listed_positions(table, self.always_keep, "always_keep")
        )
        data = read_training_set(
            table, target, categorical_features=self.categorical_features
        )
        cuts = read_cuts(table, data.schema.columns, self.cuts)
        scores = score_columns(data, Binning(self.strategy, self.n_bins), cuts)
        k: Any = len(scores) if self.k == "all" else self.k
        k = k and min(int(k), len(scores))
        if self.conditional:
            choice = conditional.choose_conditionally(
                data.values, data.target, scores, self.criterion, forced, k
            )
        else:
            choice = choose(scores, self.criterion, self.threshold, k, forced)
            if k is None and self.threshold == "auto":
                choice.kept.extend(relevant_columns(data, scores, choice.margins))

        self._schema_ = data.schema.without_levels()
        self._support_ = np.isin(np.arange(table.n_columns), choice.kept)
        declared = settings.listed_positions(
            table, self.categorical_features, "categorical_features", warns=False
        )
        kept = np.flatnonzero(self._support_).tolist()
        self._categorical_ = [index for index, p in enumerate(kept) if p in declared]
        self.scores_ = choice.margins.clip(0)
        lowest_kept = float(self.scores_[self._support_].min())
        self.threshold_ = choice.threshold if k is None else lowest_kept
        self.gains_ = textbook(scores, "gain")
        self.gain_ratios_ = textbook(scores, "gain_ratio")
        self.cuts_ = cuts_by_column(table, [(s.column, s.cuts) for s in scores])
        return self

    def _check_parameters(self) -> None:
        criteria = ("gain_ratio", "gain", "symmetric_uncertainty")
        checks.check_option(self, "criterion", criteria)
        checks.check_real(self, "threshold", 0, also=["auto", "significant", "mean"])
        checks.check_integer(self, "k", 1, also=[None, "all"])
        checks.check_flags(self, "conditional")
        checks.check_option(self, "strategy", STRATEGIES)
        checks.check_integer(self, "n_bins", 2, MAX_BINS)
        if (
            self.conditional
            and self.k is None
            and self.threshold not in ("auto", "significant")
        ):
            raise ValueError("conditional=True needs `k`, or threshold='auto'.")

    def transform(self, X: Any) -> Any:
        """Return the chosen columns, with their values unchanged.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            A table with the columns seen in `fit`.

        Returns
        -------
        data frame, ndarray or sparse matrix of shape (n_samples, n_selected)
            A frame of the same library for a frame, and sparse for sparse. Columns in
            `categorical_features` get a categorical dtype, so that the next step knows
            them. An array that has any becomes a pandas frame.
        """
        table = self._open_fitted(X)
        self._schema_.check(table)
        chosen = table.select(self.get_support(indices=True))
        output = getattr(self, "_sklearn_output_config", {}).get("transform")
        output = output or get_config()["transform_output"]
        library = None if output == "default" else output
        # scikit-learn's own conversion between libraries would lose the dtypes.
        if chosen.is_sparse or not (
            self._categorical_ or (library and chosen.is_frame)
        ):
            return chosen.native
        frame = as_frame(chosen, library, self._categorical_)
        if isinstance(frame, pd.DataFrame) and isinstance(X, pd.DataFrame):
            frame.index = X.index
        return frame

    def _onnx_transform(self, graph: Graph, columns: Columns) -> Columns:
        return columns.select(self.get_support(indices=True).tolist())

    def inverse_transform(self, X: Any) -> Any:
        """Put the columns back in their places, with zeros for the dropped ones.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_selected)
            The output of `transform`.

        Returns
        -------
        ndarray or sparse matrix of shape (n_samples, n_features)
            The widened table.
        """
        table, support = Table(X), self.get_support()
        if table.is_sparse:
            return super().inverse_transform(X)
        if table.n_columns != support.sum():
            raise ValueError(
                f"X has {table.n_columns} columns, but {support.sum()} were selected."
            )
        # The inherited method refuses gaps and text.
        values = np.asarray(table.native)
        dtype = values.dtype if values.dtype.kind in "biuf" else object
        widened = np.zeros((table.n_rows, len(support)), dtype=dtype)
        widened[:, support] = values
        return widened

    def bin_table(
        self, X: Any, y: Any, sample_weight: Any = None, *, event_label: Any = None
    ) -> pd.DataFrame:
        """Count rows in the bins that the columns were scored by.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            The training table, or another with the same columns.
        y : array-like of shape (n_samples,)
            Class labels, or numbers.
        sample_weight : array-like of shape (n_samples,), optional
            What each row weighs.
        event_label : label, optional
            The class whose rate is given. The default is ScorecardClassifier's.

        Returns
        -------
        pandas.DataFrame
            For each bin or level that has rows: `feature`, `condition`, `count`,
            `event_rate`, weight of evidence `woe`, and its part of the column's
            `information_value`. With more than two classes, a rate for each, and with a
            continuous target its `mean`.

        Examples
        --------
        >>> from skfeatnn import InfoGainSelector
        >>> from skfeatnn.datasets import load_german_credit
        >>> X, y = load_german_credit(return_X_y=True)
        >>> bins = InfoGainSelector().fit(X, y).bin_table(X, y)
        >>> bins[bins.feature == "duration"].event_rate.round(2).tolist()
        [0.21, 0.37]
        """
        table = self._open_fitted(X)
        self._schema_.check(table)
        weights = read_weights(sample_weight, table.n_rows)
        table = table.with_weight(weights)
        target = read_any_target(y, weights, self.target_type)
        labels = [column.kind == "unordered" for column in self._schema_.columns]
        data = read_training_set(
            table, target, needs_evidence=False, categorical_features=np.array(labels)
        )
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        cuts = {
            column.position: np.array(
                [
                    *map(
                        threshold_for,
                        column.to_numbers(list(self.cuts_[name])).tolist(),
                    )
                ]
            )
            for name, column in zip(names, data.schema.columns, strict=True)
            if name in self.cuts_ and column.kind != "empty"
        }
        return bin_table(data, cuts, event_label)

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self._support_.copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
