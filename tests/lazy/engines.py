"""A table as each engine holds it: a folder of Parquet files, or a table of a database."""

import uuid

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corrviz.lazy import interruptible
from tests.servers import require

ENGINES = ["duckdb", "polars", "dask", "postgres", pytest.param("spark", marks=pytest.mark.slow)]


def hand_to(engine, request, table):
    table = table if isinstance(table, pa.Table) else pa.Table.from_pandas(table, None, False)
    if engine == "postgres":
        return _in_postgres(request, table)
    folder = request.getfixturevalue("tmp_path") / uuid.uuid4().hex
    folder.mkdir()
    half = len(table) // 2
    for at, part in enumerate([table[:half], table[half:]]):
        pq.write_table(part.replace_schema_metadata(), folder / f"{at}.parquet")
    return open_folder(engine, request, folder)


def open_folder(engine, request, folder):
    if engine == "duckdb":
        return interruptible(duckdb.connect()).read_parquet(f"{folder}/*.parquet")
    if engine == "spark":
        session = request.getfixturevalue("spark")
        parts = [session.read.parquet(str(path)) for path in sorted(folder.iterdir())]
        return parts[0].union(parts[1])  # in order, which a folder's files are not
    require(engine)
    if engine == "polars":
        import polars as pl

        return pl.scan_parquet(folder)
    import dask.dataframe as dd

    return dd.read_parquet(folder, dtype_backend="pyarrow")


def _in_postgres(request, table):
    """Return the table through Ibis, on an account that may only read."""
    require("ibis")
    import ibis
    from ibis.backends.sql.datatypes import PostgresType

    server, name = request.getfixturevalue("postgres"), f"lazy_{uuid.uuid4().hex}"
    columns = (
        '"{}" {}'.format(column.replace('"', '""'), PostgresType.to_string(type))
        for column, type in ibis.Schema.from_pyarrow(table.schema).items()
    )
    server.owner.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
    with server.owner.cursor().copy(f"COPY {name} FROM STDIN") as copy:
        for row in zip(*(column.to_pylist() for column in table.columns), strict=True):
            copy.write_row(row)
    database = ibis.connect(server.url)
    request.addfinalizer(database.disconnect)
    return database.table(name)
