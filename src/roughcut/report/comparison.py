"""Words a comparison and a stability as rows of text, for the terminal and the page alike."""

from collections.abc import Iterator
from io import StringIO
from typing import NamedTuple

from rich.console import Console

from roughcut.report.terminal import grid, plain
from roughcut.report.words import figure
from roughcut.results.comparison import Findings, Significance, Stability, Trial
from roughcut.scoring.metrics import metric_name

_MOST_LISTED = 30


class Block(NamedTuple):
    """A titled table, and the sentences under it."""

    title: str
    headers: list[str]
    rows: list[list[str]]
    notes: list[str]


def table_block(findings: Findings, table: str) -> Block:
    """Lay out the methods on one table."""
    setting = findings.tables[table]
    metric = metric_name(setting.metric)
    trials = [trial for trial in findings.trials if trial.table == table]
    ran = [trial for trial in trials if not trial.failure]
    cells = [_cells(trial, metric) for trial in ran]
    headers = [header for header in cells[0] if any(row[header] for row in cells)]
    name = "" if table == "table" else f"{table}: "
    return Block(
        f"{name}{setting.rows:,} rows, {setting.columns:,} columns, {setting.folds}",
        headers,
        [[row[header] for header in headers] for row in cells],
        [f"{trial.method} could not run: {trial.failure}" for trial in trials if trial.failure]
        + [f"A constant prediction scores {setting.constant_score:.3f}."],
    )


def significance_blocks(findings: Findings) -> Iterator[Block]:
    """Lay out the ranks and the duels over several tables."""
    if not findings.significance:
        return
    tests = {by.replace("_", " "): found for by, found in findings.significance.items()}
    ranks = tests["score"].mean_ranks
    unranked = dict.fromkeys(x.method for x in findings.trials if x.method not in ranks)
    yield Block(
        f"Mean rank over {len(findings.tables)} tables (1 is best)",
        ["Method", *(f"By {by}" for by in tests)],
        [
            [method, *(figure(found.mean_ranks.get(method), ".2f") for found in tests.values())]
            for method in sorted(ranks, key=ranks.__getitem__)
        ],
        [_friedman(by, found) for by, found in tests.items() if found.mean_ranks]
        + [f"{method} is not ranked, since it did not run on every table." for method in unranked],
    )
    yield Block(
        "Pairs of methods, by score",
        ["Pair", "Win-draw-loss", "Paired t", "p"],
        [
            [
                f"{duel.method} against {duel.rival}",
                f"{duel.wins}-{duel.draws}-{duel.losses}",
                figure(duel.t, ".2f"),
                figure(duel.p_value, ".3g"),
            ]
            for duel in tests["score"].duels
        ],
        ["These p-values are two-sided, and not corrected for the number of pairs."],
    )


def stability_block(stability: Stability) -> Block:
    """Lay out the columns that were chosen most often."""
    chosen = [row for row in stability.records() if row["frequency"]]
    chosen.sort(key=lambda row: (-row["group_frequency"], row["group"], -row["frequency"]))
    notes = [
        f"Nogueira's index is {index:.2f} {over} (1: always the same choice; 0: as if at random)."
        for index, over in ((stability.index, "by column"), (stability.group_index, "by group"))
        if index is not None
    ]
    if len(chosen) > _MOST_LISTED:
        notes.insert(0, f"{len(chosen) - _MOST_LISTED:,} more were chosen at least once.")
    return Block(
        f"Stability over {stability.n_resamples} resamples",
        ["Column", "Chosen", "Its group chosen"],
        [
            [str(row["column"]), f"{row['frequency']:.0%}", f"{row['group_frequency']:.0%}"]
            for row in chosen[:_MOST_LISTED]
        ],
        notes or [f"Every resample chose {'every' if chosen else 'no'} column."],
    )


def method_note(findings: Findings) -> str:
    """Say how the scores came about."""
    by_purity = [setting.metric == "purity" for setting in findings.tables.values()]
    judge = "k-means" if all(by_purity) else findings.model
    return f"Columns were chosen inside each fold, and scored on its held-out rows by {judge}."


def _show_block(console: Console, block: Block) -> None:
    """Print one block."""
    console.print(plain(block.title, "bold"))
    if block.rows:
        console.print(grid(block.headers, block.rows))
    for note in block.notes:
        console.print(plain(note))


def show_comparison(console: Console, findings: Findings) -> None:
    """Print each table's scores, and the tests over tables."""
    blocks = [table_block(findings, table) for table in findings.tables]
    for block in (*blocks, *significance_blocks(findings)):
        _show_block(console, block)
        console.print()
    console.print(plain(method_note(findings)))


def show_stability(console: Console, stability: Stability) -> None:
    """Print how often columns were chosen, below a selection."""
    console.print()
    _show_block(console, stability_block(stability))


def comparison_text(findings: Findings) -> str:
    """Return what ``show_comparison`` prints."""
    text = StringIO()
    show_comparison(Console(file=text, width=140, color_system=None, force_jupyter=False), findings)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def _cells(trial: Trial, metric: str) -> dict[str, str]:
    error = figure(trial.standard_error)
    return {
        "Method": trial.method,
        f"Held-out {metric}": figure(trial.score) + (error and f" ± {error}"),
        "As many at random": figure(trial.random_score),
        "Columns": figure(trial.size, ",.1f").removesuffix(".0"),
        "Accuracy": figure(None if trial.metric == "accuracy" else trial.accuracy),
        "Accuracy per column": figure(trial.accuracy_per_column, "#.3g"),
        "Purity": figure(None if trial.metric == "purity" else trial.purity),
        "Seconds": figure(trial.seconds),
    }


def _friedman(by: str, found: Significance) -> str:
    if found.p_value is None:
        return f"Friedman's test by {by} needs three methods that differ."
    return f"Friedman's test by {by}: χ² = {found.chi_square:.2f}, p = {found.p_value:.3g}."
