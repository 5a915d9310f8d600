"""``roughcut apply``. It starts quickly, as it never imports scikit-learn."""

from pathlib import Path
from typing import Annotated

import typer

from roughcut.cli import options
from roughcut.cli.reading import show_reading, takes_read_options
from roughcut.files.options import AS_FOUND, ReadOptions
lazy from roughcut.cli.output import console, print_json, working
lazy from roughcut.deploy.apply_file import Request, apply_to_file
lazy from roughcut.deploy.saved import read_saved
lazy from roughcut.errors import InputError
lazy from roughcut.files.write import check_table_destination
lazy from roughcut.report.terminal import plain


@takes_read_options
def apply(
    saved: Annotated[Path, typer.Argument(metavar="SAVED", help="A selector from --save.")],
    file: options.File,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Write the table here, as CSV, Parquet or xlsx.")
    ],
    stand_ins: Annotated[
        bool, typer.Option("--stand-ins", help="Rebuild kept columns that are absent or broken.")
    ] = False,
    fill_cells: Annotated[
        bool, typer.Option("--fill-cells", help="Fill single missing values from stand-ins.")
    ] = False,
    carry: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also write this column, such as a key; repeatable."),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail if a kept column has shifted or is broken.")
    ] = False,
    raw_cells: options.RawCells = False,
    missing: options.Missing = None,
    as_json: options.Json = False,
    how: ReadOptions = AS_FOUND,
) -> None:
    """Cut new rows to the columns that a saved selector keeps, and check them."""

    check_table_destination(output, [file, saved])
    with working() as warnings:
        recipe, _, result = read_saved(saved)
        if fill_cells and result.stand_ins is None:
            raise InputError(f"{str(saved)!r} was saved without stand-ins; leave out --fill-cells.")
        if strict and not result.baselines and result.kept:
            raise InputError(f"{str(saved)!r} is too old for --strict. Fit and save it again.")
        fill_cells = fill_cells or (stand_ins and bool(recipe.parameters.get("fill_cells")))
        request = Request(stand_ins, fill_cells, carry or (), strict, raw_cells)
        record, columns, rebuilt, checks = apply_to_file(result, file, how, output, request)
    if as_json:
        summary: dict[str, object] = {"rows": record.n_rows, "columns": columns, "rebuilt": rebuilt}
        summary["checks"] = [check.summary() for check in checks]
        print_json(summary | {"file": record.summary(), "warnings": warnings})
    else:
        show_reading(record)
        console().print(plain(f"Wrote {len(columns):,} column(s) to {output}."), soft_wrap=True)
