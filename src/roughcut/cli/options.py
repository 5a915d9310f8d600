"""Options that several commands share."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from roughcut.sources.cells.options import EVERY_COLUMN
from roughcut.sources.cells.options import names_in as names_in

File = Annotated[
    Path, typer.Argument(metavar="FILE", help="The table; - is standard input.", show_default=False)
]
Target = Annotated[
    str | None, typer.Option("--target", "-t", metavar="NAME", help="The column to predict.")
]
Event = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="For survival: 1 if --target ends in the event, 0 if censored."
    ),
]
AsPublished = Annotated[
    bool, typer.Option("--as-published", help="Run the method exactly as its paper has it.")
]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="NAMES", help="Columns to keep in any case; repeat it or use commas."),
]
Exclude = Annotated[list[str] | None, typer.Option(metavar="NAMES", help="Columns to leave out.")]
Categorical = Annotated[
    list[str] | None, typer.Option(metavar="NAMES", help="Columns whose numbers are only labels.")
]
Missing = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[COLUMN=]CODE", help="A code for a missing value: -999 anywhere, or age=-999."
    ),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="Write the table here, as CSV, Parquet or xlsx."),
]
RawCells = Annotated[
    bool, typer.Option("--raw-cells", help="In CSV, do not escape text that looks like a formula.")
]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", help="Threads; all cores by default.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on this Dask cluster, whose workers can open FILE."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")]


def gap_codes(given: Sequence[str] | None) -> dict[str, list[Any]] | None:
    """Parse ``--missing CODE`` and ``--missing COLUMN=CODE``."""
    codes: dict[str, list[Any]] = {}
    for entry in given or ():
        named = re.fullmatch(r"(.*[^<>=])=(.*)", entry, re.DOTALL)  # the code may be <=5
        column, code = named.groups() if named else (EVERY_COLUMN, entry)
        codes.setdefault(column, []).append(code)
    return codes or None
