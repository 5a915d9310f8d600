"""The pages of a selection, a clustering and a comparison."""

from functools import cached_property
from typing import Any

import polars as pl
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from roughcut.errors import InputError
from roughcut.prepare.leaks import GIVES_AWAY
from roughcut.report import meanings
from roughcut.report.charts import figure_speller, lay_out_cards, lay_out_curve, lay_out_pairs
from roughcut.report.comparison import (
    difference_block,
    method_note,
    score_bars,
    significance_blocks,
    stability_block,
    table_block,
    verdict,
)
from roughcut.report.figures import draw_curve, draw_heat_map
from roughcut.report.groups import MOST_GROUPED
from roughcut.report.origin import with_imports
from roughcut.report.page import Report
from roughcut.report.reasons import FIGURES, downloads, reasons_table
from roughcut.report.words import count, score_form
from roughcut.results.clustering import Clustering
from roughcut.results.comparison import Findings
from roughcut.results.dossier import Dossier, Origin
from roughcut.scoring.metrics import metric_name

_MOST_NAMED = 60
# A browser chokes on a longer table.
_MOST_LISTED = 20_000


class SelectionReport(Report):
    """The page of a selection. ``dossier`` holds its figures as plain data."""

    def __init__(self, dossier: Dossier) -> None:
        self.dossier, result = dossier, dossier.result
        kept = f"{len(result.kept):,}" if result.kept else "none"
        aim = f" for “{result.target}”" if result.target else ""
        title = f"Kept {kept} of {count(len(result.verdicts), 'column')}{aim}"
        super().__init__("selection.html", title=title, dossier=dossier, origin=dossier.origin)

    @cached_property
    def reasons(self) -> pl.DataFrame:
        """Each column's reason and relevance, as the page lists them."""
        return reasons_table(self.dossier.result, self.dossier.relevance)

    def _laid_out(self) -> dict[str, Any]:
        dossier, result, reasons = self.dossier, self.dossier.result, self.reasons
        holdout, breakdown = dossier.holdout, dossier.breakdown
        figures = [name for name in FIGURES if name in reasons]
        listed = reasons.head(_MOST_LISTED)
        leaks = listed["leak"] if result.leaks else pl.repeat(False, listed.height, eager=True)
        cells = "rank", "column", "kind", pl.col("reason").str.replace("_", " "), "note", "score"
        tally = reasons["reason"].unique(maintain_order=True), reasons["reason"].unique_counts()
        evidence = [x for x in result.warnings if result.leaks and GIVES_AWAY in x]
        return {
            "warnings": [x for x in result.warnings if x not in evidence],
            "leak_evidence": evidence,
            "target": f"“{result.target}”" if result.target else "the target",
            "most_named": _MOST_NAMED,
            "most_grouped": MOST_GROUPED,
            "cost": holdout and meanings.cost_sentence(holdout, len(result.kept)),
            "form": "z" + (score_form(holdout.kept, holdout.all) if holdout else ".3f"),
            "meanings": meanings,
            "plot": dossier.curve and lay_out_curve(dossier.curve),
            "cards": breakdown and lay_out_cards(breakdown, result.leaks),
            "grids": breakdown and lay_out_pairs(breakdown),
            "spell": breakdown and figure_speller(breakdown),
            "stability": dossier.stability and stability_block(dossier.stability),
            "figures": [meanings.RELEVANCE_MEANINGS[name] for name in figures],
            "metric_name": metric_name,
            "rows": zip(listed.select(*cells, *figures).iter_rows(), leaks, strict=True),
            "n_unlisted": reasons.height - listed.height,
            "reasons": dict(zip(*tally, strict=True)),
            "downloads": downloads(reasons),
        }

    def plot_curve(self, ax: Axes | None = None) -> Figure:
        """Draw the size curve with matplotlib, on ``ax`` or on a new figure."""
        if self.dossier.curve is None:
            raise InputError("This report has no size curve, which needs rows with a target.")
        return draw_curve(self.dossier.curve, ax)

    def plot_heat_map(self, ax: Axes | None = None) -> Figure:
        """Draw the groups' heat map with matplotlib, on ``ax`` or on a new figure."""
        if self.dossier.groups is None:
            raise InputError("This report has no heat map, which needs rows and related columns.")
        return draw_heat_map(self.dossier.groups, ax)


def clustering_report(result: Clustering, origin: Origin) -> Report:
    """Render the clusters, their rules and their traits."""
    title = f"{count(len(result.clusters), 'cluster')} of {count(result.n_rows, 'row')}"
    return Report(
        "clustering.html",
        title=title,
        result=result.for_storage(),
        origin=origin,
        warnings=result.warnings,
    )


def comparison_report(findings: Findings, origin: Origin) -> Report:
    """Render the tests over tables, and then each table's scores."""
    n_methods = len({trial.method for trial in findings.trials}) - 1
    where = f" on {len(findings.tables)} tables" if findings.significance else ""
    return Report(
        "comparison.html",
        title=f"{count(n_methods, 'method')} against all columns{where}",
        verdict=verdict(findings),
        method_note=method_note(findings),
        tests=list(significance_blocks(findings)),
        tables=[
            (table_block(findings, x), score_bars(findings, x), difference_block(findings, x))
            for x in findings.tables
        ],
        origin=origin if origin.reading else origin._replace(code=with_imports(origin.code)),
        warnings=findings.warnings,
    )
