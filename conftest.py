"""Settings for the tests, and for the examples in docstrings and docs."""

import matplotlib
import matplotlib.pyplot as plt
import pandas as pd
import pytest
import sklearn.ensemble  # noqa: F401
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

matplotlib.use("Agg")
# Two test workers that each start a pool of threads only slow each other down.
threadpool_limits(1)
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pd.option_context("display.width", 120, "display.max_columns", 20):
        yield
    plt.close("all")
