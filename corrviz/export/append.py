"""The user's file again, cell for cell, with new columns after its own."""

import codecs
import datetime as dt
import gzip
import os
from typing import Any, Literal, cast, get_args

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrviz.errors import CorrvizError
from corrviz.files.source import open_source
from corrviz.files.write import FilePath, Format, parquet_bytes, table_bytes
from corrviz.tables import read_table

FileFormat = Literal["csv", "tsv", "csv.gz", "tsv.gz", "xlsx", "parquet"]

# No leading zero, plus sign, exponent, or more digits than a spreadsheet shows of a whole number.
_PLAIN_NUMBER = r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?"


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
    **read_options: Any,
) -> bytes:
    """Return a file that holds the cells of `source` as they were typed, then `new_columns`.

    `new_columns` has a row for each row that ``read_table(source, **read_options)`` gives. CSV
    keeps a source's semicolons, which spreadsheets with decimal commas expect.
    """
    if isinstance(source, pd.DataFrame):
        table, notes = source, {}
    else:
        table = read_table(source, **{**read_options, "as_text": True})
        notes = table.attrs["corrviz"]
    decisions = notes.get("decisions", {})
    origin = decisions.get("format")
    headers = notes.get("headers") or list(table.columns)
    added = pd.DataFrame(index=table.index) if new_columns is None else new_columns
    check_new_names([*table.columns, *headers], list(added.columns))
    if len(added) != len(table):
        raise CorrvizError(
            f"The file has {len(table):,} rows, but the new columns have {len(added):,}. "
            "If the file has changed since it was read, start again."
        )

    if origin == "parquet":
        stored = _stored(source)
        if format == "parquet":
            return parquet_bytes(added, after=stored)
        table = _with_whole_numbers(table, stored)
    elif origin == "csv" and format in ("xlsx", "parquet"):
        table = _with_numbers(table, decisions["decimal"])
    elif origin == "xlsx" and format != "xlsx":
        table = table.apply(_with_days)
    if format != "parquet":  # Parquet's readers need distinct names, which read_table has made
        table = table.set_axis(headers, axis=1)
    joined = pd.concat([table, added.set_axis(table.index)], axis=1)
    if format in ("xlsx", "parquet"):
        return table_bytes(joined, cast(Format, format))

    separator = ";" if decisions.get("separator") == ";" else ","
    separator = "\t" if format.startswith("tsv") else separator
    data = table_bytes(joined, "csv", verbatim=table.shape[1], separator=separator)
    if not data.isascii() and (
        origin == "xlsx" or (origin == "csv" and _suits_excel(source, decisions))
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


def _suits_excel(source: Any, decisions: dict[str, Any]) -> bool:
    """Whether a text file was saved in a way that Excel opens correctly, unlike plain UTF-8."""
    is_plain = codecs.lookup(decisions["charset"]).name in ("utf-8", "ascii")
    return not is_plain or open_source(source).head(3) == codecs.BOM_UTF8


def _stored(source: Any) -> pa.Table:
    """Return a Parquet file in its own types, some of which pandas lacks."""
    import pyarrow.parquet as pq

    with open_source(source).open() as stream:
        return pq.ParquetFile(stream).read()


def _with_whole_numbers(table: pd.DataFrame, stored: pa.Table) -> pd.DataFrame:
    """Restore integer columns with blanks, which came as floats and may have lost digits."""
    table = table.copy(deep=False)
    for name, cells in zip(stored.column_names, stored.columns, strict=True):
        if pa.types.is_integer(cells.type) and cells.null_count and name.strip() in table:
            table[name.strip()] = pd.array(cells, dtype=pd.ArrowDtype(cells.type))
    return table


def _with_days(cells: pd.Series) -> pd.Series:
    """Return a workbook's column with plain dates, if none of its dates has a time of day."""
    if any(isinstance(cell, dt.datetime) and cell.time() != dt.time() for cell in cells):
        return cells
    days = [cell.date() if isinstance(cell, dt.datetime) else cell for cell in cells]
    return pd.Series(days, index=cells.index, dtype=object)


def _with_numbers(table: pd.DataFrame, decimal: str) -> pd.DataFrame:
    """Make numbers of the columns where that changes no digit; 007 and 1.50 stay text."""
    table = table.copy(deep=False)
    for place, (_, cells) in enumerate(table.items()):
        text = cells.astype("str")
        text = text.mask(text == "")
        if decimal == ",":
            if text.str.contains(".", regex=False).any():
                continue
            text = text.str.replace(",", ".", regex=False)
        filled = text.dropna()
        if filled.empty or not filled.str.fullmatch(_PLAIN_NUMBER).all():
            continue
        is_whole = not filled.str.contains(".", regex=False).any()
        numbers = pc.cast(pa.array(text), pa.int64() if is_whole else pa.float64())
        respelt = pc.cast(numbers.drop_null(), pa.string()).to_numpy(zero_copy_only=False)
        if (filled.str.removesuffix(".0").to_numpy() == respelt).all():
            table.isetitem(place, pd.array(numbers, dtype=pd.ArrowDtype(numbers.type)))
    return table
