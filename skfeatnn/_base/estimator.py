"""The base of every estimator, which gives it its stored form."""

from __future__ import annotations

from typing import Any, Self

from sklearn.base import BaseEstimator

from skfeatnn._storage import document


class Estimator(BaseEstimator):
    """An estimator that is pickled, and written as JSON, as a versioned document.

    A subclass annotates each fitted attribute, as loading JSON checks them.
    """

    n_features_in_: int

    def to_json(self) -> str:
        """Return the parameters and the fitted model as JSON.

        :func:`skfeatnn.from_json` reads it back, in this version or any later one.
        Callbacks and metadata requests are left out.

        Returns
        -------
        str
            Strict JSON.

        Examples
        --------
        >>> from skfeatnn import ThermometerEncoder, from_json
        >>> from_json(ThermometerEncoder(n_bins=4).to_json())
        ThermometerEncoder(n_bins=4)
        """
        return document.to_json(self)

    def __getstate__(self) -> dict[str, Any]:
        return document.pickle_state(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        document.load_state(self, state)

    def __copy__(self) -> Self:
        # Callbacks take a copy at every step, which must not write a document.
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__)
        return copy
