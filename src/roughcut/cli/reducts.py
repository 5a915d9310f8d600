"""``roughcut select --method reduct --all``."""

from pathlib import Path
from typing import Annotated

import typer

import roughcut
from roughcut.cli.reading import set_target_apart, show_reading
from roughcut.errors import InputError, list_some
from roughcut.files.options import ReadOptions
from roughcut.sources.cells.options import names_in
lazy from roughcut.cli.output import console, print_json, working
lazy from roughcut.files.read import read_file
lazy from roughcut.report.terminal_classifier import show_reducts

All = Annotated[
    bool, typer.Option("--all", help="With --method reduct, list every reduct of the exact values.")
]
# The options that choose, shape or write a single selection have no place beside it.
_TAKEN = ("file", "target", "method", "as_published", "exclude", "categorical", "missing", "jobs")


def list_reducts(context: typer.Context, file: Path, how: ReadOptions) -> None:
    """Print every reduct, given the other options of ``select`` in the ``context``."""
    given = context.params
    if given["method"] not in ("reduct", "quickreduct"):
        raise InputError("--all lists reducts, so it needs --method reduct.")
    taken = {*_TAKEN, "every_reduct", "as_json", *vars(how)}
    for option in context.command.params:
        source = context.get_parameter_source(str(option.name))
        if option.name not in taken and source and source.name == "COMMANDLINE":
            raise InputError(f"--all lists every reduct, so leave out {max(option.opts, key=len)}.")
    with working() as warnings:
        reading = read_file(file, how)
        columns = list(reading.record.kinds)
        if len(given["target"] or ()) != 1:
            raise InputError(f"Name the column to predict with --target: {list_some(columns)}.")
        target = reading.record.find(given["target"][0], "--target")
        posed, options = set_target_apart(reading, target, how)
        exclude = names_in(given["exclude"], columns)
        options |= {"n_jobs": given["jobs"]}
        reducts = roughcut.all_reducts(posed.frame, target, exclude=exclude, **options)
        dependency = roughcut.dependency(posed.frame, target, list(reducts[0]), **options)
    core = [name for name in reducts[0] if all(name in reduct for reduct in reducts)]
    summary = {"target": target, "reducts": reducts, "core": core, "dependency": dependency}
    if given["as_json"]:
        print_json(summary | {"file": reading.record.summary(), "warnings": warnings})
    else:
        show_reading(reading.record)
        show_reducts(console(), summary)
