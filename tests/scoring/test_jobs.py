"""Folds and resamples through joblib."""

import warnings

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from roughcut import RoughcutWarning
from roughcut.kernels.workers import serial_blas
from roughcut.scoring.jobs import run_jobs


def test_only_foreign_warnings_get_out_even_while_the_filters_are_empty():
    def task():
        warnings.resetwarnings()  # as another thread's task does
        warnings.warn("ours", RoughcutWarning, stacklevel=1)
        warnings.warn("theirs", FutureWarning, stacklevel=1)

    with pytest.warns(FutureWarning) as caught:
        run_jobs("Testing", task, [()], None)
    assert [str(x.message) for x in caught] == ["theirs"]


def test_blas_is_held_to_one_thread_in_threaded_jobs_and_let_go_after():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def numpy_threads():
        with serial_blas():
            return min(blas_threads())

    with threadpool_limits(2, "blas"):
        assert run_jobs("Testing", numpy_threads, [()] * 4, 2, prefer="threads") == [1] * 4
        assert blas_threads() == {2}
