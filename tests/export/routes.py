"""Every kind of table, and every way of applying features to one.

A kind of table is made from a pandas frame and a folder; a file's kind gives its path. A route
takes features and such a table, and returns a dict of lists.
"""

import datetime as dt
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from click.testing import CliRunner

from corrviz import CorrvizError, load_features, read_table
from corrviz.cli import main

TABLE = 'my "customers"; --'
QUOTED = '"my ""customers""; --"'


def as_arrow(table, folder=None):
    if isinstance(table, pd.DataFrame):
        return pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata()
    return table.to_arrow() if isinstance(table, pl.DataFrame) else table


def as_csv(frame, folder):
    frame.to_csv(folder / "table.csv", index=False)
    return folder / "table.csv"


def as_parquet(table, folder):
    pq.write_table(as_arrow(table), folder / "table.parquet")
    return folder / "table.parquet"


TABLES = {
    "pandas": lambda frame, _: frame.set_axis([7] * 9 + list(range(len(frame) - 9))),
    "pandas on Arrow": lambda frame, _: as_arrow(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda frame, _: pl.from_arrow(as_arrow(frame)),
    "Arrow": as_arrow,
    "CSV": as_csv,
    "Parquet": as_parquet,
}


def in_memory(table):
    return read_table(table) if isinstance(table, Path) else table


def by_transform(features, table):
    return features.transform(in_memory(table), warn=False).to_dict("list")


def by_saved_file(features, table):
    return by_transform(load_features(features.to_json().encode()), table)


def by_python(features, table):
    module = {}
    exec(features.to_python(), module)
    result = module["transform"](table)
    assert not isinstance(table, pd.DataFrame) or result.index.equals(table.index)
    return result.to_dict("list")


def by_command(features, table):
    with tempfile.TemporaryDirectory() as name:
        saved, output = Path(name, "features.json"), Path(name, "output.parquet")
        features.rename({it: f"new {it}" for it in features.names}).save(saved)
        file = table if isinstance(table, Path) else as_parquet(table, Path(name))
        words = ["apply", str(saved), str(file), "--output", str(output)]
        result = CliRunner().invoke(main, words, env={"COLUMNS": "999"}, catch_exceptions=False)
        if result.exit_code:
            raise CorrvizError(result.output)
        return {it: pq.read_table(output)[f"new {it}"].to_pylist() for it in features.names}


def for_a_database(table):
    """Return the table in Arrow. A CSV file is imported as text."""
    if not isinstance(table, Path):
        return as_arrow(table)
    if table.suffix == ".csv":
        return as_arrow(pd.read_csv(table, dtype=str, keep_default_na=False))
    return pq.read_table(table)


def by_sqlite(features, table, typed=False):
    def stored(cell):  # as pandas stores it, but a list as JSON
        is_time = isinstance(cell, dt.datetime | dt.timedelta)
        return json.dumps(cell) if isinstance(cell, list) else str(cell) if is_time else cell

    table = for_a_database(table)
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in table.column_names)
    rows = [list(map(stored, row.values())) for row in table.to_pylist()]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE {QUOTED} ({names})")
        marks = ", ".join("?" * table.num_columns)
        database.executemany(f"INSERT INTO {QUOTED} VALUES ({marks})", rows)
        return fetch(database.execute(features.to_sql(TABLE, types=table if typed else None)))


def by_duckdb(features, table, typed=False):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("source", for_a_database(table))
        database.execute(f"CREATE TABLE {QUOTED} AS FROM source")
        types = database.sql(f"FROM {QUOTED}") if typed else None
        return fetch(database.execute(features.to_sql(TABLE, dialect="duckdb", types=types)))


def by_typed_sqlite(features, table):
    return by_sqlite(features, table, typed=True)


def by_typed_duckdb(features, table):
    return by_duckdb(features, table, typed=True)


def fetch(cursor):
    rows = cursor.fetchall()
    return {column[0]: [row[at] for row in rows] for at, column in enumerate(cursor.description)}


SQL_ROUTES = [by_sqlite, by_duckdb, by_typed_sqlite, by_typed_duckdb]
ROUTES = [by_transform, by_saved_file, by_python, *SQL_ROUTES, by_command]
