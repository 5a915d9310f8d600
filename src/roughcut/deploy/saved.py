"""Writes and reads a saved selector. Reading needs no scikit-learn."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from roughcut.deploy.json_values import Recipe, decode, encode
from roughcut.deploy.migration import migrated
from roughcut.errors import InputError
from roughcut.files.write import replacing
from roughcut.results.checks import Baseline, FileForm
from roughcut.results.ensemble import Ensemble, Term, TreeSum
from roughcut.results.mapping import Axis, Mapping, Output
from roughcut.results.selection import Holdout, Reason, Selection, SizeCurve, Verdict
from roughcut.results.stand_ins import Cost, StandIn
from roughcut.table.schema import Kind, Schema
from roughcut.version import __version__

FORMAT, VERSION = "roughcut selector", 2
_LONGEST_LINE = 200
# Past this, the cut points of dropped columns, which nothing needs, would be half of the file.
_MOST_BINNED = 10_000
_NO_DIGEST = "?" * 64
_ONE_LINE = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False)
_LAID_OUT = ("schema", "verdicts", "curve", "holdout", "stand_ins", "storage", "baselines", "file")
_PLAIN = [field.name for field in fields(Selection) if field.name not in _LAID_OUT]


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
        "roughcut": __version__,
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
            f"reads. Upgrade to roughcut {document.get('roughcut', '')}".rstrip()
            + "."
        )
    damaged = InputError(f"{name} is damaged: it was changed after it was saved. Save it again.")
    try:
        if version in range(1, VERSION + 1) and digest == _digest(text):
            document = migrated(document)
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


def write_selection(result: Selection) -> dict[str, Any]:
    """Return a selection in types that JSON knows."""
    schema, stand_ins = result.without_rows().schema, result.stand_ins or {}
    columns: list[dict[str, Any]] = [
        {"name": name, "kind": kind, "reason": verdict.reason, "note": verdict.note}
        for name, kind, verdict in zip(
            encode(schema.names), schema.kinds, result.verdicts, strict=True
        )
    ]
    where_they_apply: dict[str, Iterable[tuple[int, Any]]] = {
        "score": enumerate(verdict.score for verdict in result.verdicts),
        "covered_by": enumerate(verdict.covered_by for verdict in result.verdicts),
        "labels": schema.labels.items(),
        "gap_codes": schema.gap_codes.items(),
        "notation": schema.notations.items(),
        "storage": result.storage.items(),
        "baseline": ((x, baseline._asdict()) for x, baseline in result.baselines.items()),
        "stand_ins": ((x, list(map(_write_stand_in, found))) for x, found in stand_ins.items()),
    }
    for key, values in where_they_apply.items():
        for position, value in values:
            if value is not None:
                columns[position][key] = encode(value)
    document = {name: getattr(result, name) for name in _PLAIN}
    if len(result.bins) > _MOST_BINNED:
        document["bins"] = {x: result.bins[x] for x in result.selected if x in result.bins}
    document["curve"] = result.curve._asdict() if result.curve else None
    document["file"] = result.file._asdict() if result.file else None
    document["holdout"] = result.holdout._asdict() if result.holdout else None
    document |= {"named": schema.named, "has_stand_ins": result.stand_ins is not None}
    return encode(document) | {"columns": columns}


def read_selection(document: dict[str, Any]) -> Selection:
    """Undo ``write_selection``."""
    document = decode(document)
    columns = document["columns"]

    def gather(key: str) -> dict[int, Any]:
        return {position: entry[key] for position, entry in enumerate(columns) if key in entry}

    kind_of, reason_of = cache(Kind), cache(Reason)
    names, kinds = [x["name"] for x in columns], [kind_of(x["kind"]) for x in columns]
    stand_ins = {
        kept: [_read_stand_in(one, names) for one in columns[kept]["stand_ins"]]
        for kept in document["kept"]
        if "stand_ins" in columns[kept]
    }
    return Selection(
        schema=Schema(
            names,
            document["named"],
            kinds,
            gather("labels"),
            gather("gap_codes"),
            gather("notation"),
        ),
        verdicts=[
            Verdict(reason_of(x["reason"]), x["note"], x.get("score"), x.get("covered_by"))
            for x in columns
        ],
        curve=SizeCurve(**document["curve"]) if document["curve"] else None,
        holdout=Holdout(**document["holdout"]) if document.get("holdout") else None,
        stand_ins=stand_ins if document["has_stand_ins"] else None,
        storage=gather("storage"),
        baselines={x: Baseline(**fields) for x, fields in gather("baseline").items()},
        file=FileForm(**document["file"]) if document["file"] else None,
        **{name: document[name] for name in _PLAIN if name in document},
    )


def _write_stand_in(stand_in: StandIn) -> dict[str, Any]:
    mapping = stand_in.mapping
    entry = stand_in.summary() | {
        "sources": list(stand_in.sources),
        "reads_gaps": list(stand_in.reads_gaps),
        "output": mapping.output._asdict() | {"choices": list(mapping.output.choices)},
    }
    if isinstance(mapping, Mapping):
        return entry | {"axes": [axis._asdict() for axis in mapping.axes], "table": mapping.table}
    scores = [score._asdict() for score in mapping.scores]
    terms = [term._asdict() for term in mapping.terms]
    return entry | {"terms": terms, "scores": scores, "stretch": mapping.stretch}


def _read_stand_in(entry: dict[str, Any], names: list[Any]) -> StandIn:
    output = Output(**entry["output"] | {"choices": entry["output"]["choices"] or ()})
    mapping: Mapping | Ensemble
    if "axes" in entry:
        mapping = Mapping([Axis(**axis) for axis in entry["axes"]], entry["table"], output)
    else:
        terms = [Term(**term) for term in entry["terms"]]
        scores = [TreeSum(**score) for score in entry["scores"]]
        mapping = Ensemble(terms, scores, output, entry["stretch"])
    return StandIn(
        columns=tuple(names[source] for source in entry["sources"]),
        fidelity=entry["fidelity"],
        duplicate=entry["duplicate"],
        sources=tuple(entry["sources"]),
        mapping=mapping,
        reads_gaps=tuple(entry["reads_gaps"]),
        cost=entry["cost"] and Cost(**entry["cost"]),
    )
