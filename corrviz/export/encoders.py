"""An encoder as the two fields that it has in a saved file: ``encoder`` and ``categories``."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, get_args

from corrviz.encoding import ColumnReader, Encoder
from corrviz.export.schema import (
    invalid,
    one_of,
    require_fields,
    values_from_list,
    values_to_list,
)
from corrviz.formula import Condition, Kind

# Each decision, with the values that it can take. One that is None is left out of the file.
_DECISIONS: dict[str, tuple[Any, ...]] = {
    "kind": get_args(Kind),
    "dayfirst": (True, False),
    "decimal": (".", ","),
    "blanks": (True, False),
    "any_case": (True, False),
}


def encoder_to_fields(encoder: Encoder) -> dict[str, Any]:
    """Return the fields. Categories stand apart, so that they can be removed if private."""
    readers = encoder.readers.values()
    return {
        "encoder": {
            r.name: {key: getattr(r, key) for key in _DECISIONS if getattr(r, key) is not None}
            for r in readers
        },
        "categories": {
            r.name: values_to_list(r.categories, r.kind) for r in readers if r.categories
        },
    }


def encoder_from_fields(fields: Mapping[str, Any], conditions: Iterable[Condition]) -> Encoder:
    """Undo `encoder_to_fields`. In version 1, only the conditions say how a column is read."""
    decided, seen = _object(fields, "encoder"), _object(fields, "categories")
    readers = {c.column: ColumnReader(c.column, c.kind) for c in conditions if c.is_match}
    readers = {name: reader for name, reader in readers.items() if name in seen}
    for name, item in decided.items():
        where = f"the encoder of {name!r}"
        given = require_fields(item, where, ["kind"], _DECISIONS)
        for key, value in given.items():
            one_of(value, _DECISIONS[key], f"{key!r} in {where}")
        readers[name] = ColumnReader(name, **given)
    for name in readers.keys() & seen.keys():
        known = values_from_list(seen[name], readers[name].kind, f"the categories of {name!r}")
        readers[name] = replace(readers[name], categories=known)
    return Encoder(readers.values())


def _object(fields: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    if not isinstance(value := fields.get(name, {}), Mapping):
        raise invalid(repr(name), "an object", value)
    return value
