"""The pages of a selection, a clustering and a comparison."""

from collections import Counter
from operator import itemgetter

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from roughcut.errors import InputError
from roughcut.report.charts import lay_out_cards, lay_out_curve
from roughcut.report.comparison import (
    method_note,
    score_bars,
    significance_blocks,
    stability_block,
    table_block,
    verdict,
)
from roughcut.report.figures import draw_curve, draw_heat_map
from roughcut.report.origin import with_imports
from roughcut.report.page import Report
from roughcut.report.words import count
from roughcut.results.clustering import Clustering
from roughcut.results.comparison import Findings
from roughcut.results.dossier import Dossier, Origin

_MOST_NAMED = 60
# A browser chokes on a longer table.
_MOST_LISTED = 50_000
_CELLS = itemgetter("rank", "column", "kind", "reason", "score", "note")


class SelectionReport(Report):
    """The page of a selection. ``dossier`` holds its figures as plain data."""

    def __init__(self, dossier: Dossier) -> None:
        self.dossier, result = dossier, dossier.result
        records = [x | {"reason": x["reason"].replace("_", " ")} for x in result.explanation()]
        reasons = Counter(record["reason"] for record in records)
        records.sort(
            key=lambda x: (
                x["rank"] or len(result.kept) + 1,
                reasons[x["reason"]],
                x["reason"],
                -(x["score"] or 0),
            )
        )
        kept = f"{len(result.kept):,}" if result.kept else "none"
        target = f"“{result.target}”" if result.target else "the target"
        aim = f" for {target}" if result.target else ""
        super().__init__(
            "selection.html",
            title=f"Kept {kept} of {count(len(records), 'column')}{aim}",
            dossier=dossier,
            origin=dossier.origin,
            warnings=result.warnings,
            target=target,
            most_named=_MOST_NAMED,
            plot=dossier.curve and lay_out_curve(dossier.curve),
            cards=dossier.breakdown and lay_out_cards(dossier.breakdown),
            stability=dossier.stability and stability_block(dossier.stability),
            rows=list(map(_CELLS, records[:_MOST_LISTED])),
            n_unlisted=max(len(records) - _MOST_LISTED, 0),
            reasons=Counter(record["reason"] for record in records),
        )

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
        tables=[(table_block(findings, x), score_bars(findings, x)) for x in findings.tables],
        origin=origin if origin.reading else origin._replace(code=with_imports(origin.code)),
        warnings=findings.warnings,
    )
