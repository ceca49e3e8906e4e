"""Every way of applying features to a table. Each returns a dict of lists, in column order."""

import json
import sqlite3
from contextlib import closing

import duckdb
import pyarrow as pa

from corrviz import load_features

TABLE = 'my "customers"; --'
QUOTED = '"my ""customers""; --"'


def by_transform(features, table):
    return features.transform(table, warn=False).to_dict("list")


def by_saved_file(features, table):
    return by_transform(load_features(features.to_json().encode()), table)


def by_python(features, table):
    module = {}
    exec(features.to_python(), module)
    result = module["transform"](table)
    assert result.index.equals(table.index)
    return result.to_dict("list")


def by_sqlite(features, table):
    with closing(sqlite3.connect(":memory:")) as database:
        narrow = table.select_dtypes("float32").columns  # SQLite has only doubles
        table = table.astype(dict.fromkeys(narrow, str)).astype(dict.fromkeys(narrow, float))
        table = table.map(lambda cell: json.dumps(cell) if isinstance(cell, list) else cell)
        table.to_sql(TABLE, database, index=False)
        return fetch(database.execute(features.to_sql(TABLE, dialect="sqlite")))


def by_duckdb(features, table):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("source", pa.Table.from_pandas(table, preserve_index=False))
        database.execute(f"CREATE TABLE {QUOTED} AS FROM source")
        return fetch(database.execute(features.to_sql(TABLE, dialect="duckdb")))


def fetch(cursor):
    rows = cursor.fetchall()
    return {column[0]: [row[at] for row in rows] for at, column in enumerate(cursor.description)}


ROUTES = [by_transform, by_saved_file, by_python, by_sqlite, by_duckdb]
