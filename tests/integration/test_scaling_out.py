import joblib
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info, threadpool_limits

from skfeatnn import FeatNNClassifier
from skfeatnn._jit import single_threaded_blas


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


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
@pytest.mark.slow
def test_two_jobs_equal_one(loans, backend):
    with joblib.parallel_config(backend):
        assert_array_equal(results(*loans, 2), results(*loans, 1))


@pytest.mark.slow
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


def test_overlapping_threads_leave_the_blas_limit_as_they_found_it():
    def limits():
        return {p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"}

    with threadpool_limits(2, user_api="blas"):
        assert limits() == {2}
        # The first to enter is the first to leave, as can happen on two threads.
        first, second = single_threaded_blas(), single_threaded_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert limits() == {1}
        second.__exit__(None, None, None)
        assert limits() == {2}


def test_fits_on_threads_leave_the_blas_limit_as_they_found_it(loans):
    with threadpool_limits(2, user_api="blas"), joblib.parallel_config("threading"):
        before = [pool["num_threads"] for pool in threadpool_info()]
        FeatNNClassifier(n_jobs=2, random_state=0).fit(*loans)
        assert [pool["num_threads"] for pool in threadpool_info()] == before
