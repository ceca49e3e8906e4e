"""Formulas as the source of a Python module that needs only pandas.

Users' text enters the source only through `repr`, and never a comment or a docstring.
"""

import math
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from corrviz.cells import dates
from corrviz.cells.items import as_word
from corrviz.cells.numerals import parse_numbers
from corrviz.cells.text import of_texts
from corrviz.cells.values import TRUTHS
from corrviz.encoding import ColumnReader, Encoder
from corrviz.export.bundle import needed_by
from corrviz.export.inputs import caseless_categories, other_spellings, readers_of, sources_of
from corrviz.formula import Condition, Formula, Kind, Value, show_value
from corrviz.formula.conditions import MONTHS, WEEKDAYS

# The columns of each kind are kept in a dict of this name, and read by `runtime._NAME`.
_HOLDERS: dict[Kind, str] = {
    "number": "number",
    "date": "date",
    "boolean": "flag",
    "category": "text",
    "tags": "tags",
    "words": "words",
}

_LONGEST_CHAIN = 100  # of | or &. Python's compiler gives up on some thousands.
_PANDAS_BLANKS = ("NA", "N/A", "n/a", "None", "NULL", "null", "NaN", "nan", "#N/A", "#NA", "<NA>")

_HEAD = '''\
"""{summary}

Columns are read as they were in the search, and a cell that cannot be read raises a ValueError.
"""

from __future__ import annotations

{imports}
'''

_BODY = '''\
{definitions}def transform(table):
    """Return a 0/1 column per feature, on the table's index."""
    table = _table(table)
    rows = pd.RangeIndex(len(table))
{reads}
    # A test is false on a missing cell, so with ~ in front it is true there.
    features = {{
{features}
    }}
    return pd.DataFrame(features, rows).astype("int8").set_axis(table.index)
'''


def render_python(
    formulas: Mapping[str, Formula],
    encoder: Encoder,
    summary: str = "Features found by corrviz. Call transform() with a DataFrame or a path.",
    definitions: Iterable[str] = (),
) -> str:
    """Return a module whose ``transform(table)`` gives a 0/1 column per formula.

    It starts with the `summary` and with any further `definitions`, such as a model's.
    """
    reads: dict[Kind, list[str]] = {}
    asked: dict[tuple[str, Kind], list[Condition]] = {}
    for condition in (it for formula in formulas.values() for it in formula.conditions):
        asked.setdefault((condition.column, condition.kind), []).append(condition)
    readers = readers_of(formulas.values(), encoder)
    for key, reader in readers.items():
        call = _derive(reader, asked[key], encoder) if reader.sources else _read(reader, asked[key])
        reads.setdefault(reader.kind, []).append(f"{literal(reader.name)}: {call},")
    holders = "\n".join(
        f"{_HOLDERS[kind]} = {{\n{_indented(lines)}\n}}" for kind, lines in reads.items()
    )
    how = encoder.gathering
    checks = [f"_require_cases(table, {literal(how.by)}, {literal(how.item)})"] if how else []

    def leaf(it: Condition) -> str:
        return "~" * it.negated + it.apply(_Column(readers[it.column, it.kind]))

    features = [f"{literal(name)}: {f.fold(leaf, _combine)}," for name, f in formulas.items()]
    body = _BODY.format(
        definitions="".join(f"{definition}\n\n\n" for definition in definitions),
        reads=_indented([*checks, holders]),
        features=_indented([_indented(features)]),
    )
    imports, helpers = needed_by(body)
    head = _HEAD.format(summary=summary, imports="\n".join(imports))
    return "\n\n".join([head, body, *(f"{helper}\n" for helper in helpers)])


def literal(value: Any) -> str:
    """Return the source of some text, a number, or a list of them."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, str):
        return repr(str(value))
    number = float(value)
    return repr(number).removesuffix(".0") if math.isfinite(number) else f"float('{number}')"


def _indented(lines: Iterable[str]) -> str:
    return textwrap.indent("\n".join(lines), "    ")


def _read(reader: ColumnReader, asked: list[Condition]) -> str:
    """Return the call that reads a column. Categories that no formula names are left unsaid."""
    function = "duration" if reader.clock else _HOLDERS[reader.kind]
    call = _call(function, _cells(reader), _decided(reader, asked))
    codes = _codes_once_read(reader)
    return f"{call}.mask(lambda cells: cells.isin([{', '.join(codes)}]))" if codes else call


def _derive(reader: ColumnReader, asked: list[Condition], encoder: Encoder) -> str:
    """Return the call that makes a derived column from the table's own."""
    sources = sources_of(reader, encoder)
    if reader.kind != "tags":
        names = {"weekday": list(WEEKDAYS), "month": list(MONTHS)}.get(reader.derivation)
        decided = {"part": reader.derivation, "zone": reader.zone, "names": names}
        return _call("part", _read(sources[0], []), decided)
    each = "_ticked(cells)"
    if reader.derivation == "pool":
        codes = [replace(it, values=tuple(reader.expand(it.values)[0])) for it in asked]
        each = _call("text", "cells", _decided(sources[0], codes) | {"lost": None})
    columns = _indented(f"{_cells(source)}," for source in sources)
    return f"_pool({each} for cells in [\n{columns}\n])"


def _call(function: str, cells: str, decided: Mapping[str, Any]) -> str:
    keywords = (f"{key}={value!r}" for key, value in decided.items() if value is not None)
    return f"_{function}({', '.join([cells, *keywords])})"


def _cells(reader: ColumnReader) -> str:
    """Return the call that takes a column from the table, with blanks for its missing codes."""
    floats = [repr(code) for code in reader.missing_codes if isinstance(code, float)]
    spelt = list(dict.fromkeys([*map(show_value, reader.missing_codes), *floats]))
    return f"_column(table, {literal(reader.name)}{f', {literal(spelt)}' * bool(spelt)})"


def _decided(reader: ColumnReader, asked: list[Condition]) -> dict[str, Any]:
    """Return the arguments of the column's function in `runtime`. None stands for the default."""
    if reader.clock:
        return {"clock": reader.clock}
    decimal = {"decimal": "," if reader.decimal == "," else None}
    if reader.kind not in ("category", "tags"):
        number = decimal | {"lenient": reader.lenient or None}
        others = {"number": number, "boolean": decimal, "date": {"dayfirst": reader.dayfirst}}
        return others.get(reader.kind, {})  # type: ignore[return-value]
    named = {str(value) for it in asked for value in it.order or it.values}
    named = set(reader.expand(sorted(named))[0]) if reader.kind == "tags" else named
    caseless = {"caseless": sorted(caseless_categories(reader) & named) or None}
    if reader.kind == "tags":
        return {"named": sorted(named), "separator": reader.separator, **caseless}
    counts_blanks = any(it.test == "missing" for it in asked)
    seen = dict(zip(_PANDAS_BLANKS, reader.knows(_PANDAS_BLANKS), strict=True))
    return caseless | {
        "spellings": {o: it for it, o in other_spellings(reader).items() if it in named} or None,
        "typed": _typed(reader, named) or None,
        "lost": [it for it in seen if it in named or (counts_blanks and seen[it])] or None,
    }


def _typed(reader: ColumnReader, named: set[str]) -> dict[str, str | None]:
    """Return the category that a number or Boolean stands for; None if there are several."""
    known = list(map(str, reader.categories))
    spelt = map(show_value, parse_numbers(of_texts(known)).values)
    alike: dict[str, list[str]] = {}
    for category, number in zip(known, spelt, strict=True):
        is_flag = category.isalpha() and category.lower() in TRUTHS
        alike.setdefault(str(bool(TRUTHS[category.lower()])) if is_flag else number, []).append(
            category
        )
    return {
        text: None if others else first
        for text, (first, *others) in alike.items()
        if text != "nan" and named & {first, *others} and (others or text != first)
    }


def _codes_once_read(reader: ColumnReader) -> list[str]:
    """Return the missing codes that match however a cell spells them, as literals."""
    numbers = [code for code in reader.missing_codes if isinstance(code, float)]
    if reader.kind == "date":
        texts = (code for code in reader.missing_codes if isinstance(code, str))
        moments = dates.parse_dates(of_texts(texts)).values
        return [_moment(dates.to_text(it)) for it in moments if not math.isnan(it)]
    return list(map(literal, numbers)) if reader.kind == "number" else []


def _moment(iso: Value) -> str:
    return f"pd.Timestamp({literal(iso)}, tz='UTC')"


def _combine(formula: Formula, parts: list[str]) -> str:
    symbol, accepted = formula.operator.symbol * (len(parts) <= _LONGEST_CHAIN), formula.accepted
    if not parts:
        return f"pd.Series({0 in accepted}, rows)"
    if symbol and len(parts) == 1:
        return parts[0]
    body = _indented([(f"\n{symbol} " if symbol else ",\n").join(parts)])
    return f"(\n{body}\n)" if symbol else f"sum([\n{body},\n]).isin({accepted})"


class _Column:
    """The `Comparisons` of one column, as pandas code that can follow a ``~``."""

    def __init__(self, reader: ColumnReader) -> None:
        self.cells, self.reader = f"{_HOLDERS[reader.kind]}[{literal(reader.name)}]", reader
        self.literal = _moment if reader.kind == "date" else literal

    def compare(self, sign: str, value: Value) -> str:
        return f"({self.cells} {sign} {self.literal(value)})"

    def between(self, low: Value, high: Value) -> str:
        return f"{self.cells}.between({self.literal(low)}, {self.literal(high)}, 'right')"

    def outside(self, low: Value, high: Value) -> str:
        return f"({self.compare('<=', low)} | {self.compare('>', high)})"

    def among(self, values: tuple[Value, ...]) -> str:
        return f"{self.cells}.isin([{', '.join(map(self.literal, values))}])"

    def has(self, items: tuple[Value, ...]) -> str:
        tags, prefixes = self.reader.expand(items)
        wanted = list(map(as_word, tags) if self.reader.kind == "words" else tags)
        starts = f", prefixes={tuple(prefixes)!r}" if prefixes else ""
        return f"_has({self.cells}, {literal(wanted)}{starts})"

    def missing(self) -> str:
        return f"{self.cells}.isna()"
