"""The types of a table's columns, as far as SQL must tell them apart to compare them plainly."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

import narwhals as nw
import pandas as pd
import pyarrow as pa

from corrviz.cells.items import holds_lists
from corrviz.cells.text import tidy
from corrviz.encoding import ColumnReader, Encoder, as_table
from corrviz.export.inputs import other_spellings
from corrviz.lazy import LazyTable, is_lazy

# A "float" has 32 bits, a "zoned" time is an instant, and a "list" holds text. A database and
# corrviz do not spell an "opaque" cell alike, so no SQL can test it.
Number = Literal["integer", "decimal", "long decimal", "float", "double"]
ColumnType = Number | Literal["boolean", "text", "list", "date", "timestamp", "zoned", "opaque"]

DECIMAL_PLACES = 6  # at most; with more, a decimal is long
_ROWS_SEEN = 10_000  # of a lazy table, to learn how its text is spelt
_TEXT = (nw.String, nw.Categorical, nw.Enum)
_PLAIN: dict[Any, ColumnType] = {
    nw.Float32: "float",
    nw.Float64: "double",
    nw.Boolean: "boolean",
    nw.Date: "date",
    **dict.fromkeys(_TEXT, "text"),
    **dict.fromkeys([nw.Struct, nw.Map, nw.Binary], "opaque"),
}


def type_of(dtype: nw.dtypes.DType) -> ColumnType | None:
    """Return the type of a narwhals column, or None if no comparison of it is plain.

    >>> type_of(nw.Int8()), type_of(nw.Datetime("us", "UTC")), type_of(nw.List(nw.Int8()))
    ('integer', 'zoned', None)
    """
    if isinstance(dtype, nw.Decimal):
        return decimal_type(dtype.scale)
    if isinstance(dtype, nw.Datetime):
        return "zoned" if dtype.time_zone else "timestamp"
    if isinstance(dtype, nw.List):
        if dtype.inner.is_float() or dtype.inner.is_nested():
            return "opaque"
        return "list" if dtype.inner == nw.String else None
    return "integer" if dtype.is_integer() else _PLAIN.get(dtype.base_type())


def decimal_type(places: int | None) -> ColumnType:
    """Return the type of decimals with so many places, or with any number of them."""
    return "long decimal" if places is None or places > DECIMAL_PLACES else "decimal"


def types_in(table: Any, readers: Iterable[ColumnReader]) -> dict[str, ColumnType]:
    """Return the types of these columns in any table, but for text that is spelt untidily."""
    if is_lazy(table):
        lazy = LazyTable(table)
        known = [it for it in readers if it.name in lazy.types]
        texts = [it.name for it in known if type_of(lazy.types[it.name]) in ("text", "list")]
        rows = as_table(lazy.head(_ROWS_SEEN, texts)) if texts else pd.DataFrame()
        return _tidy_types(lazy.types, rows, known)
    rows, dtypes = as_table(table).rename(columns=str), {}
    known = [it for it in readers if it.name in rows]
    for reader in known:
        with suppress(pa.ArrowException):  # cells of several types
            cells = pa.array(rows[reader.name], from_pandas=True)
            dtypes.update(nw.from_native(pa.table({reader.name: cells})).schema)
    return _tidy_types(dtypes, rows, known)


def with_types(encoder: Encoder, table: LazyTable, rows: Mapping[str, pd.Series]) -> Encoder:
    """Return an encoder that remembers the types in a lazy table, for SQL in its engine's dialect.

    A column of text counts as tidy only if `rows` has all its different cells.
    """
    native = table.engine.native
    engine = type(native).__module__.partition(".")[0]
    engine = native.get_backend().name if engine == "ibis" else engine
    # DuckDB finds the same types as polars and Dask in the files that they read.
    dialect = {"pyspark": "spark", "polars": "duckdb", "dask": "duckdb"}.get(engine, engine)
    types = _tidy_types(table.types, rows, encoder.readers.values())
    return Encoder(
        replace(reader, stored=(dialect, types.get(name, "")) if name in table.types else None)
        for name, reader in encoder.readers.items()
    )


def _tidy_types(
    dtypes: Mapping[str, nw.dtypes.DType],
    rows: Mapping[str, pd.Series],
    readers: Iterable[ColumnReader],
) -> dict[str, ColumnType]:
    found = ((it, type_of(dtypes[it.name])) for it in readers if it.name in dtypes)
    return {
        reader.name: type
        for reader, type in found
        if type and (type not in ("text", "list") or _is_tidy(rows.get(reader.name), reader))
    }


def _is_tidy(column: pd.Series | None, reader: ColumnReader) -> bool:
    """Return whether each cell or item is spelt just as the value that corrviz takes it for."""
    if reader.kind in ("number", "date", "words") or reader.separator:
        return True  # such text is parsed in any case
    if column is None:
        return False
    cells = set((column.explode() if holds_lists(column) else column).dropna().unique())
    if reader.kind == "boolean" and len(cells - {""}) > 2:
        return False
    known = set(map(str, reader.categories))
    alike = {it.lower() for it in known} | set(other_spellings(reader).values())
    return all(
        tidy(it) == it and (it in known or it.lower() not in alike) for it in map(str, cells)
    )
