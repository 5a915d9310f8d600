"""How much a selection owes to the luck of the rows."""

from typing import Any

import numpy as np

from roughcut.arrays import Array, Flags, Integers
from roughcut.comparison.refit import Data, check_selector
from roughcut.docstrings import documented
from roughcut.errors import InputError, check_between, check_count, warn
from roughcut.methods.recipes import spell
from roughcut.prepare.sample import seed_of, take_excerpt
from roughcut.report.groups import shared_information
from roughcut.results.comparison import Stability
from roughcut.scoring.jobs import run_jobs
from roughcut.sources.frames import library_of
from roughcut.table.schema import Name
from roughcut.table.table import MemoryTable

# Past this width, only the columns that were ever chosen are grouped.
_MOST_GROUPED = 1000
# About what the quartiles of two normal columns with a correlation of 0.8 share. A looser bond
# would make any selection from a correlated table look stable.
_LEAST_SHARED, _N_BINS = 0.15, 4


@documented
def stability(
    selector: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    n_resamples: int = 20,
    share: float = 0.632,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> Stability:
    """Count how often each column, and each group of like columns, is chosen over resamples.

    Twins that take turns are unstable one by one, but stable as a group. A group gathers the
    columns that have 15% of their joint entropy in common with its most chosen one.

    Parameters
    ----------
    selector : selector
        Ours or any of scikit-learn's kind. It is cloned, and left as it is.
    y : array-like or str, optional
        The target, or its name in ``X``.
    groups : array-like or str, optional
        Rows of one patient or device, which are drawn together; ``False`` for independent rows.
    time, sample_weight : array-like or str, optional
        Like ``groups`` they go to the selector, also inside a Pipeline or ``StandInSelector``.
    n_resamples : int, default=20
        How many times the selector is fitted.
    share : float, default=0.632
        The share of each class that a resample holds: as many different rows as a bootstrap
        sample, without the repeats that mislead a selector.
    n_jobs : int, optional
        Resamples to run at once; None leaves it to ``joblib.parallel_config``.

    Returns
    -------
    Stability
        With ``index``, ``group_index``, ``frequency``, ``group_frequency`` and ``to_frame()``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.feature_selection import SelectKBest
    >>> found = stability(SelectKBest(k=2), *load_iris(return_X_y=True))
    >>> found.index, found.frequency
    (1.0, {0: 0.0, 1: 0.0, 2: 1.0, 3: 1.0})
    """
    check_selector(selector)
    check_count("n_resamples", n_resamples, 2)
    check_between("share", share, 0.05, 0.95)
    settings = selector.get_params()
    reading = {x: settings[x] for x in ("task", "categorical", "missing_values") if x in settings}
    row_data = {"groups": groups, "time": time, "sample_weight": sample_weight}
    data = Data.read(X, y, row_data, **reading)
    table = data.table
    for name in data.not_taken(selector):
        refusal = f"{name} cannot be passed on to {spell(selector)}"
        if name == "sample_weight":
            raise InputError(f"{refusal}; leave it out.")
        warn(f"{refusal}, and can only shape the resamples.")
    subsets = data.units.resamples(n_resamples, share, seed_of(random_state))
    tasks = [(selector, rows) for rows in subsets]
    chosen = np.zeros((n_resamples, table.n_columns), bool)
    for flags, choice in zip(
        chosen, run_jobs("Resampling", data.choose, tasks, n_jobs), strict=True
    ):
        flags[choice.columns] = True
    frequency = chosen.mean(axis=0)
    order = table.schema.tie_order
    grouped = order[np.argsort(-frequency[order], kind="stable")]
    if grouped.size > _MOST_GROUPED:
        grouped = grouped[: min(np.count_nonzero(frequency), _MOST_GROUPED)]
    labels = _label_twins(take_excerpt(table) or table, grouped)
    by_group = np.zeros((n_resamples, labels.max() + 1), bool)
    resamples, columns = np.nonzero(chosen)
    by_group[resamples, labels[columns]] = True

    def by_name(figures: Array) -> dict[Name, Any]:
        return dict(zip(table.schema.names, figures.tolist(), strict=True))

    return Stability(
        nogueira_index(chosen),
        nogueira_index(by_group),
        float(chosen.sum(axis=1).mean()),
        n_resamples,
        by_name(frequency),
        by_name(by_group.mean(axis=0)[labels]),
        by_name(labels),
        library_of(X),
    )


def nogueira_index(chosen: Flags) -> float | None:
    """Return 1 less the columns' mean variance, over that of as many chosen at random.

    ``chosen`` is resamples x columns (Nogueira, Sechidis and Brown, JMLR 18, 2018). The index is
    undefined if nothing or everything was always chosen.
    """
    share = chosen.mean()
    if share in (0, 1):
        return None
    return float(1 - chosen.var(axis=0, ddof=1).mean() / (share * (1 - share)))


def _label_twins(table: MemoryTable, columns: Integers) -> Integers:
    """Let each of ``columns`` in turn join the closest earlier leader, or lead a group itself."""
    leaders = np.arange(table.n_columns)
    if columns.size > 1:
        shared = shared_information(table, columns.tolist(), _N_BINS)
        leading = [0]
        for place in range(1, columns.size):
            closest = leading[np.argmax(shared[place, leading])]
            if shared[place, closest] >= _LEAST_SHARED:
                leaders[columns[place]] = columns[closest]
            else:
                leading.append(place)
    return np.unique(leaders, return_inverse=True)[1]
