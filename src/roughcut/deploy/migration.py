"""Brings the content of an older saved file up to the current format, a version at a time."""

from typing import Any


def migrated(document: dict[str, Any]) -> dict[str, Any]:
    """Return a parsed file as the current release would have laid it out."""
    if document["version"] == 1:
        _from_version_1(document["selection"])
    return document


def _from_version_1(selection: dict[str, Any]) -> None:
    selection["file"] = None
    for column in selection["columns"]:
        for stand_in in column.get("stand_ins", ()):
            stand_in["cost"] = None
            if "labels" in column and not stand_in["axes"]:
                # It copied codes, whose labels might differ; now a copy hands on its own labels.
                codes = list(range(len(column["labels"])))
                stand_in["axes"] = [{"scale": "levels", "points": codes}]
                stand_in["table"] = [[code] for code in (*codes, None, None)]
