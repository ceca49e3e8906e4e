"""Any source as batches of rows, each ready to be searched for features and to be written again."""

import functools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from corrviz.cells.facts import with_facts
from corrviz.files.parts import Part, Watcher, find_parts
from corrviz.files.source import InputFile, Readable
from corrviz.options.reading import ReadOptions
from corrviz.tables import scan
from corrviz.tables.read import TableFile, read_file, table_file

_FETCHED_CELLS = 250_000  # from a database at a time, each of which its driver makes an object
_SHOWN_TOTALS = 20


@dataclass(frozen=True)
class Batch:
    """Some of a table's rows, or all. Each form is made only when it is asked for.

    Attributes
    ----------
    table
        Gives the rows as `read_table` does.
    as_typed
        Gives their cells as they were typed.
    with_types
        Gives both. Rows on lines below 1 are not the batch's own: they are examples from the
        whole table, so that what is decided from a column is the same for each batch.
    """

    table: Callable[[], pd.DataFrame]
    as_typed: Callable[[], TableFile]
    with_types: Callable[[], tuple[TableFile, TableFile]]
    is_all: bool = False


Batches = Callable[[], Iterator[Batch]]


def whole(source: Readable | pd.DataFrame, **reading: Any) -> Batch:
    """Return all of a file, or of a table, as one batch."""

    def read(**how: bool) -> TableFile:
        is_read = isinstance(source, pd.DataFrame)
        return TableFile(source) if is_read else read_file(source, **reading | how)

    def table() -> pd.DataFrame:
        found = read(compact=True)
        return with_facts(found.table, found.facts) if found.file else found.table

    as_typed = functools.cache(lambda: read(as_text=True))
    return Batch(table, as_typed, lambda: (as_typed(), read()), is_all=True)


def batches_of(source: Readable, watch: Watcher, **reading: Any) -> Batches:
    """Return what gives a source's rows, as often as it is called, in little memory.

    `reading` holds the options of `read_table` or `scan_table`. A small file is one batch.
    """
    if not scan.needs_scan(source, is_streamed=True):
        return lambda: iter([whole(source, **scan.file_options(source, reading))])
    assert isinstance(source, str | os.PathLike)
    reading = scan.without_sheet(source, reading)
    if scan.database_kind(source):
        return functools.partial(_of_database, source, scan.scan_table(source, **reading), watch)
    options, (parts, format) = ReadOptions(**scan.file_options(source, reading)), find_parts(source)
    return (_of_parquet if format == "parquet" else _of_text)(parts, options, watch)


def _of_arrow(file: InputFile, rows: pa.Table, options: ReadOptions) -> Batch:
    from corrviz.files.parquet import parquet_grid

    def read(as_text: bool) -> TableFile:
        return table_file(file, parquet_grid(file, rows, as_text=as_text), options, as_text)

    def table() -> pd.DataFrame:
        return with_facts((found := read(False)).table, found.facts)

    return Batch(table, lambda: read(True), lambda: (read(True), read(False)))


def _of_parquet(parts: list[Part], options: ReadOptions, watch: Watcher) -> Batches:
    from corrviz.files.parquet_parts import ParquetParts

    found = ParquetParts(parts)

    def batches() -> Iterator[Batch]:
        n_read = 0
        for part, rows in found.batches():
            watch(f"Reading {part.file.name}", n_read / found.n_rows)
            n_read += len(rows)
            yield _of_arrow(part.file, rows, options)

    return batches


def _of_database(source: str | os.PathLike[str], native: Any, watch: Watcher) -> Iterator[Batch]:
    import narwhals as nw

    from corrviz.files.address import shown
    from corrviz.lazy import LazyTable

    file, table, n_read = InputFile(repr(shown(source)), b""), LazyTable(native), 0
    if hasattr(ibis := table.frame.to_native(), "schema"):
        # Arrow has no decimals of any length, and a float would change their last digits.
        types = ibis.schema().items()
        long = [name for name, it in types if it.is_decimal() and (it.precision or 99) > 38]
        table = (
            table.on(nw.from_native(ibis.cast(dict.fromkeys(long, "string")))) if long else table
        )
    for rows in table.batches(max(1, _FETCHED_CELLS // len(table.types))):
        n_read += len(rows)
        watch(f"Read {n_read:,} rows of {file.name}", None)
        yield _of_arrow(file, pa.table(rows), ReadOptions())
    if not n_read:
        raise file.error("gives no rows. Check the table or the query.")


def _of_text(parts: list[Part], options: ReadOptions, watch: Watcher) -> Batches:
    from corrviz.tables.large_csv import LargeCsv

    found = LargeCsv(parts, options, watch)
    found.learn()
    totals = [found.left_out(at) for at in range(len(found.texts))]
    shown = pd.concat(totals)
    shown = pd.concat([shown.iloc[:_SHOWN_TOTALS], shown.iloc[_SHOWN_TOTALS:][-_SHOWN_TOTALS:]])

    def batch(rows: pd.DataFrame, left_out: pd.DataFrame) -> Batch:
        table, facts = found.typed(rows)

        def form(cells: pd.DataFrame, lines: pd.Index, aside: pd.DataFrame) -> TableFile:
            return TableFile(cells.reset_index(drop=True), facts, found.lead.source, lines, aside)

        def with_types() -> tuple[TableFile, TableFile]:
            texts, values = found.examples()
            above = pd.Index(-np.arange(len(texts) + len(shown))[::-1])
            lines = above[: len(texts)].append(rows.index)
            aside = pd.concat([shown.set_axis(above[len(texts) :]), left_out])
            pairs = ([texts, rows], [values, table]) if len(texts) else ([rows], [table])
            own, typed = (form(pd.concat(pair), lines, aside) for pair in pairs)
            return own, typed

        return Batch(
            lambda: with_facts(table, facts), lambda: form(rows, rows.index, left_out), with_types
        )

    def batches() -> Iterator[Batch]:
        for at, aside in enumerate(totals):
            # A total or a note goes with the rows above it.
            for rows, below in pairwise(chain(found.rows_of(at, "Copying the rows"), [None])):
                assert rows is not None
                is_above = aside.index < (np.inf if below is None else below.index[0])
                yield batch(rows, aside[is_above])
                aside = aside[~is_above]

    return batches
