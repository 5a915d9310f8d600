"""``roughcut select``."""

from typing import Annotated, Any

import typer

import roughcut
from roughcut.cli import options
from roughcut.cli.destinations import (
    FailTogether,
    ReportPath,
    SavePath,
    check_report_path,
    check_save_path,
    save_selector,
    with_stand_ins,
    write_selection_report,
)
from roughcut.cli.methods import METHODS, WITHOUT_TARGET, make_selector
from roughcut.cli.reading import set_target_apart, show_reading, takes_read_options
from roughcut.cli.reducts import All, list_reducts
from roughcut.errors import InputError, list_some
from roughcut.files.options import AS_FOUND, ReadOptions
lazy from roughcut.cli.large import fit_reading, in_memory, open_table
lazy from roughcut.cli.output import console, print_json, working
lazy from roughcut.files.write import check_table_destination, write_table
lazy from roughcut.report.comparison import show_stability
lazy from roughcut.report.terminal_selection import show_selection, show_stand_ins
lazy from roughcut.sources.frames import take_named


@takes_read_options
def select(
    context: typer.Context,
    file: options.File,
    target: options.Target = None,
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
    categorical: options.Categorical = None,
    missing: options.Missing = None,
    task: Annotated[
        str | None, typer.Option(help="classification or regression; read from the target.")
    ] = None,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Return the best so far after this.")
    ] = None,
    groups: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of repeated patients or devices.")
    ] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of row weights.")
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
    stability: Annotated[
        bool, typer.Option("--stability", help="Count how often each column is chosen again.")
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
    with working() as warnings:
        reading = open_table(file, how, scheduler)
        reading = in_memory(reading, "--stability") if stability else reading
        frame, columns = reading.frame, list(reading.record.kinds)
        if target is not None:
            target = reading.record.find(target, "--target")
        elif method not in WITHOUT_TARGET:
            raise InputError(
                f"Name the column to predict with --target: {list_some(columns)}. "
                "With no target, roughcut group keeps one of each group of like columns."
            )
        posed, column_options = set_target_apart(reading, target, how)
        row_data: dict[str, Any] = {}
        for parameter, option, name in (
            ("groups", "groups", groups),
            ("sample_weight", "weights", weights),
        ):
            if name is not None:
                if method != "auto":
                    raise InputError(f"--method {method} does not take --{option}.")
                name = reading.record.find(name, f"--{option}")
                if name == target:
                    raise InputError(f"{name!r} is the target, so it cannot be in --{option}.")
                row_data[parameter] = take_named(frame, [name])
                exclude = [*(exclude or []), name]
        selector = make_selector(
            method,
            as_published=as_published,
            settings=settings or (),
            n_features=n_features,
            keep=options.names_in(keep, columns),
            exclude=options.names_in(exclude, columns),
            **column_options,
            task=task,
            time_limit=time_limit,
            metafeature=metafeature,
            alpha=alpha,
            n_jobs=jobs,
        )
        steadiness = (
            roughcut.stability(selector, posed.frame, target, **row_data) if stability else None
        )
        if stand_ins:
            selector = with_stand_ins(selector, fail_together, columns, for_saving=bool(save))
        result = fit_reading(selector, posed, scheduler, target, **row_data).result_
        if output:
            wanted = {*result.selected, target}
            rows = reading.to_write([name for name in columns if name in wanted], output)
            write_table(rows, output, raw_cells=raw_cells)
        if save:
            save_selector(selector, reading, how, save)
        if report:
            write_selection_report(selector, report, context, reading.record, steadiness)
    if as_json:
        added = {"stability": steadiness.summary()} if steadiness else {}
        print_json(
            result.summary() | added | {"file": reading.record.summary(), "warnings": warnings}
        )
    else:
        show_reading(reading.record)
        show_selection(console(), result)
        show_stand_ins(console(), result)
        if steadiness:
            show_stability(console(), steadiness)
