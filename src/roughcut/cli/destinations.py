"""``--report``, ``--reasons`` and ``--save``, and the stand-ins that go with them."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from roughcut.errors import InputError
from roughcut.files.options import ReadOptions
from roughcut.files.record import Record
from roughcut.sources.cells.options import names_in
lazy from roughcut.deploy.file_form import form_of
lazy from roughcut.files.write import check_destination, check_table_destination, write_table
lazy from roughcut.methods.relevance.table import relevance_by_name
lazy from roughcut.methods.stand_ins.selector import StandInSelector
lazy from roughcut.report.pages import SelectionReport
lazy from roughcut.report.reasons import reasons_table
lazy from roughcut.results.comparison import Stability
lazy from roughcut.results.dossier import Origin
lazy from roughcut.results.stand_ins import MOST_SHOWN

ReportPath = Annotated[
    Path | None, typer.Option("--report", metavar="FILE.html", help="Write a report to show.")
]
ReasonsPath = Annotated[
    Path | None,
    typer.Option(
        "--reasons", metavar="FILE.csv|.xlsx", help="Write each column's reason as a spreadsheet."
    ),
]
SavePath = Annotated[
    Path | None,
    typer.Option("--save", metavar="FILE.json", help="Save the selector for roughcut apply."),
]
FailTogether = Annotated[
    list[str] | None,
    typer.Option(metavar="NAMES", help="Columns from one source, with commas; repeat for more."),
]


def check_report_path(path: Path | None, inputs: Sequence[Path]) -> None:
    """Refuse, before any work is done, a path that is no place for a page."""

    if path is None:
        return
    check_destination(path, inputs)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report writes a web page, so {path.name!r} must end in .html.")


def as_command(origin: Origin, context: typer.Context, *records: Record) -> Origin:
    """Tell how to get a result again by the command as it was typed, and how files were read."""
    return origin._replace(
        code=shlex.join(["roughcut", *context.obj]),
        reading=[sentence for record in records for sentence in record.sentences()],
    )


def check_reasons_path(path: Path | None, file: Path, *others: Path | None) -> None:
    """Refuse, before any work is done, a path that is no place for the table of reasons."""
    if path is None:
        return
    check_table_destination(path, [file])
    if path.resolve() in (other.resolve() for other in others if other):
        raise InputError(f"--reasons and another option both name {str(path)!r}; choose two files.")


def write_evidence(
    selector: Any,
    report: Path | None,
    reasons: Path | None,
    context: typer.Context,
    record: Record,
    stability: Stability | None = None,
) -> None:
    """Write a fitted selector's page and its table of reasons, where they were asked for."""
    result, page = selector.result_, None
    if report:
        dossier, candidates = selector.report().dossier, set(result.schema.names)
        # The page gives one total of columns, and the target is not among them.
        record = replace(record, kinds={x: y for x, y in record.kinds.items() if x in candidates})
        origin = as_command(dossier.origin, context, record)
        page = SelectionReport(replace(dossier, origin=origin, stability=stability)).save(report)
    if reasons and page:
        write_table(page.reasons, reasons)
    elif reasons:
        write_table(reasons_table(result, relevance_by_name(selector, selector._excerpt)), reasons)


def check_save_path(path: Path | None, file: Path, output: Path | None) -> None:
    """Refuse, before any work is done, a path that is no place for a saved selector."""

    if path is None:
        return
    check_destination(path, [file])
    if output and output.resolve() == path.resolve():
        raise InputError(f"--save and --output both name {str(path)!r}; choose two files.")
    if path.suffix.lower() in (".html", ".htm"):
        raise InputError(f"--save writes JSON; for the page {path.name!r}, use --report.")


def save_selector(selector: Any, reading: Any, how: ReadOptions, path: Path) -> None:
    """Save a selector that was fitted on a file, with how that was read and written."""
    selector.result_ = replace(selector.result_, file=form_of(reading, how, selector.result_))
    selector.save(path)


def with_stand_ins(
    selector: Any, fail_together: Sequence[str] | None, columns: Sequence[str], *, for_saving: bool
) -> Any:
    """Wrap a selector, so that its fit also finds the stand-ins."""

    sources = [names_in([entry], columns) for entry in fail_together or ()]
    return StandInSelector(
        selector, fail_together=sources or None, max_columns=None if for_saving else MOST_SHOWN
    )
