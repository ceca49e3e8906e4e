"""Tables as users hand them over: any library's, with columns found by name."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import narwhals as nw
import pandas as pd
import pyarrow as pa

from corrviz.cells.facts import FileFacts, facts_of, with_facts
from corrviz.cells.text import quote
from corrviz.errors import CorrvizError, suggest
from corrviz.lazy import LazyTable, is_lazy
from corrviz.limits import MAX_COLLECTED_CELLS, MAX_COLLECTED_ROWS

_FEWEST_COLLECTED = 10_000  # rows, however wide they are


def is_table(table: object) -> bool:
    """Return whether `as_table` takes this."""
    if isinstance(table, pd.DataFrame | pa.Table) or is_lazy(table):
        return True
    return isinstance(nw.from_native(table, pass_through=True), nw.DataFrame)


def as_table(table: Any) -> pd.DataFrame:
    """Return a pandas, polars or Arrow table as a DataFrame that shares its cells where it can.

    A lazy table is fetched if it is small, and otherwise refused.
    Of a DataFrame's `attrs`, only what `corrviz.read_table` recorded is kept.

    >>> as_table(pa.table({"id": [2**53 + 1, None]}))["id"].tolist()
    [9007199254740993, <NA>]
    """
    if isinstance(table, pd.DataFrame):
        return with_facts(table, facts_of(table))
    if is_lazy(table):
        most = most_collected(lazy := LazyTable(table))
        if (rows := collect(lazy, most)) is None:
            raise CorrvizError(
                f"This takes a table in memory, and a lazy one of over {most:,} rows is not "
                "fetched unasked. Fetch it or a sample of it first. Only corrviz.discover, "
                "corrviz.assess and the features' transform work where the table is."
            )
        return rows
    if not is_table(table):
        raise CorrvizError(
            f"The table must be a pandas DataFrame, or a polars or Arrow table, not "
            f"{type(table).__name__}. Read a file with corrviz.read_table first."
        )
    arrow = table if isinstance(table, pa.Table) else _as_arrow(table)
    require_distinct(arrow.column_names)
    for at, field in enumerate(arrow.schema):  # older Arrow cannot convert polars' unsigned codes
        if pa.types.is_dictionary(field.type):
            signed = pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered)
            arrow = arrow.set_column(at, field.name, arrow.column(at).cast(signed))
    # pandas' metadata would move columns to the index, and may be out of date.
    frame = arrow.to_pandas(ignore_metadata=True)
    for name, cells in zip(arrow.column_names, arrow.columns, strict=True):
        if pa.types.is_integer(cells.type) and cells.null_count:  # as floats, digits are lost
            frame[name] = pd.array(cells, pd.ArrowDtype(cells.type))
    indexed = (arrow.schema.pandas_metadata or {}).get("index_columns", ())
    if index := [name for name in indexed if name in arrow.column_names]:
        names = [None if name.startswith("__index_level_") else name for name in index]
        frame = frame.set_index(index).rename_axis(names)
    texts = (pa.string(), pa.large_string(), pa.string_view())
    declared = {field.name: {"text": True} for field in arrow.schema if field.type in texts}
    return with_facts(frame, FileFacts(spellings=declared))


def most_collected(table: LazyTable) -> int:
    """Return up to how many rows a lazy table of this width is fetched whole."""
    by_width = MAX_COLLECTED_CELLS // max(len(table.labels), 1)
    return min(MAX_COLLECTED_ROWS, max(by_width, _FEWEST_COLLECTED))


def collect(table: LazyTable, most: int) -> pd.DataFrame | None:
    """Return all the rows of a lazy table; or None, having counted no further, if over `most`."""
    first = table.on(table.frame.select(*list(table.labels.values())[:1]).head(most + 1))
    return None if first.count() > most else from_engine(table, table.collect())


def from_engine(table: LazyTable, rows: pa.Table) -> pd.DataFrame:
    """Return rows that were fetched from a lazy table, with what is known of its file."""
    from corrviz.files.parquet import calendar_fault

    if fault := calendar_fault(rows):
        raise CorrvizError(f"The table {fault}")
    frame, facts = as_table(rows), facts_of(table.engine.native)
    spellings = facts.spellings or facts_of(frame).spellings
    return with_facts(frame, replace(facts, spellings=spellings))


def _as_arrow(table: Any) -> pa.Table:
    frame = nw.from_native(table, eager_only=True)
    types = {name: str(dtype) for name, dtype in frame.schema.items()}
    if opaque := [name for name, dtype in types.items() if dtype == "Object"]:
        raise CorrvizError(f"Column {opaque[0]!r} holds Python objects. Convert it to text.")
    # Arrow has no such integers. Their text is read as numbers, or as codes if they are too long.
    wide = [name for name, dtype in types.items() if dtype.endswith("Int128")]
    return frame.with_columns(nw.col(name).cast(nw.String) for name in wide).to_arrow()


def require_distinct(names: Iterable[str]) -> None:
    """Refuse column names that are repeated."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise CorrvizError(f"The table has several columns named {quote(repeated)}. Rename them.")


def locate(names: Iterable[str], table: pd.DataFrame) -> dict[str, int]:
    """Return each name's position in the table. Failing that, case and spaces may differ."""
    headers = [str(header) for header in table.columns]
    exact: dict[str, list[int]] = {}
    for position, header in enumerate(headers):
        exact.setdefault(header, []).append(position)
    found = {name: exact.get(name, []) for name in names}
    if not all(found.values()):
        # A header that one name matches exactly cannot stand in for another.
        loose = [None if header in found else _loosen(header) for header in headers]
        for name in [name for name, at in found.items() if not at]:
            key = _loosen(name)
            found[name] = [position for position, header in enumerate(loose) if header == key]
    if absent := [name for name, at in found.items() if not at]:
        others = [header for header in headers if header not in found]
        hint = f" {suggest(absent[0], others)}" if others and len(absent) == 1 else ""
        raise CorrvizError(
            f"The table has no column {quote(absent, 12)}, which the features need. "
            f"Add or rename {'them' if len(absent) > 1 else 'it'}.{hint if 'mean' in hint else ''}"
        )
    require_distinct(name for name, places in found.items() for _ in places)
    return {name: at[0] for name, at in found.items()}


def _loosen(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).casefold().strip("\ufeff")
    return " ".join(plain.replace("_", " ").split())
