"""Where each part of a Selection stands in a saved file."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from roughcut.results.saved.values import decode, encode
from roughcut.results.selection import Reason, Selection, SizeCurve, Verdict
from roughcut.results.stand_ins import Axis, Mapping, Output, StandIn
from roughcut.table.schema import Kind, Schema

_LAID_OUT = ("schema", "verdicts", "curve", "stand_ins", "storage")
_PLAIN = [field.name for field in fields(Selection) if field.name not in _LAID_OUT]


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
        "storage": result.storage.items(),
        "stand_ins": ((x, list(map(_write_stand_in, found))) for x, found in stand_ins.items()),
    }
    for key, values in where_they_apply.items():
        for position, value in values:
            if value is not None:
                columns[position][key] = encode(value)
    document = {name: getattr(result, name) for name in _PLAIN}
    document["curve"] = result.curve._asdict() if result.curve else None
    document |= {"named": schema.named, "has_stand_ins": result.stand_ins is not None}
    return encode(document) | {"columns": columns}


def read_selection(document: dict[str, Any]) -> Selection:
    """Undo ``write_selection``."""
    document = decode(document)
    columns = document["columns"]

    def gather(key: str) -> dict[int, Any]:
        return {position: entry[key] for position, entry in enumerate(columns) if key in entry}

    names, kinds = [x["name"] for x in columns], [Kind(x["kind"]) for x in columns]
    stand_ins = {
        kept: [_read_stand_in(one, names) for one in columns[kept]["stand_ins"]]
        for kept in document["kept"]
        if "stand_ins" in columns[kept]
    }
    return Selection(
        schema=Schema(names, document["named"], kinds, gather("labels"), gather("gap_codes")),
        verdicts=[
            Verdict(Reason(x["reason"]), x["note"], x.get("score"), x.get("covered_by"))
            for x in columns
        ],
        curve=SizeCurve(**document["curve"]) if document["curve"] else None,
        stand_ins=stand_ins if document["has_stand_ins"] else None,
        storage=gather("storage"),
        **{name: document[name] for name in _PLAIN if name in document},
    )


def _write_stand_in(stand_in: StandIn) -> dict[str, Any]:
    mapping = stand_in.mapping
    return stand_in.summary() | {
        "sources": list(stand_in.sources),
        "reads_gaps": list(stand_in.reads_gaps),
        "axes": [axis._asdict() for axis in mapping.axes],
        "output": mapping.output._asdict() | {"choices": list(mapping.output.choices)},
        "table": mapping.table,
    }


def _read_stand_in(entry: dict[str, Any], names: list[Any]) -> StandIn:
    output = Output(**entry["output"] | {"choices": entry["output"]["choices"] or ()})
    mapping = Mapping([Axis(**axis) for axis in entry["axes"]], entry["table"], output)
    sources = tuple(entry["sources"])
    columns = tuple(names[source] for source in sources)
    reads_gaps = tuple(entry["reads_gaps"])
    return StandIn(columns, entry["fidelity"], entry["duplicate"], sources, mapping, reads_gaps)
