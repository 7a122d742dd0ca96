"""What every classifier makes of its raw scores."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from skfeatnn._input.values import Floats
from skfeatnn._target.losses import LogLoss

_TINY = np.finfo(np.float64).tiny


class Classifier(ClassifierMixin):
    """Gives labels, probabilities and log-odds, from a subclass's `_scores`."""

    classes_: NDArray[Any]

    if TYPE_CHECKING:

        def _scores(self, X: Any) -> Floats:
            """Return raw scores, of shape (n_rows, n_scores)."""

    @property
    def _loss(self) -> LogLoss:
        return LogLoss(len(self.classes_))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the likeliest class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows like those given to `fit`. A table model also takes one dict, or a
            list of them.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each class's probability.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Probabilities, in the order of `classes_`.
        """
        scores = self._scores(X)
        return np.maximum(self._loss.inverse_link(scores), _TINY)

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the logarithm of each class's probability.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Finite values, as no probability is ever 0.
        """
        scores = self._scores(X)
        return np.maximum(self._log_probabilities(scores), np.log(_TINY))

    def _log_probabilities(self, scores: Floats) -> Floats:
        return self._loss.log_probabilities(scores)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return the log-odds.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, the log-odds of ``classes_[1]``. With more, a score for
            each class, whose differences are log-odds.
        """
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores
