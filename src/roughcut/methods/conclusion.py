"""Joins what screening and a method found into one result."""

import numpy as np

from roughcut.methods.search import Problem
from roughcut.methods.without_leaks import BothAnswers
from roughcut.prepare.screening import SetAside
from roughcut.results.selection import Reason, Selection, Verdict


def selection_of(
    method: str, problem: Problem, aside: dict[int, SetAside], answers: BothAnswers
) -> Selection:
    """Turn places into the table's positions, and add the columns that were set ``aside``."""
    table, columns, outcome = problem.table, problem.columns.tolist(), answers.outcome
    leaks = [columns[place] for place in answers.suspects]
    leaks += [column for column, x in aside.items() if x.twin in leaks]
    verdicts = [
        x if x.covered_by is None else x._replace(covered_by=columns[x.covered_by])
        for x in outcome.verdicts
    ]
    for place in problem.required:
        score = verdicts[place].score
        verdicts[place] = Verdict(Reason.REQUIRED, "It was kept on request.", score)
    verdicts += [Verdict(Reason(x.reason), x.note, None, x.twin) for x in aside.values()]
    by_position = np.argsort(np.append(problem.columns, list(aside))).tolist()
    messages = (table.target.warnings if table.target else []) + outcome.warnings
    if not outcome.kept and problem.n_features != 0:
        messages.append(f"No column helps, so none was selected. {outcome.stop}")
    return Selection(
        method=method,
        schema=table.schema,
        n_rows=table.n_rows,
        target=table.target.name if table.target else None,
        task=table.target.tasks if table.target else None,
        kept=[columns[place] for place in outcome.kept],
        verdicts=list(map(verdicts.__getitem__, by_position)),
        score_name=outcome.score_name,
        stop=outcome.stop,
        notes=outcome.notes + table.notes,
        warnings=messages,
        bins=outcome.bins,
        curve=outcome.curve,
        details=outcome.details,
        holdout=outcome.holdout,
        leaks=[table.schema.names[column] for column in leaks],
        without_leaks=None if answers.without is None else [*map(problem.name, answers.without)],
    )
