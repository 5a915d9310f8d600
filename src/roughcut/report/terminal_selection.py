"""Shows a selection in the terminal."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

from roughcut.report.breakdown import spell_dates
from roughcut.report.meanings import (
    REASON_MEANINGS,
    holdout_sentence,
    metric_meaning,
    score_meaning,
)
from roughcut.report.terminal import grid, plain
from roughcut.results.selection import Reason, Selection, group_labels, groups_of
from roughcut.table.schema import Kind

_MOST_LISTED = 60
_MOST_KEPT, _MOST_EXAMPLES, _MOST_RANGES = 20, 3, 6
_COSTS = (
    "Scores with the real column, its best stand-in, and a median or mode. They come from a model "
    "of a few thousand rows, so compare them only with each other."
)
_REASON = itemgetter("reason")
_MOST_ROWS, _MOST_NAMES, _MOST_STAND_INS = 60, 12, 3


def show_kept(console: Console, result: Selection, *, verbose: bool = False) -> None:
    """Print the kept columns and their held-out score; ``verbose`` lists however many there are."""
    records = result.explanation()
    aim = f" for {result.target!r} ({result.task})" if result.target else ""
    headline = (
        f"Kept {len(result.kept):,} of {len(records):,} columns{aim}, {result.n_rows:,} rows."
    )
    console.print(plain(headline, "bold"))
    if result.kept:
        console.print(_kept_table(result, len(result.kept) if verbose else _MOST_KEPT))
        if not verbose and len(result.kept) > _MOST_KEPT:
            console.print(plain(f"... and {_some(result.selected[_MOST_KEPT:])}."))
        console.print(plain(_meanings(result), "dim"))
        if "intervals" in result.details:
            console.print(_ranges_table(result))
    if result.holdout:
        console.print()
        console.print(plain(holdout_sentence(result.holdout), "bold"))
    if result.leaks:
        console.print(plain(f"Suspected leaks: {_some(result.leaks)}.", "bold yellow"))
        console.print(plain(f"Kept without them: {_some(result.without_leaks or ['nothing'])}."))


def show_dropped(console: Console, result: Selection, *, verbose: bool = False) -> None:
    """Count the other columns by reason, or list them all, and say why the search ended."""
    if dropped := [record for record in result.explanation() if not record["kept"]]:
        dropped.sort(key=lambda row: (list(Reason).index(row["reason"]), -(row["score"] or 0)))
        console.print()
        console.print(_dropped_table(dropped, verbose=verbose))
    lines = [result.stop, *result.notes]
    hint = [] if verbose or not dropped else ["--verbose gives each column's own reason."]
    console.print(plain(" ".join(lines + hint), "dim"))


def _meanings(result: Selection) -> str:
    meanings = [f"{result.score_name.capitalize()}: {score_meaning(result)}."]
    if curve := result.curve:
        meaning = metric_meaning(curve.metric)
        meanings.append(f"Held-out {curve.metric}, with the columns so far: {meaning}.")
    return " ".join(meanings)


def _dropped_table(dropped: list[dict[str, Any]], *, verbose: bool) -> Table:
    if verbose:
        rows = ([x["column"], x["reason"], x["note"]] for x in dropped)
        return grid(["Dropped", "Reason", "Why"], rows)
    by_reason = [(x, [row["column"] for row in same]) for x, same in groupby(dropped, _REASON)]
    return grid(
        ["Dropped", "Reason", "Columns"],
        (
            (f"{len(names):,}", f"{x}: {REASON_MEANINGS[x]}", _some(names, _MOST_EXAMPLES))
            for x, names in by_reason
        ),
    )


def _kept_table(result: Selection, most: int) -> Table:
    schema = result.schema
    scores = [result.verdicts[column].score for column in result.kept]
    columns: dict[str, Sequence[object]] = {
        "#": range(1, min(len(scores), most) + 1),
        "Kept": result.selected,
        "Kind": [schema.kinds[column] for column in result.kept],
        result.score_name.capitalize(): [None if x is None else f"{x:.3g}" for x in scores],
    }
    if result.curve:
        title = f"Held-out {result.curve.metric}"
        columns[title] = [f"{x:.3f}" for x in result.curve.scores[1:]]
    if "intervals" not in result.details and any(name in result.bins for name in result.selected):
        columns["Cut at"] = [", ".join(_cuts(result, column)) for column in result.kept]
    return grid(list(columns), zip(*columns.values(), strict=False))


def _cuts(result: Selection, column: int) -> list[str]:
    cuts = result.bins.get(result.schema.names[column], [])
    if result.schema.kinds[column] == Kind.DATE:
        return spell_dates(np.array(cuts))
    return [f"{cut:.5g}" for cut in cuts]


def _ranges_table(result: Selection) -> Table:
    """List the largest value ranges that point to one class, for the best kept columns."""
    rows: list[Sequence[object]] = []
    for column in result.kept[:_MOST_LISTED]:
        ranges, name = result.details["intervals"][column], result.schema.names[column]
        largest = sorted(range(len(ranges)), key=[-x["rows"] for x in ranges].__getitem__)
        for place, found in enumerate(ranges[number] for number in sorted(largest[:_MOST_RANGES])):
            tally = f"{found['class_rows']:,} of {found['rows']:,}"
            rows.append([None if place else name, found["range"], found["class"], tally])
        if len(ranges) > _MOST_RANGES:
            rows.append([None, f"... and {len(ranges) - _MOST_RANGES:,} more", None, None])
    return grid(["Column", "Range", "Points to", "Rows"], rows)


def show_stand_ins(console: Console, result: Selection, *, verbose: bool = True) -> None:
    """Print each kept column's best stand-ins, if any were sought; unless ``verbose``, a count."""
    found = result.stand_ins_by_name
    rows = []
    for name, own in found.items():
        if own:
            choices = (f"{_joined(x.columns)} ({x.fidelity:.2f})" for x in own[:_MOST_STAND_INS])
            scores = own[0].cost[1:] if own[0].cost else ()
            rows.append([name, ", ".join(choices), *(f"{score:.3f}" for score in scores)])
    if found:
        console.print()
    if rows and not verbose:
        console.print(plain(f"{len(rows):,} kept column(s) have stand-ins; --verbose lists them."))
    elif rows:
        titles = ["If lost", "Stand-ins (fidelity, 0 to 1)", "Score", "Rebuilt", "Plain fill"]
        width = min(map(len, rows))
        console.print(grid(titles[:width], (row[:width] for row in rows[:_MOST_ROWS])))
        _show_rest(console, len(rows))
        if width > 2:
            console.print(plain(_COSTS, "dim"))
    if alone := [name for name, own in found.items() if not own]:
        console.print(plain(f"Nothing can stand in for {_some(alone)}."))


def show_groups(console: Console, result: Selection) -> None:
    """Print the groups of an ``AttributeClustering``, and the columns that are in none."""
    groups, records = groups_of(result), result.explanation()
    shared = [group for group in groups if len(group.members) > 1]
    headline = f"Kept {len(groups):,} of {len(records):,} columns, {result.n_rows:,} rows."
    console.print(plain(headline, "bold"))
    if shared:
        rows = [(x.representative, len(x.members), _some(x.members[1:])) for x in shared]
        console.print()
        console.print(grid(["Kept", "Size", "Grouped with it, nearest first"], rows[:_MOST_ROWS]))
        _show_rest(console, len(rows))
    if alone := [group.representative for group in groups if len(group.members) == 1]:
        console.print()
        console.print(plain(f"Kept, standing alone: {_some(alone, _MOST_ROWS)}."))
    labels = group_labels(result)
    if aside := [x for x, label in zip(records, labels, strict=True) if label < 0]:
        reasons = ([x["column"], x["reason"], x["note"]] for x in aside[:_MOST_ROWS])
        console.print()
        console.print(grid(["Set aside", "Reason", "Why"], reasons))
        _show_rest(console, len(aside))
    show_stand_ins(console, result)
    console.print()
    for line in (result.stop, *result.notes):
        console.print(plain(line))


def _joined(names: Sequence[object]) -> str:
    return " + ".join(map(str, names)) if len(names) <= 3 else f"{len(names):,} columns"


def _some(names: Sequence[object], most: int = _MOST_NAMES) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def _show_rest(console: Console, count: int) -> None:
    if count > _MOST_ROWS:
        console.print(plain(f"... and {count - _MOST_ROWS:,} more. --json lists all.", "dim"))
