"""The `Comparisons` of a column whose type is known, as SQL that a person would write.

Each class also gives `checks`: what stops the statement on a table that is not as was assumed.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import get_args

import numpy as np

from corrviz.cells import dates
from corrviz.cells.text import of_texts
from corrviz.cells.values import TRUTHS
from corrviz.encoding import ColumnReader
from corrviz.export.column_types import DECIMAL_PLACES, ColumnType, Number
from corrviz.export.sql.columns import Reversible, SqlColumn
from corrviz.export.sql.dialect import Dialect, any_of, is_among
from corrviz.export.sql.notes import origins
from corrviz.export.sql.spellings import Spellings
from corrviz.formula import TESTS, Value, show_value
from corrviz.formula.conditions import SIGNS

Pair = tuple[str, str]  # a test, and the one that the other cells pass, but for NULL

# A category that is a list, a date or a duration, which text may spell in many ways.
_PARSED = re.compile(r"""\[['"]|\d{4}-\d\d-\d\d|-?\d+ days \+?\d\d:""")
_NUMBERS = get_args(Number)
# Below these, cells that differ are different doubles too, so SQL's exact comparison is corrviz's.
_EXACT_BELOW = {"integer": 1e15, "decimal": 1e15 / 10**DECIMAL_PLACES, "long decimal": 0}
_HOLDS: dict[ColumnType, str] = {
    "integer": "integers",
    "decimal": "decimals",
    "long decimal": "decimals",
    "float": "32-bit floats",
    "double": "numbers",
    "boolean": "Booleans",
    "text": "text, spelt as it is here",
    "list": "arrays of text, spelt as it is here",
    "date": "dates",
    "timestamp": "timestamps without a zone",
    "zoned": "timestamps with a zone",
}


def own_column(
    reader: ColumnReader, dialect: Dialect, type: ColumnType | None, labels: Mapping[bool, str]
) -> SqlColumn:
    """Return what answers the comparisons of one of the table's own columns.

    `labels` are the words of a yes/no column. Cells that must be parsed get no plain comparison.
    """
    kind, has_codes = reader.kind, bool(reader.missing_codes)
    plain: Callable[..., TypedColumn] | None = None
    if type in _NUMBERS and kind in ("number", "boolean", "category") and not reader.clock:
        # Doubles that were once 32-bit floats may or may not have been given further digits.
        plain = None if reader.float32 and type == "double" else Numbers
    elif type in ("date", "timestamp", "zoned") and kind == "date":
        plain = Times
    elif type == "boolean" and kind == "boolean" and not has_codes:
        plain = Booleans
    elif type == "text" and (kind == "category" or (kind == "boolean" and labels)):
        is_parsed = any(_PARSED.match(str(it)) for it in reader.categories)
        plain = None if is_parsed or (kind == "boolean" and has_codes) else Texts
    elif type == "list" and kind == "tags" and not has_codes:
        plain = Lists
    return plain(reader, dialect, labels, type) if plain else SqlColumn(reader, dialect, labels)


class TypedColumn(SqlColumn):
    """A column of a known type."""

    def __init__(
        self, reader: ColumnReader, dialect: Dialect, labels: Mapping[bool, str], type: ColumnType
    ) -> None:
        super().__init__(reader, dialect, labels)
        self.type = type

    def notes(self) -> list[str]:
        return [f"must hold {_HOLDS[self.type]}", *origins(self.reader)]

    def guard(self) -> None:
        return None

    def checks(self) -> list[Pair]:
        test = self.dialect.lacks_type(self.column, self.reader.name, self.type)
        found = self.dialect.type_of(self.column)
        return [(test, self.dialect.refuse(self.column, "INTEGER", found))] if test else []

    def _all(self, *pairs: Pair) -> Reversible:
        """Return that a filled cell passes each test."""
        opposite = any_of([*(pair[1] for pair in pairs), f"{self.column} IS NULL"])
        tests = " AND ".join(pair[0] for pair in pairs)
        return Reversible(f"({tests})" if pairs[1:] else tests, opposite)

    def _blank(self, *pairs: Pair) -> Reversible:
        """Return that a cell is NULL, or passes any of the tests."""
        tests = [f"{self.column} IS NULL", *(pair[0] for pair in pairs)]
        filled = " AND ".join([f"{self.column} IS NOT NULL", *(pair[1] for pair in pairs)])
        return Reversible(any_of(tests), f"({filled})" if pairs else filled)


def _among(cell: str, literals: Sequence[str]) -> Pair:
    if len(literals) < 2:
        return is_among(cell, literals), f"{cell} <> {literals[0]}" if literals else "1 = 1"
    return is_among(cell, literals), f"{cell} NOT IN ({', '.join(literals)})"


class Ordered(TypedColumn):
    """Numbers or times. A missing code is mentioned only by a test that it would pass."""

    nan: Pair | None = None

    def compare(self, sign: str, value: Value) -> str:
        # Where there is a NaN, it is above every number.
        filled = [self.nan[::-1]] if self.nan and sign in (">", ">=") else []
        passing = [it for it in self.codes() if SIGNS[sign](it, self.scaled(value))]
        return self._all(self.pair(sign, self.scaled(value)), *filled, *self._but(passing))

    def between(self, low: Value, high: Value) -> str:
        start, end = self.scaled(low), self.scaled(high)
        passing = [it for it in self.codes() if start < it <= end]
        return self._all(self.pair(">", start), self.pair("<=", end), *self._but(passing))

    def outside(self, low: Value, high: Value) -> str:
        start, end = self.scaled(low), self.scaled(high)
        (below, above), (over, under) = self.pair("<=", start), self.pair(">", end)
        ends = any_of([below, over]), f"({above} AND {under})"
        passing = [it for it in self.codes() if not start < it <= end]
        return self._all(ends, *([self.nan[::-1]] if self.nan else []), *self._but(passing))

    def among(self, values: tuple[Value, ...]) -> str:
        return self._all(
            self.equal([it for it in map(self.scaled, values) if it not in self.codes()])
        )

    def missing(self) -> str:
        coded = [self.equal(self.codes())] if self.codes() else []
        return self._blank(*([self.nan] if self.nan else []), *coded)

    def unless_code(self, test: str) -> str:
        return f"({test} AND {self.equal(self.codes())[1]})" if self.codes() else test

    def _but(self, codes: list[float]) -> list[Pair]:
        return [self.equal(codes)[::-1]] if codes else []

    def pair(self, sign: str, point: float) -> Pair:
        literal, cell = self.dialect.threshold(sign, self.literals(point)), self.cell([point])
        return f"{cell} {sign} {literal}", f"{cell} {TESTS[sign].opposite} {literal}"

    def equal(self, points: list[float]) -> Pair:
        return _among(self.cell(points), [it for point in points for it in self.literals(point)])

    def scaled(self, value: Value) -> float:
        """Return a condition's value as a number."""
        raise NotImplementedError

    def codes(self) -> list[float]:
        """Return the missing codes on that scale."""
        raise NotImplementedError

    def cell(self, points: list[float]) -> str:
        """Return the cell as it is compared with these."""
        raise NotImplementedError

    def literals(self, point: float) -> list[str]:
        raise NotImplementedError


class Numbers(Ordered):
    """Numbers, which may stand for yes and no or for categories."""

    def __init__(
        self, reader: ColumnReader, dialect: Dialect, labels: Mapping[bool, str], type: ColumnType
    ) -> None:
        super().__init__(reader, dialect, labels, type)
        self.nan = dialect.nan_tests(self.column) if type in dialect.holds_nan else None

    def among(self, values: tuple[Value, ...]) -> str:
        if self.reader.kind == "boolean":  # a number counts as the nearer of 0 and 1
            middle = 0.0 if self.type == "integer" else 0.5
            return any_of(self.compare(">" if it else "<=", middle) for it in values)
        if self.reader.kind == "number":
            return super().among(values)
        numbers = tuple(self.as_numbers[it] for it in map(str, values) if it in self.as_numbers)
        # Codes too long for a double are compared by their digits.
        long = [str(it) for it in values if re.fullmatch("-?[1-9][0-9]{15,}", str(it))]
        if long and self.type != "float":
            return self._all(_among(self.column, [*map(show_value, numbers), *long]))
        return super().among(numbers)

    def scaled(self, value: Value) -> float:
        return float(value)

    def codes(self) -> list[float]:
        is_infinite = re.compile(r"(?i)[-+]?inf(inity)?").fullmatch
        given = self.reader.missing_codes
        return [float(it) for it in given if not isinstance(it, str) or is_infinite(it)]

    def cell(self, points: list[float]) -> str:
        if self.type not in _EXACT_BELOW or all(abs(it) < _EXACT_BELOW[self.type] for it in points):
            return self.column
        return self.dialect.as_double(self.column)

    def pair(self, sign: str, point: float) -> Pair:
        if self.type == "float" and (nearest := _as_float32(point)) != point:
            # No cell lies between the two, so only whether `nearest` itself passes may change.
            return super().pair(sign[0] + "=" * SIGNS[sign](nearest, point), nearest)
        return super().pair(sign, point)

    def equal(self, points: list[float]) -> Pair:
        return super().equal([it for it in points if self.type != "float" or _as_float32(it) == it])

    def literals(self, point: float) -> list[str]:
        if self.type == "float" and float(np.float32(point)) != point:
            text = self.dialect.string(show_value(point))
            return [f"CAST({text} AS {self.dialect.float_type})"]
        return self.dialect.number_literals(point)


def _as_float32(number: float) -> float:
    """Return what corrviz reads from the nearest 32-bit float: 0.1 from 0.10000000149."""
    if abs(number) > float(np.finfo(np.float32).max):
        return math.copysign(math.inf, number)
    nearest = np.float32(number)
    return float(str(nearest)) if abs(number) < 2**24 else float(nearest)


class Times(Ordered):
    """Dates and timestamps."""

    def scaled(self, value: Value) -> float:
        return dates.from_text(str(value))

    def codes(self) -> list[float]:
        texts = [it for it in self.reader.missing_codes if isinstance(it, str)]
        return [it for it in dates.parse_dates(of_texts(texts)).values.tolist() if it == it]

    def cell(self, points: list[float]) -> str:
        return self.dialect.typed_moment(self.column, self.type)

    def literals(self, point: float) -> list[str]:
        iso = self.iso(point)
        type = "timestamp" if self.type == "date" and " " in iso else self.type
        return [self.dialect.typed_literal(iso, type)]

    def wall_clock(self, zone: str) -> str:
        return self.dialect.typed_clock(self.column, self.type, zone)


class Booleans(TypedColumn):
    """The database's own true and false."""

    def among(self, values: tuple[Value, ...]) -> str:
        pair = self.column, f"NOT {self.column}"
        return any_of(self._all(pair if value else pair[::-1]) for value in values)

    def missing(self) -> str:
        return self._blank()


class Texts(TypedColumn):
    """Categories, or the words for yes and no. A cell is compared as it stands.

    Padding or another case would make no difference to corrviz, so `checks` stops at those.
    """

    def __init__(
        self, reader: ColumnReader, dialect: Dialect, labels: Mapping[bool, str], type: ColumnType
    ) -> None:
        super().__init__(reader, dialect, labels, type)
        self.trimmed = self._trimmed(self.column)
        self.named: dict[str, None] = {}  # the texts with which cells have been compared
        # A collation may take Pro for PRO, or Sao for São.
        are_alike = len(set(map(_bare, reader.categories))) < len(reader.categories)
        needs_exact = are_alike or dialect.ignores_accents
        self.cell = dialect.exactly(self.column) if needs_exact else self.column

    def among(self, values: tuple[Value, ...]) -> str:
        if self.reader.kind == "category":
            codes = self.spelt_codes()
            return self._all(self._among([str(it) for it in values if it not in codes]))
        if not all(value in self.labels for value in values):
            return super().among(values)
        return self._all(self._among([self.labels[bool(value)] for value in values]))

    def missing(self) -> str:
        if self.reader.kind == "boolean":
            return super().missing()
        return self._blank(self._among(["", *self.spelt_codes()]))

    def checks(self) -> list[Pair]:
        dialect, refusal = self.dialect, self.dialect.refuse(self.column, "INTEGER")
        if self.reader.kind == "boolean":
            return [
                (f"{self._among([label])[1]} AND {self._is_word_for(truth)}", refusal)
                for truth, label in self.labels.items()
            ]
        # A numeric column would print such a category in its own way: 7 for 007.
        checks = super().checks() if any(map(re.compile(r"-?\d").match, self.named)) else []
        if self.named:
            is_plain = is_among(self.cell, list(map(dialect.string, self.named)))
            checks.append((f"({is_plain}) <> ({self._is_named(self.trimmed)})", refusal))
        return checks

    def _among(self, texts: list[str]) -> Pair:
        return _among(self.cell, self._literals(texts))

    def _literals(self, texts: list[str]) -> list[str]:
        self.named.update(dict.fromkeys(texts))
        return list(map(self.dialect.string, texts))

    def _trimmed(self, cell: str) -> str:
        return self.dialect.strip(self.dialect.text(cell))

    def _is_named(self, text: str) -> str:
        """Return whether corrviz takes some trimmed text for one of `named`."""
        others = [self.other_spellings[it] for it in self.named if it in self.other_spellings]
        return self.dialect.is_spelt(text, Spellings([*self.named, *others], self.caseless))

    def _is_word_for(self, truth: bool) -> str:
        words = [self.dialect.string(it) for it in TRUTHS if TRUTHS[it] == truth]
        return is_among(f"LOWER({self.trimmed})", words)


def _bare(category: Value) -> str:
    letters = unicodedata.normalize("NFKD", str(category).casefold())
    return "".join(it for it in letters if not unicodedata.combining(it))


class Lists(Texts):
    """Arrays of tags."""

    def has(self, items: tuple[Value, ...]) -> str:
        tags, prefixes = self.reader.expand(items)
        tests = [self.dialect.lists_any(self.column, self._literals(tags))] if tags else []
        if prefixes:
            starts = self.dialect.is_spelt(self._trimmed("tag"), Spellings((), prefixes=prefixes))
            tests.append(self.dialect.any_tag(self.column, starts))
        return any_of(tests)

    def missing(self) -> str:
        is_filled = self.dialect.any_tag(self.column, f"tag <> {self._literals([''])[0]}")
        return Reversible(self._negation(is_filled), is_filled)

    def checks(self) -> list[Pair]:
        if not self.named:
            return []
        dialect = self.dialect
        is_plain = is_among("tag", list(map(dialect.string, self.named)))
        is_odd = f"({is_plain}) <> ({self._is_named(self._trimmed('tag'))})"
        found = f"'a tag with padding or in another case, in ' || {dialect.type_of(self.column)}"
        return [
            (
                dialect.any_tag_anywhere(self.column, is_odd),
                dialect.refuse(self.column, "INTEGER", found),
            )
        ]
