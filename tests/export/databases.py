"""Tables stored in real databases, under every column type that can hold the same facts."""

import datetime as dt
import json
import re
import sqlite3
import unicodedata
from contextlib import closing, contextmanager, nullcontext

import duckdb
import pyarrow as pa

from tests import servers
from tests.export.routes import fetch

TABLE = "my `customers`; --'\""


def same(cell):
    return cell


def number_text(cell):
    return repr(cell) if cell is not None else "NA"


def yes_no(cell):
    return {True: " YES", False: "no\t", None: "n/a"}[cell]


def untidy(cell):
    """Spell a category as other systems do: padded, with no-break spaces and loose accents."""
    if cell is None:
        return " \t"
    return f"\u00a0{unicodedata.normalize('NFD', cell).replace(' ', chr(0xA0))}\t"


def iso(cell):
    return cell and cell.isoformat(" ")


def zoned(cell):
    return cell and cell.replace(tzinfo=dt.UTC).astimezone(dt.timezone(dt.timedelta(hours=2)))


def zoned_text(cell):
    return iso(zoned(cell))


def in_bogota(cell):
    return cell and cell - dt.timedelta(hours=5)


def span_text(cell):
    return None if cell is None else str(cell)


def day_and_time(cell):
    return None if cell is None else f"{cell.days} {cell - dt.timedelta(cell.days)}"


def as_json(cell):
    return cell if cell is None else json.dumps(cell)


def bit(cell):
    return cell if cell is None else int(cell)


# For each kind of fact, the column types that may hold it, each with how a cell is put in.
_TYPES = {
    "sqlite": {
        "float": [("REAL", same), ("", same)],
        "short": [("REAL", same), ("NUMERIC", same)],
        "date": [("TEXT", iso), ("TEXT", zoned_text)],
        "boolean": [("INTEGER", same), ("REAL", same), ("TEXT", yes_no)],
        "text": [("TEXT COLLATE NOCASE", same), ("TEXT COLLATE RTRIM", untidy)],
        "list": [("TEXT", as_json)],
        "span": [("TEXT", span_text)],
    },
    "duckdb": {
        "float": [("DOUBLE", same), ("TEXT", number_text)],
        "short": [
            ("FLOAT", same),
            ("DECIMAL(9, 2)", same),
            ("DOUBLE", lambda it: repr(it) if it is not None else "NaN"),
        ],
        "date": [("TIMESTAMP", same), ("TIMESTAMPTZ", zoned_text), ("TEXT", zoned_text)],
        "boolean": [("BOOLEAN", same), ("DECIMAL(5, 2)", bit), ("TEXT", yes_no)],
        "text": [("TEXT COLLATE NOCASE.NOACCENT", same), ("TEXT", untidy)],
        "list": [("TEXT[]", same)],
        "span": [("INTERVAL", same)],
    },
    "postgres": {
        "float": [("DOUBLE PRECISION", same), ("TEXT", number_text)],
        "short": [("REAL", same), ("NUMERIC(9, 2)", lambda it: "NaN" if it is None else repr(it))],
        "date": [("TIMESTAMP", same), ("TIMESTAMPTZ", zoned), ("TEXT", zoned_text)],
        "boolean": [("BOOLEAN", same), ("DECIMAL(5, 2)", bit), ("CHAR(5)", yes_no)],
        "text": [("TEXT COLLATE loose", same), ("CHAR(80)", same), ("VARCHAR", untidy)],
        "list": [("VARCHAR[]", same)],
        "span": [("INTERVAL", same)],
    },
    "mysql": {
        "float": [("DOUBLE", same), ("VARCHAR(30)", number_text)],
        "short": [("FLOAT", same), ("DECIMAL(9, 2)", same)],
        "date": [("DATETIME(6)", same), ("TIMESTAMP(6) NULL", in_bogota), ("TEXT", iso)],
        "boolean": [("BIT(1)", bit), ("DECIMAL(5, 2)", bit), ("TEXT CHARSET latin1", yes_no)],
        "text": [("VARCHAR(80) COLLATE utf8mb4_unicode_ci", same), ("TEXT CHARSET utf16", untidy)],
        "list": [("JSON", as_json)],
        "span": [("TIME(6)", same), ("TEXT", span_text)],
    },
    "spark": {
        "float": [("DOUBLE", same), ("STRING", number_text)],
        "short": [("FLOAT", lambda it: "NaN" if it is None else it), ("DECIMAL(9, 2)", same)],
        "date": [("TIMESTAMP_NTZ", same), ("TIMESTAMP", zoned_text), ("STRING", zoned_text)],
        "boolean": [("BOOLEAN", same), ("DECIMAL(5, 2)", bit), ("STRING", yes_no)],
        "text": [("STRING COLLATE UNICODE_CI_AI", same), ("STRING", untidy)],
        "list": [("ARRAY<STRING>", same)],
        "span": [("INTERVAL DAY TO SECOND", day_and_time), ("STRING", span_text)],
    },
}


class Database:
    """A connection, with what differs between the drivers."""

    def __init__(self, dialect, connection):
        self.dialect, self.types = dialect, _TYPES[dialect]
        self.cursor = connection if dialect in ("duckdb", "spark") else connection.cursor()
        self.mark = "?" if dialect in ("sqlite", "duckdb") else "%s"

    def quote(self, name):
        mark = "`" if self.dialect in ("mysql", "spark") else '"'
        return mark + name.replace(mark, mark * 2) + mark

    def store(self, columns):
        """Make the table afresh from ``{name: (type, cells)}``, with a key named ``id``."""
        without_options = re.compile(" (COLLATE|CHARSET|NULL).*").sub
        self.declared = {name: without_options("", it) for name, (it, _) in columns.items() if it}
        self._create(columns)

    def _create(self, columns):
        table = self.quote(TABLE)
        types = ", ".join(f"{self.quote(name)} {type}" for name, (type, _) in columns.items())
        self.cursor.execute(f"DROP TABLE IF EXISTS {table}")
        self.cursor.execute(f"CREATE TABLE {table} (id INTEGER, {types})")
        rows = list(zip(*(cells for _, cells in columns.values()), strict=True))
        marks = ", ".join([f"({', '.join([self.mark] * (len(columns) + 1))})"] * len(rows))
        cells = [cell for id, row in enumerate(rows) for cell in (id, *row)]
        self.cursor.execute(f"INSERT INTO {table} VALUES {marks}", cells)

    def run(self, exportable, types=None, **options):
        """Return the columns that the SQL of some features or a model gives."""
        sql = exportable.to_sql(TABLE, dialect=self.dialect, keep="id", types=types, **options)
        columns = self._fetch(f"{sql} ORDER BY id")
        del columns["id"]
        return columns

    def run_both(self, exportable):
        """Return what `run` gives, which must be the same if the stored types are declared."""
        columns = self.run(exportable)
        assert self.run(exportable, self.declared) == columns
        return columns

    def _fetch(self, sql):
        self.cursor.execute(sql)
        return fetch(self.cursor)


class Spark(Database):
    """Its `cursor` is the session, and its table a view that casts text to each type."""

    def _create(self, columns):
        types = {"TEXT": "STRING", "DOUBLE PRECISION": "DOUBLE", "FLOAT(24)": "FLOAT"}
        self.declared = {name: types.get(it, it) for name, it in self.declared.items()}
        texts, casts = {}, []
        for at, (name, (type, cells)) in enumerate(columns.items()):
            is_list = type.startswith("ARRAY")
            spelt = [it if it is None or is_list else str(it) for it in cells]
            texts[f"c{at}"] = pa.array(spelt, pa.list_(pa.string()) if is_list else pa.string())
            casts.append(f"CAST(c{at} AS {types.get(type, type)}) AS {self.quote(name)}")
        frame = self.cursor.createDataFrame(pa.table({"id": range(len(cells)), **texts}))
        frame = frame.selectExpr("id", *casts)
        # A few rows are left to the planner, which is quicker than the executors.
        frame = frame.repartition(2).localCheckpoint() if len(cells) >= 40 else frame
        frame.createOrReplaceTempView(self.quote(TABLE))

    def _fetch(self, sql):
        return self.cursor.sql(sql).toArrow().to_pydict()


@contextmanager
def opened(dialect, request):
    if dialect == "spark":
        yield Spark(dialect, request.getfixturevalue("spark"))
        return
    if dialect == "sqlite":
        connecting = closing(sqlite3.connect(":memory:"))
    elif dialect == "duckdb":
        connecting = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    elif dialect == "postgres":
        connecting = nullcontext(request.getfixturevalue("postgres").owner)
    else:
        connecting = servers.mysql()
    with connecting as connection:
        database = Database(dialect, connection)
        if dialect == "duckdb":
            database.cursor.execute("SET TimeZone = 'America/Bogota'")
        if dialect == "postgres":  # it ignores case and accents
            database.cursor.execute(
                "CREATE COLLATION IF NOT EXISTS loose "
                "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
            )
        yield database
