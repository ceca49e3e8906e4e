"""The user's file again, cell for cell, with new columns after its own."""

import codecs
import datetime as dt
import gzip
import io
import json
import os
import re
from collections import defaultdict
from collections.abc import Container, Mapping
from contextlib import ExitStack
from typing import Any, BinaryIO, Literal, get_args

import numpy as np
import pandas as pd
import pyarrow as pa

from corrviz.bits import Ints
from corrviz.cells.numerals import parse_numbers
from corrviz.cells.text import distinct, spell
from corrviz.errors import CorrvizError
from corrviz.files.write import FilePath, arrow_table, table_bytes
from corrviz.tables.batches import Batch, whole
from corrviz.tables.column_types import ZONED, whole_if_possible
from corrviz.tables.events import take_cells
from corrviz.tables.read import TableFile

FileFormat = Literal["csv", "tsv", "csv.gz", "tsv.gz", "xlsx", "parquet"]
_MARKS = ";|,\t"  # between the items of a list, of which the first free one is taken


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

    `new_columns` has a row for each row that ``read_table(source, **read_options)`` gives. The
    other arguments are `TableWriter`'s.
    """
    with TableWriter(out := io.BytesIO(), format, rows, as_typed, gathering) as writer:
        writer.write(whole(source, **read_options), new_columns)
    return out.getvalue()


class ListMarkError(CorrvizError):
    """A later item holds the mark that was put between items. Writing must start again."""


class TableWriter(ExitStack):
    """Writes batches of the user's rows, each with its new columns. Leaving it ends the file.

    Totals and notes that reading leaves out come back too, with blanks in the new columns. Or else
    `rows` names the only columns to keep, each with the rows to take from it.

    CSV keeps a source's semicolons, which spreadsheets with decimal commas expect. Text that they
    would run as a formula is kept from running, unless it came from a CSV file: the source's own,
    or the columns `as_typed`. Excel and Parquet get the numbers and dates that the text spells,
    and codes stay text. Only Parquet can keep the `gathering` that made the table.

    Attributes
    ----------
    marks_in_items
        By a column's position, the marks that its lists' items are known to hold.
    """

    def __init__(
        self,
        out: BinaryIO,
        format: FileFormat,
        rows: Mapping[Any, Ints] | None = None,
        as_typed: Container[str] = (),
        gathering: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self._out: Any = out
        self._format, self._rows, self._as_typed, self._gathering = (
            format,
            rows,
            as_typed,
            gathering,
        )
        self.marks_in_items: dict[int, set[str]] = defaultdict(set)
        self._marks: dict[int, str | None] = {}  # that have been written
        self._sheet: list[pd.DataFrame] = []
        self._parquet: Any = None
        self._is_begun = False

    def write(self, batch: Batch, new_columns: pd.DataFrame | None) -> None:
        """Add the rows of a batch."""
        own, format = batch.as_typed(), self._format
        table, origin = own.table, own.facts.decisions.get("format")
        added = pd.DataFrame(index=table.index) if new_columns is None else new_columns
        is_converted = origin in ("csv", "xlsx") and format != origin
        if is_converted and format in ("xlsx", "parquet"):
            own, typed = batch.with_types()
            if n_examples := len(own.table) - len(table):
                added = pd.concat([added.iloc[[0] * n_examples], added])
            table = _with_types(own.table, typed, keep_words=format == "xlsx")
        headers = own.facts.headers or list(table.columns)
        if self._rows is not None:
            headers = [it for name, it in zip(table, headers, strict=True) if name in self._rows]
            table = take_cells(table, self._rows)
            added = pd.DataFrame(index=table.index) if new_columns is None else added
        check_new_names([*table.columns, *headers], list(added.columns))
        if len(added) != len(table):
            raise CorrvizError(
                f"The file has {len(table):,} rows, but the new columns have {len(added):,}. "
                "If the file has changed since it was read, start again."
            )
        if own.stored is not None and format == "parquet" and self._rows is None:
            return self._add_parquet(
                arrow_table(added, after=own.stored, gathering=self._gathering)
            )

        table = _with_days(table) if is_converted and format != "xlsx" else table
        joined, start = pd.concat([table, added.set_axis(table.index)], axis=1), 0
        if self._rows is None and own.lines is not None:
            joined = (
                _with_left_out(joined, own, format)
                if len(own.left_out)
                else joined.set_axis(own.lines)
            )
            start = int((joined.index < 1).sum()) * (not batch.is_all)
        if format == "parquet":  # its readers need distinct names, which read_table has made
            gathering = self._gathering or own.facts.gathering
            return self._add_parquet(arrow_table(joined, gathering=gathering)[start:])
        joined = self._lists_as_text(
            joined.iloc[start:].set_axis([*headers, *added.columns], axis=1)
        )
        if format == "xlsx":
            return self._add_to_sheet(joined)
        verbatim = {at for at, name in enumerate(joined) if name in self._as_typed}
        verbatim.update(range(len(headers)) if origin == "csv" else ())
        return self._add_text(joined, own, verbatim, batch.is_all)

    def _add_parquet(self, rows: pa.Table) -> None:
        import pyarrow.parquet as pq

        self._parquet = self._parquet or self.enter_context(
            pq.ParquetWriter(self._out, rows.schema)
        )
        try:
            rows = rows if rows.schema == self._parquet.schema else rows.cast(self._parquet.schema)
        except (pa.ArrowException, ValueError) as error:
            raise CorrvizError(
                f"Later rows do not fit the types of the first ({error}). Write CSV instead."
            ) from None
        self._parquet.write_table(rows)

    def _add_to_sheet(self, rows: pd.DataFrame) -> None:
        """A sheet has few enough rows to be held until the end."""
        from corrviz.files.write_excel import check_size

        def end(error: object, *_: object) -> None:
            if error is None:
                self._out.write(table_bytes(pd.concat(self._sheet), "xlsx"))

        if not self._sheet:
            self.push(end)
        self._sheet.append(rows)
        check_size(sum(map(len, self._sheet)), rows.shape[1])

    def _add_text(
        self, rows: pd.DataFrame, own: TableFile, verbatim: set[int], is_all: bool
    ) -> None:
        separator = ";" if own.facts.decisions.get("separator") == ";" else ","
        separator = "\t" if self._format.startswith("tsv") else separator
        is_first, self._is_begun = not self._is_begun, True
        data = table_bytes(rows, "csv", verbatim=verbatim, separator=separator, header=is_first)
        if is_first and self._format.endswith(".gz"):
            self._out = self.enter_context(gzip.GzipFile("", "wb", 6, self._out, mtime=0))
        if is_first and not (is_all and data.isascii()) and _suits_excel(own):
            self._out.write(codecs.BOM_UTF8)  # without it Excel garbles the accents
        self._out.write(data)

    def _lists_as_text(self, table: pd.DataFrame) -> pd.DataFrame:
        """Write each list as its items, with a separator that no item of the column holds."""
        table = table.copy(deep=False)
        for place in np.flatnonzero(list(map(pd.api.types.is_object_dtype, table.dtypes))).tolist():
            if not _holds_lists(cells := table.iloc[:, place]):
                continue
            lists = [cell if isinstance(cell, list) else [cell] for cell in cells.dropna()]
            lists = [[spell(item) for item in items if item is not None] for items in lists]
            used = self.marks_in_items[place]
            used.update(set(_MARKS).intersection("".join(set().union(*lists))))
            mark = next((mark for mark in _MARKS if mark not in used), None)
            if self._marks.setdefault(place, mark) != mark:
                raise ListMarkError(
                    f"An item in column {cells.name!r} holds {self._marks[place]!r}, which was "
                    "written between items. Write to a file, and not to a pipe."
                )
            texts = [mark.join(it) if mark else json.dumps(it, ensure_ascii=False) for it in lists]
            column = np.full(len(cells), None, object)
            column[cells.notna()] = texts
            table.isetitem(place, column)
        return table


def check_new_names(existing: list[Any], new: list[str]) -> None:
    """Refuse a new column that would share its name with one of the table's."""
    taken = {str(name).strip() for name in existing}
    for name in new:
        if str(name).strip() in taken:
            raise CorrvizError(
                f"The table already has a column named {name!r}. Rename that column or the new one."
            )


def _suits_excel(own: TableFile) -> bool:
    """Whether a file was saved in a way that Excel opens correctly, unlike plain UTF-8."""
    decisions = own.facts.decisions
    if own.file is None or decisions["format"] != "csv":
        return decisions.get("format") == "xlsx"
    is_plain = codecs.lookup(decisions["charset"]).name in ("utf-8", "ascii")
    return not is_plain or own.file.head(3) == codecs.BOM_UTF8


def _with_types(table: pd.DataFrame, typed: TableFile, *, keep_words: bool) -> pd.DataFrame:
    """Put the numbers and dates of `typed` in place of their text, where their meaning is sure.

    With `keep_words`, a word for missing such as ``n/a`` stays in its cell.
    """
    columns = {}
    for name, cells in table.items():
        values = typed.table[name]
        is_guessed = typed.facts.spellings.get(name, {}).get("doubt") in typed.facts.doubts
        is_text = values.dtype.kind not in "biufM" or values.isna().all()
        if is_text or is_guessed or _loses_zones(cells, values):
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
    return list in set(map(type, cells.to_numpy()))
