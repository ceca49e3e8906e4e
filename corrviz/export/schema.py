"""Formulas as JSON values, and the envelope that every saved file shares.

Whatever is read here comes from outside, so each field is checked before it is believed.
"""

import json
import math
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any, get_args

from corrviz.errors import CorrvizError
from corrviz.formula import OPERATORS, TESTS, Condition, Formula, Kind, Value

Source = str | os.PathLike[str] | bytes | IO[bytes] | IO[str]

MAX_DOCUMENT_BYTES = 2**28
MAX_DEPTH = 32  # of formulas within formulas

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?", re.ASCII)
_INFINITIES = {"inf": math.inf, "-inf": -math.inf}  # JSON has no spelling for them
_LARGEST = sys.float_info.max
_EXTRAS: dict[str, Any] = {"negated": False, "blanks": False, "label": "", "order": []}


def formula_to_dict(formula: Formula) -> dict[str, Any]:
    """Return a formula as plain values that `json` can write.

    An item of ``conditions`` is a condition, or a further formula in the same shape.

    >>> formula = Formula("or", (~Condition("age", "number", ">", (40.0,)),))
    >>> formula_to_dict(formula)["conditions"]
    [{'column': 'age', 'kind': 'number', 'test': '>', 'values': [40.0], 'negated': True}]
    >>> formula_from_dict(formula_to_dict(formula)) == formula
    True
    """
    return formula.fold(_condition_to_dict, _node_to_dict)


def formula_from_dict(data: object, where: str = "the formula", depth: int = 1) -> Formula:
    """Undo `formula_to_dict`. An error calls the formula `where`."""
    fields = require_fields(data, where, ("type", "conditions"), ["counts"])
    type = one_of(fields["type"], OPERATORS, f"the type of {where}")
    if depth > MAX_DEPTH:
        raise _damaged(f"formulas are nested more than {MAX_DEPTH} deep")
    parts = [
        formula_from_dict(item, f"part {number} of {where}", depth + 1)
        if isinstance(item, Mapping) and "conditions" in item
        else _condition_from_dict(item, f"condition {number} of {where}")
        for number, item in enumerate(list_of(fields["conditions"], f"the parts of {where}"), 1)
    ]
    counts = fields.get("counts")
    if "counts" in fields and not _is_pair_of_integers(counts):
        raise invalid(f"the counts of {where}", "a list of two whole numbers", counts)
    with _located(where):
        return Formula(type, parts, counts)


def values_to_list(values: Iterable[Any], kind: Kind) -> list[Any]:
    """Return a column's values as JSON holds them."""
    if kind == "number":
        return [value if math.isfinite(value) else str(value) for value in map(float, values)]
    return list(map(bool if kind == "boolean" else str, values))


def values_from_list(data: object, kind: Kind, where: str) -> tuple[Value, ...]:
    """Undo `values_to_list`."""
    values = list_of(data, f"the values of {where}")
    return tuple(_value(value, kind, f"a value of {where}") for value in values)


def document_text(document: object, **options: Any) -> str:
    """Return the JSON that `read_document` reads; `options` are those of `json.dumps`."""
    text = json.dumps(document, ensure_ascii=False, **options) + "\n"
    try:
        text.encode()
    except UnicodeEncodeError as error:
        near = text[max(error.start - 20, 0) : error.end + 20]
        raise CorrvizError(
            f"Cannot save {near!r}, which holds half of a surrogate pair. Correct that text."
        ) from None
    return text


def read_document(source: Source) -> object:
    """Return the JSON value in a path, bytes or open file."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "The file"
    try:
        if isinstance(source, str | os.PathLike):
            with open(source, "rb") as file:
                data: bytes | str = file.read(MAX_DOCUMENT_BYTES + 1)
        else:
            data = source if isinstance(source, bytes) else source.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise CorrvizError(f"Cannot open {name}: {error.strerror}. Check the path.") from None
    if len(data) > MAX_DOCUMENT_BYTES:
        raise CorrvizError(
            f"{name} is over {MAX_DOCUMENT_BYTES // 2**20} MB, the limit for a saved file. "
            "Choose a .json file that corrviz saved."
        )
    try:
        document = json.loads(data)
        json.dumps(document, ensure_ascii=False).encode()  # half of a surrogate pair is no text
    except (ValueError, RecursionError) as error:
        raise CorrvizError(
            f"{name} is not valid JSON ({error}). Choose a .json file that corrviz saved."
        ) from None
    return document


def check_envelope(data: object, format: str, version: int) -> None:
    """Refuse anything but a document of this `format`, in `version` or an earlier one."""
    found = data.get("format") if isinstance(data, Mapping) else None
    if not isinstance(data, Mapping) or found != format:
        actual = f"a {_brief(found)} file" if isinstance(found, str) else "some other JSON"
        raise CorrvizError(
            f"This is not a {format!r} file but {actual}. Choose the file that corrviz saved."
        )
    saved = data.get("version")
    if type(saved) is not int or saved < 1:
        raise invalid("the version", "a whole number, 1 or more", saved)
    if saved > version:
        raise CorrvizError(
            f"This file has format version {saved}, from a newer corrviz; this one reads up to "
            f"version {version}. Upgrade corrviz to open it."
        )


def require_fields(
    data: object, where: str, required: Collection[str], optional: Collection[str] = ()
) -> Mapping[str, Any]:
    """Return `data` if it is an object with these fields and no others."""
    if not isinstance(data, Mapping):
        raise invalid(where, "an object", data)
    for name in required:
        if name not in data:
            raise _damaged(f"{where} has no {name!r}")
    # A misspelt "negated" must not pass as a rule that selects the opposite rows.
    for name in data:
        if name not in required and name not in optional:
            raise _damaged(f"{where} has the unknown field {_brief(name)}")
    return data


def one_of(value: Any, choices: Iterable[str], what: str) -> Any:
    """Return `value` if it is one of the choices."""
    if value not in (listed := tuple(choices)):
        raise invalid(what, f"one of {listed}", value)
    return value


def list_of(value: object, what: str) -> list[Any]:
    """Return `value` if it is a list."""
    if not isinstance(value, list):
        raise invalid(what, "a list", value)
    return value


def invalid(what: str, wanted: str, found: object) -> CorrvizError:
    """Return the error for a field that holds the wrong thing."""
    return _damaged(f"{what} must be {wanted}, not {_brief(found)}")


def _damaged(fault: str) -> CorrvizError:
    return CorrvizError(f"The saved file is not valid: {fault}. Correct it, or save it again.")


@contextmanager
def _located(where: str) -> Iterator[None]:
    """Say where in the file a formula or condition that refuses its own fields stands."""
    try:
        yield
    except CorrvizError as error:
        raise CorrvizError(f"The saved file is not valid at {where}. {error}") from None


def _brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def _node_to_dict(formula: Formula, parts: list[dict[str, Any]]) -> dict[str, Any]:
    counts = {} if formula.counts is None else {"counts": list(formula.counts)}
    return {"type": formula.type, **counts, "conditions": parts}


def _is_pair_of_integers(value: object) -> bool:
    return isinstance(value, list) and list(map(type, value)) == [int, int]


def _condition_to_dict(condition: Condition) -> dict[str, Any]:
    extras = {name: type(unset)(getattr(condition, name)) for name, unset in _EXTRAS.items()}
    return {
        "column": condition.column,
        "kind": condition.kind,
        "test": condition.test,
        "values": values_to_list(condition.values, condition.kind),
        **{name: value for name, value in extras.items() if value},
    }


def _condition_from_dict(data: object, where: str) -> Condition:
    fields = require_fields(data, where, ("column", "kind", "test", "values"), _EXTRAS)
    if not isinstance(column := fields["column"], str):
        raise invalid(f"the column of {where}", "text", column)
    kind = one_of(fields["kind"], get_args(Kind), f"the kind of {where}")
    tests = (name for name in TESTS if kind in TESTS[name].kinds)
    test = one_of(fields["test"], tests, f"the test of {where}")
    values = values_from_list(fields["values"], kind, where)
    n_values = TESTS[test].n_values
    if n_values is None:  # any number of them, though a Boolean is either true or false
        n_values = 1 if kind == "boolean" else max(1, len(values))
    if len(values) != n_values:
        wanted = "a list of one value" if n_values == 1 else f"a list of {n_values} values"
        raise invalid(f"the values of {where}", wanted, fields["values"])

    extras = {name: fields.get(name, default) for name, default in _EXTRAS.items()}
    for name, value in extras.items():
        if type(value) is not type(_EXTRAS[name]):
            wanted = {"label": "text", "order": "a list"}.get(name, "true or false")
            raise invalid(f"{name!r} in {where}", wanted, value)
    extras["order"] = values_from_list(extras["order"], "category", f"the order of {where}")
    with _located(where):
        return Condition(column, kind, test, values, **extras)


def _value(value: object, kind: Kind, where: str) -> Value:
    if kind == "number":
        if isinstance(value, str) and value in _INFINITIES:
            return _INFINITIES[value]
        # The comparison is false for NaN, and for an integer too large for a float.
        if (
            isinstance(value, int | float)
            and not isinstance(value, bool)
            and abs(value) <= _LARGEST
        ):
            return float(value)
        raise invalid(where, "a number", value)
    if kind == "boolean":
        if isinstance(value, bool):
            return value
        raise invalid(where, "true or false", value)
    if not isinstance(value, str):
        raise invalid(where, "text", value)
    if kind == "date" and not _is_date(value):
        raise invalid(where, "a date such as 2024-03-01 or 2024-03-01 14:30:00", value)
    return value


def _is_date(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return _ISO_DATE.fullmatch(text) is not None
