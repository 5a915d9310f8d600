"""How every command takes the options for reading a file, and shows how it was read.

A command is decorated with ``takes_read_options`` and has a parameter ``how``::

    reading = read_file(file, how)
    target = reading.record.find(target, "--target")
    show_reading(reading.record)  # or, in JSON, {"file": reading.record.summary()}
"""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from roughcut.cli.options import gap_codes
from roughcut.errors import InputError
from roughcut.files.options import ReadOptions
from roughcut.files.record import Record
from roughcut.sources.cells.options import names_in
lazy from roughcut.cli.output import console
lazy from roughcut.files.reading import Reading
lazy from roughcut.report.terminal import plain


def _read_options(
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet of a workbook: name or number.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of text that is not UTF-8, such as cp1252.")
    ] = None,
    separator: Annotated[
        str | None, typer.Option(metavar="CHARACTER", help="What parts the cells, or 'tab'.")
    ] = None,
    header: Annotated[
        bool | None, typer.Option("--header/--no-header", help="Whether the first row holds names.")
    ] = None,
    skip_rows: Annotated[
        int | None, typer.Option(metavar="N", help="How many lines stand above the table.")
    ] = None,
    skip_footer: Annotated[
        int | None, typer.Option(metavar="N", help="How many rows stand below the table.")
    ] = None,
    range: Annotated[
        str | None, typer.Option(metavar="A3:H200", help="The table's cells, with its header.")
    ] = None,
    transpose: Annotated[
        bool, typer.Option("--transpose", help="Each column is a sample, as in gene expression.")
    ] = False,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="The decimal mark: '.' or ','.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
) -> None:
    """Declare the options, for their signature alone."""


def takes_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show the options for reading in place of a command's ``how``, and pass them as ``how``.

    The command's own ``target``, ``categorical``, ``exclude`` and ``missing`` reach the reader too.
    """
    own = [x for x in inspect.signature(command).parameters.values() if x.name != "how"]
    added = inspect.signature(_read_options).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        target, event = given.get("target") or (), given.get("event")
        how = ReadOptions(
            **{name: given.pop(name) for name in added},
            categorical=given.get("categorical") or (),
            targets=(*([target] if isinstance(target, str) else target), *filter(None, [event])),
            exclude=given.get("exclude") or (),
            missing_values=gap_codes(given.get("missing")) or {},
        )
        command(**given, how=how)

    parameters = [x.replace(kind=x.KEYWORD_ONLY) for x in (*own, *added.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {x.name: x.annotation for x in parameters}
    return run


def find_targets(
    record: Record, task: str | None, targets: list[str], event: str | None
) -> tuple[str | None, list[str]]:
    """Return the task and the columns of the target, the event last."""
    found = [record.find(name, "--target") for name in targets]
    if event is None:
        return task, found
    if len(found) != 1 or task not in (None, "auto", "survival"):
        raise InputError("--event is for survival, with the time as the only --target.")
    return "survival", [*found, record.find(event, "--event")]


def set_target_apart(
    reading: Reading[Any], targets: str | list[str] | None, how: ReadOptions
) -> tuple[Reading[Any], dict[str, Any]]:
    """Apply ``--categorical`` and ``--missing`` to the target, which no selector would.

    Returns the reading to fit on, and those two options for the other columns, as parameters.
    """
    labelled = names_in(how.categorical, reading.record.kinds) or []
    targets = [targets] if isinstance(targets, str) else targets or []
    for target in targets:
        reading = reading.with_missing({target: how.missing_words(target)})
        reading = reading.with_labels(target) if target in labelled else reading
    return reading, {
        "categorical": [name for name in labelled if name not in targets] or None,
        "missing_values": {x: codes for x, codes in how.missing_values.items() if x not in targets}
        or None,
    }


def show_reading(record: Record) -> None:
    """Print how a file was read, above a result."""

    for sentence in record.sentences():
        console().print(plain(sentence, "dim"), soft_wrap=True)
