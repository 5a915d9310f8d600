"""The ``roughcut`` command. Commands import the library only when they run."""

import sys
from typing import Annotated, Any

import typer

from roughcut.cli.apply import apply
from roughcut.cli.classify import classify
from roughcut.cli.cluster import cluster
from roughcut.cli.compare import compare
from roughcut.cli.group import group
from roughcut.cli.process import describe_failure, take_over_process
from roughcut.cli.select import select
from roughcut.errors import InputError
from roughcut.files.zones import allowing_offsets
lazy import roughcut
lazy from roughcut.cli.output import complain

# Typer does not export it, and its home differs between versions.
_UsageError: Any = typer.BadParameter.__base__

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command()(select)
app.command()(apply)
app.command()(group)
app.command()(cluster)
app.command()(classify)
app.command()(compare)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Find the few columns of a table that carry the signal."""
    if version:
        typer.echo(f"roughcut {roughcut.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input exits with 2 and one line on standard error."""
    if arguments is None:
        take_over_process()
    typed = sys.argv[1:] if arguments is None else arguments  # a report repeats the command
    try:
        with allowing_offsets():
            status = app(arguments, prog_name="roughcut", obj=typed, standalone_mode=False)
        sys.stdout.flush()
        sys.exit(status or 0)
    except (MemoryError, OSError) as error:
        complain("Error", describe_failure(error))
        sys.exit(1)
    except InputError as error:
        message = str(error)
    except _UsageError as error:
        command = error.ctx.command_path if error.ctx else "roughcut"
        message = f"{error.format_message().rstrip('.')}. See {command} --help.".replace("?.", "?")

    complain("Error", message)
    sys.exit(2)
