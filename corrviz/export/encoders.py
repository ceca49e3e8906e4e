"""An encoder as the two fields that it has in a saved file: ``encoder`` and ``categories``."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, get_args

from corrviz.cells.missing import as_codes
from corrviz.encoding import ColumnReader, Encoder
from corrviz.export.schema import (
    invalid,
    one_of,
    require_fields,
    values_from_list,
    values_to_list,
)
from corrviz.formula import Condition, Kind

# Each decision that is saved, with the values that it can take or else their type.
_DECISIONS: dict[str, Any] = {
    "kind": get_args(Kind),
    "dayfirst": bool,
    "decimal": (".", ","),
    "blanks": bool,
    "any_case": bool,
    "missing_codes": list,
    "lenient": bool,
    "separator": str,
    "header": str,
}
_WANTED = {bool: "true or false", str: "some text", list: "a list of numbers and texts"}


def encoder_to_fields(encoder: Encoder) -> dict[str, Any]:
    """Return the fields. Categories stand apart, so that they can be removed if private."""
    readers = encoder.readers.values()
    return {
        "encoder": {reader.name: _decisions(reader) for reader in readers},
        "categories": {
            reader.name: values_to_list(reader.categories, reader.kind)
            for reader in readers
            if reader.categories
        },
    }


def _decisions(reader: ColumnReader) -> dict[str, Any]:
    """Return the kind, and whatever else differs from a reader that has decided nothing."""
    undecided = ColumnReader(reader.name, reader.kind)
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key in _DECISIONS
        if (value := getattr(reader, key)) != getattr(undecided, key) or key == "kind"
    }


def encoder_from_fields(fields: Mapping[str, Any], conditions: Iterable[Condition]) -> Encoder:
    """Undo `encoder_to_fields`. In version 1, only the conditions say how a column is read."""
    decided, seen = _object(fields, "encoder"), _object(fields, "categories")
    readers = {c.column: ColumnReader(c.column, c.kind) for c in conditions if c.is_match}
    readers = {name: reader for name, reader in readers.items() if name in seen}
    for name, item in decided.items():
        where = f"the encoder of {name!r}"
        given = require_fields(item, where, ["kind"], _DECISIONS)
        checked = {key: _checked(key, value, f"{key!r} in {where}") for key, value in given.items()}
        readers[name] = ColumnReader(name, **checked)
    for name in readers.keys() & seen.keys():
        known = values_from_list(seen[name], readers[name].kind, f"the categories of {name!r}")
        readers[name] = replace(readers[name], categories=known)
    return Encoder(readers.values())


def _checked(key: str, value: Any, what: str) -> Any:
    allowed = _DECISIONS[key]
    if isinstance(allowed, tuple):
        return one_of(value, allowed, what)
    items = value if isinstance(value, list) else ()
    if type(value) is not allowed or value == "" or {*map(type, items)} - {int, float, str}:
        raise invalid(what, _WANTED[allowed], value)
    return as_codes(value) if allowed is list else value


def _object(fields: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    if not isinstance(value := fields.get(name, {}), Mapping):
        raise invalid(repr(name), "an object", value)
    return value
