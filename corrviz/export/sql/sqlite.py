"""SQLite's way of saying what `Dialect` describes, which shares little with the others."""

import json
import math
import re
from decimal import Decimal
from typing import ClassVar, get_args

from corrviz.cells.items import WORD_CHARACTERS
from corrviz.encoding import ColumnReader
from corrviz.errors import CorrvizError
from corrviz.export.column_types import ColumnType, Number
from corrviz.export.sql.dialect import PADDING, Dialect, any_of
from corrviz.export.sql.spellings import Spellings
from corrviz.export.sql.zones import END, offsets_of
from corrviz.formula import show_value


class SQLite(Dialect):
    """Any column may hold any type, there are no dates, and GLOB stands in for regexes."""

    double_type, false = "REAL", "0"
    greatest, least = "MAX", "MIN"
    finest_microseconds = 1000
    lowers_dotted_i = False
    fence = "LIMIT -1 OFFSET 0"
    holds_dates = "ISO dates as text, such as 2024-03-01 or 2024-03-01 14:30:00"
    holds_lists = "lists as JSON or Python writes them"
    holds_nan = ()
    stores: ClassVar = {
        **dict.fromkeys([*get_args(Number), "boolean"], "double"),
        **dict.fromkeys(["timestamp", "zoned"], "date"),
        "list": None,
    }

    def infinity(self, value: float) -> str:
        return "9e999" if value > 0 else "-9e999"

    def long_number(self, value: float) -> str:
        """Build a float by exact arithmetic, since the last bit of a few literals is misread."""
        decimal = Decimal(repr(value))
        places = -int(decimal.as_tuple().exponent)
        whole = int(decimal.scaleb(places))
        if abs(whole) < 2**53 and 0 < places <= 18:  # one correctly rounded division
            return f"({whole}.0 / {10**places})"
        fraction, power = math.frexp(value)
        sign, shift = " / " if power < 53 else " * ", abs(power - 53)
        steps = [2**62] * (shift // 62) + [2 ** (shift % 62)]
        return f"({int(fraction * 2**53)}.0{sign}{sign.join(map(str, steps))})"

    def number_literals(self, value: float) -> list[str]:
        # Cells that were imported as text are misread in the same way as the plain literal.
        exact, plain = self.number_literal(value), show_value(value)
        is_short = math.isfinite(value) and float(f"{value:.15g}") == value
        return [exact, plain] if is_short and exact != plain else [exact]

    def is_text(self, column: str) -> str:
        return f"TYPEOF({column}) = 'text'"

    def character(self, code: int) -> str:
        return f"CHAR({code})"

    def trim(self, text: str) -> str:
        # A function's result also sheds the column's collation, such as NOCASE.
        return f"TRIM({text}, CHAR({','.join(str(ord(it)) for it in PADDING)}))"

    def strip(self, text: str) -> str:
        return self.trim(text)

    def exactly(self, column: str) -> str:
        return f"{column} COLLATE BINARY"

    def refuse(self, column: str, type: str, found: str = "") -> str:
        return f"JSON_EXTRACT('0', {self.complaint(column, found)})"  # which quotes a bad path

    def contains(self, text: str, classes: str) -> str:
        return f"{text} GLOB {self.string(f'*{classes}*')}"

    def is_in_any_case(self, text: str, wanted: Spellings, spellings: list[str]) -> str:
        patterns = wanted.patterns(spellings, glob=True)
        return any_of(f"{text} GLOB {self.string(pattern)}" for pattern in patterns)

    def has_digit(self, column: str) -> str:
        return f"{column} GLOB '*[0-9]*' AND {column} NOT GLOB '#*'"

    def number(self, column: str, reader: ColumnReader) -> str:
        cell = self.with_point(column, column, reader)  # as text, a REAL would lose digits
        # Beside a number, text becomes one only if all of it is a number.
        read = f"WHEN CAST({cell} AS NUMERIC) = {cell} THEN CAST({cell} AS REAL)"
        return f"CASE {read} {self.when_unread(column, reader)} END"

    def moments(self, column: str, reader: ColumnReader) -> list[tuple[str, str]]:
        text, year = f"TRIM({column})", "[0-9]" * 4
        cases = [(f"{text} GLOB '{year}-*'", self.timestamp(text))]
        if reader.dayfirst is not None:
            iso = self.year_first(text, reader.dayfirst)
            cases.append((f"{text} GLOB '*[-/.]{year}*'", self.timestamp(iso)))
        return cases

    def timestamp(self, text: str) -> str:
        return f"JULIANDAY({text})"

    def year_first(self, text: str, dayfirst: bool) -> str:
        second = f"SUBSTR(LTRIM({text}, '0123456789'), 2)"
        third = f"SUBSTR(LTRIM({second}, '0123456789'), 2)"
        month, day = (second, text) if dayfirst else (text, second)  # %d takes the leading digits
        return f"PRINTF('%.4s-%02d-%02d%s', {third}, {month}, {day}, SUBSTR({third}, 5))"

    def later(self, moment: str, seconds: str) -> str:
        return f"({moment} + {seconds} / 86400.0)"

    def in_zone(self, moment: str, zone: str, column: str) -> str:
        starts, offsets = zip(*offsets_of(zone), strict=True)
        refusal = self.refuse(column, "")
        pairs = zip([*starts, END], [refusal, *offsets], strict=True)
        cases = " ".join(f"WHEN s < {end} THEN {offset}" for end, offset in pairs)
        second = f"SELECT ROUND(({moment} - {self.moment_literal('1970-01-01')}) * 86400, 3) AS s"
        return self.later(
            moment, f"(SELECT CASE {cases} WHEN s THEN {refusal} END FROM ({second}))"
        )

    def part(self, name: str, moment: str) -> str:
        field = {"weekday": "%w", "month": "%m", "hour": "%H"}[name]
        return f"CAST(STRFTIME('{field}', {moment}) AS INTEGER)"

    def start(self, text: str, length: int) -> str:
        return f"SUBSTR({text}, 1, {length})"

    def position(self, mark: str, text: str) -> str:
        return f"INSTR({text}, '{mark}')"

    def piece(self, text: str, mark: str, number: int) -> str:
        return (
            f"""JSON_EXTRACT('["' || REPLACE({text}, '{mark}', '","') || '"]', '$[{number - 1}]')"""
        )

    def has_tag(self, column: str, separator: str, tags: Spellings) -> str:
        if re.search(r'[\w\\"]', separator):  # these also occur in JSON's own escapes
            raise CorrvizError(
                f"SQLite cannot split tags at {separator!r}. Choose another dialect."
            )
        mark = self.string(json.dumps(separator, ensure_ascii=False)[1:-1])
        items = f"""REPLACE(JSON_QUOTE({self.text(column)}), {mark}, '","')"""
        return self._has_item(f"'[' || {items} || ']'", tags)

    def has_listed(self, column: str, tags: Spellings) -> str:
        return self._has_item(self._as_json(column), tags)

    def is_list(self, column: str) -> str:
        return f"({column} GLOB '[[]*' AND JSON_VALID({self._as_json(column)}))"

    def _as_json(self, column: str) -> str:
        """Turn Python's ['a', "b's"] into JSON. An item with a double quote makes that invalid."""
        text = f"NULLIF(TRIM({column}), '')"
        for edge in ("['", "', ", ", '", "']"):
            requoted = edge.replace("'", '"')
            text = f"REPLACE({text}, {self.string(edge)}, {self.string(requoted)})"
        return f"CASE WHEN JSON_VALID({column}) THEN {column} ELSE {text} END"

    def _has_item(self, array: str, tags: Spellings) -> str:
        test = self.is_spelt(self.trim("item.value"), tags)
        return f"EXISTS (SELECT 1 FROM JSON_EACH({array}) AS item WHERE {test})"

    def has_word(self, text: str, words: Spellings) -> str:
        edge, patterns = f"[^A-Z{WORD_CHARACTERS}]", words.patterns(words.caseless, glob=True)
        return any_of(self.contains(f"' ' || {text} || ' '", edge + it + edge) for it in patterns)

    def type_of(self, column: str) -> str:
        return f"QUOTE({column})"  # each cell has a type of its own

    def lacks_type(self, column: str, name: str, type: ColumnType) -> str:
        is_number = f"TYPEOF({column}) IN ('integer', 'real')"
        if type == "date":
            return f"{is_number} OR ({column} IS NOT NULL AND {self.timestamp(column)} IS NULL)"
        return is_number if type == "text" else f"TYPEOF({column}) IN ('text', 'blob')"

    def typed_moment(self, column: str, type: ColumnType) -> str:
        return self.timestamp(column)

    def typed_literal(self, iso: str, type: ColumnType) -> str:
        return self.moment_literal(iso)
