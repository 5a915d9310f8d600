import weakref
from threading import Barrier, get_ident

import numpy as np
import pytest

from roughcut.kernels.workers import Workers

MUCH = 1e9


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
def test_maps_within_maps_finish_and_keep_their_order(n_jobs):
    with Workers(n_jobs) as workers:

        def nested(path):
            if len(path) == 3:
                return path
            return workers.map(nested, [path + digit for digit in "0123"], MUCH)

        found = nested("")
    assert found == [[[a + b + c for c in "0123"] for b in "0123"] for a in "0123"]


def test_a_thread_that_falls_idle_helps_with_an_inner_map():
    both = Barrier(2, timeout=60)
    with Workers(2) as workers:
        caller = get_ident()

        def outer(_):
            both.wait()
            if get_ident() == caller:
                return workers.map(lambda _: both.wait(), range(2), MUCH)
            return []

        assert sorted(max(workers.map(outer, range(2), MUCH))) == [0, 1]


def test_an_inner_map_that_got_no_help_keeps_nothing_alive():
    both = Barrier(2, timeout=60)
    with Workers(2) as workers:

        def outer(_):
            both.wait()
            results = [weakref.ref(x) for x in workers.map(np.zeros, [1, 2], MUCH)]
            alive = [x() is not None for x in results]
            both.wait()
            return alive

        assert workers.map(outer, range(2), MUCH) == [[False, False]] * 2


def test_an_error_in_an_inner_task_reaches_the_caller():
    with Workers(2) as workers, pytest.raises(ZeroDivisionError):
        workers.map(lambda n: workers.map(lambda x: 1 / x, [1, n], MUCH), [1, 0, 2], MUCH)
