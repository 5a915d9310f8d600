"""Shows a classifier, and a list of reducts, in the terminal."""

from collections.abc import Sequence
from typing import Any

from rich.console import Console

from roughcut.report.terminal import grid, plain

_MOST_RULES, _MOST_COLUMNS, _MOST_PATTERNS, _MOST_REDUCTS = 200, 20, 3, 1000


def show_classifier(console: Console, summary: dict[str, Any]) -> None:
    """Print the held-out accuracy, and whichever of rules, patterns and weights there are."""
    held = summary["holdout"]
    headline = (
        f"Held-out accuracy for {summary['target']!r}: {held['accuracy']:.3f} "
        f"± {held['standard_error']:.3f}, on {held['n_rows']:,} rows."
    )
    console.print(plain(headline, "bold"))
    console.print(f"Always naming the commonest class gives {held['commonest']:.3f}.")
    if rules := summary.get("rules"):
        rows = [
            [
                number,
                " and ".join(x["conditions"]) or "otherwise",
                x["label"],
                f"{x['support']:,}",
                f"{x['confidence']:.2f}" if x["support"] else None,
            ]
            for number, x in enumerate(rules, start=1)
        ]
        _show_some(console, ["#", "If", "Then", "Support", "Confidence"], rows, _MOST_RULES)
        if len(rules) > 1:
            console.print("The first rule that a row meets decides. Its figures are in-sample.")
        else:
            console.print("No rule does better than noise would. --as-published prunes none.")
    if weights := summary.get("weights"):
        heaviest = sorted(weights.items(), key=lambda entry: -entry[1])
        rows = [[name, f"{weight:.3f}"] for name, weight in heaviest]
        _show_some(console, ["Column", "Weight"], rows, _MOST_COLUMNS)
        console.print(f"Each class is approximated by its {len(summary['owa'])} nearest row(s).")
    if patterns := summary.get("patterns"):
        rows = [[x["intervals"], x["label"], f"{x['rows']:,}"] for x in patterns]
        _show_some(console, ["Commonest patterns", "Class", "Rows"], rows, _MOST_PATTERNS)


def show_reducts(console: Console, summary: dict[str, Any]) -> None:
    """Print the reducts, shortest first, with their dependency and the core."""
    reducts, core = summary["reducts"], ", ".join(summary["core"]) or "empty"
    headline = (
        f"{len(reducts):,} reduct(s) for {summary['target']!r}, each with the dependency of all "
        f"columns, {summary['dependency']:.4g}. Values are compared as they are."
    )
    console.print(plain(headline, "bold"))
    rows = [[len(reduct), ", ".join(reduct) or "(no column)"] for reduct in reducts]
    _show_some(console, ["Size", "Reduct"], rows, _MOST_REDUCTS)
    console.print(plain(f"The core, which every reduct holds: {core}."))


def _show_some(
    console: Console, headers: list[str], rows: Sequence[Sequence[object]], most: int
) -> None:
    console.print()
    console.print(grid(headers, rows[:most]))
    if len(rows) > most:
        console.print(plain(f"... and {len(rows) - most:,} more. --json lists all.", "dim"))
    console.print()
