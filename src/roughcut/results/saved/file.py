"""Writes and reads a saved selector. Reading needs no scikit-learn."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from roughcut.errors import InputError
from roughcut.files.write import replacing
from roughcut.results.saved.layout import read_selection, write_selection
from roughcut.results.saved.values import Recipe, decode, encode
from roughcut.results.selection import Selection

FORMAT, VERSION = "roughcut selector", 1
_LONGEST_LINE = 200
_NO_DIGEST = "?" * 64
_ONE_LINE = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False)


class Saved(NamedTuple):
    """A selector's settings, what it found, and the library of the frame it was fitted on."""

    recipe: Recipe
    library: str
    result: Selection


def write_saved(saved: Saved, path: Path) -> None:
    """Write the file whole or not at all."""
    document = {
        "format": FORMAT,
        "version": VERSION,
        "sha256": _NO_DIGEST,
        "selector": encode(saved.recipe._asdict()),
        "library": saved.library,
        "selection": write_selection(saved.result),
    }
    text = _lay_out(document, "") + "\n"
    text = text.replace(_NO_DIGEST, _digest(text), 1)
    with replacing(path) as draft:
        draft.write_text(text, "utf-8", errors="backslashreplace")


def read_saved(path: Path) -> Saved:
    """Read a file that ``write_saved`` wrote, or say why it cannot be used."""
    name = repr(str(path))
    try:
        document = json.loads(text := path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is damaged, or is not a saved selector: it is not JSON ({error})."
        ) from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{name} is not a saved selector; those come from save() or --save.")
    version, digest = document.get("version"), document.get("sha256")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{name} has format version {version}, newer than the {VERSION} that this roughcut "
            "reads. Upgrade roughcut."
        )
    damaged = InputError(f"{name} is damaged: it was changed after it was saved. Save it again.")
    try:
        if version == VERSION and digest == _digest(text):
            recipe = Recipe(**decode(document["selector"]))
            return Saved(recipe, document["library"], read_selection(document["selection"]))
    except (LookupError, TypeError, ValueError, RecursionError) as error:
        raise damaged from error
    raise damaged


def _digest(text: str | bytes) -> str:
    """Hash the content, so that other line ends, indentation or a 1 for a 1.0 do no harm."""
    content = json.loads(text, parse_int=float)
    del content["format"], content["version"], content["sha256"]
    canonical = json.dumps(content, sort_keys=True, check_circular=False)
    return hashlib.sha256(canonical.encode()).hexdigest()


def _lay_out(value: Any, margin: str) -> str:
    """Indent as usual, but keep lists of numbers and short objects on one line."""
    inner = margin + "  "
    listing = isinstance(value, list) and value and isinstance(value[0], dict | str)
    if not (listing or isinstance(value, dict)):
        return _ONE_LINE.encode(value)
    # The file itself and its selection are long, and encoding them whole just to see so is slow.
    long = not margin or len(value) > _LONGEST_LINE or "kept" in value
    if not long and len(line := _ONE_LINE.encode(value)) <= _LONGEST_LINE:
        return line
    if listing:
        parts = (_lay_out(item, inner) for item in value)
    else:
        parts = (f"{_lay_out(key, '')}: {_lay_out(item, inner)}" for key, item in value.items())
    opening, closing = "[]" if listing else "{}"
    return f"{opening}\n{inner}" + f",\n{inner}".join(parts) + f"\n{margin}{closing}"
