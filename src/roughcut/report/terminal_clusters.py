"""Shows a clustering of rows in the terminal."""

from rich.console import Console

from roughcut.report.terminal import grid, plain
from roughcut.report.words import figure, percent
from roughcut.results.clustering import AttributeScores, Clustering

_TRAITS_SHOWN = 3
_MOST_SET_ASIDE, _MOST_SCORES = 10, 100


def show_clustering(console: Console, result: Clustering) -> None:
    """Print each cluster's size and rule, what sets it apart, and how well the rules hold."""
    clusters = result.clusters
    console.print(plain(f"{len(clusters):,} cluster(s) of {result.n_rows:,} rows.", "bold"))
    console.print()
    console.print(
        grid(
            ["Cluster", "Rows", "Rule holds for", "Rule"],
            ([x.label, f"{x.size:,}", percent(1 - x.n_moved / x.size), x.rule] for x in clusters),
        )
    )
    traits = [
        [
            None if place else x.label,
            trait.condition,
            f"{trait.share:.0%}",
            f"{trait.elsewhere:.0%}",
        ]
        for x in clusters
        for place, trait in enumerate(x.traits[:_TRAITS_SHOWN])
    ]
    if traits:
        console.print()
        console.print(grid(["Cluster", "What sets it apart", "Here", "Elsewhere"], traits))
    if result.attribute:
        _show_scores(console, result.method, result.attribute)
    lines = [result.stop, *result.notes]
    if result.n_moved:
        lines.append(
            f"{result.n_moved:,} row(s) ({result.n_moved / result.n_rows:.1%}) were moved off "
            "their rule, to a cluster that they resemble more."
        )
    aside = [f"Set aside {name!r}: {why}" for name, why in result.set_aside.items()]
    lines += aside[:_MOST_SET_ASIDE]
    if rest := aside[_MOST_SET_ASIDE:]:
        lines.append(f"... and {len(rest):,} more. --json lists them all.")
    console.print()
    for line in lines:
        console.print(plain(line))


def _show_scores(console: Console, method: str, found: AttributeScores) -> None:
    sign, best = (-1, "largest") if method in ("tr", "mda") else (1, "least")
    ranked = sorted(found.scores.items(), key=lambda x: (x[0] != found.column, sign * x[1]))
    rows = ([name, figure(score, ".4f")] for name, score in ranked[:_MOST_SCORES])
    console.print()
    console.print(grid(["Column", f"{method.upper()} ({best} wins)"], rows))
    if rest := ranked[_MOST_SCORES:]:
        console.print(plain(f"... and {len(rest):,} more. --json lists them all."))
    console.print()
    console.print(
        plain(
            f"The clustering attribute is {found.column!r}, with an average intra-class "
            f"similarity of {found.similarity:.4f}."
        )
    )
