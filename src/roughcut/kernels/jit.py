"""The one way a function becomes a compiled kernel."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core import event

from roughcut.progress import compile_listeners


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk.

    Every array type, layout and read-only flag compiles anew, so callers normalise first.
    """
    return _compiled(function)


def summing_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Make a kernel that may reorder its sums, and so keeps them in vectors of the native width."""
    return _compiled(function, fastmath={"reassoc", "contract"})


def _compiled[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    # Raised when neither the package nor the home folder is writable: compile each run.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a small helper of the kernels in its file. It is not compiled by itself."""
    return njit(inline="always", error_model="numpy")(function)


class _Announcer(event.Listener):
    def on_start(self, compilation: Any) -> None:
        compiled = compilation.data["dispatcher"]
        if compiled.py_func.__module__.startswith("roughcut."):
            for listener in compile_listeners:
                listener(compiled.stats.cache_path is not None)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
