"""The sizes past which a file is refused."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from roughcut.errors import InputError

MOST_COLUMNS = 1_000_000
LONGEST_LINE = 1 << 26
MOST_UNPACKED = 1 << 32
_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def memory_size() -> int:
    """Return the bytes of memory of this machine, or of this container if that has less."""
    sizes = []
    if hasattr(os, "sysconf"):
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _cgroup_limits():
        with suppress(OSError, ValueError):  # no such file, or "max"
            sizes.append(int(path.read_text()))
    return min(sizes, default=1 << 34)


def _cgroup_limits() -> Iterator[Path]:
    """Yield the files that may limit this process's control group, or one that it is in."""
    groups = []
    with suppress(OSError):
        groups = [line.split(":", 2) for line in _OWN_CGROUPS.read_text().splitlines()]
    for _, controllers, group in groups:
        for folder in (own := Path(group.lstrip("/")), *own.parents):
            if not controllers:  # version 2
                yield _CGROUPS / folder / "memory.max"
            elif "memory" in controllers.split(","):
                yield _CGROUPS / "memory" / folder / "memory.limit_in_bytes"


def check_width(n_columns: int) -> None:
    """Refuse more columns than ``MOST_COLUMNS``."""
    if n_columns > MOST_COLUMNS:
        raise InputError(f"It has {n_columns:,} columns; the limit is {MOST_COLUMNS:,}.")


def check_unpacked(n_bytes: float, advice: str) -> None:
    """Refuse to unpack more than ``MOST_UNPACKED`` bytes, or a quarter of the memory."""
    limit = min(MOST_UNPACKED, memory_size() // 4)
    if n_bytes > limit:
        raise InputError(
            f"Unpacked it would take about {n_bytes / 1e9:,.1f} GB; "
            f"the limit is {limit / 1e9:,.1f} GB. {advice}"
        )


def check_shape(n_rows: int, n_columns: int, cell_bytes: int, advice: str) -> None:
    """Refuse a table that would take more than half of the memory."""
    check_width(n_columns)
    needed, limit = n_rows * n_columns * cell_bytes, memory_size() // 2
    if needed > limit:
        raise InputError(
            f"Its {n_rows:,} x {n_columns:,} cells would take {needed / 1e9:,.1f} GB of memory; "
            f"the limit is {limit / 1e9:,.1f} GB. {advice}"
        )
