"""``roughcut group``."""

from typing import Annotated

import typer

from roughcut.cli import options
from roughcut.cli.destinations import (
    FailTogether,
    ReasonsPath,
    ReportPath,
    SavePath,
    check_reasons_path,
    check_report_path,
    check_save_path,
    save_selector,
    with_stand_ins,
    write_evidence,
)
from roughcut.cli.methods import Settings, with_settings
from roughcut.cli.reading import show_reading, takes_read_options
from roughcut.errors import InputError, check_count
from roughcut.files.options import AS_FOUND, ReadOptions
lazy from roughcut.cli.large import fit_reading, open_table
lazy from roughcut.cli.output import console, print_json, working
lazy from roughcut.files.write import check_table_destination, write_table
lazy from roughcut.methods.groups.selector import AttributeClustering
lazy from roughcut.report.terminal_selection import show_groups
lazy from roughcut.results.selection import groups_of


@takes_read_options
def group(
    context: typer.Context,
    file: options.File,
    n_clusters: Annotated[
        int | None,
        typer.Option("-k", "--n-clusters", help="How many groups; found by itself if not given."),
    ] = None,
    as_published: options.AsPublished = False,
    settings: Settings = None,
    cost: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=NUMBER", help="Of equally good columns, keep the cheaper."),
    ] = None,
    keep: options.Keep = None,
    exclude: options.Exclude = None,
    categorical: options.Categorical = None,
    missing: options.Missing = None,
    fail_together: FailTogether = None,
    output: options.Output = None,
    raw_cells: options.RawCells = False,
    save: SavePath = None,
    report: ReportPath = None,
    reasons: ReasonsPath = None,
    scheduler: options.Scheduler = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
    how: ReadOptions = AS_FOUND,
) -> None:
    """Group the columns that say the same thing, and keep one of each group."""

    check_count("-k", n_clusters, 1, optional=True)
    if output:
        check_table_destination(output, [file])
    check_save_path(save, file, output)
    check_report_path(report, [file])
    check_reasons_path(reasons, file, output, save)
    with working() as warnings:
        reading = open_table(file, how, scheduler)
        columns = list(reading.record.kinds)
        selector = (AttributeClustering.as_published if as_published else AttributeClustering)(
            n_clusters,
            costs=dict(map(_read_cost, cost)) if cost else None,
            keep=options.names_in(keep, columns),
            exclude=options.names_in(exclude, columns),
            categorical=options.names_in(categorical, columns),
            missing_values=options.gap_codes(missing),
            n_jobs=jobs,
        )
        with_settings(selector, settings, "group")
        if save or fail_together:
            selector = with_stand_ins(selector, fail_together, columns, for_saving=bool(save))
        result = fit_reading(selector, reading, scheduler).result_
        if output:
            rows = reading.to_write([columns[x] for x in result.support], output)
            write_table(rows, output, raw_cells=raw_cells)
        if save:
            save_selector(selector, reading, how, save)
        write_evidence(selector, report, reasons, context, reading.record)
    if as_json:
        groups = {"groups": [found._asdict() for found in groups_of(result)]}
        added = {"file": reading.record.summary(), "warnings": warnings}
        print_json(result.summary() | groups | added)
    else:
        show_reading(reading.record)
        show_groups(console(), result)


def _read_cost(entry: str) -> tuple[str, float]:
    column, _, number = entry.rpartition("=")
    try:
        return column, float(number)
    except ValueError:
        raise InputError(f"--cost takes COLUMN=NUMBER, such as scan=250, not {entry!r}.") from None
