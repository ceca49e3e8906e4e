"""Read a table from a file as people save it."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa

from corrviz.cells.facts import FileFacts, with_facts
from corrviz.errors import Mention
from corrviz.files.headers import Grid, Header
from corrviz.files.source import DATABASES, InputFile, Readable, format_of, open_source, unzipped
from corrviz.files.trimming import name_columns, trim
from corrviz.options.reading import ReadOptions
from corrviz.tables.column_types import settle, whole_if_possible


@dataclass(frozen=True)
class TableFile:
    """A file's table, and how it was read.

    `lines` has each row's line. `left_out` has the totals and notes, with their lines as its index.
    `stored` is as in `Grid`.
    """

    table: pd.DataFrame
    facts: FileFacts = field(default_factory=FileFacts)
    file: InputFile | None = None
    lines: pd.Index | None = None
    left_out: pd.DataFrame = field(default_factory=pd.DataFrame)
    stored: pa.Table | None = None


def read_table(
    source: Readable,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    charset: str | None = None,
    header: Header = "auto",
    sheet: str | int | None = None,
    dayfirst: bool | None = None,
    as_text: bool = False,
    compact: bool = False,
) -> pd.DataFrame:
    """Read a CSV, Excel, Parquet, JSON Lines, SPSS, Stata or SAS file, also in gzip or zip.

    The format is told from the file's first bytes. Whatever is not given is worked out from the
    file, and anything that could be read another way is listed as a doubt.

    Parameters
    ----------
    source : path, bytes or file object
        The file to read.
    separator : str, optional
        The character between cells, or ``"tab"``.
    decimal : {".", ","}, optional
        The decimal mark.
    charset : str, optional
        The text's character set, such as ``"cp1250"``.
    header : int, "auto" or None, default "auto"
        The line or sheet row with the column names, counted from 1, or None if there is none.
    sheet : str or int, optional
        A sheet's name, or its position counted from 0. Or the name of a file in a zip archive.
    dayfirst : bool, optional
        Whether 01/02/2024 is in February.
    as_text : bool, default False
        Return the same rows and columns, with the cells as they were typed.
    compact : bool, default False
        Let a text file's columns of single digits be ``int8``, which takes an eighth of the
        memory. Your own arithmetic on them may overflow.

    Returns
    -------
    pandas.DataFrame
        The table, with tidy and distinct column names. Its ``attrs["corrviz"]`` holds the
        ``"decisions"`` on how the file was read, the ``"doubts"`` as sentences, the ``"headers"``
        as typed, a workbook's ``"sheets"``, and the ``"spellings"`` of numbers and dates.

    Raises
    ------
    CorrvizError
        If the file is missing, damaged, too large or not a table, or an option is not valid.

    Examples
    --------
    >>> table = read_table(b"Sales;\\nzip;price\\n01067;1.234,50\\n80331;n/a\\n")
    >>> table["zip"].tolist(), table["price"].tolist()
    (['01067', '80331'], [1234.5, nan])
    """
    read = read_file(
        source,
        separator=separator,
        decimal=decimal,
        charset=charset,
        header=header,
        sheet=sheet,
        dayfirst=dayfirst,
        as_text=as_text,
        compact=compact,
    )
    return with_facts(read.table, read.facts)


def read_file(
    source: Readable, *, as_text: bool = False, compact: bool = False, **given: Any
) -> TableFile:
    """Do the work of `read_table`, whose options these are."""
    options = ReadOptions(**given)
    file = unzipped(open_source(source), options.sheet)
    return table_file(file, _read_grid(file, options, as_text, compact), options, as_text)


def table_file(file: InputFile, grid: Grid, options: ReadOptions, as_text: bool) -> TableFile:
    """Name a grid's columns, and type them unless `as_text`."""
    if not as_text:
        for line, at in grid.errors:
            if line in grid.cells.index and at in grid.cells:
                grid.cells.at[line, at] = None
    names, spellings = name_columns(grid), {}
    table = grid.cells.set_axis(names, axis="columns").reset_index(drop=True)
    if not as_text:
        spellings = settle(table, grid, decimal=options.decimal, dayfirst=options.dayfirst)
    headers = grid.headers and [grid.headers[at] for at in grid.cells]
    left_out = grid.left_out.reindex(columns=grid.cells.columns).set_axis(names, axis="columns")
    facts = FileFacts(grid.decisions, grid.doubts, headers, grid.sheets, spellings, grid.gathering)
    return TableFile(table, facts, file, grid.cells.index, left_out, grid.stored)


def _read_grid(file: InputFile, options: ReadOptions, as_text: bool, compact: bool) -> Grid:
    format, sheet = format_of(file), None if options.sheet == file.member else options.sheet
    if sheet is not None and format != "xlsx":
        raise file.error(
            f"is not a workbook, so it has no sheet {sheet!r}. Leave out ", Mention("sheet"), "."
        )
    if format in DATABASES:
        raise file.error(f"is a {format} database. Open it from its path, with corrviz.scan_table.")
    # Each format's libraries load only when it is met, since start-up time counts.
    if format == "csv":
        from corrviz.files.delimited import read_delimited

        grid = read_delimited(
            file,
            separator=options.separator,
            decimal=options.decimal,
            charset=options.charset,
            header=options.header,
            as_text=as_text,
            compact=compact,
        )
    elif format == "xlsx":
        from corrviz.files.excel import read_workbook

        grid = read_workbook(file, sheet=sheet, header=options.header, decimal=options.decimal)
    elif format == "jsonl":
        from corrviz.files.json_lines import read_json_lines

        grid = read_json_lines(file)
    elif format == "parquet":
        from corrviz.files.parquet import parquet_grid, read_arrow

        grid = parquet_grid(file, read_arrow(file), as_text=as_text)
    else:
        from corrviz.files.labelled import read_labelled

        grid = read_labelled(file, format, charset=options.charset, as_text=as_text)
    if len(file.members) > 1:
        grid.sheets = list(file.members)
    n_read = len(grid.cells)
    if format in ("csv", "xlsx") and not grid.decisions.get("baskets"):
        trim(grid)
    if grid.cells.empty:
        raise file.error("has a header but no rows. Check how it was exported.")
    if len(grid.cells) < n_read:  # the blanks of a dropped row made floats of whole numbers
        floats = grid.cells.select_dtypes(float)
        grid.cells = grid.cells.astype(
            {at: whole_if_possible(floats[at].to_numpy()).dtype for at in floats}
        )
    return grid
