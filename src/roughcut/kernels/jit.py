"""The one way a function becomes a compiled kernel."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache

from roughcut.progress import compile_listeners


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk.

    Every array type, layout and read-only flag compiles anew, so callers normalise first.
    """
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    try:
        compiled._cache = _DiskCache(function)
    except RuntimeError:  # neither the package nor the home folder is writable
        compiled._cache = _NoCache()
    return compiled


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a small helper of the kernels in its file. It is not compiled by itself."""
    return njit(inline="always", error_model="numpy")(function)


class _DiskCache(FunctionCache):
    """Numba's cache, but one that is done without if it is damaged or cannot be written."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba looks only at the kernel's own file, and would keep a callee's old code.
        stamp = self._impl.locator.get_source_stamp(), _digest_of_kernels()
        self._cache_file = IndexDataCacheFile(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            code = super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            code = None
            with suppress(OSError):
                self.flush()
        if code is None:
            _announce(kept=True)
        return code

    def save_overload(self, signature: Any, code: Any) -> None:
        try:
            super().save_overload(signature, code)
        except Exception:
            with suppress(OSError):  # the index may point at a file of stale code
                self.flush()


class _NoCache(NullCache):
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce(kept=False)


def _announce(*, kept: bool) -> None:
    for listener in compile_listeners:
        listener(kept)


@cache
def _digest_of_kernels() -> str:
    sources = sorted(files("roughcut.kernels").iterdir(), key=lambda source: source.name)
    return sha256(b"".join(x.read_bytes() for x in sources if x.name.endswith(".py"))).hexdigest()
