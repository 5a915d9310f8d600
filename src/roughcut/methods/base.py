"""What every selector shares: screening, the result, and all that follows from it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import TransformerMixin

from roughcut.arrays import Array, Integers
from roughcut.deploy.check import check_columns
from roughcut.deploy.rebuild import kept_columns
from roughcut.deploy.release import released
from roughcut.deploy.saved import Saved, write_saved
from roughcut.docstrings import documented
from roughcut.errors import InputError, check_count, list_some, warn
from roughcut.files.write import check_destination
from roughcut.kernels.workers import Workers
from roughcut.methods.conclusion import selection_of
from roughcut.methods.estimator import TableEstimator
from roughcut.methods.recipes import check_complete, recipe_of
from roughcut.methods.search import Outcome, Problem, eligible_places
from roughcut.methods.together import completed, declared_sets, leaders_of
from roughcut.methods.without_leaks import BothAnswers, select_with_and_without_leaks
from roughcut.prepare.clustered import UNPROVEN
from roughcut.prepare.dependence import with_dependence
from roughcut.prepare.repeats import observations, without_copies
from roughcut.prepare.reservoir import LEAST_SAMPLE_ROWS
from roughcut.prepare.sample import seed_of, take_excerpt
from roughcut.prepare.screening import EXCLUDED, SetAside, usable_columns
from roughcut.progress import advance
from roughcut.results.checks import as_frame
from roughcut.results.selection import Reason, Selection, Verdict
from roughcut.sources.frames import as_matrix, is_lazy, is_sparse, library_of, split_off, to_pandas
from roughcut.table.schema import as_list
from roughcut.table.table import MemoryTable, Table, only_part
lazy from roughcut.report.gather import selection_report
lazy from roughcut.report.pages import SelectionReport


@documented
class Selector(TransformerMixin, TableEstimator):
    """Screens a table, lets ``_select`` choose among the usable columns, and keeps the result.

    With ``screen=False`` only constants are set aside and ties go by position, as in the papers.
    """

    n_features: int | None = None
    min_features: int = 0
    keep: Any
    exclude: Any
    together: Any = None
    result_: Selection
    _supervised = True
    # Some rows of the last fit, from which ``report`` measures its figures.
    _excerpt: MemoryTable | None = None
    _row_data_given: tuple[str, ...] = ()
    # Columns of X that were named as its groups, times or weights.
    _row_data_names: tuple[str, ...] = ()
    _independent_rows = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __getstate__(self) -> dict[str, Any]:
        # A pickled model travels, and must not take training rows along.
        state = {name: x for name, x in super().__getstate__().items() if name != "_excerpt"}
        if "result_" not in state:
            return {name: x for name, x in state.items() if name != "_schema"}
        result = self.result_.without_rows()
        return state | {"result_": result, "_schema": result.schema}

    def __sklearn_is_fitted__(self) -> bool:
        return "result_" in vars(self)

    @property
    def _tests_counts(self) -> bool:
        """Tell whether the method tests counts of rows, which copies would inflate."""
        return False

    def _select(self, problem: Problem) -> Outcome:
        """Choose among ``problem.columns``, of which there is at least one."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None, *, groups: Any = None, time: Any = None) -> Self:
        """Choose columns of a table.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(X, y, groups=groups, time=time)

    def transform(self, X: Any) -> Any:
        """Return the kept columns untouched, in their order at fit and in the library of ``X``.

        A frame needs only the kept columns, in any order; an array needs its full width.

        Returns
        -------
        frame, array or sparse matrix
            The kept columns.
        """
        result = self._fitted("result_")
        if not result.kept:
            warn("No column was selected.")
        return self._for_output(kept_columns(result, X))

    def _for_output(self, kept: Any) -> Any:
        """Meet ``set_output`` halfway: scikit-learn reads other libraries' frames as objects."""
        own = getattr(self, "_sklearn_output_config", {})
        wanted = own.get("transform") or get_config()["transform_output"]
        if wanted == "default":
            return kept
        if is_lazy(kept):
            kept = kept.compute() if library_of(kept) == "dask" else kept.collect()
        foreign = wanted == "pandas" and library_of(kept) in ("polars", "pyarrow")
        return to_pandas(kept) if foreign else kept

    def inverse_transform(self, X: Any) -> Array:
        """Return an array of the input's width, with zeros in place of the dropped columns.

        Parameters
        ----------
        X : array or sparse matrix
            The kept columns, as ``transform`` returns them.

        Returns
        -------
        array or sparse matrix
            One column for each seen at fit.
        """
        support, kept = self.get_support(), as_matrix(X)
        if kept.shape[1] != support.sum():
            raise InputError(f"X has {kept.shape[1]} columns, but {support.sum()} were kept.")
        if is_sparse(kept):
            rows = kept.tocsr()
            entries = rows.data, np.flatnonzero(support)[rows.indices], rows.indptr
            return type(rows)(entries, shape=(rows.shape[0], support.size))
        full = np.zeros((len(kept), support.size), kept.dtype)
        full[:, support] = kept
        return full

    def get_support(self, indices: bool = False) -> Array:
        """Return a mask of the kept columns, or their positions.

        Parameters
        ----------
        indices : bool, default=False
            Give positions instead of a mask.

        Returns
        -------
        ndarray
            One flag for each input column, or the rising positions.
        """
        positions = np.array(self._fitted("result_").support, dtype=np.intp)
        return positions if indices else np.isin(np.arange(self.n_features_in_), positions)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns that ``transform`` returns.

        Returns
        -------
        ndarray of str
            The names, in their order at fit.
        """
        return self._input_names(input_features)[self.get_support()]

    def explain(self) -> Any:
        """Return a frame with one row per input column, saying why it stayed or went.

        Returns
        -------
        frame
            In the library of the table at fit: each column's reason, score and note.
        """
        return self._fitted("result_").explain(self._library)

    def check(self, X: Any) -> Any:
        """Compare the kept columns of new rows with the rows at fit, allowing for their number.

        Returns
        -------
        frame
            One row a kept column: its ``status`` (``ok``, ``shifted``, ``broken`` or ``absent``),
            population stability index ``psi``, shares ``missing`` and ``unseen``, and a ``note``.
        """
        result = self._fitted("result_")
        checks = list(check_columns(result, X, result.support).values())
        return as_frame(checks, library_of(X), named=result.schema.named)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the settings and the result as JSON, for ``load`` and ``roughcut apply``.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        result = self._fitted("result_")
        write_saved(Saved(recipe_of(self), self._library, result), Path(path))

    def report(
        self,
        path: str | PathLike[str] | None = None,
        X: Any = None,
        y: Any = None,
        groups: Any = None,
    ) -> SelectionReport:
        """Return the evidence as one self-contained page, and write it to ``path`` if given.

        Its scores and charts are measured now, on up to 5,000 rows that ``fit`` set aside. A
        loaded selector has none, so pass it ``X``, ``y`` and any ``groups`` as for ``fit``.

        Parameters
        ----------
        path : str or path, optional
            Where to write the HTML.
        X : frame or array, optional
            Rows to measure on, in place of those set aside.

        Returns
        -------
        SelectionReport
            The page, which a notebook shows, and its figures as ``dossier``.
        """
        self._fitted("result_")
        if path is not None:
            check_destination(Path(path))
        arguments = "".join(f", {name}={name}" for name in self._row_data_given)
        return selection_report(self, self._excerpt, arguments, X, y, groups).save(path)

    def _restore(self, result: Selection, library: str) -> Self:
        self._library = library
        self._adopt(result)
        return self

    def open_table(self, X: Any, y: Any, workers: Workers, **row_data: Any) -> Table:
        self._check_options()
        advance("Reading columns")
        if not self._supervised:
            X, y = split_off(X, y)[0], None
        self._independent_rows = row_data.get("groups") is False
        row_data = {role: x for role, x in row_data.items() if x is not None and x is not False}
        self._row_data_names = tuple(x for x in row_data.values() if isinstance(x, str))
        for name in y if isinstance(y, list | tuple) and self._row_data_names else [y]:
            if isinstance(name, str) and name in self._row_data_names:
                raise InputError(
                    f"{name!r} is the target, so it cannot be the groups, time or weights."
                )
        return super().open_table(X, y, workers, **row_data)

    def fit_table(self, table: Table) -> Self:
        """Choose columns of a table that was read before, as when one estimator uses another.

        Parameters
        ----------
        table : Table
            As ``open_table`` returns it.

        Returns
        -------
        self
            The fitted estimator.
        """
        problem, aside = self._pose(table)
        self._excerpt = take_excerpt(table)
        select, rows = self._on_evidence(problem)
        if table.target and rows:
            answers = select_with_and_without_leaks(select, problem, rows)
        else:
            answers = BothAnswers(select(problem), [], None)
        result = selection_of(type(self).__name__, problem, aside, answers)
        self._adopt(completed(result, self._sets(table)))
        return self

    def _sets(self, table: Table) -> list[list[int]]:
        return declared_sets(self.together, table.schema, self.exclude)

    def _fit(self, X: Any, y: Any, **row_data: Any) -> Self:
        self.__dict__.pop("result_", None)
        with Workers(self.n_jobs) as workers:
            table = self.open_table(X, y, workers, **row_data)
            self._adopt(released(self.fit_table(table).result_, table, X))
        return self._finish(row_data)

    def _finish(self, row_data: dict[str, Any]) -> Self:
        self._row_data_given = tuple(name for name, x in row_data.items() if x is not None)
        for message in self.result_.warnings:
            warn(message)
        return self

    def _check_options(self) -> None:
        check_complete(self)
        check_count("n_features", self.n_features, 0, optional=True)
        check_count("min_features", self.min_features, 0)

    def _on_evidence(
        self, problem: Problem
    ) -> tuple[Callable[[Problem], Outcome], MemoryTable | None]:
        """Return how to select among any of the problem's columns, and rows to check for leaks.

        Where significance sets the size, copies and dependent rows must not pass as evidence.
        """
        table, columns = problem.table, problem.columns
        if self.n_features is not None or not self._tests_counts or not columns.size:
            return self._select_any, self._excerpt
        evidence, notes = without_copies(table, columns), []
        if evidence is not table:
            notes.append(
                f"Copies of a row count once, so the choice rests on {evidence.n_rows:,} of "
                f"{table.n_rows:,} rows."
            )
        rows, positions = only_part(evidence), None
        if rows is None:
            rows, positions = observations(table, columns, LEAST_SAMPLE_ROWS, self._seed)
        rows, warnings = self._with_dependence(rows, columns, positions)

        def select(asked: Problem) -> Outcome:
            places = eligible_places(replace(asked, table=rows))
            others = [Verdict(Reason.IRRELEVANT, UNPROVEN)] * asked.columns.size
            outcome = self._select_any(replace(asked, table=evidence).among(places))
            outcome = outcome if places.size == len(others) else outcome.widened(places, others)
            return replace(
                outcome, notes=outcome.notes + notes, warnings=warnings + outcome.warnings
            )

        return select, self._excerpt

    def _with_dependence(
        self, rows: MemoryTable, columns: Integers, positions: Integers | None
    ) -> tuple[MemoryTable, list[str]]:
        for own in () if self._independent_rows else rows.by_target():
            found, warnings = with_dependence(own, columns, positions)
            if found is not own:
                vectors = found.store.vectors | rows.store.vectors
                return rows.with_vectors(vectors), warnings
        return rows, []

    def _select_any(self, problem: Problem) -> Outcome:
        if problem.columns.size:
            return self._select(problem)
        return Outcome([], [], "score", "No column is usable.")

    @property
    def _seed(self) -> int:
        return seed_of(getattr(self, "random_state", 0))

    def _sample_rows(self, table: Table, n_columns: int) -> int:
        """Return how many rows the method will draw, so that screening can bring them along."""
        return 0

    def _adopt(self, result: Selection) -> None:
        self._remember(result.schema)
        self.result_, self.selected_ = result, result.selected

    def _pose(self, table: Table) -> tuple[Problem, dict[int, SetAside]]:
        schema = table.schema
        if table.target and (target := table.target.name) and target not in schema.names:
            for option, given in (("keep", self.keep), ("exclude", self.exclude)):
                if target in map(str, as_list(given)):
                    raise InputError(f"{target!r} is the target; leave it out of {option}.")
        roles = self._row_data_names  # a lazy table has set these apart already
        unwanted = [] if self.exclude is None else as_list(self.exclude)
        unwanted = [x for x in unwanted if x not in roles] + [x for x in roles if x in schema.names]
        required, excluded = schema.find(self.keep, "keep"), schema.find(unwanted, "exclude")
        if both := [schema.names[column] for column in required if column in excluded]:
            raise InputError(f"{list_some(both)} cannot be both in keep and in exclude.")
        n_required = np.unique(leaders_of(self._sets(table), np.array(required))).size
        least = max(n_required, self.min_features)
        if self.n_features is not None and self.n_features < least:
            option = "keep" if n_required == least else "min_features"
            raise InputError(f"n_features is {self.n_features}, but {option} asks for {least}.")
        order = self._tie_order(schema)
        order = order[~np.isin(order, excluded)]
        columns, aside = usable_columns(
            table,
            order,
            screening=self.screen,
            required=required,
            seed=self._seed,
            n_rows=partial(self._sample_rows, table),
        )
        aside |= dict.fromkeys(excluded, EXCLUDED)
        places = [int(np.argmax(columns == column)) for column in required]
        return Problem(table, columns, places, self.n_features, self.min_features), aside
