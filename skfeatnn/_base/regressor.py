"""What every regressor makes of its raw scores."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from skfeatnn._base import checks
from skfeatnn._input.values import Floats
from skfeatnn._target.deviance import FAMILIES, Deviance
from skfeatnn._target.losses import Loss


class Regressor(RegressorMixin):
    """Gives predictions from a subclass's `_scores`, through its `_loss`."""

    if TYPE_CHECKING:
        loss: str
        power: float
        quantile: float

        @property
        def _loss(self) -> Loss: ...

        def _scores(self, X: Any) -> Floats: ...

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Return the expected target, or its quantile.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows like those given to `fit`. A table model also takes one dict, or a
            list of them.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
            Predictions, in the units of y.
        """
        predictions = self._predictions(X)
        return predictions[:, 0] if predictions.shape[1] == 1 else predictions

    def _predictions(self, X: Any) -> Floats:
        scores = self._scores(X)
        return self._loss.inverse_link(scores)

    def _checked_loss(self) -> Deviance:
        checks.check_option(self, "loss", list(FAMILIES))
        checks.check_real(self, "power", 1, 2, closed="both")
        checks.check_real(self, "quantile", 0, 1, closed="neither")
        parameter = {"tweedie": self.power, "quantile": self.quantile}.get(self.loss, 0)
        return Deviance(self.loss, 1, parameter=float(parameter))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss not in ("squared_error", "quantile")
        return tags
