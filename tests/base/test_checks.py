import numpy as np
import pytest

import skfeatnn

ESTIMATORS = [
    kind for name in skfeatnn.__all__ if hasattr(kind := getattr(skfeatnn, name), "fit")
]
PARAMETERS = [(kind, name) for kind in ESTIMATORS for name in kind().get_params()]


@pytest.mark.parametrize("value", ["nonsense", np.nan, -2.5])
@pytest.mark.parametrize(("kind", "name"), PARAMETERS)
def test_every_bad_parameter_is_named(kind, name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        kind(**{name: value}).fit(np.eye(4), [0, 1, 0, 1])
