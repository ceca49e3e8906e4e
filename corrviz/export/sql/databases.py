"""Each database's own way of saying what `Dialect` describes."""

import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from corrviz.encoding import ColumnReader
from corrviz.errors import CorrvizError, suggest
from corrviz.export.column_types import ColumnType
from corrviz.export.sql.dialect import ALIAS, NUMBER, PADDING, Dialect, any_of, is_among
from corrviz.export.sql.spellings import Spellings
from corrviz.export.sql.sqlite import SQLite
from corrviz.export.sql.zones import END, offsets_of
from corrviz.formula import show_value


class DuckDB(Dialect):
    """It has collations, and replaces only the first match unless it is told otherwise."""

    type_names: ClassVar = {
        "integer": ("TINYINT", "SMALLINT", "INTEGER", "BIGINT"),
        "float": ("FLOAT",),
        "double": ("DOUBLE",),
        "boolean": ("BOOLEAN",),
        "text": ("VARCHAR",),
        "date": ("DATE",),
        "timestamp": ("TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"),
        "zoned": ("TIMESTAMP WITH TIME ZONE",),
    }

    def text(self, column: str) -> str:
        return f'({super().text(column)} COLLATE "C")'

    def trim(self, text: str) -> str:
        return f"{super().trim(text).removesuffix(')')}, 'g')"

    def matches(self, text: str, pattern: str) -> str:
        return f"REGEXP_MATCHES({text}, {self.string(pattern)})"

    def is_number(self, text: str) -> str:
        return self.matches(text, f"{NUMBER}|^-?[Ii]nf(inity)?$")

    def as_double(self, column: str) -> str:
        return super().as_double(f"CAST({column} AS TEXT)")  # or a decimal's last bit may be wrong

    def lists_any(self, column: str, tags: list[str]) -> str:
        return any_of(f"LIST_CONTAINS({column}, {tag})" for tag in tags)

    def any_tag(self, column: str, test: str) -> str:
        return f"LEN([tag FOR tag IN {column} IF {test}]) > 0"

    def any_tag_anywhere(self, column: str, test: str) -> str:
        # A list is made of the tags, or DuckDB would test each before it drops those that recur.
        tags = f"SELECT UNNEST({column}) AS tag FROM {self.source} AS {ALIAS}"
        return f"(SELECT {self.any_tag('LIST(DISTINCT tag)', test)} FROM ({tags}))"


class PostgreSQL(DuckDB):
    """DuckDB copies most of its SQL. Here names are cut to 63 bytes, and their case counts."""

    double_type, float_type = "DOUBLE PRECISION", "REAL"
    lowers_dotted_i = False
    fence = "OFFSET 0"
    holds_nan = ("decimal", "long decimal", "float", "double")
    type_names: ClassVar = {
        "integer": ("smallint", "integer", "bigint"),
        "long decimal": ("numeric",),
        "float": ("real",),
        "double": ("float8",),
        "date": ("date",),
        "timestamp": ("timestamp",),
        "zoned": ("timestamptz",),
    }  # It refuses by itself to take text for a number, or anything for a Boolean.
    as_double, any_tag = Dialect.as_double, Dialect.any_tag
    any_tag_anywhere = Dialect.any_tag_anywhere

    def long_number(self, value: float) -> str:
        return show_value(value)  # a decimal, which becomes the nearest double

    def name_key(self, name: str) -> bytes:
        return str(name).encode(errors="replace")[:63]

    def is_text(self, column: str) -> str:
        is_float = f"CAST(PG_TYPEOF({column}) AS TEXT) IN ('real', 'double precision', 'numeric')"
        return f"(JSON_TYPEOF(TO_JSON({column})) = 'string' AND NOT {is_float})"  # as NaN is

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ {self.string(pattern)}"

    def escaped(self, characters: str) -> str:
        return re.sub("[^ -~]", lambda found: f"\\u{ord(found[0]):04x}", characters)

    def standard_text(self, column: str) -> str:
        return self.text(f"TO_JSON({column}) #>> '{{}}'")

    def type_of(self, column: str) -> str:
        return f"PG_TYPEOF({column})"

    def has_type(self, column: str, name: str, types: list[str], test: str) -> str:
        listed = ", ".join(f"{self.string(it)}::regtype" for it in types)
        return f"PG_TYPEOF({column}) {test} ({listed})"

    def nan_tests(self, column: str) -> tuple[str, str]:
        return f"{column} = 'NaN'::numeric", f"{column} <> 'NaN'::numeric"

    def lists_any(self, column: str, tags: list[str]) -> str:
        if len(tags) == 1:
            return f"{tags[0]} = ANY({column})"
        return f"CAST({column} AS TEXT[]) && ARRAY[{', '.join(tags)}]"


class MySQL(Dialect):
    """Written to run on MariaDB too. A failed cast only warns, and gives 0 or NULL."""

    holds_dates = "dates, timestamps or ISO text with no zone"
    fence = f"LIMIT {2**64 - 1}"
    holds_nan = ()
    ignores_accents = True
    stores: ClassVar = {"boolean": "integer", "list": None}
    type_names: ClassVar = {
        "integer": ("tinyint", "smallint", "mediumint", "int", "bigint"),
        "long decimal": ("decimal",),
        "float": ("float",),
        "double": ("double",),
        "text": ("char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum"),
        "date": ("date",),
        "timestamp": ("datetime",),
        "zoned": ("timestamp",),
    }

    def infinity(self, value: float) -> str:
        return repr(math.copysign(sys.float_info.max, value))  # it stores nothing beyond

    def text(self, column: str) -> str:
        return f"(CONVERT({column} USING utf8mb4) COLLATE utf8mb4_bin)"

    def is_text(self, column: str) -> str:
        return f"CHARSET({column}) <> 'binary'"

    def character(self, code: int) -> str:
        return f"_utf8mb4 X'{chr(code).encode().hex()}'"

    def strip(self, text: str) -> str:
        return self.trim(text)

    def refuse(self, column: str, type: str, found: str = "") -> str:
        # The error, "DOUBLE value is out of range", quotes this expression and so the column.
        return f"CAST(EXP(1000 + ISNULL({column})) AS {type})"

    def number(self, column: str, reader: ColumnReader) -> str:
        # The text of a FLOAT has only six digits, where that of a DOUBLE has all.
        is_typed = f"NOT {self.is_text(column)} AND {self.is_number(self.text(column))}"
        as_text = super().number(column, reader)
        return f"CASE WHEN {is_typed} THEN CAST({column} AS DOUBLE) ELSE {as_text} END"

    def is_float32(self, column: str, literal: str) -> str:
        return f"({column} = {literal} AND CAST({self.text(column)} AS DOUBLE) <> {column})"

    def truth_words(self, truth: bool, words: Iterable[str]) -> list[str]:
        return [*super().truth_words(truth, words), self.character(int(truth))]  # a BIT(1)

    def moments(self, column: str, reader: ColumnReader) -> list[tuple[str, str]]:
        # A TIMESTAMP is shown in the connection's zone, and no expression tells it from a DATETIME.
        is_zoned = self.has_type(column, reader.name, ["timestamp"], "IN")
        return [(is_zoned, self.typed_moment(column, "zoned")), *super().moments(column, reader)]

    def has_type(self, column: str, name: str, types: list[str], test: str) -> str:
        *schema, table = map(self.string, self.table)
        return (
            "EXISTS (SELECT 1 FROM information_schema.COLUMNS "
            f"WHERE DATA_TYPE {test} ({', '.join(map(self.string, types))}) "
            f"AND TABLE_SCHEMA = {schema[-1] if schema else 'DATABASE()'} "
            f"AND TABLE_NAME = {table} AND COLUMN_NAME = {self.string(name)})"
        )

    def typed_moment(self, column: str, type: ColumnType) -> str:
        since = f"INTERVAL UNIX_TIMESTAMP({column}) * 1000000 MICROSECOND"
        return f"({self.moment_literal('1970-01-01')} + {since})" if type == "zoned" else column

    def typed_literal(self, iso: str, type: ColumnType) -> str:
        return super().typed_literal(iso, "timestamp" if type == "zoned" else type)

    def typed_clock(self, column: str, type: ColumnType, zone: str) -> str:
        return self.wall_clock(self.typed_moment(column, type), zone, column)

    def timestamp(self, text: str) -> str:
        return f"CAST({text} AS DATETIME(6))"

    def zoned_timestamp(self, text: str) -> None:
        return None

    def refuse_moment(self, column: str) -> str:
        return self.refuse(column, "DATETIME(6)")

    def year_first(self, text: str, dayfirst: bool) -> str:
        order = "%d%.%m" if dayfirst else "%m%.%d"  # %. skips any punctuation
        return f"STR_TO_DATE({text}, '{order}%.%Y %H:%i:%s')"

    def later(self, moment: str, seconds: str) -> str:
        return f"({moment} + INTERVAL {seconds} SECOND)"

    def in_zone(self, moment: str, zone: str, column: str) -> str:
        # CONVERT_TZ gives NULL unless the server's tables of zones were loaded.
        starts, offsets = (", ".join(map(str, it)) for it in zip(*offsets_of(zone), strict=True))
        second = f"TIMESTAMPDIFF(SECOND, {self.moment_literal('1970-01-01')}, {moment})"
        offset = f"CAST(ELT(INTERVAL({second}, {starts}, {END}), {offsets}) AS SIGNED)"
        refusal = f"CASE WHEN {moment} IS NOT NULL THEN {self.refuse_moment(column)} END"
        return f"COALESCE({self.later(moment, offset)}, {refusal})"

    def part(self, name: str, moment: str) -> str:
        return f"(DAYOFWEEK({moment}) - 1)" if name == "weekday" else super().part(name, moment)

    def piece(self, text: str, mark: str, number: int) -> str:
        pieces = f"SUBSTRING_INDEX(CONCAT({text}, '{mark * 2}'), '{mark}', {number})"
        return f"SUBSTRING_INDEX({pieces}, '{mark}', -1)"


class Spark(Dialect):
    """Spark SQL and Databricks. A TIMESTAMP is an instant, so times become that."""

    text_type, backreference = "STRING", "${}"
    holds_lists = "arrays"
    type_names: ClassVar = {
        "integer": ("tinyint", "smallint", "int", "bigint"),
        "float": ("float",),
        "double": ("double",),
        "boolean": ("boolean",),
        "text": ("string",),
        "date": ("date",),
        "timestamp": ("timestamp_ntz",),
        "zoned": ("timestamp",),
    }

    def name(self, name: str) -> str:
        if "${" in str(name):
            raise CorrvizError(f"Spark would take part of {name!r} for a variable. Rename it.")
        return super().name(name)

    def string(self, text: str) -> str:
        # Spark puts variables in place of ${name} before it parses, and Databricks of $name too.
        return re.sub(r"\$(?=[\w{])", r"\\u0024", super().string(text))

    def text(self, column: str) -> str:
        # Bytes have no collation. Spark 3 would not know the word COLLATE.
        return f"CAST(CAST({super().text(column)} AS BINARY) AS STRING)"

    def is_text(self, column: str) -> str:
        return f"TYPEOF({column}) LIKE 'string%'"

    def character(self, code: int) -> str:
        return f"'\\u{code:04x}'"  # its CHR starts again after 255, so that İ would be 0

    def strip(self, text: str) -> str:
        escapes = "".join(f"\\u{ord(it):04x}" for it in PADDING)
        return f"BTRIM({text}, '{escapes}')"

    def refuse(self, column: str, type: str, found: str = "") -> str:
        return f"RAISE_ERROR({self.complaint(column, found)})"

    def is_number(self, text: str) -> str:
        return f"{super().is_number(text)} OR {text} IN ('Infinity', '-Infinity')"

    def moments(self, column: str, reader: ColumnReader) -> list[tuple[str, str]]:
        instant = (f"TYPEOF({column}) = 'timestamp'", self.zoned_timestamp(column))
        return [instant, *super().moments(column, reader)]

    def timestamp(self, text: str) -> str:
        return self.zoned_timestamp(f"{self.text(f'CAST({text} AS TIMESTAMP_NTZ)')} || 'Z'")

    def zoned_timestamp(self, text: str) -> str:
        return f"CAST({text} AS TIMESTAMP)"

    def wall_clock(self, moment: str, zone: str, column: str) -> str:
        # The hour of an instant would be the session's, so it becomes a time with no zone.
        seconds = f"UNIX_SECONDS(FROM_UTC_TIMESTAMP({moment}, {self.string(zone)}))"
        return f"(CAST('1970-01-01' AS TIMESTAMP_NTZ) + MAKE_DT_INTERVAL(0, 0, 0, {seconds}))"

    def part(self, name: str, moment: str) -> str:
        return f"(DAYOFWEEK({moment}) - 1)" if name == "weekday" else super().part(name, moment)

    def seconds(self, column: str, reader: ColumnReader) -> str:
        exact = f"CAST(CAST({column} AS INTERVAL DAY TO SECOND) AS DECIMAL(24, 6))"
        typed = f"WHEN TYPEOF({column}) LIKE 'interval%' THEN {self.as_double(exact)}"
        return f"CASE {typed} ELSE {super().seconds(column, reader)} END"

    def has_listed(self, column: str, tags: Spellings) -> str:
        return self.any_tag(column, self.is_spelt(self.trim(self.text("tag")), tags))

    def typed_literal(self, iso: str, type: ColumnType) -> str:
        literal = super().typed_literal(iso, type)
        return literal.replace("TIMESTAMP ", "TIMESTAMP_NTZ ").replace("TIMESTAMPTZ", "TIMESTAMP")

    def typed_clock(self, column: str, type: ColumnType, zone: str) -> str:
        if type != "zoned" and zone == "UTC":
            return column
        return self.wall_clock(column if type == "zoned" else self.timestamp(column), zone, column)

    def lists_any(self, column: str, tags: list[str]) -> str:
        if len(tags) == 1:
            return f"ARRAY_CONTAINS({column}, {tags[0]})"
        return f"ARRAYS_OVERLAP({column}, ARRAY({', '.join(tags)}))"

    def any_tag(self, column: str, test: str) -> str:
        return f"EXISTS({column}, tag -> {test})"


class Warehouse(Dialect):
    """For databases that the SQL has not been run on: only plain SQL, on well-typed columns."""

    text_type, double_type = "VARCHAR", "DOUBLE PRECISION"
    converts_text = False
    holds_dates = "dates or timestamps"
    stores: ClassVar[Mapping[ColumnType, ColumnType | None]] = {"list": None}

    def trim(self, text: str) -> str:
        return self.strip(text)

    def nan_tests(self, column: str) -> tuple[str, str]:
        nan = f"CAST('NaN' AS {self.double_type})"
        return f"{column} = {nan}", f"{column} <> {nan}"

    def in_zone(self, moment: str, zone: str, column: str) -> str:
        return f"CONVERT_TIMEZONE('UTC', {self.string(zone)}, {moment})"

    def seconds(self, column: str, reader: ColumnReader) -> str:
        raise CorrvizError(
            f"There is no {TITLES[self.key]} SQL for the durations in column {reader.name!r}. "
            "Convert them to seconds and search again, or choose another dialect."
        )

    def is_in_any_case(self, text: str, wanted: Spellings, spellings: list[str]) -> str:
        return is_among(f"LOWER({text})", [f"LOWER({self.string(it)})" for it in spellings])

    def number(self, column: str, reader: ColumnReader) -> str:
        # Left in, NaN would be larger than every number. It equals itself here.
        return f"NULLIF(CAST({column} AS {self.double_type}), CAST('NaN' AS {self.double_type}))"


class Snowflake(Warehouse):
    """The case of a quoted name counts."""

    stores: ClassVar = {"list": None, "float": "double"}

    def name_key(self, name: str) -> bytes:
        return str(name).encode(errors="replace")

    def timestamp(self, text: str) -> str:
        return f"CAST({text} AS TIMESTAMP_NTZ)"

    def part(self, name: str, moment: str) -> str:
        # Which day has the number 0 would depend on the session's WEEK_START.
        return (
            f"MOD(DAYOFWEEKISO({moment}), 7)" if name == "weekday" else super().part(name, moment)
        )

    def moment(self, column: str, reader: ColumnReader) -> str:
        # A cast would give a TIMESTAMP_LTZ in the session's zone.
        return f"TO_TIMESTAMP_NTZ(DATE_PART(EPOCH_MICROSECOND, {column}), 6)"

    def typed_literal(self, iso: str, type: ColumnType) -> str:
        text = super().typed_literal(iso, type).partition(" ")[2]
        name = {"zoned": "TIMESTAMP_TZ", "timestamp": "TIMESTAMP_NTZ"}.get(type, "DATE")
        return f"CAST({text} AS {name})"

    def typed_clock(self, column: str, type: ColumnType, zone: str) -> str:
        return self.wall_clock(self.moment(column, ColumnReader("", "date")), zone, column)


class Redshift(Warehouse):
    """Text is cut to 256 bytes unless its type says otherwise."""

    text_type, float_type = "VARCHAR(MAX)", "REAL"
    fence = "OFFSET 0"

    def strip(self, text: str) -> str:
        return f"B{super().strip(text)}"

    def is_float32(self, column: str, literal: str) -> str:
        # A REAL is written with a few digits, and a double of the same value with fifteen.
        is_short = f"LENGTH(LTRIM({self.text(column)}, '-0.')) <= 13"
        return f"(CAST({column} AS {self.double_type}) = {literal} AND {is_short})"

    def moment(self, column: str, reader: ColumnReader) -> str:
        has_zone = any_of(f"{self.text(column)} LIKE '%:%{sign}%'" for sign in "+-")
        zoned, plain = self.zoned_timestamp(column), self.timestamp(column)
        return f"CASE WHEN {has_zone} THEN {zoned} ELSE {plain} END"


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
