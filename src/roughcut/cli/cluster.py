"""``roughcut cluster``."""

from typing import Annotated

import typer
lazy import polars as pl

from roughcut.cli import options
from roughcut.cli.added_columns import free_name
from roughcut.cli.destinations import ReportPath, as_command, check_report_path
from roughcut.cli.methods import Settings, with_settings
from roughcut.cli.reading import show_reading, takes_read_options
from roughcut.errors import InputError, check_choice, check_count
from roughcut.files.options import AS_FOUND, ReadOptions
lazy from roughcut.cli.output import console, print_json, working
lazy from roughcut.files.read import read_file
lazy from roughcut.files.write import check_table_destination, write_table
lazy from roughcut.methods.divisive.estimator import METHODS, DivisiveClustering
lazy from roughcut.report.origin import origin_of
lazy from roughcut.report.pages import clustering_report
lazy from roughcut.report.terminal_clusters import show_clustering


@takes_read_options
def cluster(
    context: typer.Context,
    file: options.File,
    n_clusters: Annotated[
        int | None,
        typer.Option("-k", "--n-clusters", help="How many clusters; found by itself if not given."),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            "--method",
            "-m",
            metavar="NAME",
            help="One of information (the default), tr, mmr, mda, mamd (the default as published).",
        ),
    ] = None,
    as_published: options.AsPublished = False,
    settings: Settings = None,
    reassign: Annotated[
        bool | None,
        typer.Option(
            "--reassign/--no-reassign",
            help="Whether rows may leave their rule for a likelier cluster; on for information.",
        ),
    ] = None,
    exclude: options.Exclude = None,
    categorical: options.Categorical = None,
    missing: options.Missing = None,
    output: options.Output = None,
    raw_cells: options.RawCells = False,
    report: ReportPath = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
    how: ReadOptions = AS_FOUND,
) -> None:
    """Cluster the rows, with a readable rule for each cluster."""

    method = method or ("mamd" if as_published else "information")
    check_choice("--method", method, METHODS)
    if as_published and method == "information":
        raise InputError("--method information has only one form; leave out --as-published.")
    check_count("-k", n_clusters, 1, optional=True)
    if output:
        check_table_destination(output, [file])
    check_report_path(report, [file])
    with working() as warnings:
        reading = read_file(file, how)
        columns = reading.frame.columns
        model = (DivisiveClustering.as_published if as_published else DivisiveClustering)(
            n_clusters=n_clusters,
            method=method,
            reassign=method == "information" if reassign is None else reassign,
            exclude=options.names_in(exclude, columns),
            categorical=options.names_in(categorical, columns),
            missing_values=options.gap_codes(missing),
            n_jobs=jobs,
        )
        with_settings(model, settings, "cluster").fit(reading.frame)
        name = free_name("cluster", columns)
        if output:
            rows = reading.to_write(columns, output).with_columns(pl.Series(name, model.labels_))
            write_table(rows, output, raw_cells=raw_cells)
    if report:
        origin = as_command(origin_of(model, "X"), context, reading.record)
        clustering_report(model.result_, origin).save(report)
    if as_json:
        added = {"file": reading.record.summary(), "warnings": warnings}
        print_json(model.result_.summary() | added | {"cluster_column": name if output else None})
        return
    show_reading(reading.record)
    show_clustering(console(), model.result_)
    if output:
        console().print(f"Each row's cluster is in the written column {name!r}.")
