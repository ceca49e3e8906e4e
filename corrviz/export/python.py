"""Formulas as the source of a Python module that needs only pandas.

Users' text enters the source only through `repr`, and never a comment or a docstring.
"""

import ast
import inspect
import math
import pprint
import textwrap
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from corrviz.cells import dates
from corrviz.cells.text import of_texts
from corrviz.encoding import ColumnReader, Encoder
from corrviz.export import runtime
from corrviz.export.inputs import as_numbers, caseless_categories, readers_of
from corrviz.formula import Condition, Formula, Kind, Value, show_value

# The columns of each kind are kept in a dict of this name, and read by `runtime._NAME`.
_HOLDERS: dict[Kind, str] = {
    "number": "number",
    "date": "date",
    "boolean": "flag",
    "category": "text",
    "tags": "tags",
    "words": "words",
}

_MODULE = '''\
"""{summary}

Columns are read as they were in the search, and a cell that cannot be read raises a ValueError.
Read a CSV file with pd.read_csv(path, dtype=str, keep_default_na=False), so that pandas
does not guess: it would turn 007 into 7, and 1.234 into a fraction whatever the decimal mark.
"""

import pandas as pd


{definitions}def transform(table):
    """Return a 0/1 column per feature, on the table's index."""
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
    summary: str = "Features found by corrviz. Call transform(table) with a pandas DataFrame.",
    definitions: Iterable[str] = (),
) -> str:
    """Return a module whose ``transform(table)`` gives a 0/1 column per formula.

    It starts with the `summary` and with any further `definitions`, such as a model's.
    """
    reads: dict[Kind, list[str]] = {}
    conditions = (condition for formula in formulas.values() for condition in formula.conditions)
    named = {value for it in conditions for value in (*it.values, *it.order)}
    for reader in readers_of(formulas.values(), encoder).values():
        call = _read(reader, named)
        reads.setdefault(reader.kind, []).append(f"{literal(reader.name)}: {call},")
    holders = "\n".join(
        f"{_HOLDERS[kind]} = {{\n{_indented(lines)}\n}}" for kind, lines in reads.items()
    )
    features = [f"{literal(name)}: {f.fold(_leaf, _combine)}," for name, f in formulas.items()]
    module = _MODULE.format(
        summary=summary,
        definitions="".join(f"{definition}\n\n\n" for definition in definitions),
        reads=_indented([holders]),
        features=_indented([_indented(features)]),
    )
    return "\n\n".join([module, *_runtime_of(module)])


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


def _read(reader: ColumnReader, named: set[Value]) -> str:
    """Return the call that reads a column. Categories that no formula names are left unsaid."""
    numbers = [code for code in reader.missing_codes if isinstance(code, float)]
    texts = [code for code in reader.missing_codes if isinstance(code, str)]
    spelt = list(dict.fromkeys([*texts, *map(show_value, numbers), *map(repr, numbers)]))
    arguments = [f"_column(table, {literal(reader.name)}{f', {literal(spelt)}' * bool(spelt)})"]
    decided: dict[str, Any] = {
        "decimal": "," if reader.decimal == "," else None,
        "lenient": reader.lenient or None,
        "dayfirst": reader.dayfirst,
        "separator": reader.separator,
    }
    if reader.kind == "category":
        decided["numbers"] = {n: it for it, n in as_numbers(reader).items() if it in named} or None
        decided["caseless"] = sorted(caseless_categories(reader) & named) or None
    function = f"_{_HOLDERS[reader.kind]}"
    accepted = inspect.signature(getattr(runtime, function)).parameters
    arguments += [
        f"{key}={it!r}" for key, it in decided.items() if it is not None and key in accepted
    ]
    call = f"{function}({', '.join(arguments)})"
    codes = _codes_once_read(reader.kind, numbers, texts)
    return f"{call}.mask(lambda cells: cells.isin([{', '.join(codes)}]))" if codes else call


def _codes_once_read(kind: Kind, numbers: list[float], texts: list[str]) -> list[str]:
    """Return the missing codes that match however a cell spells them, as literals."""
    if kind == "date":
        moments = dates.parse_dates(of_texts(texts)).values
        return [_moment(dates.to_text(it)) for it in moments if not math.isnan(it)]
    return list(map(literal, numbers)) if kind == "number" else []


def _moment(iso: Value) -> str:
    return f"pd.Timestamp({literal(iso)}, tz='UTC')"


def _combine(formula: Formula, parts: list[str]) -> str:
    symbol = formula.operator.symbol
    if not parts:
        return f"pd.Series({0 in formula.accepted}, rows)"
    if symbol and len(parts) == 1:
        return parts[0]
    body = _indented([(f"\n{symbol} " if symbol else ",\n").join(parts)])
    return f"(\n{body}\n)" if symbol else f"sum([\n{body},\n]).isin({list(formula.accepted)})"


def _leaf(condition: Condition) -> str:
    return "~" * condition.negated + condition.apply(_Column(condition.column, condition.kind))


class _Column:
    """The `Comparisons` of one column, as pandas code that can follow a ``~``."""

    def __init__(self, name: str, kind: Kind) -> None:
        self.cells, self.kind = f"{_HOLDERS[kind]}[{literal(name)}]", kind
        self.literal = _moment if kind == "date" else literal

    def above(self, value: Value) -> str:
        return f"({self.cells} > {self.literal(value)})"

    def at_most(self, value: Value) -> str:
        return f"({self.cells} <= {self.literal(value)})"

    def at_least(self, value: Value) -> str:
        return f"({self.cells} >= {self.literal(value)})"

    def below(self, value: Value) -> str:
        return f"({self.cells} < {self.literal(value)})"

    def between(self, low: Value, high: Value) -> str:
        return f"{self.cells}.between({self.literal(low)}, {self.literal(high)}, 'right')"

    def among(self, values: tuple[Value, ...]) -> str:
        return f"{self.cells}.isin([{', '.join(map(self.literal, values))}])"

    def has(self, items: tuple[Value, ...]) -> str:
        wanted = [str(item).lower() if self.kind == "words" else item for item in items]
        return f"_has({self.cells}, {literal(wanted)})"

    def missing(self) -> str:
        return f"{self.cells}.isna()"


def _runtime_of(module: str) -> list[str]:
    """Return the definitions from `runtime` that some source needs, directly or not."""
    definitions, needed = _runtime_definitions(), set[str]()
    waiting = [module]
    while waiting:
        names = {node.id for node in ast.walk(ast.parse(waiting.pop())) if type(node) is ast.Name}
        new = names & definitions.keys() - needed
        needed |= new
        waiting += [definitions[name] for name in new]
    return [source for name, source in definitions.items() if name in needed]


@cache
def _runtime_definitions() -> dict[str, str]:
    """Return the source of each function and constant of `runtime`, by name."""
    functions = {
        name: inspect.getsource(value)
        for name, value in vars(runtime).items()
        if inspect.isfunction(value)
    }
    constants = {
        name: f"{name} = {pprint.pformat(value, width=84, compact=True, sort_dicts=False)}\n"
        for name, value in vars(runtime).items()
        if name.isupper()
    }
    return functions | constants
