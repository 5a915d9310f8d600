"""``--save`` and the stand-ins that go with it, for the commands that select."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from roughcut.cli.options import names_in
from roughcut.errors import InputError

SavePath = Annotated[
    Path | None,
    typer.Option("--save", metavar="FILE.json", help="Save the selector for roughcut apply."),
]
FailTogether = Annotated[
    list[str] | None,
    typer.Option(metavar="NAMES", help="Columns from one source, with commas; repeat for more."),
]


def check_save_path(path: Path | None, file: Path, output: Path | None) -> None:
    """Refuse, before any work is done, a path that is no place for a saved selector."""
    from roughcut.files.write import check_destination

    if path is None:
        return
    check_destination(path, [file])
    if output and output.resolve() == path.resolve():
        raise InputError(f"--save and --output both name {str(path)!r}; choose two files.")
    if path.suffix.lower() in (".html", ".htm"):
        raise InputError(f"--save writes JSON; for the page {path.name!r}, use --report.")


def with_stand_ins(
    selector: Any, fail_together: Sequence[str] | None, columns: Sequence[str], *, for_saving: bool
) -> Any:
    """Wrap a selector, so that its fit also finds the stand-ins."""
    from roughcut.methods.stand_ins.selector import StandInSelector
    from roughcut.results.stand_ins import MOST_SHOWN

    sources = [names_in([entry], columns) for entry in fail_together or ()]
    return StandInSelector(
        selector, fail_together=sources or None, max_columns=None if for_saving else MOST_SHOWN
    )
