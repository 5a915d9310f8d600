"""``roughcut select``."""

from typing import Annotated, Any

import typer

import roughcut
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
from roughcut.cli.methods import METHODS, WITHOUT_TARGET, make_selector
from roughcut.cli.reading import find_targets, set_target_apart, show_reading, takes_read_options
from roughcut.cli.reducts import All, list_reducts
from roughcut.errors import InputError, list_some
from roughcut.files.options import AS_FOUND, ReadOptions
lazy from roughcut.cli.large import fit_reading, in_memory, open_table
lazy from roughcut.cli.output import console, print_json, print_warnings, working
lazy from roughcut.files.write import check_table_destination, write_table
lazy from roughcut.report.comparison import show_stability
lazy from roughcut.report.terminal_selection import show_dropped, show_kept, show_stand_ins
lazy from roughcut.sources.frames import take_named


@takes_read_options
def select(
    context: typer.Context,
    file: options.File,
    target: Annotated[
        list[str] | None,
        typer.Option(
            "--target", "-t", metavar="NAME", help="The column to predict; repeat for more."
        ),
    ] = None,
    event: options.Event = None,
    method: Annotated[
        str, typer.Option("--method", "-m", metavar="NAME", help=f"One of {', '.join(METHODS)}.")
    ] = "auto",
    as_published: options.AsPublished = False,
    every_reduct: All = False,
    n_features: Annotated[
        int | None,
        typer.Option("-k", "--n-features", help="How many columns; found by itself if not given."),
    ] = None,
    keep: options.Keep = None,
    exclude: options.Exclude = None,
    together: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="Columns to keep or drop as one; repeat for more sets."),
    ] = None,
    categorical: options.Categorical = None,
    missing: options.Missing = None,
    task: Annotated[
        str | None, typer.Option(help="classification or regression; read from the target.")
    ] = None,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Return the best so far after this.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="boosted (the default) or linear: what the columns serve.")
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A scikit-learn scorer, such as average_precision."),
    ] = None,
    tolerance: Annotated[
        float | None, typer.Option(help="The score that may be given up, such as 0.01.")
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Skip the check on held-out rows, and its scores.")
    ] = False,
    groups: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The column of repeated patients or devices; none if rows are independent.",
        ),
    ] = None,
    time: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The column of dates: later rows score earlier ones."),
    ] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of row weights.")
    ] = None,
    fdr: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="The false discovery rate of --method relevant: 0.05."),
    ] = None,
    adjust_for: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="Columns, such as batch, given which relevant tests."),
    ] = None,
    metafeature: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="skew, kurtosis, cv, entropy, correlation or greedy."),
    ] = None,
    alpha: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The share that metafeature drops.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="A parameter of the method, such as t_norm=min."
        ),
    ] = None,
    stand_ins: Annotated[
        bool, typer.Option("--stand-ins/--no-stand-ins", help="Find what can replace kept columns.")
    ] = True,
    fail_together: FailTogether = None,
    output: options.Output = None,
    raw_cells: options.RawCells = False,
    save: SavePath = None,
    report: ReportPath = None,
    reasons: ReasonsPath = None,
    stability: Annotated[
        bool, typer.Option("--stability", help="Count how often each column is chosen again.")
    ] = False,
    verbose: Annotated[
        bool,
        typer.Option("--verbose", "-v", help="List every column with its reason, and stand-ins."),
    ] = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    how: ReadOptions = AS_FOUND,
) -> None:
    """Choose columns for a target, and say why each of the others went."""

    if every_reduct:
        list_reducts(context, file, how)
        return
    if output:
        check_table_destination(output, [file])
    check_save_path(save, file, output)
    check_report_path(report, [file])
    check_reasons_path(reasons, file, output, save)
    with working(hold=not as_json) as warnings:
        reading = open_table(file, how, scheduler)
        task, targets = find_targets(reading.record, task, target or [], event)
        if stability or len(targets) > 1:
            reading = in_memory(
                reading, "--stability" if stability else "A target of several columns"
            )
        y = targets if len(targets) > 1 else next(iter(targets), None)
        columns = list(reading.record.kinds)
        if not targets and method not in WITHOUT_TARGET:
            raise InputError(
                f"Name the column to predict with --target: {list_some(columns)}. "
                "With no target, roughcut group keeps one of each group of like columns."
            )
        posed, column_options = set_target_apart(reading, targets, how)
        named = {"groups": groups, "time": time, "weights": weights}
        row_data, roles = _row_data(reading, method, targets, named)
        selector = make_selector(
            method,
            as_published=as_published,
            settings=settings or (),
            n_features=n_features,
            keep=options.names_in(keep, columns),
            exclude=options.names_in([*(exclude or []), *roles] or None, columns),
            together=[options.names_in([x], columns) for x in together or ()] or None,
            **column_options,
            fdr=fdr,
            adjust_for=options.names_in(adjust_for, columns),
            task=task,
            time_limit=time_limit,
            model=model,
            scoring=metric,
            tolerance=tolerance,
            verify=False if quick else None,
            metafeature=metafeature,
            alpha=alpha,
            n_jobs=jobs,
        )
        steadiness = roughcut.stability(selector, posed.frame, y, **row_data) if stability else None
        if stand_ins:
            selector = with_stand_ins(selector, fail_together, columns, for_saving=bool(save))
        result = fit_reading(selector, posed, scheduler, y, **row_data).result_
        if output:
            wanted = {*result.selected, *targets}
            rows = reading.to_write([name for name in columns if name in wanted], output)
            write_table(rows, output, raw_cells=raw_cells)
        if save:
            save_selector(selector, reading, how, save)
        write_evidence(selector, report, reasons, context, reading.record, steadiness)
    if as_json:
        added = {"stability": steadiness.summary()} if steadiness else {}
        print_json(
            result.summary() | added | {"file": reading.record.summary(), "warnings": warnings}
        )
    else:
        show_reading(reading.record)
        show_kept(console(), result, verbose=verbose)
        print_warnings(warnings)
        show_dropped(console(), result, verbose=verbose)
        show_stand_ins(console(), result, verbose=verbose)
        if steadiness:
            show_stability(console(), steadiness)


def _row_data(
    reading: Any, method: str, targets: list[str], named: dict[str, str | None]
) -> tuple[dict[str, Any], list[str]]:
    """Return the arguments of ``fit`` that these options name, and the columns they come from."""
    row_data: dict[str, Any] = {}
    columns = []
    for option, name in ((option, name) for option, name in named.items() if name is not None):
        if method in WITHOUT_TARGET or (option == "weights" and method != "auto"):
            raise InputError(f"--method {method} does not take --{option}.")
        if (option, name) == ("groups", "none") and name not in reading.record.kinds:
            row_data["groups"] = False
            continue
        columns.append(name := reading.record.find(name, f"--{option}"))
        if name in targets:
            raise InputError(f"{name!r} is the target, so it cannot be in --{option}.")
        parameter = "sample_weight" if option == "weights" else option
        row_data[parameter] = take_named(reading.frame, [name])
    return row_data, columns
