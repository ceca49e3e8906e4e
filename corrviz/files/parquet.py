"""Parquet files, whose columns declare their types."""

import datetime as dt
import json
import re
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from corrviz.cells.gathering import Gathering
from corrviz.cells.text import TEXT, quote
from corrviz.files.headers import Grid
from corrviz.files.source import InputFile
from corrviz.files.write import ATTRS

_STRINGS = (pa.string(), pa.large_string())
_BYTES = (pa.binary(), pa.large_binary())
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_UNNAMED = re.compile(r"__index_level_\d+__|__null_dask_index__")
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_FIRST_DAY, _LAST_DAY = ((day - dt.date(1970, 1, 1)).days for day in (dt.date.min, dt.date.max))


def parquet_grid(source: InputFile, stored: pa.Table, *, as_text: bool) -> Grid:
    """Return rows in their own types. A named index of pandas' becomes the first columns."""
    if fault := calendar_fault(stored):
        raise source.error(fault)
    with source.parsed_as("Parquet"):
        counted = counted_index(stored.schema, len(stored)).items()
        columns = [(name, pa.chunked_array([numbers], pa.int64())) for name, numbers in counted]
        columns += [(stored.field(at).name, stored[at]) for at in index_first(stored.schema)]
        # pandas' notes on its dtypes are left behind, since it cannot read all that it writes.
        table = pa.table({str(at): _plain(cells) for at, (_, cells) in enumerate(columns)})
        cells = table.to_pandas()
        cells.index, cells.columns = pd.RangeIndex(1, len(cells) + 1), pd.RangeIndex(len(columns))
        for at, (column, dtype) in enumerate(zip(table.columns, cells.dtypes, strict=True)):
            if isinstance(column.type, _LISTS):
                cells.isetitem(at, pd.Series(column.to_pylist(), cells.index, object))
            elif pa.types.is_integer(column.type) and column.null_count:
                # pandas has made floats of these, which hold whole numbers only up to 2**53.
                if as_text or cells[at].abs().max() >= 2**53:
                    cells.isetitem(at, pd.array(column, pd.ArrowDtype(column.type)))
            elif column.type in _STRINGS and dtype != TEXT:  # before pandas 3
                cells.isetitem(at, cells[at].astype(TEXT))
    names = [name for name, _ in columns]
    grid = Grid(cells, names, {"format": "parquet"}, gathering=gathering_in(stored.schema))
    grid.stored = stored if as_text else None
    return grid


def gathering_in(schema: pa.Schema) -> dict[str, Any] | None:
    """Return how the table was gathered from events, if the file says so."""
    with suppress(msgspec.ValidationError, ValueError, LookupError, TypeError):
        fields = json.loads(schema.metadata[ATTRS])["corrviz"]["gathering"]
        return asdict(msgspec.convert(fields, Gathering))
    return None


def index_first(schema: pa.Schema) -> list[int]:
    """Return the columns' positions, with pandas' index first, or left out if it has no name."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    named = [(at, name) for at, name in enumerate(schema.names) if not _UNNAMED.fullmatch(name)]
    first = [at for at, name in named if name in index]
    return first + [at for at, name in enumerate(schema.names) if name not in index]


def counted_index(schema: pa.Schema, n_rows: int) -> dict[str, range]:
    """Return an index that counts up and has a name. It is stored as its ends, and is no column."""
    runs = (schema.pandas_metadata or {}).get("index_columns", [])
    named = [it for it in runs if isinstance(it, dict) and it["name"] not in (None, *schema.names)]
    found = {str(it["name"]): range(it["start"], it["stop"], it["step"]) for it in named}
    return {name: numbers for name, numbers in found.items() if len(numbers) == n_rows}


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cast what pandas cannot take: a time of day in nanoseconds, and some dictionaries."""
    if pa.types.is_time64(column.type):
        return column.cast(pa.time64("us"), safe=False)
    if pa.types.is_dictionary(column.type):
        return column.cast(pa.dictionary(pa.int32(), column.type.value_type, column.type.ordered))
    return column


def read_arrow(source: InputFile) -> pa.Table:
    """Return a Parquet file as an Arrow table, after checking what it unpacks to."""
    with source.parsed_as("Parquet"), source.open() as stream:
        # Spark's INT96 times would be read as nanoseconds, which wrap around in the year 2262.
        file = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us")
        about, schema = file.metadata, file.schema_arrow
        source.check_width(about.num_columns)
        size = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        # A cell takes two bytes or more in a CSV file, however well it packs here.
        source.check_size(max(size, 2 * about.num_rows * about.num_columns), " once decompressed")
        # Repeated text is stored once, so only its dictionary can tell how large it is.
        texts = [at for at, type in enumerate(schema.types) if type in _STRINGS + _BYTES]
        names = [schema.field(at).name for at in texts]
        table = pq.ParquetFile(
            stream, metadata=about, read_dictionary=names, coerce_int96_timestamp_unit="us"
        ).read()
        columns = table.columns
        source.check_size(sum(_text_size(columns[at]) for at in texts), " once decompressed")
        for at in texts:
            columns[at] = columns[at].cast(schema.field(at).type)
        table = pa.table(columns, schema=schema)
    return table


def _text_size(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type):
        return column.nbytes
    lengths = (pc.binary_length(piece.dictionary).take(piece.indices) for piece in column.chunks)
    return sum(pc.sum(each).as_py() or 0 for each in lengths)


def calendar_fault(rows: pa.Table) -> str | None:
    """Say which column has a date that Python's calendar lacks, such as infinity, if one has."""
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if _leaves_calendar(column):
            return (
                f"has a date outside the years 1 to 9999 in the column {quote([name])}. "
                "Correct or empty that cell."
            )
    return None


def _leaves_calendar(column: pa.ChunkedArray) -> bool:
    if pa.types.is_timestamp(column.type):
        ticks, per_day = column.cast(pa.int64()), 86_400 * _TICKS_A_SECOND[column.type.unit]
    elif pa.types.is_date32(column.type):
        ticks, per_day = column.cast(pa.int32()), 1
    else:
        return False
    ends = pc.min_max(ticks).as_py().values()
    return any(not _FIRST_DAY <= (end or 0) // per_day <= _LAST_DAY for end in ends)
