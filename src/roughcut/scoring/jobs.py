"""Runs folds and resamples through joblib."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any

lazy from joblib import effective_n_jobs
lazy from sklearn.utils.parallel import Parallel, delayed

from roughcut.errors import InputError, RoughcutWarning
from roughcut.kernels.workers import serial_blas
from roughcut.progress import advance, listening

_FILTERS_LOST = "`sklearn.utils.parallel.delayed` should be used with"


def run_jobs[Result](
    stage: str,
    function: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    prefer: str | None = None,
) -> list[Result]:
    """Call ``function(*task)`` for each task on joblib's active back end, keeping their order.

    The fits inside neither warn nor show progress of their own.
    """

    if n_jobs == 0:
        raise InputError("n_jobs must be None or a whole number other than 0, not 0.")

    def calls() -> Iterator[Any]:
        for done, task in enumerate(tasks):
            advance(stage, done, len(tasks))
            yield delayed(_quietly)(function, *task)

    # Fits on other threads could not hold BLAS back themselves.
    blas = serial_blas() if effective_n_jobs(n_jobs) > 1 else nullcontext()
    with warnings.catch_warnings(record=True) as caught, blas:
        warnings.simplefilter("ignore", RoughcutWarning)
        warnings.filterwarnings("ignore", _FILTERS_LOST)
        results = Parallel(n_jobs, prefer=prefer)(calls())
    # scikit-learn empties the filters for a moment in each task, which other threads then see.
    for x in caught:
        if x.category is not RoughcutWarning and not str(x.message).startswith(_FILTERS_LOST):
            warnings.warn_explicit(x.message, x.category, x.filename, x.lineno)
    return results


def _quietly[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    with listening(lambda *_: None):
        return function(*arguments)
