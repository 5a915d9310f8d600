"""Fuzzy-rough feature selection: FRFS, T-FRFS and C-FRFS."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, Self

from roughcut.arrays import Integers
from roughcut.docstrings import documented
from roughcut.errors import InputError, check_choice
from roughcut.measures.fuzzy_regions import Space
from roughcut.measures.fuzzy_relation import Connective, Relation
from roughcut.methods.rough.fuzzy_search import RULES, FuzzySearch
from roughcut.methods.rough.inputs import space_of
from roughcut.methods.rough.standing import RoughSelector
from roughcut.methods.rough.stopping import WhileSignificant, reduct_verdicts, too_few_rows
from roughcut.methods.search import Outcome, Problem, search_forward
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import code_rows
from roughcut.prepare.sample import draw_sample
from roughcut.table.table import MemoryTable, all_rows

_MOST_MEASURED_ROWS = 100_000
_PUBLISHED: dict[str, dict[str, Any]] = {
    "frfs": {"relation": "triangular", "stop": "full"},
    "t-frfs": {"relation": "triangular", "stop": "gap_drop"},
    "c-frfs": {"relation": "fcm", "c": 2, "a": 0.001, "membership": "largest", "stop": "gain_drop"},
}


@documented
class FuzzyRoughSelector(RoughSelector):
    """Choose columns on which rows of different classes look different.

    Each column makes rows alike to a degree, and a t-norm combines the columns. A row is in the
    positive region as far as it is unlike every row of another class; the dependency γ is the
    mean of that. The search adds the column that gives the largest γ. It is exact, and its
    memory grows with rows x columns. See ``docs/methods/rough.md``.

    Parameters
    ----------
    relation : {"triangular", "linear", "gaussian", "fcm"} or callable, default="triangular"
        Similarity of two numbers. Categories and missing values are alike only to their equals.
        A function gets some of a column's values as ``x[:, None]`` and all of them as ``y``.
    t_norm : {"lukasiewicz", "min", "product"}, default="lukasiewicz"
        How the similarities on single columns are joined.
    stop : {"chance", "full", "gap", "gap_drop", "gain", "gain_drop"}, default="chance"
        ``"full"`` runs to the γ of all columns, ``"gap"`` to within one row of it, and
        ``"gain"`` until a column adds less than one row; ``"_drop"`` leaves out the column that
        met the rule. ``"chance"`` takes columns that are significant, until γ is within one row of
        1.
    implicator : {"lukasiewicz", "kleene_dienes", "zadeh"}, default="lukasiewicz"
        The first two differ only for a numeric target.
    owa : int or list of float, default=1
        Average so many of a row's least implications, with weights that fall in equal steps, or
        with these weights. More than 1 keeps a single mislabelled row from ruling its neighbours.
    partitions : dict, optional
        For some columns, a list of fuzzy sets: each a function, or the corners of a triangle or a
        trapezoid. Two values are then as alike as their memberships.
    c, a, b, membership : default=3, 0.5, 0.0, "vector"
        For ``"fcm"``: the clusters per column, the two parameters of the equivalence, and whether
        it compares whole membership vectors or, as published, the ``"largest"`` memberships.
    screen : bool, default=True
        Set identifiers, free text and copies aside, and settle ties by name.

    Attributes
    ----------
    selected_ : list
        The kept columns in the order they were chosen. Their scores are γ at that point.
    dependency_, full_dependency_ : float
        The dependency of the kept columns, and of all usable ones.
    result_ : Selection
        Verdicts, notes and warnings.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> FuzzyRoughSelector.as_published("frfs").fit(*load_wine(return_X_y=True)).selected_
    [12, 9, 6, 10, 0]
    """

    def __init__(
        self,
        relation: str | Connective = Relation.relation,
        *,
        t_norm: str = Relation.t_norm,
        stop: str = "chance",
        implicator: str = Relation.implicator,
        owa: int | Sequence[float] = Relation.owa,
        partitions: Mapping[Any, Sequence[Any]] | None = None,
        c: int = Relation.c,
        a: float = Relation.a,
        b: float = Relation.b,
        membership: str = Relation.membership,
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
        self.relation = relation
        self.t_norm = t_norm
        self.stop = stop
        self.implicator = implicator
        self.owa = owa
        self.partitions = partitions
        self.c = c
        self.a = a
        self.b = b
        self.membership = membership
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
    def as_published(cls, method: str = "frfs", **options: Any) -> Self:
        """Return ``"frfs"``, ``"t-frfs"`` or ``"c-frfs"`` as its paper has it.

        Parameters
        ----------
        method : {"frfs", "t-frfs", "c-frfs"}, default="frfs"
            The published algorithm.
        **options
            Any other parameter of the class.

        Returns
        -------
        FuzzyRoughSelector
            Not yet fitted.
        """
        check_choice("method", method, _PUBLISHED)
        paper: dict[str, Any] = {"screen": False, **_PUBLISHED[method]}
        return cls(**paper | options)

    @property
    def _tests_counts(self) -> bool:
        return self.stop == "chance"

    def _select(self, problem: Problem) -> Outcome:
        stop = str(self.stop).replace(", ", "_")  # "gap, drop" names the same rule
        check_choice("stop", stop, RULES)
        if self.implicator == "mamdani":
            raise InputError(
                "Under implicator='mamdani' no set of columns has a greater dependency than none, "
                "so it cannot choose among them. It serves in lower_approximation."
            )
        table = all_rows(problem.table)
        space = self._space(self._measured(table, problem.columns), problem.columns)
        warnings = too_few_rows(problem) if stop == "chance" else []
        search = FuzzySearch(space, "gap" if warnings else stop)
        if stop != "chance" or warnings:
            alone = search.scores()
            path = search_forward(search, problem)
            verdicts, notes = reduct_verdicts(problem, path, alone, "dependency"), []
        else:
            coded = code_rows(table, fit_bins(table, problem.columns, "frequency", None))
            tested = WhileSignificant(search, coded)
            path = search_forward(tested, problem)
            verdicts, notes = tested.verdicts(problem, path, "dependency"), tested.evidence.notes
        return Outcome(path.kept, verdicts, "dependency", path.stop, notes, warnings)

    def _appraise(
        self, table: MemoryTable, columns: Integers, kept: list[int]
    ) -> tuple[dict[str, Any], list[str]]:
        rows = self._measured(table, columns)
        standing = FuzzySearch(self._space(rows, columns), "full").standing(kept)
        notes = [standing.note(self._remedy())]
        if rows is not table:
            notes.append(
                f"Dependencies were measured on a sample of {rows.n_rows:,} rows; significance "
                "was tested on all."
            )
        return standing._asdict(), notes

    def _measured(self, table: MemoryTable, columns: Integers) -> MemoryTable:
        """Return the rows among which neighbours are sought, whose cost outgrows their number.

        Where counts over all rows decide which columns matter, a sample is enough to order them.
        """
        if self.stop != "chance" or table.n_rows <= _MOST_MEASURED_ROWS:
            return table
        by_name = columns[table.schema.tie_rank[columns].argsort()]
        rows = draw_sample(table, by_name, _MOST_MEASURED_ROWS, 0, by_class=True).table
        # Few distinct rows are quick however many their copies.
        return rows if 2 * rows.n_rows > _MOST_MEASURED_ROWS else table

    def _space(self, table: MemoryTable, columns: Integers) -> Space:
        relation = Relation(**{field.name: getattr(self, field.name) for field in fields(Relation)})
        return space_of(table, columns, relation)
