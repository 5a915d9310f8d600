"""The threads of one fit.

Kernels release the GIL, so plain threads run them in parallel. Numba's own ``parallel=True``
is avoided: it kills forked children (OpenMP) or aborts under Python threads (workqueue).
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, cached_property, partial
from numbers import Integral
from threading import Lock
from typing import Any, Self

from threadpoolctl import ThreadpoolController
lazy from joblib import cpu_count

from roughcut.errors import InputError
from roughcut.progress import advance

# Below this many simple operations, waking a thread costs more than it saves.
_LEAST_PARALLEL_WORK = 400_000


class Workers:
    """A thread pool that starts on first need and ends with its ``with`` block.

    Callers cut their work without regard to the number of threads and merge in task order,
    so ``n_jobs`` never changes a result.
    """

    def __init__(self, n_jobs: int | None = 1) -> None:
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise InputError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
        self._n_jobs = n_jobs
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = None
        self.n_threads = 1

    @cached_property
    def n_threads(self) -> int:
        """Return ``n_jobs`` as a count: None is all allowed cores, -2 all but one."""
        if self._n_jobs is not None and self._n_jobs > 0:
            return int(self._n_jobs)
        return max(1, _allowed_cores() + 1 + (self._n_jobs or -1))

    def map[Task, Result](
        self, function: Callable[[Task], Result], tasks: Iterable[Task], work: float
    ) -> list[Result]:
        """Apply a function to each task, keeping their order.

        ``work`` is a rough count of the simple operations in all tasks. A call from inside a
        task gets the help of threads that fall idle. Short tasks keep Ctrl-C prompt.
        """
        todo = list(tasks)
        if len(todo) < 2 or work < _LEAST_PARALLEL_WORK or self.n_threads < 2:
            return [function(task) for task in todo]
        self._pool = self._pool or ThreadPoolExecutor(self.n_threads - 1, "roughcut")
        results: list[Any] = [None] * len(todo)

        def work_on(index: int) -> None:
            results[index] = function(todo[index])

        # A cancelled call stays in the pool's queue, so it may hold nothing but this emptied list.
        waiting = [partial(work_on, index) for index in reversed(range(len(todo)))]
        n_others = min(self.n_threads, len(todo)) - 1
        others = [self._pool.submit(_drain, waiting) for _ in range(n_others)]
        _drain(waiting)
        for other in others:
            if not other.cancel():  # only threads at work are waited for, so none waits forever
                other.result()
        return results

    def in_waves[Task, Result](
        self,
        stage: str,
        function: Callable[[Task], Result],
        tasks: Sequence[Task],
        work: float,
        size: int,
    ) -> Iterator[Result]:
        """Do ``map`` on ``size`` tasks at a time, and report progress before each wave."""
        for wave in spans(len(tasks), size):
            advance(stage, wave.start, len(tasks))
            yield from self.map(function, tasks[wave], work)


def spans(total: int, size: int) -> list[slice]:
    """Cut ``range(total)`` into slices of at most ``size``."""
    size = max(1, size)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def _drain(waiting: list[partial[None]]) -> None:
    try:
        while call := _pop(waiting):
            call()
    finally:
        waiting.clear()  # after an error or Ctrl-C, the other threads stop too


def _pop(waiting: list[partial[None]]) -> partial[None] | None:
    try:
        return waiting.pop()
    except IndexError:
        return None


@cache
def _native_pools() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _cores() -> int:

    return cpu_count()


def _allowed_cores() -> int:
    limits = [pool["num_threads"] for pool in _native_pools().select(user_api="openmp").info()]
    # joblib passes a worker process its share of the cores in this variable.
    share = os.environ.get("OMP_NUM_THREADS", "")
    if share.isdigit():
        limits.append(int(share))
    return max(1, min([_cores(), *limits]))


_blas_held = Lock()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread: its idle threads spin, and its sums depend on their number.

    The limit is process-wide, so overlapping fits share the first one's. That one also lifts it:
    threadpoolctl lets only one living thread move it, and ignores the others.
    """
    if not _blas_held.acquire(blocking=False):
        yield
        return
    try:
        with _native_pools().select(user_api="blas").limit(limits=1):
            yield
    finally:
        _blas_held.release()
