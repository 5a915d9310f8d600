"""Gets at a file's bytes: from a path or a pipe, unpacked, and as UTF-8."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, Self

from roughcut.errors import InputError, list_some
from roughcut.files.limits import LONGEST_LINE, check_unpacked
from roughcut.progress import advance
from roughcut.sources.cells.profile import LONGEST_CELL

_PIECE = 1 << 22
_UNPACK_FIRST = "Unpack it first; a plain file of any size can be streamed."
_PACKINGS: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
    "Zstandard": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", zstd.open),
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)


@dataclass(frozen=True)
class FileSource:
    """A plain file on disk, or the bytes that came out of a pipe, an archive or a decoder."""

    name: str
    data: Path | bytes
    form: tuple[str, ...] = ()

    def open(self) -> IO[bytes]:
        """Open the bytes."""
        return io.BytesIO(self.data) if isinstance(self.data, bytes) else self.data.open("rb")

    def start(self, n_bytes: int = 4096) -> bytes:
        """Return the first bytes."""
        with self.open() as stream:
            return stream.read(n_bytes)

    def end(self, n_bytes: int) -> bytes:
        """Return the last bytes."""
        with self.open() as stream:
            stream.seek(max(self.size - n_bytes, 0))
            return stream.read()

    def pieces(self, skipped: int = 0) -> Iterator[bytes]:
        """Yield whole lines, about a megabyte at a time, after ``skipped`` lines."""
        with self.open() as stream:
            for _ in range(skipped):
                stream.readline()
            while piece := stream.read(1 << 20) + stream.readline():
                yield piece

    @property
    def size(self) -> int:
        """Count the bytes."""
        return len(self.data) if isinstance(self.data, bytes) else self.data.stat().st_size

    def recoded(self, encoding: str | None) -> Self:
        """Return the source as UTF-8."""
        if encoding is None:
            return self
        check_unpacked(self.size, "Save it as UTF-8, which can be streamed.")
        try:
            data = self.start(-1).decode(encoding).encode()
        except LookupError as error:
            raise InputError(f"--encoding {encoding!r} is unknown; try cp1252.") from error
        except UnicodeError as error:
            raise InputError(f"It is not {encoding} text. Try another --encoding.") from error
        return replace(self, data=data, form=(*self.form, encoding))

    def lines(self) -> Iterator[str]:
        """Yield the lines with their ends, whichever kind those are."""
        with io.TextIOWrapper(self.open(), "utf-8-sig", "surrogateescape", newline="") as text:
            for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE), ""), 1):
                if len(line) == LONGEST_LINE:
                    raise InputError(
                        f"Line {number:,} is too long; the limit is {LONGEST_LINE:,} characters "
                        f"for a line and {LONGEST_CELL:,} for a cell."
                    )
                if not line.isascii() and re.search("[\udc80-\udcff]", line):
                    raise not_text(f"Line {number:,}")
                if not number % 65_536:
                    advance("Reading lines", number)
                yield line


def not_text(place: str) -> InputError:
    """Return the error for bytes that are not UTF-8."""
    return InputError(
        f"{place} is not UTF-8 text. Name its encoding with --encoding, such as cp1252 or utf-16."
    )


def open_source(path: Path) -> FileSource:
    """Find the bytes behind a path, where - is standard input, and unpack them if need be."""
    if str(path) == "-":
        source = FileSource("standard input", _drain(sys.stdin.buffer))
    elif path.is_file():
        source = FileSource(path.name, path.absolute())
    else:  # a pipe can be read only once
        with path.open("rb") as stream:
            source = FileSource(path.name, _drain(stream))
    start, size = source.start(16), source.size
    if start.startswith(b"PK\x03\x04"):
        return _unzip(source)
    for packing, (magic, opener) in _PACKINGS.items():
        if re.match(magic, start):
            with source.open() as packed, opener(packed) as stream:
                data = _drain(stream, lambda: packed.tell() / size)
            source = FileSource(source.name, data, (packing,))
    return (
        _untar(source) if re.match(rb"(?s).{257}ustar(\x00| {2}\x00)", source.start()) else source
    )


def _untar(source: FileSource) -> FileSource:
    try:
        with source.open() as packed, tarfile.open(fileobj=packed, mode="r:") as archive:
            name = _only_member([member.name for member in archive if member.isfile()])
            return FileSource(source.name, _drain(archive.extractfile(name)), (*source.form, "tar"))
    except tarfile.TarError as error:
        raise InputError(f"The archive is cut off or damaged ({error}).") from error


def _only_member(names: list[str]) -> str:
    names = [name for name in names if not re.search(r"(^|/)(\.[^/]|__MACOSX)", name)]
    if len(names) != 1:
        raise InputError(f"The archive holds {list_some(names) or 'nothing'}; unpack one table.")
    return names[0]


def _unzip(source: FileSource) -> FileSource:
    """Take the one file out of an archive. A workbook is an archive too, and stays whole."""
    try:
        with source.open() as packed, zipfile.ZipFile(packed) as archive:
            members = archive.infolist()
            check_unpacked(sum(member.file_size for member in members), _UNPACK_FIRST)
            names = [member.filename for member in members if not member.is_dir()]
            if {"[Content_Types].xml", "content.xml"} & set(names):
                return source
            with archive.open(_only_member(names)) as stream:
                return FileSource(source.name, _drain(stream), ("zip",))
    except (*_DAMAGE, RuntimeError) as error:  # a password, or an unknown method
        raise InputError(f"It is cut off, damaged or locked ({error}).") from error


def _drain(stream: Any, share_done: Callable[[], float] = lambda: 1.0) -> bytes:
    """Read to the end, but give up as soon as the whole promises to be too large."""
    whole = io.BytesIO()
    try:
        while piece := stream.read1(_PIECE):
            whole.write(piece)
            if whole.tell() > 16 * _PIECE:
                check_unpacked(whole.tell() / share_done(), _UNPACK_FIRST)
            advance("Unpacking")
    except _DAMAGE as error:
        line = whole.getvalue().count(b"\n") + 1
        raise InputError(f"It is cut off or damaged at line {line:,} ({error}).") from error
    return whole.getvalue()
