"""Formulas as the source of a Python module that needs only pandas.

Users' text enters the source only through `repr`, and never a comment or a docstring.
"""

import math
import pprint
import textwrap
from collections.abc import Iterable, Mapping

from corrviz.cells.text import _PADDING, MISSING_WORDS
from corrviz.cells.values import TRUTHS
from corrviz.errors import CorrvizError
from corrviz.export.inputs import columns_read
from corrviz.formula import Condition, Formula, Kind, Value

# The generated code keeps the columns of each kind in a dict of this name.
_HOLDERS: dict[Kind, str] = {
    "number": "number",
    "date": "date",
    "boolean": "flag",
    "category": "text",
}
_EXPECTED: dict[Kind, str] = {
    "number": "NUMBER_COLUMNS hold numbers, or text such as 1234.5.",
    "date": "DATE_COLUMNS hold datetimes, or text such as 2024-03-01. Zoned times count in UTC.",
    "boolean": "FLAG_COLUMNS hold Booleans, 0 and 1, or yes and no.",
    "category": "TEXT_COLUMNS hold text. To keep categories such as 007 and NA, read a CSV file\n"
    "with pd.read_csv(path, dtype=str, keep_default_na=False).",
}

_HEAD = '''\
"""Features found by corrviz. Call transform(table) with a pandas DataFrame.

{expected}
"""

import pandas as pd

{columns}


def transform(table):
    """Return a 0/1 column per feature, on the table's index."""
    table = table.rename(columns=str)
{reads}
    # A test is false on a missing cell, so with ~ in front it is true there.
    features = {{
{features}
    }}
    return pd.DataFrame(features, index=table.index).astype("int8")
'''

_TIDY = '''
def _tidy(cells):
    """Return the cells as trimmed text, which is empty where they are missing."""
    text = cells.astype("string").fillna("").astype(object)
    text = text.str.strip({padding}).str.normalize("NFC")
    return text.str.replace("\\r\\n", "\\n").str.replace("\\xa0", " ")
'''

_PRESENT = '''
def _present(cells):
    """Return the cells as trimmed text, without those that spell "missing"."""
    missing = {missing}
    text = _tidy(cells)
    return text.mask(text.str.lower().isin(missing))
'''

_READERS: dict[Kind, str] = {
    "number": """
def _number(cells):
    # Going through text makes a float32 0.1 the number 0.1.
    if cells.dtype.kind not in "biu" and cells.dtype != "float64":
        cells = _present(cells)
    try:
        return cells.astype("float64")
    except ValueError as error:
        raise ValueError(f"Column {{cells.name!r}} must hold numbers: {{error}}") from None
""",
    "date": """
def _date(cells):
    if cells.dtype.kind != "M":
        cells = _present(cells)
    try:
        return pd.to_datetime(cells, format="ISO8601", utc=True)
    except ValueError:
        raise ValueError(f"Column {{cells.name!r}} must hold dates such as 2024-03-01.") from None
""",
    "boolean": """
def _flag(cells):
    yes = {yes}
    no = {no}
    if cells.dtype.kind in "biuf" and cells.dropna().astype("float64").isin([0, 1]).all():
        return cells.astype("float64")
    text = _present(cells).map(str.lower, na_action="ignore")
    if not text.dropna().isin(yes + no).all():
        raise ValueError(f"Column {{cells.name!r}} must hold Booleans, 0 and 1, or yes and no.")
    return text.isin(yes).astype("float64").mask(text.isna())
""",
    "category": """
def _text(cells):
    # A float may have lost digits, and any number its leading zeros.
    if cells.dtype.kind in "biuf" and cells.notna().any():
        raise ValueError(f"Column {{cells.name!r}} must hold text. Read it with dtype=str.")
    if cells.dtype == object:  # among text, 1.0 is the category "1"
        cells = cells.map(lambda cell: int(cell) if type(cell) is float and cell % 1 == 0 else cell)
    text = _tidy(cells)
    return text.mask(text == "")
""",
}


def render_python(formulas: Mapping[str, Formula]) -> str:
    """Return a module whose ``transform(table)`` gives a 0/1 column per formula."""
    columns: dict[Kind, list[str]] = {}
    for name, kind in columns_read(formulas):
        columns.setdefault(kind, []).append(name)
    holders = {_HOLDERS[kind]: names for kind, names in columns.items()}
    head = _HEAD.format(
        expected="\n".join(_EXPECTED[kind] for kind in columns),
        columns="\n".join(
            f"{h.upper()}_COLUMNS = {_listed(names, 0)}" for h, names in holders.items()
        ),
        reads="\n".join(
            f"    {h} = {{name: _{h}(table[name]) for name in {h.upper()}_COLUMNS}}"
            for h in holders
        ),
        features="\n".join(
            textwrap.indent(f"{_literal(name)}: {formula.fold(_condition, _combine)},", " " * 8)
            for name, formula in formulas.items()
        ),
    )
    helpers = [_READERS[kind] for kind in columns]
    helpers += [_PRESENT] if columns.keys() - {"category"} else []
    helpers += [_TIDY] if columns else []
    words = {
        "padding": repr(_PADDING),
        "missing": _listed(sorted(MISSING_WORDS), 4),
        "yes": _listed([word for word, truth in TRUTHS.items() if truth], 4),
        "no": _listed([word for word, truth in TRUTHS.items() if not truth], 4),
    }
    return "\n".join([head, *(helper.format(**words) for helper in helpers)])


def _combine(formula: Formula, parts: list[str]) -> str:
    symbol = formula.operator.symbol
    if not parts:
        return f"pd.Series({0 in formula.accepted}, table.index)"
    if symbol and len(parts) == 1:
        return parts[0]
    body = textwrap.indent((f"\n{symbol} " if symbol else ",\n").join(parts), "    ")
    return f"(\n{body}\n)" if symbol else f"sum([\n{body},\n]).isin({list(formula.accepted)})"


def _condition(condition: Condition) -> str:
    return "~" * condition.negated + condition.apply(_Column(condition.column, condition.kind))


class _Column:
    """The `Comparisons` of one column, as pandas code that can follow a ``~``."""

    def __init__(self, name: str, kind: Kind) -> None:
        self.cells = f"{_HOLDERS[kind]}[{_literal(name)}]"
        self.template = "pd.Timestamp({}, tz='UTC')" if kind == "date" else "{}"

    def above(self, value: Value) -> str:
        return f"({self.cells} > {self._literal(value)})"

    def at_most(self, value: Value) -> str:
        return f"({self.cells} <= {self._literal(value)})"

    def at_least(self, value: Value) -> str:
        return f"({self.cells} >= {self._literal(value)})"

    def below(self, value: Value) -> str:
        return f"({self.cells} < {self._literal(value)})"

    def between(self, low: Value, high: Value) -> str:
        return f"({self.above(low)} & {self.at_most(high)})"

    def has(self, items: tuple[Value, ...]) -> str:
        raise CorrvizError("There is no Python for tags and words.")

    def among(self, values: tuple[Value, ...]) -> str:
        return f"{self.cells}.isin([{', '.join(map(self._literal, values))}])"

    def missing(self) -> str:
        return f"{self.cells}.isna()"

    def _literal(self, value: Value) -> str:
        return self.template.format(_literal(value))


def _literal(value: Value) -> str:
    if isinstance(value, str):
        return repr(str(value))
    number = float(value)
    return repr(number).removesuffix(".0") if math.isfinite(number) else f"float('{number}')"


def _listed(items: Iterable[str], indent: int) -> str:
    """Return a list literal, over several lines if it is long."""
    text = pprint.pformat(list(map(str, items)), width=80, compact=True)
    return text.replace("\n", "\n" + " " * (indent + 4))
