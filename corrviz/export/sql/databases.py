"""Each database's own way of saying what `Dialect` describes."""

import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal

from corrviz.cells.items import WORD_CHARACTERS
from corrviz.encoding import ColumnReader
from corrviz.errors import CorrvizError, suggest
from corrviz.export.sql.dialect import HAS_DIGIT, PADDING, Dialect, is_among


class SQLite(Dialect):
    """Any column may hold any type, there are no dates, and GLOB stands in for regexes."""

    double_type, false = "REAL", "0"
    greatest, least = "MAX", "MIN"
    finest_microseconds = 1000
    holds_dates = "ISO dates as text, such as 2024-03-01 or 2024-03-01 14:30:00"
    holds_lists = "JSON arrays"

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

    def is_text(self, column: str) -> str:
        return f"TYPEOF({column}) = 'text'"

    def character(self, code: int) -> str:
        return f"CHAR({code})"

    def trim(self, text: str) -> str:
        # A function's result also sheds the column's collation, such as NOCASE.
        return f"TRIM({text}, CHAR({','.join(str(ord(it)) for it in PADDING)}))"

    def refuse(self, column: str, type: str) -> str:
        return f"JSON_EXTRACT('0', 'corrviz cannot read ' || {column})"  # a bad path, quoted back

    def has_digit(self, column: str) -> str:
        return f"{column} GLOB '*[0-9]*' AND {column} NOT GLOB '#*'"

    def number(self, column: str, reader: ColumnReader) -> str:
        cell = self.with_point(column, column, reader)  # as text, a REAL would lose digits
        # Beside a number, text becomes one only if all of it is a number.
        read = f"WHEN CAST({cell} AS NUMERIC) = {cell} THEN CAST({cell} AS REAL)"
        if reader.lenient:
            return f"CASE {read} END"
        return f"CASE {read} WHEN {self.has_digit(column)} THEN {self.refuse(column, '')} END"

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

    def has_tag(self, text: str, separator: str, tags: Sequence[str]) -> str:
        if re.search(r'[\w\\"]', separator):  # these also occur in JSON's own escapes
            raise CorrvizError(
                f"SQLite cannot split tags at {separator!r}. Choose another dialect."
            )
        mark = self.string(json.dumps(separator, ensure_ascii=False)[1:-1])
        return self.has_listed(
            f"""'[' || REPLACE(JSON_QUOTE({text}), {mark}, '","') || ']'""", tags
        )

    def has_listed(self, column: str, tags: Sequence[str]) -> str:
        test = is_among(self.trim("item.value"), list(map(self.string, tags)))
        return f"EXISTS (SELECT 1 FROM JSON_EACH(NULLIF({column}, '')) AS item WHERE {test})"

    def has_word(self, text: str, words: Sequence[str]) -> str:
        edge = f"[^{WORD_CHARACTERS}]"
        patterns = (self.string(f"*{edge}{word}{edge}*") for word in words)
        tests = (f"' ' || {text} || ' ' GLOB {pattern}" for pattern in patterns)
        return f"({' OR '.join(tests)})"


class DuckDB(Dialect):
    """A failed cast is an error, so a number needs no test of its own."""

    def text(self, column: str) -> str:
        return f'({super().text(column)} COLLATE "C")'

    def trim(self, text: str) -> str:
        return f"{super().trim(text).removesuffix(')')}, 'g')"

    def matches(self, text: str, pattern: str) -> str:
        return f"REGEXP_MATCHES({text}, {self.string(pattern)})"

    def number(self, column: str, reader: ColumnReader) -> str:
        if reader.lenient:
            return super().number(column, reader)
        text = self.with_point(column, self.text(column), reader)
        is_filled = self.matches(self.text(column), f"{HAS_DIGIT}|^-?[Ii]nf(inity)?$")
        return f"CASE WHEN {is_filled} THEN CAST({text} AS {self.double_type}) END"


class PostgreSQL(DuckDB):
    """DuckDB copies most of its SQL. Here names are cut to 63 bytes, and their case counts."""

    double_type = "DOUBLE PRECISION"

    def name_key(self, name: str) -> bytes:
        return str(name).encode(errors="replace")[:63]

    def is_text(self, column: str) -> str:
        return f"JSON_TYPEOF(TO_JSON({column})) = 'string'"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ {self.string(pattern)}"

    def escaped(self, characters: str) -> str:
        return re.sub("[^ -~]", lambda found: f"\\u{ord(found[0]):04x}", characters)

    def time_text(self, column: str) -> str:
        return self.text(f"TO_JSON({column}) #>> '{{}}'")  # ISO, whatever the DateStyle


class MySQL(Dialect):
    """Written to run on MariaDB too. A failed cast only warns, and gives 0 or NULL."""

    holds_dates = "dates, timestamps or ISO text with no zone"
    holds_lists = "JSON arrays, with no spaces around the items"

    def infinity(self, value: float) -> str:
        return repr(math.copysign(sys.float_info.max, value))  # it stores nothing beyond

    def text(self, column: str) -> str:
        return f"(CONVERT({column} USING utf8mb4) COLLATE utf8mb4_bin)"

    def is_text(self, column: str) -> str:
        return f"CHARSET({column}) <> 'binary'"

    def character(self, code: int) -> str:
        return f"_utf8mb4 X'{chr(code).encode().hex()}'"

    def refuse(self, column: str, type: str) -> str:
        # The error, "DOUBLE value is out of range", quotes this expression and so the column.
        return f"CAST(EXP(1000 + LENGTH({column})) AS {type})"

    def truth_words(self, truth: bool, words: Iterable[str]) -> list[str]:
        return [*super().truth_words(truth, words), self.character(int(truth))]  # a BIT(1)

    def moments(self, column: str, reader: ColumnReader) -> list[tuple[str, str]]:
        # A TIMESTAMP is shown in the connection's zone, and no expression tells it from a DATETIME.
        *schema, table = map(self.string, self.table)
        is_zoned = (
            "EXISTS (SELECT 1 FROM information_schema.COLUMNS WHERE DATA_TYPE = 'timestamp' "
            f"AND TABLE_SCHEMA = {schema[-1] if schema else 'DATABASE()'} "
            f"AND TABLE_NAME = {table} AND COLUMN_NAME = {self.string(reader.name)})"
        )
        microseconds = f"UNIX_TIMESTAMP({column}) * 1000000"
        utc = f"{self.moment_literal('1970-01-01')} + INTERVAL {microseconds} MICROSECOND"
        return [(is_zoned, utc), *super().moments(column, reader)]

    def timestamp(self, text: str) -> str:
        return f"CAST({text} AS DATETIME(6))"

    def zoned_timestamp(self, text: str) -> None:
        return None

    def refuse_moment(self, column: str) -> str:
        return self.refuse(column, "DATETIME(6)")

    def year_first(self, text: str, dayfirst: bool) -> str:
        order = "%d%.%m" if dayfirst else "%m%.%d"  # %. skips any punctuation
        return f"STR_TO_DATE({text}, '{order}%.%Y %H:%i:%s')"

    def has_listed(self, column: str, tags: Sequence[str]) -> str:
        # MariaDB does not equate a letter with its escape.
        spelt = (json.dumps(tag, ensure_ascii=escapes) for tag in tags for escapes in (False, True))
        items = list(dict.fromkeys(spelt))
        items += [tag for tag in tags if re.fullmatch("0|-?[1-9][0-9]*", tag)]
        tests = (f"JSON_CONTAINS({self.text(column)}, {self.string(item)})" for item in items)
        return f"({' OR '.join(tests)})"


class Spark(Dialect):
    """Spark SQL and Databricks. A TIMESTAMP is an instant, so times become that."""

    text_type, backreference = "STRING", "${}"

    def is_text(self, column: str) -> str:
        return f"TYPEOF({column}) = 'string'"

    def refuse(self, column: str, type: str) -> str:
        return f"RAISE_ERROR('corrviz cannot read ' || {self.text(column)})"

    def is_number(self, text: str) -> str:
        return f"{super().is_number(text)} OR {text} IN ('Infinity', '-Infinity')"

    def moments(self, column: str, reader: ColumnReader) -> list[tuple[str, str]]:
        instant = (f"TYPEOF({column}) = 'timestamp'", self.zoned_timestamp(column))
        return [instant, *super().moments(column, reader)]

    def timestamp(self, text: str) -> str:
        return self.zoned_timestamp(f"{self.text(f'CAST({text} AS TIMESTAMP_NTZ)')} || 'Z'")

    def zoned_timestamp(self, text: str) -> str:
        return f"CAST({text} AS TIMESTAMP)"

    def has_listed(self, column: str, tags: Sequence[str]) -> str:
        test = is_among(self.trim(self.text("tag")), list(map(self.string, tags)))
        return f"EXISTS({column}, tag -> {test})"


class Warehouse(Dialect):
    """For databases that the SQL has not been run on: only plain SQL, on well-typed columns."""

    text_type, double_type = "VARCHAR", "DOUBLE PRECISION"
    converts_text = False
    holds_dates = "dates or timestamps, in UTC if they have a zone"

    def trim(self, text: str) -> str:
        return f"TRIM({text})"

    def number(self, column: str, reader: ColumnReader) -> str:
        # Left in, NaN would be larger than every number. It equals itself here.
        return f"NULLIF(CAST({column} AS {self.double_type}), CAST('NaN' AS {self.double_type}))"

    def moment(self, column: str, reader: ColumnReader) -> str:
        return self.timestamp(column)


class Snowflake(Warehouse):
    """The case of a quoted name counts."""

    def name_key(self, name: str) -> bytes:
        return str(name).encode(errors="replace")


class Redshift(Warehouse):
    """Text is cut to 256 bytes unless its type says otherwise."""

    text_type = "VARCHAR(MAX)"


_DATABASES: dict[str, tuple[str, type[Dialect]]] = {
    "sqlite": ("SQLite", SQLite),
    "duckdb": ("DuckDB", DuckDB),
    "postgres": ("PostgreSQL", PostgreSQL),
    "mysql": ("MySQL or MariaDB", MySQL),
    "spark": ("Spark SQL", Spark),
    "databricks": ("Databricks", Spark),
    "redshift": ("Redshift", Redshift),
    "snowflake": ("Snowflake", Snowflake),
}
DIALECTS = tuple(_DATABASES)
TITLES = {key: title for key, (title, _) in _DATABASES.items()}
# Those whose statements have been run on the database itself and compared with `transform`.
DIALECTS_RUN = ("sqlite", "duckdb", "postgres", "mysql", "spark")


def dialect_named(name: str, table: Sequence[str] = ()) -> Dialect:
    """Return the dialect that a user asked for, for a statement on this table."""
    key = str(name).lower()
    key = {"postgresql": "postgres", "mariadb": "mysql"}.get(key, key)
    if key not in _DATABASES:
        raise CorrvizError(f"dialect cannot be {name!r}. {suggest(name, DIALECTS)}")
    return _DATABASES[key][1](key, table)
