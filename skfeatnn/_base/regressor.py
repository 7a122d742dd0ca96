"""What every regressor makes of its raw scores."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from skfeatnn._base import checks
from skfeatnn._input.values import Floats
from skfeatnn._target.deviance import FAMILIES
from skfeatnn._target.losses import Loss


class Regressor(RegressorMixin):
    """Gives predictions from a subclass's `_scores`, through its `_loss`."""

    if TYPE_CHECKING:
        loss: str

        @property
        def _loss(self) -> Loss: ...

        def _scores(self, X: Any) -> Floats: ...

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Return the expected target.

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
        scores = self._scores(X)
        predictions = self._loss.inverse_link(scores)
        return predictions[:, 0] if predictions.shape[1] == 1 else predictions

    def _checked_loss(self) -> str:
        checks.check_option(self, "loss", list(FAMILIES))
        return self.loss

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss != "squared_error"
        return tags
