"""Formulas as one SELECT. sqlglot quotes every name and value, for each dialect in its own way.

SQL's logic has a third value, unknown, which a comparison with NULL gives. AND, OR and CASE treat
it as they would false, so only NOT has to turn it into false first.
"""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import reduce

from sqlglot import exp

from corrviz.cells import dates
from corrviz.cells.values import TRUTHS
from corrviz.errors import CorrvizError, suggest
from corrviz.export.inputs import columns_read
from corrviz.formula import Condition, Formula, Kind, Value, show_value

DIALECTS = (
    *("sqlite", "duckdb", "postgres"),  # these are checked against the database itself
    *("databricks", "mysql", "redshift", "snowflake", "spark"),
)
_ALIAS = "t"
_CONNECTIVES = {"&": exp.and_, "|": exp.or_}  # any other operator counts its true parts
_EXPECTED: dict[Kind, str] = {
    "number": "numbers (integer, decimal or double precision)",
    "date": "dates or timestamps, in UTC if they have a zone",
    "boolean": "Booleans, 0 and 1, or yes and no",
    "category": "text",
}
_USUAL_WORDS = {
    True: ("1", "1.0", "true", "yes", "t", "y"),
    False: ("0", "0.0", "false", "no", "f", "n"),
}


def render_sql(
    formulas: Mapping[str, Formula], table: Sequence[str], dialect: str, keep: Sequence[str]
) -> str:
    """Return a SELECT of the `keep` columns and a 0/1 column per formula."""
    dialect = _dialect(dialect)
    columns = columns_read(formulas)
    if not formulas:
        raise CorrvizError("There are no features, and a SELECT needs at least one.")
    if not 1 <= len(table) <= 3:
        raise CorrvizError("Name the table, or its parts, as in ('sales', 'customers').")
    _check_distinct([name for name, _ in columns], dialect)
    _check_distinct([*keep, *formulas], dialect)
    if clash := [name for name in keep if name in formulas]:
        raise CorrvizError(
            f"{clash[0]!r} names both a kept column and a feature. Rename the feature."
        )

    selected: list[exp.Expr] = [_column(name) for name in keep]
    for name, formula in formulas.items():
        selected.append(exp.Alias(this=_bit(_predicate(formula, dialect)), alias=_name(name)))
    source = exp.Table(
        **dict(zip(("this", "db", "catalog"), map(_name, table[::-1]), strict=False))
    )
    source.set("alias", exp.TableAlias(this=exp.to_identifier(_ALIAS)))

    # Line breaks go only between the parts: sqlglot's own layout also indents inside quoted names.
    notes = [
        f"  -- {_comment(name)} must hold {_expected(kind, dialect)}" for name, kind in columns
    ]
    lines = ",\n".join(f"  {part.sql(dialect)}" for part in selected)
    return "\n".join(["SELECT", *notes, lines, f"FROM {source.sql(dialect)}"])


def _dialect(name: str) -> str:
    dialect = {"postgresql": "postgres"}.get(str(name).lower(), str(name).lower())
    if dialect not in DIALECTS:
        raise CorrvizError(f"dialect cannot be {name!r}. {suggest(name, DIALECTS)}")
    return dialect


def _check_distinct(names: Sequence[str], dialect: str) -> None:
    """Refuse names that the database would take for one, and so read the wrong column."""
    seen: dict[bytes, str] = {}
    for name in names:
        spelt = str(name).encode(errors="replace")
        key = {"postgres": spelt[:63], "snowflake": spelt}.get(dialect, spelt.lower())
        if seen.setdefault(key, name) != name:
            raise CorrvizError(
                f"{dialect} cannot tell the names {seen[key]!r} and {name!r} apart. Rename one."
            )


def _expected(kind: Kind, dialect: str) -> str:
    if kind == "date" and dialect == "sqlite":
        return "ISO dates as text, such as 2024-03-01 or 2024-03-01 14:30:00"
    return _EXPECTED[kind]


def _comment(name: str) -> str:
    """Quote a name with no line break, and nothing that a script splitter could trip over."""
    safe = (c if c.isalnum() or c in " _-.,()%" else "_" for c in name)
    return f'"{"".join(safe)}"'


def _predicate(formula: Formula, dialect: str) -> exp.Expr:
    """Return an expression that is true where the formula is, and false or unknown elsewhere."""

    def leaf(condition: Condition) -> exp.Expr:
        test = condition.apply(_Column(condition, dialect))
        return exp.not_(exp.func("COALESCE", test, exp.false())) if condition.negated else test

    return formula.fold(leaf, _combine)


def _combine(formula: Formula, parts: list[exp.Expr]) -> exp.Expr:
    if not parts or not formula.accepted:
        return exp.convert(0 in formula.accepted)
    if connective := _CONNECTIVES.get(formula.operator.symbol):
        return connective(*parts, copy=False)
    n_true = reduce(lambda a, b: exp.Add(this=a, expression=b), map(_bit, parts))
    total, accepted = exp.Paren(this=n_true), list(map(exp.convert, formula.accepted))
    if len(accepted) == 1 or formula.accepted.step > 1:
        return _among(total, accepted)
    return exp.Between(this=total, low=accepted[0], high=accepted[-1])


def _bit(test: exp.Expr) -> exp.Expr:
    return exp.Case(ifs=[exp.If(this=test, true=exp.convert(1))], default=exp.convert(0))


class _Column:
    """The `Comparisons` of one condition's column, as SQL."""

    def __init__(self, condition: Condition, dialect: str) -> None:
        self.condition, self.dialect = condition, dialect
        self.cell = _cell(_column(condition.column), condition.kind, dialect)

    def above(self, value: Value) -> exp.Expr:
        return exp.GT(this=self.cell, expression=self._literal(value))

    def at_most(self, value: Value) -> exp.Expr:
        return exp.LTE(this=self.cell, expression=self._literal(value))

    def at_least(self, value: Value) -> exp.Expr:
        return exp.GTE(this=self.cell, expression=self._literal(value))

    def below(self, value: Value) -> exp.Expr:
        return exp.LT(this=self.cell, expression=self._literal(value))

    def between(self, low: Value, high: Value) -> exp.Expr:
        return exp.and_(self.above(low), self.at_most(high))

    def has(self, items: tuple[Value, ...]) -> exp.Expr:
        raise CorrvizError(f"There is no SQL for '{self.condition}'.")

    def among(self, values: tuple[Value, ...]) -> exp.Expr:
        if self.condition.kind == "boolean":
            words = [word for value in values for word in _USUAL_WORDS[bool(value)]]
            values = tuple(dict.fromkeys(filter(None, [*words, self.condition.label.lower()])))
        return _among(self.cell, list(map(self._literal, values)))

    def missing(self) -> exp.Expr:
        is_null = exp.Is(this=self.cell.copy(), expression=exp.Null())
        if self.condition.kind == "boolean":
            return exp.or_(exp.not_(_among(self.cell, list(map(_text, TRUTHS)))), is_null)
        return is_null

    def _literal(self, value: Value) -> exp.Expr:
        if self.condition.kind == "number":
            return _number(float(value), self.dialect)
        if self.condition.kind != "date":
            return _text(str(value))
        point = dates.from_text(str(value))
        if self.dialect == "sqlite" and point % 1000:
            raise CorrvizError(
                f"SQLite compares times to the millisecond, too coarse for '{self.condition}'. "
                "Round the column's times and search again, or choose another dialect."
            )
        return _moment(_text(dates.to_text(point)), self.dialect)


def _among(cell: exp.Expr, values: list[exp.Expr]) -> exp.Expr:
    if len(values) == 1:
        return exp.EQ(this=cell, expression=values[0])
    return exp.In(this=cell, expressions=values)


def _cell(column: exp.Expr, kind: Kind, dialect: str) -> exp.Expr:
    """Return the column's cell, comparable with values of this kind and NULL if missing."""
    if kind == "date":
        return _moment(column, dialect)
    if kind == "number":
        if dialect == "sqlite":  # an imported CSV file is all text, and '9' > 40 there
            filled = exp.NEQ(this=exp.Trim(this=column.copy()), expression=_text(""))
            return exp.If(this=filled, true=exp.cast(column, "double"), false=exp.Null())
        if dialect == "mysql":  # it stores no NaN
            return column
        # Left in, NaN would be larger than every number. It equals itself here.
        return exp.Nullif(this=column, expression=exp.cast(_text("NaN"), "double"))
    text = exp.Trim(this=exp.cast(column, "text"))
    if kind == "category":
        return exp.Nullif(this=text, expression=_text(""))
    first = exp.Substring(this=text.copy(), start=exp.convert(1), length=exp.convert(1))
    is_count = _among(first, list(map(_text, "123456789")))  # a count of 2 is a yes
    return exp.If(this=is_count, true=_text("1"), false=exp.Lower(this=text))


def _moment(value: exp.Expr, dialect: str) -> exp.Expr:
    if dialect == "sqlite":
        return exp.Anonymous(this="JULIANDAY", expressions=[value])
    return exp.cast(value, "datetime" if dialect == "mysql" else "timestamp")


def _number(value: float, dialect: str) -> exp.Expr:
    """Return a literal that the database reads as exactly this float."""
    if math.isinf(value):
        if dialect == "sqlite":
            return exp.Literal.number("9e999" if value > 0 else "-9e999")
        return exp.cast(_text("Infinity" if value > 0 else "-Infinity"), "double")
    text = show_value(value)
    _, digits, exponent = Decimal(text).as_tuple()
    if len(digits) <= 15 and -4 <= int(exponent) <= 0:
        return _plain(text)
    if dialect == "sqlite":
        return _built(value)
    # Without an exponent it would be a DECIMAL, which may round to a neighbouring float.
    return _plain(text if "e" in text or len(digits) <= 15 else f"{text}e0")


def _built(value: float) -> exp.Expr:
    """Build a float by exact arithmetic, since SQLite misreads the last bit of a few literals."""
    decimal = Decimal(repr(value))
    places = -int(decimal.as_tuple().exponent)
    whole, shrinks = int(decimal.scaleb(places)), True
    if abs(whole) < 2**53 and 0 < places <= 18:  # one correctly rounded division
        steps = [10**places]
    else:
        fraction, power = math.frexp(value)
        whole, power, shrinks = int(fraction * 2**53), abs(power - 53), power < 53
        steps = [2**62] * (power // 62) + [2 ** (power % 62)]
    built = _plain(f"{whole}.0")
    for step in map(_plain, map(str, steps)):
        operands = {"this": built, "expression": step}
        built = exp.Div(**operands, typed=True, safe=True) if shrinks else exp.Mul(**operands)
    return exp.Paren(this=built)


def _plain(number: str) -> exp.Expr:
    return exp.Literal(this=number, is_string=False)


def _text(text: str) -> exp.Expr:
    return exp.Literal.string(_storable(text))


def _name(name: str) -> exp.Identifier:
    if name == "":
        raise CorrvizError("SQL has no empty names. Name the table and each of its columns.")
    return exp.Identifier(this=_storable(str(name)), quoted=True)


def _column(name: str) -> exp.Expr:
    # Unqualified, SQLite would take a misspelt "name" for a string and carry on.
    return exp.Column(this=_name(name), table=exp.to_identifier(_ALIAS))


def _storable(text: str) -> str:
    if "\0" in text:
        raise CorrvizError(
            f"SQL cannot hold the NUL character in {text!r}. Remove it from the table."
        )
    return text
