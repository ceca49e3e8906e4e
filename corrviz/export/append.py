"""The user's file again, cell for cell, with new columns after its own."""

import codecs
import datetime as dt
import gzip
import json
import os
import re
from collections.abc import Container, Mapping
from typing import Any, Literal, cast, get_args

import numpy as np
import pandas as pd

from corrviz.bits import Ints
from corrviz.cells.numerals import parse_numbers
from corrviz.cells.text import distinct, spell
from corrviz.errors import CorrvizError
from corrviz.files.source import InputFile, Readable
from corrviz.files.write import FilePath, parquet_bytes, table_bytes
from corrviz.tables.column_types import ZONED, whole_if_possible
from corrviz.tables.events import take_cells
from corrviz.tables.read import TableFile, read_file

FileFormat = Literal["csv", "tsv", "csv.gz", "tsv.gz", "xlsx", "parquet"]


def format_of(path: FilePath) -> FileFormat:
    """Return the format that a file name asks for; CSV if it has no extension.

    >>> format_of("Q1.sales.CSV.gz"), format_of("out.xlsx"), format_of("/dev/stdout")
    ('csv.gz', 'xlsx', 'csv')
    """
    name = os.path.basename(path).lower()
    if "." not in name or name.endswith(".txt"):
        return "csv"
    for format in get_args(FileFormat):
        if name.endswith(f".{format}"):
            return format
    raise CorrvizError(
        f"Cannot tell which format to write {path} in. End its name in .csv, .tsv, .csv.gz, "
        ".tsv.gz, .xlsx or .parquet."
    )


def with_columns(
    source: FilePath | bytes | pd.DataFrame,
    new_columns: pd.DataFrame | None,
    *,
    format: FileFormat,
    rows: Mapping[Any, Ints] | None = None,
    as_typed: Container[str] = (),
    gathering: Mapping[str, Any] | None = None,
    **read_options: Any,
) -> bytes:
    """Return a file that holds the cells of `source` as they were typed, then `new_columns`.

    `new_columns` has a row for each row that ``read_table(source, **read_options)`` gives. Totals
    and notes that it leaves out come back too, with blanks in the new columns. Or else `rows` names
    the only columns to keep, each with the rows to take from it.

    CSV keeps a source's semicolons, which spreadsheets with decimal commas expect. Text that they
    would run as a formula is kept from running, unless it came from a CSV file: the source's own,
    or the columns `as_typed`. Excel and Parquet get the numbers and dates that the text spells,
    and codes stay text. Only Parquet can keep the `gathering` that made the table.
    """
    if isinstance(source, pd.DataFrame):
        own = TableFile(source)
    else:
        own = read_file(source, **{**read_options, "as_text": True})
    table, decisions = own.table, own.facts.decisions
    origin, headers = decisions.get("format"), own.facts.headers or list(table.columns)
    if origin in ("csv", "xlsx") and format in ("xlsx", "parquet") and format != origin:
        typed = read_file(cast(Readable, source), **read_options)
        table = _with_types(table, typed, keep_words=format == "xlsx")
    if rows is not None:
        headers = [header for name, header in zip(table, headers, strict=True) if name in rows]
        table = take_cells(table, rows)
    added = pd.DataFrame(index=table.index) if new_columns is None else new_columns
    check_new_names([*table.columns, *headers], list(added.columns))
    if len(added) != len(table):
        raise CorrvizError(
            f"The file has {len(table):,} rows, but the new columns have {len(added):,}. "
            "If the file has changed since it was read, start again."
        )

    if own.file and origin == "parquet" and format == "parquet" and rows is None:
        from corrviz.files.parquet import read_arrow

        return parquet_bytes(added, after=read_arrow(own.file), gathering=gathering)
    if origin in ("csv", "xlsx") and format != "xlsx" and format != origin:
        table = _with_days(table)
    joined = pd.concat([table, added.set_axis(table.index)], axis=1)
    if len(own.left_out) and rows is None:
        joined = _with_left_out(joined, own, format)
    if format == "parquet":  # its readers need distinct names, which read_table has made
        return parquet_bytes(joined, gathering=gathering or own.facts.gathering)
    joined = _with_lists_as_text(joined.set_axis([*headers, *added.columns], axis=1))
    if format == "xlsx":
        return table_bytes(joined, format)

    separator = ";" if decisions.get("separator") == ";" else ","
    separator = "\t" if format.startswith("tsv") else separator
    verbatim = {at for at, name in enumerate(joined) if name in as_typed}
    verbatim.update(range(len(headers)) if origin == "csv" else ())
    data = table_bytes(joined, "csv", verbatim=verbatim, separator=separator)
    if not data.isascii() and (
        origin == "xlsx" or (own.file and origin == "csv" and _suits_excel(own.file, decisions))
    ):
        data = codecs.BOM_UTF8 + data  # without it Excel garbles the accents
    return gzip.compress(data, compresslevel=6, mtime=0) if format.endswith(".gz") else data


def check_new_names(existing: list[Any], new: list[str]) -> None:
    """Refuse a new column that would share its name with one of the table's."""
    taken = {str(name).strip() for name in existing}
    for name in new:
        if str(name).strip() in taken:
            raise CorrvizError(
                f"The table already has a column named {name!r}. Rename that column or the new one."
            )


def _suits_excel(file: InputFile, decisions: dict[str, Any]) -> bool:
    """Whether a text file was saved in a way that Excel opens correctly, unlike plain UTF-8."""
    is_plain = codecs.lookup(decisions["charset"]).name in ("utf-8", "ascii")
    return not is_plain or file.head(3) == codecs.BOM_UTF8


def _with_types(table: pd.DataFrame, typed: TableFile, *, keep_words: bool) -> pd.DataFrame:
    """Put the numbers and dates of `typed` in place of their text, where their meaning is sure.

    With `keep_words`, a word for missing such as ``n/a`` stays in its cell.
    """
    columns = {}
    for name, cells in table.items():
        values = typed.table[name]
        is_guessed = typed.facts.spellings.get(name, {}).get("doubt") in typed.facts.doubts
        if values.dtype.kind not in "biufM" or is_guessed or _loses_zones(cells, values):
            columns[name] = cells
            continue
        if values.dtype.kind == "f" and values.hasnans:
            whole = whole_if_possible(values.dropna().to_numpy())
            values = values.astype("Int64") if whole.dtype.kind == "i" else values
        if keep_words and values.hasnans:
            values = values.astype(object).where(values.notna(), cells.astype(object))
        columns[name] = values
    return pd.DataFrame(columns)


def _loses_zones(cells: pd.Series, values: pd.Series) -> bool:
    return values.dtype.kind == "M" and any(map(re.compile(ZONED).search, distinct(cells).texts))


def _with_left_out(table: pd.DataFrame, own: TableFile, format: FileFormat) -> pd.DataFrame:
    """Put totals and notes back in their places, and the empty row that sets a note apart."""
    rows = own.left_out.reindex(columns=table.columns).astype(object)
    if format in ("xlsx", "parquet"):  # a sum among numbers is a number
        for name in table.select_dtypes("number"):
            cells, mark = distinct(rows[name]), own.facts.decisions["decimal"]
            numbers = parse_numbers(cells, prefer=mark, any_unit=True).values
            is_number = ~np.isnan(numbers)
            rows.loc[is_number, name] = whole_if_possible(numbers[is_number]).astype(object)
    table = pd.concat([table.astype(object).set_axis(own.lines), rows])
    above = rows.index[rows.count(axis="columns") == 1] - 1
    return (
        table.sort_index()
        if format == "parquet"
        else table.reindex(table.index.union(above).sort_values())
    )


def _with_days(table: pd.DataFrame) -> pd.DataFrame:
    """Make plain dates of the columns in which no date has a time of day."""
    table = table.copy(deep=False)
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind != "M" and not pd.api.types.is_object_dtype(dtype):
            continue
        cells = table.iloc[:, place]
        cells = cells.astype(object).where(cells.notna(), None)
        if not any(isinstance(cell, dt.datetime) and cell.time() != dt.time() for cell in cells):
            days = [cell.date() if isinstance(cell, dt.datetime) else cell for cell in cells]
            table.isetitem(place, pd.Series(days, index=cells.index, dtype=object))
    return table


def _holds_lists(cells: pd.Series) -> bool:
    return cells.dtype == object and any(isinstance(cell, list) for cell in cells)


def _with_lists_as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Write each list as its items, with a separator that no item of the column holds."""
    table = table.copy(deep=False)
    for place in np.flatnonzero([pd.api.types.is_object_dtype(dtype) for dtype in table.dtypes]):
        if not _holds_lists(cells := table.iloc[:, place]):
            continue
        lists = [cell if isinstance(cell, list) else [cell] for cell in cells.dropna()]
        lists = [[spell(item) for item in items if item is not None] for items in lists]
        used = set("".join(set().union(*lists)))
        mark = next((mark for mark in ";|,\t" if mark not in used), None)
        texts = [mark.join(it) if mark else json.dumps(it, ensure_ascii=False) for it in lists]
        column = np.full(len(cells), None, object)
        column[cells.notna()] = texts
        table.isetitem(place, column)
    return table
