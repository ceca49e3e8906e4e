"""Formulas and encoders as plain JSON values, and back.

A condition or a reader is saved as those of its fields that differ from their defaults, and is
checked by its own annotations, so a new field needs no code here.
"""

import math
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from msgspec import Meta

from corrviz.cells.missing import as_codes
from corrviz.encoding import ColumnReader, Encoder
from corrviz.errors import CorrvizError
from corrviz.export.schema import Saved, checked, damaged, unlike_defaults
from corrviz.formula import TESTS, Condition, Formula, Kind, Value
from corrviz.limits import MAX_DEPTH

_Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
_ISO_DATE = r"(?a)^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?\Z"
# The values of each kind of column that are not just text. JSON has no number for infinity.
_VALUES: dict[Kind, Any] = {
    "number": list[_Finite | Literal["inf", "-inf"]],
    "boolean": list[bool],
    "date": list[Annotated[str, Meta(pattern=_ISO_DATE)]],
}
_DERIVED = {
    "weekday": "category",
    "month": "category",
    "hour": "number",
    "pool": "tags",
    "ticks": "tags",
}


class _Formula(Saved, frozen=True):
    type: str
    conditions: list[dict[str, Any]]  # each is a condition, or a further formula
    counts: tuple[int, int] | None = None


def formula_to_dict(formula: Formula) -> dict[str, Any]:
    """Return a formula as plain values.

    >>> formula = Formula("or", (~Condition("age", "number", ">", (40.0,)),))
    >>> formula_to_dict(formula)["conditions"]
    [{'column': 'age', 'kind': 'number', 'test': '>', 'values': [40.0], 'negated': True}]
    >>> formula_from_dict(formula_to_dict(formula)) == formula
    True
    """

    def leaf(it: Condition) -> dict[str, Any]:
        return unlike_defaults(it, Condition) | {"values": _plain(it.values, it.kind)}

    def branch(it: Formula, parts: list[dict[str, Any]]) -> dict[str, Any]:
        counts = {"counts": list(it.counts)} if it.counts else {}
        return {"type": it.type, **counts, "conditions": parts}

    return formula.fold(leaf, branch)


def formula_from_dict(data: object, where: str = "the formula", depth: int = 1) -> Formula:
    """Undo `formula_to_dict`. An error calls the formula `where`."""
    if depth > MAX_DEPTH:
        raise damaged(f"Formulas are nested more than {MAX_DEPTH} deep")
    saved = checked(data, _Formula, where)
    parts = [
        formula_from_dict(item, f"part {number} of {where}", depth + 1)
        if "conditions" in item
        else _condition(item, f"condition {number} of {where}")
        for number, item in enumerate(saved.conditions, 1)
    ]
    try:
        return Formula(saved.type, parts, saved.counts)
    except CorrvizError as error:
        raise damaged(error, where) from None


def encoder_to_dict(encoder: Encoder) -> dict[str, Any]:
    """Return what was decided about each column, by its name."""
    saved = {name: unlike_defaults(it, ColumnReader) for name, it in encoder.readers.items()}
    for name, fields in saved.items():
        del fields["name"]
        if "categories" in fields:
            fields["categories"] = _plain(encoder.readers[name].categories, fields["kind"])
    return saved


def encoder_from_dict(data: Mapping[str, Mapping[str, Any]]) -> Encoder:
    """Undo `encoder_to_dict`."""
    readers = [_reader({**fields, "name": name}) for name, fields in data.items()]
    own = {reader.name for reader in readers if not reader.sources}
    for reader in readers:
        fits = _DERIVED[reader.derivation] == reader.kind if reader.derivation else True
        if not fits or bool(reader.sources) != bool(reader.derivation) or {*reader.sources} - own:
            fault = "A `derivation` needs its own `kind`, and `sources` that are in the encoder"
            raise damaged(fault, f"the encoder of {reader.name!r}")
    return Encoder(readers)


def _condition(data: Mapping[str, Any], where: str) -> Condition:
    condition = checked(data, Condition, where)
    values = _values(condition.values, condition.kind, where)
    wanted = TESTS[condition.test].n_values
    if wanted is None:  # any number of them, though a Boolean is either true or false
        wanted = 1 if condition.kind == "boolean" else max(1, len(values))
    if len(values) != wanted:
        raise damaged(f"The test takes {wanted} value(s), not {len(values)}", where)
    return replace(condition, values=values)


def _reader(data: Mapping[str, Any]) -> ColumnReader:
    where = f"the encoder of {data['name']!r}"
    reader = checked(data, ColumnReader, where)
    if reader.decimal not in (None, ".", ",") or reader.separator == "":
        raise damaged("`decimal` must be a point or a comma, and `separator` some text", where)
    if reader.zone is not None and not re.fullmatch(r"[-+]([01]\d|2[0-3]):[0-5]\d", reader.zone):
        try:
            ZoneInfo(reader.zone)
        except (KeyError, ValueError, OSError):
            raise damaged(f"There is no time zone {reader.zone!r}", where) from None
    categories = _values(reader.categories, reader.kind, where)
    return replace(reader, categories=categories, missing_codes=as_codes(reader.missing_codes))


def _plain(values: Iterable[Any], kind: Kind) -> list[Any]:
    if kind == "number":
        return [value if math.isfinite(value) else str(value) for value in map(float, values)]
    return list(map(bool if kind == "boolean" else str, values))


def _values(data: object, kind: Kind, where: str) -> tuple[Value, ...]:
    values: list[Any] = checked(data, _VALUES.get(kind, list[str]), f"the values of {where}")
    for value in values if kind == "date" else ():
        try:
            datetime.fromisoformat(value)
        except ValueError:
            raise damaged(f"There is no date {value}", where) from None
    return tuple(map(float, values) if kind == "number" else values)
