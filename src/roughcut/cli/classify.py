"""``roughcut classify``."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any
lazy from warnings import catch_warnings

import typer
lazy import polars as pl

import roughcut
from roughcut.cli import options
from roughcut.cli.added_columns import free_name
from roughcut.cli.methods import Settings, with_settings
from roughcut.cli.reading import set_target_apart, show_reading, takes_read_options
from roughcut.errors import InputError, RoughcutWarning, check_choice, list_some, warn
from roughcut.files.options import AS_FOUND, ReadOptions
lazy from roughcut.cli.output import console, print_json, working
lazy from roughcut.comparison.accuracy import held_out_accuracy
lazy from roughcut.files.read import read_file
lazy from roughcut.files.reading import Reading
lazy from roughcut.files.write import check_table_destination, write_table
lazy from roughcut.kernels.workers import Workers
lazy from roughcut.prepare.target import read_input
lazy from roughcut.report.terminal import plain
lazy from roughcut.report.terminal_classifier import show_classifier
lazy from roughcut.sources.frames import take_named
lazy from roughcut.table.table import all_rows

CLASSIFIERS = {
    "rules": "RuleClassifier",
    "patterns": "PatternClassifier",
    "neighbours": "FuzzyRoughClassifier",
}


@takes_read_options
def classify(
    file: options.File,
    target: options.Target = None,
    method: Annotated[
        str,
        typer.Option("--method", "-m", metavar="NAME", help=f"One of {', '.join(CLASSIFIERS)}."),
    ] = "rules",
    predict: Annotated[
        Path | None, typer.Option(metavar="NEW", help="Rows to label; they go to --output.")
    ] = None,
    as_published: options.AsPublished = False,
    settings: Settings = None,
    exclude: options.Exclude = None,
    categorical: options.Categorical = None,
    missing: options.Missing = None,
    output: options.Output = None,
    raw_cells: options.RawCells = False,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
    how: ReadOptions = AS_FOUND,
) -> None:
    """Learn to predict a class, show the rules and their held-out accuracy, and label new rows."""

    method = method.replace("neighbors", "neighbours")
    check_choice("--method", method, CLASSIFIERS)
    if (predict is None) != (output is None):
        raise InputError("--predict names the rows to label and --output their file; give both.")
    if predict and output:
        check_table_destination(output, [file, predict])
    with working() as warnings:
        reading = read_file(file, how)
        columns, find = list(reading.record.kinds), reading.record.find
        if target is None:
            raise InputError(f"Name the column to predict with --target: {list_some(columns)}.")
        target = find(target, "--target")
        posed, column_options = set_target_apart(reading, target, how)
        unwanted = {
            target,
            *(find(x, "--exclude") for x in options.names_in(exclude, columns) or ()),
        }
        X = take_named(posed.frame, [name for name in columns if name not in unwanted])
        y = posed.frame[target]
        column_options = _among(unwanted, **column_options)
        kind = getattr(roughcut, CLASSIFIERS[method])
        model = (kind.as_published if as_published else kind)(**column_options, n_jobs=jobs)
        with_settings(model, settings, f"--method {method}")
        table = all_rows(read_input(X, Workers(), y, **column_options))
        if not (table.target and table.target.classes):
            raise InputError(
                f"{target!r} looks like a numeric target, and classify predicts classes. If its "
                f"numbers are labels, pass --categorical {target!r}."
            )
        summary = {"method": method, "target": target, "rows": table.n_rows}
        summary |= _learnt(model.fit(X, y))
        if predict and output:
            new = read_file(predict, _as_in_training(reading, model.columns_, how))
            labelled, summary["predicted_column"] = _labelled(model, X, new, output)
        with catch_warnings(action="ignore", category=RoughcutWarning):
            summary["holdout"] = held_out_accuracy(model, X, table)._asdict()
        if predict and output:
            write_table(labelled, output, raw_cells=raw_cells)
    if as_json:
        print_json(summary | {"file": reading.record.summary(), "warnings": warnings})
        return
    show_reading(reading.record)
    show_classifier(console(), summary)
    if output:
        show_reading(new.record)
        name = summary["predicted_column"]
        console().print(plain(f"Wrote {labelled.height:,} row(s), with their class in {name!r}."))


def _among(unwanted: set[str], categorical: Any, missing_values: Any) -> dict[str, Any]:
    """Return the options for columns, less those that were left out."""
    return {
        "categorical": [name for name in categorical or () if name not in unwanted],
        "missing_values": {x: y for x, y in (missing_values or {}).items() if x not in unwanted},
    }


def _learnt(model: Any) -> dict[str, Any]:
    if isinstance(model, roughcut.RuleClassifier):
        return {"rules": [asdict(rule) for rule in model.rules_]}
    if isinstance(model, roughcut.PatternClassifier):
        return {"patterns": [pattern._asdict() for pattern in model.commonest_patterns()]}
    return {"weights": model.weights_, "owa": model.owa_.tolist()}


def _as_in_training(training: Reading[Any], used: list[str], how: ReadOptions) -> ReadOptions:
    """Carry over what the training file settled, which a few new rows could not."""
    record = training.record
    formats = {name: found for name, found in training.formats.items() if name in used}
    return replace(
        how,
        categorical=(),
        kinds={name: record.kinds[name] for name in used},
        decimals={name: "," for name, x in formats.items() if x.decimal == ","},
        days_first={name: x.day_first for name, x in formats.items() if x.ornate},
        header=how.header if record.has_annotations else record.has_header,
        every_row=not record.has_annotations,
    )


def _is_blank(new: pl.Series, training: pl.Series) -> bool:
    """Tell a column without values, if as many training rows would hardly all lack one."""
    return not new.count() and (training.null_count() / len(training)) ** len(new) < 0.01


def _labelled(
    model: Any, training: pl.DataFrame, new: Reading[Any], output: Path
) -> tuple[pl.DataFrame, str]:
    """Return the rows as they came, with their class and any rule, and the class column's name."""
    columns = list(new.record.kinds)
    spelled = {new.record.find(name, "the model"): name for name in model.columns_}
    X = take_named(new.frame, list(spelled)).rename(spelled) if spelled else new.frame
    if blank := [name for name in model.columns_ if _is_blank(X[name], training[name])]:
        warn(f"The rows to label have no value in {list_some(blank)}, which the model uses.")
    added = [pl.Series(free_name("predicted", columns), model.predict(X).tolist())]
    if isinstance(model, roughcut.RuleClassifier):
        added.append((model.explain(X)["rule"] + 1).alias(free_name("rule", columns)))
    return new.to_write(columns, output).with_columns(added), added[0].name
