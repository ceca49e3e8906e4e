"""The column types that a statement may rely on: those given, or those of the table searched."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, get_args

import narwhals as nw
import pyarrow as pa
from sqlglot import exp
from sqlglot.errors import SqlglotError

from corrviz.encoding import ColumnReader, Encoder
from corrviz.encoding.frames import is_table
from corrviz.errors import CorrvizError
from corrviz.export.column_types import ColumnType, decimal_type, type_of, types_in
from corrviz.export.sql.databases import DIALECTS, TITLES
from corrviz.export.sql.dialect import Dialect
from corrviz.lazy import is_lazy

_ALL = [name for names in get_args(ColumnType) for name in get_args(names)]
# By sqlglot's names, which are alike in every dialect.
_TYPES: dict[str, ColumnType] = {
    **{it.name: "integer" for it in exp.DataType.INTEGER_TYPES},
    **dict.fromkeys(["SERIAL", "SMALLSERIAL", "BIGSERIAL"], "integer"),
    **{it.name: "text" for it in exp.DataType.TEXT_TYPES},
    **dict.fromkeys(["BPCHAR", "TINYTEXT", "MEDIUMTEXT", "LONGTEXT", "ENUM"], "text"),
    **dict.fromkeys(["TIMESTAMP", "TIMESTAMPNTZ", "DATETIME"], "timestamp"),
    **dict.fromkeys(["TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"], "timestamp"),
    **dict.fromkeys(["TIMESTAMPTZ", "TIMESTAMPLTZ"], "zoned"),
    "FLOAT": "float",
    "DOUBLE": "double",
    "BOOLEAN": "boolean",
    "DATE": "date",
}


def searched_dialect(encoder: Encoder) -> str:
    """Return the dialect of the engine that held the table searched, or else SQLite's."""
    remembered = (it.stored[0] for it in encoder.readers.values() if it.stored)
    return next((it for it in remembered if it in DIALECTS), "sqlite")


def column_types(
    types: Any, readers: Sequence[ColumnReader], dialect: Dialect
) -> dict[str, ColumnType]:
    """Return the type that each column has in the database, if `to_sql` is told or knows it."""
    found: Mapping[str, Any]
    if types is None:
        own = {"spark", "databricks"} if dialect.key == "databricks" else {dialect.key}
        found = {it.name: it.stored[1] for it in readers if it.stored and it.stored[0] in own}
    elif is_lazy(types) or is_table(types):
        found = types_in(types, readers)
    else:
        schema = _as_mapping(types)
        names = {str(it).casefold(): it for it in schema} | {str(it): it for it in schema}
        keys = {it.name: names.get(it.name, names.get(it.name.casefold())) for it in readers}
        found = {
            name: _declared(name, schema[key], dialect)
            for name, key in keys.items()
            if key is not None
        }
    if opaque := [name for name, it in found.items() if it == "opaque"]:
        raise CorrvizError(
            f"SQL cannot test column {opaque[0]!r}, which holds structs, maps, bytes or lists of "
            "floats. Search a column of text or numbers made from it, or use transform."
        )
    kept = {name: dialect.stores.get(it, it) for name, it in found.items() if it in _ALL}
    return {name: type for name, type in kept.items() if type}


def _as_mapping(schema: Any) -> Mapping[Any, Any]:
    if hasattr(schema, "fieldNames"):  # Spark's
        return {field.name: field.dataType.simpleString() for field in schema}
    for method in ("to_pyarrow", "to_arrow"):  # Ibis's, and polars' or narwhals'
        schema = getattr(schema, method)() if hasattr(schema, method) else schema
    if isinstance(schema, pa.Schema):
        return nw.Schema.from_arrow(schema)
    if not isinstance(schema, Mapping):
        raise CorrvizError(
            f"types cannot be a {type(schema).__name__}. Give a table, its schema, or SQL types "
            "by column, as in {'age': 'INTEGER'}."
        )
    return schema


def _declared(column: str, type: object, dialect: Dialect) -> ColumnType | None:
    if isinstance(type, nw.dtypes.DType):
        return type_of(type)
    if isinstance(type, str):
        with suppress(SqlglotError, ValueError):
            return _parsed(exp.DataType.build(type, dialect.key), dialect)
    raise CorrvizError(
        f"Column {column!r} cannot have the type {type!r} in {TITLES[dialect.key]}. Write it as "
        f"in CREATE TABLE: INTEGER, {dialect.double_type}, DECIMAL(9, 2), BOOLEAN, DATE or "
        f"{dialect.text_type}."
    )


def _parsed(type: exp.DataType, dialect: Dialect) -> ColumnType | None:
    name, within = getattr(type.this, "name", ""), type.expressions
    if name == "ARRAY":
        return "list" if within and _parsed(within[0], dialect) == "text" else None
    if name == "DECIMAL":  # with one number, it has no places
        return decimal_type(int(within[1].name) if within[1:] else 0 if within else None)
    if name in ("FLOAT", "DOUBLE") and len(within) == 1:  # the bits of its fraction
        return "float" if int(within[0].name) <= 24 else "double"
    return _TYPES.get(name)
