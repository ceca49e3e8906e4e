"""What a database must be told, to read a cell as the encoder does whatever the column's type.

Every method takes and returns SQL as text. Users' names and values enter it only through `name`
and `string`, where sqlglot quotes them. A cell that is read is NULL if it is missing, which text
with no digit is among numbers and dates. Other text that cannot be read stops the statement.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import ClassVar, TypeVar

from sqlglot import exp

from corrviz.cells.items import WORD_CHARACTERS
from corrviz.cells.text import _PADDING
from corrviz.encoding import ColumnReader
from corrviz.errors import CorrvizError
from corrviz.export.column_types import ColumnType
from corrviz.export.sql.spellings import Spellings, literally
from corrviz.export.sql.zones import offsets_of
from corrviz.formula import show_value

Part = TypeVar("Part")

ALIAS = "t"  # of the table
PADDING = _PADDING.replace("\0", "")
HAS_DIGIT = "^[^#]*[0-9]"  # but is not a spreadsheet's #DIV/0!
NUMBER = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$"
ISO_TIME = "^ *[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9:.]+)? *$"
ZONED_TIME = "^ *[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.]+ ?(Z|UTC|[-+][0-9:]+) *$"
LOCAL_TIME = "^([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4}( [0-9:]+)?) *$"
# The start of a printed list, up to any place that is outside quotes.
OUTSIDE_QUOTES = r"""^('([^'\\]|\\.)*'|"([^"\\]|\\.)*"|[a-z]'|[^'"])*"""
# The other types on which comparisons for each would run and yet be wrong. For the rest, any.
_MISREAD: dict[ColumnType, tuple[ColumnType, ...]] = {
    "integer": ("long decimal", "float", "double", "text"),
    "decimal": ("float", "double", "text"),
    "long decimal": ("float", "double", "text"),
    "double": ("float", "text"),
    "text": ("integer", "long decimal", "float", "double"),
}
LONGEST_CHAIN = 50  # of ORs or of sums, without brackets. SQLite refuses one of 1,000.


class Dialect:
    """SQL for a database with regular expressions. Subclasses say where theirs differs.

    Parameters
    ----------
    key
        The dialect's name in `DIALECTS`, and in sqlglot.
    table
        The parts of the table's name.
    """

    text_type, double_type, float_type = "TEXT", "DOUBLE", "FLOAT"
    false = "FALSE"
    greatest, least = "GREATEST", "LEAST"
    backreference = "\\{}"
    converts_text = True  # whether numbers and dates may be stored as text
    finest_microseconds = 1
    lowers_dotted_i = True  # whether LOWER may make an i of İ
    fence = ""  # what keeps an inner SELECT's expressions from being copied into the outer one
    holds_dates = "dates, timestamps or ISO text"
    holds_lists = "arrays, or lists as JSON or Python writes them"
    holds_nan: tuple[ColumnType, ...] = ("float", "double")
    ignores_accents = False  # whether its default collation does
    # The types that the database lacks, with what stands in; and its own names for the others.
    stores: ClassVar[Mapping[ColumnType, ColumnType | None]] = {}
    type_names: ClassVar[Mapping[ColumnType, tuple[str, ...]]] = {}

    def __init__(self, key: str, table: Sequence[str] = ()) -> None:
        self.key, self.table = key, table

    # Names and literals

    def name(self, name: str) -> str:
        """Quote the name of a table or column."""
        if name == "":
            raise CorrvizError("SQL has no empty names. Name the table and each of its columns.")
        return exp.Identifier(this=_storable(str(name)), quoted=True).sql(self.key)

    def name_key(self, name: str) -> bytes:
        """Return something that is equal for two names if the database takes them for one."""
        return str(name).encode(errors="replace").lower()

    def string(self, text: str) -> str:
        """Quote some text."""
        return exp.Literal.string(_storable(text)).sql(self.key)

    def number_literal(self, value: float) -> str:
        """Return a literal that the database reads as exactly this float."""
        if math.isinf(value):
            return self.infinity(value)
        text = show_value(value)
        _, digits, exponent = Decimal(text).as_tuple()
        return text if len(digits) <= 15 and -4 <= int(exponent) <= 0 else self.long_number(value)

    def number_literals(self, value: float) -> list[str]:
        """Return each float that the database may hold for a cell of this value."""
        return [self.number_literal(value)]

    def threshold(self, sign: str, literals: list[str]) -> str:
        """Return what to compare with, so that all of `number_literals` fall on the same side."""
        extreme = self.greatest if sign in (">", "<=") else self.least
        return f"{extreme}({', '.join(literals)})" if literals[1:] else literals[0]

    def long_number(self, value: float) -> str:
        # Without an exponent it would be a DECIMAL, which may round to a neighbouring float.
        return text if "e" in (text := show_value(value)) else f"{text}e0"

    def infinity(self, value: float) -> str:
        return f"CAST('{'-' * (value < 0)}Infinity' AS {self.double_type})"

    @property
    def source(self) -> str:
        """The table's quoted name."""
        return ".".join(map(self.name, self.table))

    def moment_literal(self, iso: str) -> str:
        return self.timestamp(self.string(iso))

    # Text

    def text(self, column: str) -> str:
        """Return any value as text that is compared character by character."""
        return f"CAST({column} AS {self.text_type})"

    def is_text(self, column: str) -> str:
        return f"TYPEOF({column}) = 'VARCHAR'"

    def character(self, code: int) -> str:
        return f"CHR({code})"

    def trim(self, text: str) -> str:
        return f"REGEXP_REPLACE({text}, {self.string(f'^{self.padding}+|{self.padding}+$')}, '')"

    def strip(self, text: str) -> str:
        """Do as `trim` does, with no regular expression where the database can."""
        return f"TRIM({text}, {' || '.join(map(self.character, map(ord, PADDING)))})"

    def exactly(self, column: str) -> str:
        """Return a text column without its collation."""
        return self.text(column)

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} REGEXP {self.string(pattern)}"

    def contains(self, text: str, classes: str) -> str:
        """Like `matches`, for a pattern of only letters and character classes."""
        return self.matches(text, classes)

    def is_spelt(self, text: str, wanted: Spellings) -> str:
        """Return whether some trimmed text is one of the spellings."""
        if any(" " in it for it in wanted.texts):
            text = f"REPLACE({text}, {self.character(0xA0)}, ' ')"
        if any("\n" in it for it in wanted.texts):
            crlf, lf = map(self.string, ("\r\n", "\n"))
            text = f"REPLACE({text}, {crlf}, {lf})"
        tests = [is_among(text, list(map(self.string, wanted.exact)))] if wanted.exact else []
        if plain := [it for it in wanted.caseless if it.isascii()]:
            is_at_risk = self.lowers_dotted_i and any("i" in it.lower() for it in plain)
            dotted, dotless = map(self.character, (0x130, 0x131))
            safe = f"REPLACE({text}, {dotted}, {dotless})" if is_at_risk else text
            tests.append(is_among(f"LOWER({safe})", [self.string(it.lower()) for it in plain]))
        if others := [it for it in wanted.caseless if not it.isascii()]:
            tests.append(self.is_in_any_case(text, wanted, others))
        starts = wanted.starts.caseless if wanted.prefixes else ()
        for length in sorted(set(map(len, starts))):
            alike = [it for it in starts if len(it) == length]
            tests.append(self.is_spelt(self.start(text, length), Spellings(alike, alike)))
        return any_of(tests)

    def start(self, text: str, length: int) -> str:
        return f"LEFT({text}, {length})"

    def is_in_any_case(self, text: str, wanted: Spellings, spellings: list[str]) -> str:
        return self.matches(text, f"^({'|'.join(wanted.patterns(spellings))})$")

    def escaped(self, characters: str) -> str:
        """Return the inside of a character class, with what is not printable ASCII as escapes."""
        return re.sub("[^ -~]", lambda found: f"\\x{{{ord(found[0]):x}}}", characters)

    @property
    def padding(self) -> str:
        return f"[{self.escaped(PADDING)}]"

    def refuse(self, column: str, type: str, found: str = "") -> str:
        """Return an expression of this type that stops the statement with an error.

        The error quotes the cell, or else the text that was `found`.
        """
        return f"CAST({self.complaint(column, found)} AS {type})"

    def complaint(self, column: str, found: str) -> str:
        start = self.string(f"corrviz cannot read {column}, which has ")
        return f"{start} || {found or self.text(column)}"

    def has_digit(self, column: str) -> str:
        return self.matches(self.text(column), HAS_DIGIT)

    # Numbers and yes/no

    def number(self, column: str, reader: ColumnReader) -> str:
        """Return the cell as a double. Going through text makes a 32-bit 0.1 the number 0.1."""
        text = self.with_point(column, self.text(column), reader)
        read = f"WHEN {self.is_number(text)} THEN CAST({text} AS {self.double_type})"
        return f"CASE {read} {self.when_unread(column, reader)} END"

    def when_unread(self, column: str, reader: ColumnReader) -> str:
        """Return the branch that stops at text which is no plain number, and is not missing."""
        test, text = self.has_digit(column), self.text(column)
        if reader.lenient:  # "65+" is missing, but "$1,234" is a number to corrviz
            signs = ("[$€£¥₹%(]", "[0-9][,.' ][0-9][0-9][0-9]", "[UEGC][SUBH][DRPF]")
            is_amount = any_of(self.contains(text, it) for it in signs)
            test += f" AND {is_amount} AND NOT {self.contains(text, '[a-z<>+]')}"
        return f"WHEN {test} THEN {self.refuse(column, self.double_type)}"

    def is_float32(self, column: str, literal: str) -> str | None:
        """Return whether the cell is this 32-bit float, if `number` would not read it exactly."""
        return None

    def is_number(self, text: str) -> str:
        return self.matches(text, NUMBER)

    def with_point(self, column: str, cell: str, reader: ColumnReader) -> str:
        """Turn the text 1.234,5 into 1234.5, and the text 1.234 but not the number into 1234."""
        if reader.decimal != ",":
            return cell
        is_marked = f"{self.is_text(column)} AND ({cell} LIKE '%,%' OR {cell} LIKE '%.___')"
        plain = f"REPLACE(REPLACE({cell}, '.', ''), ',', '.')"
        return f"CASE WHEN {is_marked} THEN {plain} ELSE {cell} END"

    def truth_words(self, truth: bool, words: Iterable[str]) -> list[str]:
        """Return what the text of a true or of a false cell may be, if not a number."""
        return list(map(self.string, words))

    # Dates

    def moment(self, column: str, reader: ColumnReader) -> str:
        """Return the cell as a time in UTC, whatever the connection's time zone."""
        cases = " ".join(f"WHEN {test} THEN {then}" for test, then in self.moments(column, reader))
        refusal = f"CASE WHEN {self.has_digit(column)} THEN {self.refuse_moment(column)} END"
        return f"CASE {cases} END" if reader.lenient else f"COALESCE(CASE {cases} END, {refusal})"

    def moments(self, column: str, reader: ColumnReader) -> list[tuple[str, str]]:
        """Return each test of how a time is spelt, with the way to read it."""
        text = self.standard_text(column)
        cases = [(self.matches(text, ISO_TIME), self.timestamp(text))]
        if zoned := self.zoned_timestamp(text):
            cases.append((self.matches(text, ZONED_TIME), zoned))
        if reader.dayfirst is not None:
            iso = self.year_first(text, reader.dayfirst)
            cases.append((self.matches(text, LOCAL_TIME), self.timestamp(iso)))
        return cases

    def standard_text(self, column: str) -> str:
        """Return the cell as text, in which a time is ISO and an array's quotes are paired."""
        return self.text(column)

    def timestamp(self, text: str) -> str:
        return f"CAST({text} AS TIMESTAMP)"

    def zoned_timestamp(self, text: str) -> str | None:
        return f"CAST({text} AS TIMESTAMPTZ) AT TIME ZONE 'UTC'"

    def refuse_moment(self, column: str) -> str:
        return self.refuse(column, "TIMESTAMP")

    def year_first(self, text: str, dayfirst: bool) -> str:
        """Turn 31/12/2024 14:30 into 2024-12-31 14:30."""
        pattern = self.string("^([0-9]+).([0-9]+).([0-9]{4})")
        order = map(self.backreference.format, (3, 2, 1) if dayfirst else (3, 1, 2))
        return f"REGEXP_REPLACE({text}, {pattern}, {self.string('-'.join(order))})"

    def wall_clock(self, moment: str, zone: str, column: str) -> str:
        """Return a `moment` of this column as the clocks of a time zone show it."""
        (_, seconds), *changes = offsets_of(zone)
        if changes:
            return self.in_zone(moment, zone, column)
        return self.later(moment, str(seconds)) if seconds else moment

    def later(self, moment: str, seconds: str) -> str:
        return f"({moment} + INTERVAL '{seconds} seconds')"

    def in_zone(self, moment: str, zone: str, column: str) -> str:
        return f"(({moment} AT TIME ZONE 'UTC') AT TIME ZONE {self.string(zone)})"

    def part(self, name: str, moment: str) -> str:
        """Return the "hour", the "month", or the "weekday" with 0 for Sunday."""
        return f"EXTRACT({'DOW' if name == 'weekday' else name.upper()} FROM {moment})"

    # Durations

    def seconds(self, column: str, reader: ColumnReader) -> str:
        """Return an interval, or text such as 1:04:35 or "2 days 01:04:35", in seconds."""
        text = self.text(column)
        for mark in ("ays", "ay", ",", " ", "+"):  # which leaves 2d01:04:35
            text = f"REPLACE({text}, '{mark}', '')"
        time = f"SUBSTR({text}, {self.position('d', text)} + 1)"

        def number(text: str) -> str:
            return f"COALESCE(CAST(NULLIF({text}, '') AS {self.double_type}), 0)"

        hours, minutes, seconds = (number(self.piece(time, ":", at)) for at in (1, 2, 3))
        total = f"(3600 * ABS({hours}) + 60 * {minutes} + {seconds})"
        if not reader.clock.endswith(":mm"):  # 12:30 is minutes and seconds
            total += f" / CASE WHEN {text} LIKE '%:%:%' THEN 1 ELSE 60 END"
        total += f" * CASE WHEN {time} LIKE '-%' THEN -1 ELSE 1 END"
        total += f" + CASE WHEN {text} LIKE '%d%' THEN 86400 * {number(self.piece(text, 'd', 1))}"
        has_shape = any_of(self.contains(text, it) for it in ("[0-9]:[0-5][0-9]", "[0-9]d"))
        return (
            f"CASE WHEN {has_shape} AND NOT {self.contains(text, '[^0-9d:.-]')} "
            f"THEN ROUND(({total} ELSE 0 END) * 1e6) / 1e6 "
            f"{self.when_unread(column, reader)} END"
        )

    def position(self, mark: str, text: str) -> str:
        return f"POSITION('{mark}' IN {text})"

    def piece(self, text: str, mark: str, number: int) -> str:
        """Return the first, second or third piece of some text; empty or NULL if it has none."""
        return f"SPLIT_PART({text}, '{mark}', {number})"

    # Tags and words

    def has_tag(self, column: str, separator: str, tags: Spellings) -> str:
        """Return whether one of the tags stands whole between separators."""
        mark, pad = literally(separator), self.padding
        ways = [f"{tags.pattern()}{pad}*({mark}|$)"] if tags.texts else []
        ways += [tags.starts.pattern()] if tags.prefixes else []
        return self.matches(self.text(column), f"(^|{mark}){pad}*({'|'.join(ways)})")

    def has_listed(self, column: str, tags: Spellings) -> str:
        """Return whether an array, or a list that was printed, holds one of the tags."""
        pad, quote, opening = f"{self.padding}*", "['\"]", r"(\[|[({,])"
        tag, ways = f"{pad}{tags.printed_pattern()}{pad}", []
        if tags.texts:
            ways += [rf"{quote}{tag}{quote}(\]|[,)}}\s])", rf"{opening}{tag}(\]|[,)}}])"]
        if tags.prefixes:
            ways.append(f"({quote}|{opening}){pad}{tags.starts.printed_pattern()}")
        return self.matches(self.standard_text(column), f"{OUTSIDE_QUOTES}({'|'.join(ways)})")

    def is_list(self, column: str) -> str:
        """Return whether `has_listed` can read the cell."""
        return self.is_bracketed(column)

    def is_bracketed(self, column: str) -> str:
        start = f"SUBSTR(TRIM({self.text(column)}), 1, 1)"
        return f"({start} IN ('[', '{{', '(') OR {self.text(column)} = 'set()')"

    def has_word(self, text: str, words: Spellings) -> str:
        """Return whether the text has one of the words, whole."""
        edge = f"[^A-Z{self.escaped(WORD_CHARACTERS)}]"
        return self.matches(text, f"(^|{edge}){words.pattern()}({edge}|$)")

    # Columns of a known type

    def type_of(self, column: str) -> str:
        """Return the name of the column's type, for an error."""
        return f"TYPEOF({column})"

    def lacks_type(self, column: str, name: str, type: ColumnType) -> str | None:
        """Return whether comparisons for this type would misread the column, if SQL can tell."""
        misread = _MISREAD.get(type)
        names = [it for each in misread or [type] for it in self.type_names.get(each, ())]
        return self.has_type(column, name, names, "IN" if misread else "NOT IN") if names else None

    def has_type(self, column: str, name: str, types: list[str], test: str) -> str:
        return f"TYPEOF({column}) {test} ({', '.join(map(self.string, types))})"

    def nan_tests(self, column: str) -> tuple[str, str]:
        """Return that a number is NaN, and that it is not."""
        return f"ISNAN({column})", f"NOT ISNAN({column})"

    def as_double(self, column: str) -> str:
        """Return the double that is nearest to an integer or a decimal."""
        return f"CAST({column} AS {self.double_type})"

    def typed_moment(self, column: str, type: ColumnType) -> str:
        """Return a date or a time, to be compared with a `typed_literal`."""
        return column

    def typed_literal(self, iso: str, type: ColumnType) -> str:
        """Return a date or a time, which is in UTC if it is zoned."""
        if type == "zoned":
            return f"TIMESTAMPTZ '{_with_time(iso)}+00:00'"
        return f"DATE '{iso}'" if type == "date" else f"TIMESTAMP '{_with_time(iso)}'"

    def typed_clock(self, column: str, type: ColumnType, zone: str) -> str:
        """Do as `wall_clock` does."""
        if type != "zoned":
            return self.wall_clock(
                self.timestamp(column) if type == "date" else column, zone, column
            )
        if offsets_of(zone)[1:]:
            return f"({column} AT TIME ZONE {self.string(zone)})"
        return self.wall_clock(f"({column} AT TIME ZONE 'UTC')", zone, column)

    def lists_any(self, column: str, tags: list[str]) -> str:
        """Return whether an array holds any of some literals."""
        raise NotImplementedError

    def any_tag(self, column: str, test: str) -> str:
        """Return whether an array has an item, named ``tag``, that passes a test."""
        return f"EXISTS (SELECT 1 FROM UNNEST({column}) AS tag WHERE {test})"

    def any_tag_anywhere(self, column: str, test: str) -> str:
        """Return `any_tag`, or whether it holds in any row, if that is quicker to find out."""
        return self.any_tag(column, test)


def _with_time(iso: str) -> str:
    return iso if " " in iso else f"{iso} 00:00:00"


def any_of(tests: Iterable[str]) -> str:
    """Return whether any of the tests is true."""
    listed = list(tests) or ["1 = 0"]
    if len(listed) > LONGEST_CHAIN:
        return any_of(map(any_of, in_groups(listed)))
    return listed[0] if len(listed) == 1 else f"({' OR '.join(listed)})"


def in_groups(parts: list[Part]) -> list[list[Part]]:
    """Split a chain that is too long."""
    return [parts[at : at + LONGEST_CHAIN] for at in range(0, len(parts), LONGEST_CHAIN)]


def is_among(cell: str, values: Sequence[str]) -> str:
    """Return whether a cell equals one of some literals."""
    if len(values) < 2:
        return f"{cell} = {values[0]}" if values else "1 = 0"
    return f"{cell} IN ({', '.join(values)})"


def _storable(text: str) -> str:
    if "\0" in text:
        raise CorrvizError(
            f"SQL cannot hold the NUL character in {text!r}. Remove it from the table."
        )
    return text
