"""Crisp rough-set reducts."""

from dataclasses import replace
from typing import Any, Self

from roughcut.arrays import Integers
from roughcut.docstrings import documented
from roughcut.errors import InputError, check_between, check_choice, list_some
from roughcut.measures.blocks import check_precision
from roughcut.methods.evidence import binned_target_notes
from roughcut.methods.rough.inputs import binned_decision_table, exact_decision_table
from roughcut.methods.rough.reduct_search import MEASURES, ReductSearch
from roughcut.methods.rough.standing import RoughSelector
from roughcut.methods.rough.stopping import (
    WhileSignificant,
    jointly_significant,
    reduct_verdicts,
    too_few_rows,
)
from roughcut.methods.search import Outcome, Path, Problem, search_forward
from roughcut.prepare.bins import STRATEGIES, class_codes, fit_bins
from roughcut.prepare.counting.coded import CodedTable
from roughcut.prepare.counting.counts import code_rows
from roughcut.results.selection import Reason
from roughcut.table.schema import Name
from roughcut.table.table import MemoryTable, all_rows

_SCORE_NAMES = {
    "entropy": "share of entropy removed",
    "gini": "share of impurity removed",
    "positive_region": "dependency",
    "relative_dependency": "relative dependency",
}
_NOTHING_PURE = (
    "Some columns are informative, but even all together they settle no row's class, "
    "which is all that this measure sees. Use measure='entropy'."
)


@documented
class ReductSelector(RoughSelector):
    """Choose few columns that tell the classes apart as well as all columns do.

    Rows that agree on the kept columns form blocks. The search adds the column that leaves the
    classes least mixed within them, then drops every column that later ones made needless.
    See ``docs/methods/rough.md``.

    Parameters
    ----------
    measure : {"entropy", "gini", "positive_region", "relative_dependency"}, default="entropy"
        ``"positive_region"`` is QuickReduct.
    stop : {"chance", "full"}, default="chance"
        ``"full"`` runs to an exact reduct. ``"chance"`` takes only columns, or pairs, that are
        significant, which mostly gives an approximate one.
    precision : float, default=1.0
        Above 0.5. A block counts as settled if this share of its rows has one class.
    tolerance : float, default=0.0
        The share, from 0 to 1, of what all columns achieve that the reduct may give up.
    search : {"greedy", "exact"}, default="greedy"
        ``"exact"`` finds a smallest reduct, whatever ``stop`` says, and refuses a table on which
        that would take too long.
    supervised : bool, default=True
        If False, take no target and keep the rows as distinguishable as all columns do.
    binning : {"frequency", "width", "mdl", None}, default="frequency"
        With None, every distinct number is a category.
    n_bins : int, optional
        By default 3 to 10, growing with the rows; columns of up to 10 values keep them.
    screen : bool, default=True
        Set identifiers, free text and copies aside, and settle ties by name.
    n_features : int, optional
        How many columns to keep; these are not pruned. By default ``stop`` decides.

    Attributes
    ----------
    selected_ : list
        The kept columns in the order they were chosen.
    core_ : list
        The usable columns that every exact reduct holds.
    dependency_, full_dependency_ : float
        The dependency of the kept columns, and of all usable ones.
    result_ : Selection
        Verdicts, cut points, notes and warnings.

    Examples
    --------
    >>> X = [[0, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1], [0, 0, 0]]
    >>> reduct = ReductSelector.as_published().fit(X, [0, 1, 1, 0, 0])
    >>> reduct.selected_, reduct.core_
    ([0, 1], [0, 1])
    """

    def __init__(
        self,
        measure: str = "entropy",
        *,
        stop: str = "chance",
        precision: float = 1.0,
        tolerance: float = 0.0,
        search: str = "greedy",
        supervised: bool = True,
        binning: str | None = "frequency",
        n_bins: int | None = None,
        n_features: int | None = None,
        min_features: int = 0,
        screen: bool = True,
        keep: Any = None,
        exclude: Any = None,
        categorical: Any = None,
        missing_values: Any = None,
        task: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.measure = measure
        self.stop = stop
        self.precision = precision
        self.tolerance = tolerance
        self.search = search
        self.supervised = supervised
        self.binning = binning
        self.n_bins = n_bins
        self.n_features = n_features
        self.min_features = min_features
        self.screen = screen
        self.keep = keep
        self.exclude = exclude
        self.categorical = categorical
        self.missing_values = missing_values
        self.task = task
        self.n_jobs = n_jobs

    @classmethod
    def as_published(cls, measure: str = "positive_region", **options: Any) -> Self:
        """Return the search for an exact reduct of the values as they are.

        Parameters
        ----------
        measure : str, default="positive_region"
            What the reduct must preserve.
        **options
            Any other parameter of the class.

        Returns
        -------
        ReductSelector
            Not yet fitted.
        """
        binning = None if options.get("n_bins") is None else "frequency"
        paper: dict[str, Any] = {"stop": "full", "binning": binning, "screen": False}
        return cls(measure, **paper | options)

    @property
    def core_(self) -> list[Name]:
        """Name the usable columns that every exact reduct holds."""
        result = self._fitted("result_")
        return [result.schema.names[column] for column in result.details.get("core", [])]

    @property
    def _supervised(self) -> bool:  # type: ignore[override]
        return bool(self.supervised)

    @property
    def _tests_counts(self) -> bool:
        return self.stop == "chance" and self.search == "greedy" and self.supervised

    def _select(self, problem: Problem) -> Outcome:
        table, columns = all_rows(problem.table), problem.columns
        testing = self._tests_counts
        warnings = too_few_rows(problem) if testing else []
        notes = binned_target_notes(problem, class_codes(table)[1] if self.supervised else 0)
        search, coded = self._search(table, columns)
        bins = coded.bins.describe(table.schema.names) if coded else dict[Name, list[float]]()
        if testing and not coded:
            coded = code_rows(table, fit_bins(table, columns, "frequency", self.n_bins))
        alone, name = search.scores(), _SCORE_NAMES[self.measure]
        if self.precision < 1 and self.measure != "relative_dependency":
            name = "dependency"
        tested = WhileSignificant(search, coded) if coded and testing and not warnings else None
        path = search_forward(tested or search, problem)
        if coded and tested and not path.kept and problem.n_features is None:
            path = _across_plateau(search, coded, problem) or path
        # Short of a reduct, a blind measure would find columns needless that are significant.
        if problem.n_features is None and not (tested and search.blind):
            path = self._shorten(search, problem, path)
        if tested:
            verdicts = tested.verdicts(problem, path, name)
            notes += tested.evidence.notes
            if not path.kept and any(x.reason == Reason.OVER_LIMIT for x in verdicts):
                warnings += [_NOTHING_PURE] * (problem.n_features is None)
        else:
            verdicts = reduct_verdicts(problem, path, alone, name)
        return Outcome(path.kept, verdicts, name, path.stop, notes, warnings, bins)

    def _search(
        self, table: MemoryTable, columns: Integers
    ) -> tuple[ReductSearch, CodedTable | None]:
        """Return a fresh search, and the binned table if it runs on one."""
        classes, coded = class_codes(table)[0] if self.supervised else None, None
        if self.binning:
            coded = code_rows(table, fit_bins(table, columns, self.binning, self.n_bins))
            decisions = binned_decision_table(coded, classes)
        else:
            decisions = exact_decision_table(table, columns, classes)
        decisions = replace(decisions, precision=self.precision)
        return ReductSearch(decisions, self.measure, self.tolerance), coded

    def _appraise(
        self, table: MemoryTable, columns: Integers, kept: list[int]
    ) -> tuple[dict[str, Any], list[str]]:
        search, coded = self._search(table, columns)
        standing = search.standing(kept)
        core = sorted(columns[search.core(kept)].tolist())
        names = list_some([table.schema.names[column] for column in core], 20)
        binned = bool(coded and coded.bins.describe(table.schema.names))
        return {"core": core, **standing._asdict()}, [
            standing.note(self._remedy(tolerance=0), binned=binned),
            f"The core, which every exact reduct holds, is {names or 'empty'}.",
        ]

    def _shorten(self, search: ReductSearch, problem: Problem, path: Path) -> Path:
        kept, stop = search.prune(path.kept, problem.required), path.stop
        if self.search == "exact":
            strict = not self.tolerance and self.precision == 1
            given = list(
                dict.fromkeys(problem.required + (search.core(path.kept) if strict else []))
            )
            kept, stop = search.smallest(kept, given), "No smaller set of columns is a reduct."
        spare = [column for column in path.kept if column not in kept]
        kept += spare[: max(0, problem.min_features - len(kept))]
        if kept == path.kept:
            return path._replace(stop=stop)
        search.restart()
        return Path(kept, [search.add(column) for column in kept], stop)

    def _check_options(self) -> None:
        super()._check_options()
        check_choice("measure", self.measure, MEASURES)
        check_choice("stop", self.stop, ("chance", "full"))
        check_choice("search", self.search, ("greedy", "exact"))
        check_choice("binning", self.binning, (*STRATEGIES, None))
        check_between("tolerance", self.tolerance, 0, 1)
        check_precision(self.precision)
        if self.precision < 1 and not self.supervised:
            raise InputError("precision is a share of one class, so it needs supervised=True.")
        if self.search == "exact" and self.n_features is not None:
            raise InputError("search='exact' finds the size itself; leave out n_features.")


def _across_plateau(search: ReductSearch, coded: CodedTable, problem: Problem) -> Path | None:
    """Return a reduct too short to be luck, as parity gives although no column or pair helps."""
    kept = search.prune(search_forward(search, problem).kept, [])
    search.restart()
    if kept and jointly_significant(coded, kept):
        return Path(kept, [search.add(column) for column in kept], search.stop)
    return None
