"""Tables stored in real databases, under every column type that can hold the same facts."""

import datetime as dt
import json
import sqlite3
import unicodedata
from contextlib import closing, contextmanager, nullcontext

import duckdb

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
}


class Database:
    """A connection, with what differs between the drivers."""

    def __init__(self, dialect, connection):
        self.dialect, self.types = dialect, _TYPES[dialect]
        self.cursor = connection if dialect == "duckdb" else connection.cursor()
        self.mark = "?" if dialect in ("sqlite", "duckdb") else "%s"

    def quote(self, name):
        mark = "`" if self.dialect == "mysql" else '"'
        return mark + name.replace(mark, mark * 2) + mark

    def store(self, columns):
        """Make the table afresh from ``{name: (type, cells)}``, with a key named ``id``."""
        table = self.quote(TABLE)
        types = ", ".join(f"{self.quote(name)} {type}" for name, (type, _) in columns.items())
        self.cursor.execute(f"DROP TABLE IF EXISTS {table}")
        self.cursor.execute(f"CREATE TABLE {table} (id INTEGER, {types})")
        rows = list(zip(*(cells for _, cells in columns.values()), strict=True))
        marks = ", ".join([f"({', '.join([self.mark] * (len(columns) + 1))})"] * len(rows))
        cells = [cell for id, row in enumerate(rows) for cell in (id, *row)]
        self.cursor.execute(f"INSERT INTO {table} VALUES {marks}", cells)

    def run(self, exportable):
        """Return the columns that the SQL of some features or a model gives."""
        self.cursor.execute(
            f"{exportable.to_sql(TABLE, dialect=self.dialect, keep='id')} ORDER BY id"
        )
        columns = fetch(self.cursor)
        del columns["id"]
        return columns


@contextmanager
def opened(dialect, request):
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
