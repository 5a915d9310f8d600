"""Settings for a process that runs one command and ends. The library never makes them."""

import atexit
import gc
import io
import os
import signal
import socket
import sys
import time
from threading import Thread

from roughcut.files.write import discard_drafts

# Imports and Numba make a million lasting objects, which the collector would search many times.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_SECONDS_TO_UNWIND = 0.4
_STOPPING_SIGNALS = [getattr(signal, x) for x in ("SIGTERM", "SIGHUP") if hasattr(signal, x)]
_CLEAR_LINE_AND_SHOW_CURSOR = b"\r\x1b[2K\x1b[?25h"


def take_over_process() -> None:
    """Make this process quick to start, to end and to interrupt, and able to print any name."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    received: list[int] = []
    atexit.register(_end, received)
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    for number in _STOPPING_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup has SIGHUP ignored
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    Thread(target=_enforce_stop, args=(reader, received), daemon=True).start()


def _end(received: list[int]) -> None:
    if received:
        # polars may still be writing, and aborts if it calls an interpreter that is ending.
        os._exit(128 + received[0])
    gc.freeze()  # or the interpreter searches all objects once more


def _enforce_stop(signals: socket.socket, received: list[int]) -> None:
    """End the process if it outlives Ctrl-C or SIGTERM.

    The handler's exception has to wait for a call into polars, LLVM or LAPACK and for the other
    threads, and is lost altogether when it is raised in one of LLVM's callbacks.
    """
    while not received:
        received += [x for x in signals.recv(64) if x in (signal.SIGINT, *_STOPPING_SIGNALS)]
    time.sleep(_SECONDS_TO_UNWIND)
    try:
        discard_drafts()
        if os.isatty(2):
            os.write(2, _CLEAR_LINE_AND_SHOW_CURSOR)
    finally:
        os._exit(128 + received[0])


def describe_failure(error: MemoryError | OSError) -> str:
    """Word a failure of the machine, and drop output that would only fail again at exit."""
    if isinstance(error, MemoryError):
        return "Out of memory. Unpack a packed file so that it is streamed, or pass fewer rows."
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # Files that a command reads or writes have errors of their own.
    place = f"use {error.filename!r}" if error.filename else "write the results"
    return f"Cannot {place}: {error.strerror or error}."
