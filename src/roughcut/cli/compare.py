"""``roughcut compare``."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
lazy from joblib import parallel_config

from roughcut.cli import options
from roughcut.cli.destinations import ReportPath, as_command, check_report_path
from roughcut.cli.methods import METHODS, PUBLISHED, has_published_form, make_selector, read_setting
from roughcut.cli.reading import find_targets, set_target_apart, show_reading, takes_read_options
from roughcut.errors import InputError, check_choice, check_count, list_some
from roughcut.files.options import AS_FOUND, ReadOptions
lazy import roughcut
lazy from roughcut.cli.output import console, print_json, working
lazy from roughcut.files.read import read_file
lazy from roughcut.report.comparison import show_comparison
lazy from roughcut.sources.frames import take_named


@takes_read_options
def compare(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="One table or several.", show_default=False),
    ],
    target: options.Target = None,
    event: options.Event = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--methods",
            "-m",
            metavar="NAMES",
            help=f"Of {', '.join(METHODS)}; auto,cmim if not given. "
            "NAME:published and NAME:repaired choose the form.",
        ),
    ] = None,
    lists: Annotated[
        list[str] | None,
        typer.Option(
            "--columns",
            metavar="NAMES",
            help="A fixed list of columns to compare; repeat for more.",
        ),
    ] = None,
    as_published: options.AsPublished = False,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="[METHOD.]NAME=VALUE",
            help="A parameter of one method, or of all that have it.",
        ),
    ] = None,
    n_features: Annotated[
        int | None,
        typer.Option(
            "-k", "--n-features", help="How many columns; each method's own if not given."
        ),
    ] = None,
    folds: Annotated[int, typer.Option(metavar="N", help="How many folds.")] = 5,
    groups: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The column whose rows share a fold; none if rows are independent."
        ),
    ] = None,
    time: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column that orders folds in time.")
    ] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of row weights.")
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A scikit-learn metric, such as log_loss; or purity."),
    ] = None,
    task: Annotated[
        str, typer.Option(help="classification or regression; read from the target.")
    ] = "auto",
    exclude: options.Exclude = None,
    categorical: options.Categorical = None,
    missing: options.Missing = None,
    report: ReportPath = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
    how: ReadOptions = AS_FOUND,
) -> None:
    """Score methods on held-out rows, beside all columns and random ones."""

    check_report_path(report, files)
    check_count("--folds", folds, 2)
    check_count("-k", n_features, 0, optional=True)
    entries = options.names_in(methods, ()) or ["auto", "relevant" if event else "cmim"]
    selectors = _selectors(entries, as_published, settings or [], n_features)
    if len({file.resolve() for file in files}) < len(files):
        raise InputError("A file is named twice, which would count its table twice.")
    named = {"groups": groups, "time": time, "weights": weights}
    names = Counter(file.name for file in files)
    with working() as warnings:
        tables, records = {}, []
        for file in files:
            reading = read_file(file, how)
            frame, find = reading.frame, reading.record.find
            if target is None:
                raise InputError(
                    f"Name the column to predict with --target: {list_some(frame.columns)}."
                )
            try:
                chosen_task, targets = find_targets(reading.record, task, [target], event)
                posed, column_options = set_target_apart(reading, targets, how)
                y = take_named(posed.frame, targets)
                unwanted = [
                    find(x, "--exclude") for x in options.names_in(exclude, frame.columns) or ()
                ]
                independent = groups == "none" and groups not in frame.columns
                roles = {
                    find(x, f"--{option}"): x
                    for option, x in named.items()
                    if x and not (independent and option == "groups")
                }
                for name in roles.keys() & targets:
                    raise InputError(f"{name!r} is the target; it cannot also describe the rows.")
                for entry in lists or ():
                    listed = options.names_in([entry], frame.columns) or ()
                    selectors[f"[{entry}]"] = [find(x, "--columns") for x in listed]
            except InputError as error:
                raise InputError(f"{file.name}: {error}") from error
            dropped = {*targets, *unwanted} - set(roles)
            X = take_named(frame, [x for x in frame.columns if x not in dropped]).rename(roles)
            tables[file.name if names[file.name] == 1 else str(file)] = X, y
            records.append(reading.record)
        with parallel_config("threading"):
            result = roughcut.compare(
                tables,
                selectors=selectors,
                cv=folds,
                groups=False if independent else groups,
                sample_weight=weights,
                time=time,
                metric=metric,
                task=chosen_task or "auto",
                **column_options,
                n_jobs=-1 if jobs is None else jobs,
            )
    if report:
        replace(result, origin=as_command(result.origin, context, *records)).report(report)
    if as_json:
        read = [record.summary() for record in records]
        print_json(result.summary() | {"files": read, "warnings": warnings})
    else:
        for record in records:
            show_reading(record)
        show_comparison(console(), result)


def _selectors(
    entries: list[str], as_published: bool, settings: list[str], n_features: int | None
) -> dict[str, Any]:
    """Build the selectors, under labels that keep a repaired method from passing as the paper's."""
    selectors, owners = {}, {}
    for entry in entries:
        method, _, form = entry.partition(":")
        check_choice("--methods", method, METHODS)
        if form:
            check_choice(f"The form in --methods {entry}", form, ("published", "repaired"))
            if not has_published_form(method):
                raise InputError(f"{method} has only one form; leave out :{form}.")
        elif as_published and has_published_form(method):
            form = "published"
        elif method in PUBLISHED or f"{method}:published" in entries:
            form = "repaired"
        label = f"{method} ({form})" if form else method
        selectors[label] = make_selector(
            method, as_published=form == "published", n_features=n_features, n_jobs=1
        )
        owners[label] = ("", method, f"{method}:{form}")
    if as_published and not any(label.endswith("(published)") for label in selectors):
        raise InputError("None of these --methods has a published form; leave out --as-published.")
    for setting in settings:
        owner = setting.partition("=")[0].rpartition(".")[0]
        parameter, value = read_setting(setting.removeprefix(f"{owner}."))
        named = [selectors[label] for label in selectors if owner in owners[label]]
        if not named:
            raise InputError(f"--set {setting} names {owner!r}, which is not in --methods.")
        known = sorted({name for selector in named for name in selector.get_params()})
        check_choice("With these --methods, the name in --set", parameter, known)
        for selector in named:
            if parameter in selector.get_params():
                selector.set_params(**{parameter: value})
    return selectors
