"""Results go to standard output; progress, warnings and errors go to standard error."""

import json
import math
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Timer
from typing import Any

from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from roughcut.errors import RoughcutWarning
from roughcut.progress import compile_listeners, listening
from roughcut.report.terminal import plain

# A moment of compiling, as before an error is found, is not worth a line.
_SECONDS_BEFORE_NOTICE = 1.0


def console() -> Console:
    """Return the console for results. Piped output is not wrapped to a terminal's width."""
    return Console(highlight=False, width=None if sys.stdout.isatty() else 160)


def complain(title: str, message: object) -> None:
    """Print one line on standard error."""
    line = plain(f"{title}: ", "bold red" if title == "Error" else "bold yellow") + plain(message)
    Console(stderr=True, highlight=False).print(line, soft_wrap=True)


def print_json(result: dict[str, Any]) -> None:
    """Print strict JSON: a number that is not finite becomes null."""

    def strict(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: strict(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [strict(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    print(json.dumps(strict(result), indent=2))


@contextmanager
def working(*, hold: bool = False) -> Iterator[list[str]]:
    """Show a progress bar on a terminal, and print the warnings raised meanwhile.

    The yielded list holds those warnings once the block has ended. With ``hold``, they are left
    for the caller to print.
    """
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught, _progress_bar(), _compile_notice():
        warnings.simplefilter("always", RoughcutWarning)
        yield messages
    messages += dict.fromkeys(str(warning.message) for warning in caught)
    if not hold:
        print_warnings(messages)


def print_warnings(messages: list[str]) -> None:
    """Print warnings on standard error."""
    for message in messages:
        complain("Warning", message)


@contextmanager
def _compile_notice() -> Iterator[None]:
    timers: list[Timer] = []

    def say(kept: bool) -> None:
        once = "later runs reuse the code" if kept else "set NUMBA_CACHE_DIR to keep the code"
        print(f"Compiling for this machine; {once}.", file=sys.stderr, flush=True)

    def notice(kept: bool) -> None:
        if not timers:
            timers.append(Timer(_SECONDS_BEFORE_NOTICE, say, [kept]))
            timers[0].start()

    compile_listeners.append(notice)
    try:
        yield
    finally:
        compile_listeners.remove(notice)
        for timer in timers:
            timer.cancel()


@contextmanager
def _progress_bar() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=None)

        def show(stage: str, done: int, total: int | None) -> None:
            bar.tasks[0].total = total  # update() cannot go back to an unknown total
            counted = f"{stage} ({done:,})" if done and total is None else stage
            bar.update(task, description=counted, completed=done)

        with listening(show):
            yield
