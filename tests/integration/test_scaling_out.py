import joblib
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info

from skfeatnn import FeatNNClassifier


def results(X, y, n_jobs):
    model = FeatNNClassifier(n_members=3, n_jobs=n_jobs, random_state=0)
    search = GridSearchCV(
        FeatNNClassifier(n_members=1, random_state=0),
        {"construct": [False, True]},
        cv=2,
        scoring="neg_log_loss",
        n_jobs=n_jobs,
        refit=False,
    )
    return [
        *model.fit(X, y).predict_proba(X)[:, 0],
        *model.feature_importances_,
        *search.fit(X, y).cv_results_["mean_test_score"],
    ]


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_two_jobs_equal_one(loans, backend):
    with joblib.parallel_config(backend):
        assert_array_equal(results(*loans, 2), results(*loans, 1))


def test_a_dask_cluster_equals_a_serial_run(loans):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    )
    with cluster, Client(cluster) as client, joblib.parallel_config("dask"):
        spread = results(*loans, -1)
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert min(executed.values()) > 0
    assert_array_equal(spread, results(*loans, 1))


def test_threads_leave_the_blas_limit_as_they_found_it(loans):
    before = [pool["num_threads"] for pool in threadpool_info()]
    with joblib.parallel_config("threading"):
        FeatNNClassifier(n_jobs=2, random_state=0).fit(*loans)
    assert [pool["num_threads"] for pool in threadpool_info()] == before
