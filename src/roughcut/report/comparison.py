"""Words a comparison and a stability as rows of text, for the terminal and the page alike."""

from collections.abc import Iterator
from io import StringIO
from operator import attrgetter
from typing import NamedTuple

from rich.console import Console

from roughcut.measures.significance import bonferroni
from roughcut.report.terminal import grid, plain
from roughcut.report.words import count, figure, score_form
from roughcut.results.comparison import (
    ALL_COLUMNS,
    BEST,
    BETTER,
    WITHIN_NOISE,
    WORSE,
    Findings,
    Significance,
    Stability,
    Trial,
)
from roughcut.scoring.metrics import metric_name

_MOST_LISTED = 30


class Block(NamedTuple):
    """A titled table, and the sentences under it."""

    title: str
    headers: list[str]
    rows: list[list[str]]
    notes: list[str]


def verdict(findings: Findings) -> str:
    """Say which method won, and whether by more than noise."""
    return _verdict_over_tables(findings) if findings.significance else _verdict_on_one(findings)


def _verdict_on_one(findings: Findings) -> str:
    best = next((x for x in findings.trials if x.standing == BEST), None)
    if best is None:
        return "No method could run on this table."
    *methods, everything = findings.trials
    size = count(round(everything.size or 0), "column")
    form = _form(findings.trials)
    metric, score = metric_name(best.metric), figure(best.score, form)
    has = f"the best held-out {metric}," if len(methods) > 1 else f"a held-out {metric} of"
    opening = f"{best.method} has {has} {score}, with {round(best.size or 0, 1):g} of {size}."
    return opening + _standings({x.method: x.standing for x in findings.trials})


def _verdict_over_tables(findings: Findings) -> str:
    tests = findings.significance["score"]
    ranks = {name: rank for name, rank in tests.mean_ranks.items() if name != ALL_COLUMNS}
    if not ranks:
        return "No method could run on every table."
    best = min(ranks, key=ranks.__getitem__)
    duels = [x for x in tests.duels if best in (x.method, x.rival)]
    standings: dict[str, str | None] = {}
    for duel in duels:
        rival, sign = (duel.rival, 1) if duel.method == best else (duel.method, -1)
        clear = duel.p_value is not None and duel.p_value < bonferroni(len(duels))
        standings[rival] = (
            WITHIN_NOISE if not clear else WORSE if sign * (duel.t or 0) > 0 else BETTER
        )
    tied = [name for name, rank in ranks.items() if rank == ranks[best] and name != best]
    return (
        f"Over {len(findings.tables)} tables, {best} has the best mean rank of a method, "
        f"{ranks[best]:.2f}{f', tied with {_listed(tied)}' if tied else ''}.{_standings(standings)}"
    )


def _standings(by_method: dict[str, str | None]) -> str:
    sentences = {
        WORSE: " It beats {} by more than noise.",
        WITHIN_NOISE: " It is within noise of {}.",
        BETTER: " It trails {} by more than noise.",
    }
    return "".join(
        sentence.format(_listed(names))
        for standing, sentence in sentences.items()
        if (names := [name for name, own in by_method.items() if own == standing])
    )


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def score_bars(findings: Findings, table: str) -> list[tuple[Trial, float, float | None]]:
    """Place each method's score, and that of random columns, between a constant's and the top."""
    setting = findings.tables[table]
    scored = [(x, x.score) for x in findings.trials if x.table == table and x.score is not None]
    top = max(x for _, x in scored) if setting.perfect_score is None else setting.perfect_score

    def gain(score: float) -> float:
        return (score - setting.constant_score) / (abs(top - setting.constant_score) or 1)

    return [
        (x, gain(score), None if x.random_score is None else gain(x.random_score))
        for x, score in scored
    ]


def table_block(findings: Findings, table: str) -> Block:
    """Lay out the methods on one table."""
    setting = findings.tables[table]
    metric = metric_name(setting.metric)
    trials = [trial for trial in findings.trials if trial.table == table]
    ran = [trial for trial in trials if not trial.failure]
    cells = [_cells(trial, metric, _form(ran)) for trial in ran]
    headers = [header for header in cells[0] if any(row[header] for row in cells)]
    name = "" if table == "table" else f"{table}: "
    return Block(
        f"{name}{setting.rows:,} rows, {setting.columns:,} columns, {setting.folds}",
        headers,
        [[row[header] for header in headers] for row in cells],
        [f"{trial.method} could not run: {trial.failure}" for trial in trials if trial.failure]
        + [f"A constant prediction scores {setting.constant_score:{_form(ran)}}."],
    )


def difference_block(findings: Findings, table: str) -> Block:
    """Lay out each method's paired difference from the best on one table."""
    trials = [x for x in findings.trials if x.table == table]
    form = f"+z{_form(trials)}"
    return Block(
        "".join(f"Against the best method, {x.method}" for x in trials if x.standing == BEST),
        ["Method", "Difference", "95% interval", "Standing"],
        [
            [
                x.method,
                figure(x.difference, form),
                " to ".join(
                    filter(
                        None, (figure(end, form) for end in (x.difference_low, x.difference_high))
                    )
                ),
                str(x.standing),
            ]
            for x in trials
            if x.standing not in (BEST, None)
        ],
        [],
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
    model = "k-means" if all(by_purity) else findings.model
    note = (
        f"Columns were chosen inside each fold, and scored on its held-out rows by {model}. ± is "
        "the standard error over folds. The 95% interval of a difference allows for the training "
        "rows that folds share."
    )
    if findings.fixed_lists:
        note += " A fixed list that was chosen by looking at these rows scores optimistically."
    return note


def _show_block(console: Console, block: Block) -> None:
    """Print one block."""
    console.print(plain(block.title, "bold"))
    if block.rows:
        console.print(grid(block.headers, block.rows))
    for note in block.notes:
        console.print(plain(note))


def show_comparison(console: Console, findings: Findings) -> None:
    """Print each table's scores, the tests over tables, and the verdict."""
    blocks = [
        lay_out(findings, x) for x in findings.tables for lay_out in (table_block, difference_block)
    ]
    for block in filter(attrgetter("title"), (*blocks, *significance_blocks(findings))):
        _show_block(console, block)
        console.print()
    console.print(plain(method_note(findings), "dim"))
    console.print(plain(verdict(findings), "bold"))


def show_stability(console: Console, stability: Stability) -> None:
    """Print how often columns were chosen, below a selection."""
    console.print()
    _show_block(console, stability_block(stability))


def comparison_text(findings: Findings) -> str:
    """Return what ``show_comparison`` prints."""
    text = StringIO()
    show_comparison(Console(file=text, width=160, color_system=None, force_jupyter=False), findings)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def _form(trials: list[Trial]) -> str:
    return score_form(*(x.score or 0 for x in trials))


def _cells(trial: Trial, metric: str, form: str) -> dict[str, str]:
    error = figure(trial.standard_error, form)
    return {
        "Method": trial.method,
        f"Held-out {metric}": figure(trial.score, form) + (error and f" ± {error}"),
        "As many at random": figure(trial.random_score, form),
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
