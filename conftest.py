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
    max_examples=12,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=40)


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pd.option_context("display.width", 120, "display.max_columns", 20):
        yield
    plt.close("all")


def pytest_addoption(parser):
    parser.addoption(
        "--thorough",
        action="store_true",
        help="add the slow tests, more examples, and FeatNN at its default effort",
    )


def pytest_configure(config):
    settings.load_profile("thorough" if config.getoption("thorough") else "seeded")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("thorough"):
        slow = [item for item in items if item.get_closest_marker("slow")]
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)


@pytest.fixture(scope="session")
def at_effort(request):
    """Return a function that sets a FeatNN's effort for this run, and passes others."""
    effort = "normal" if request.config.getoption("thorough") else "quick"
    return lambda model: (
        model.set_params(effort=effort) if hasattr(model, "effort") else model
    )
