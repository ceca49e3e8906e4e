"""Excel workbooks and Parquet files, whose cells come with types."""

import datetime as dt
from typing import Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from corrviz.cells.numerals import vote_decimal
from corrviz.cells.text import quote, spell
from corrviz.errors import suggest
from corrviz.files.headers import SAMPLE_ROWS, Grid, Header, Row, advise, excerpt, find_bounds
from corrviz.files.source import InputFile


def read_workbook(
    source: InputFile, *, sheet: str | int | None, header: Header, decimal: str | None
) -> Grid:
    """Read one sheet, with every cell as its own object."""
    doubts: list[str] = []
    try:
        with source.open() as stream, CalamineWorkbook.from_filelike(stream) as book:
            names = book.sheet_names
            if sheet is None:
                chosen = _likeliest_sheet(book, doubts)
            else:
                chosen = book.get_sheet_by_name(_sheet_name(source, sheet, names))
            source.check_width(chosen.width)
            content = chosen.to_python()
    except CalamineError as error:
        raise source.error(
            f"cannot be read as a workbook ({error}). Remove any password, or save it again."
        ) from None
    top = chosen.start[0] + 1 if chosen.start else 1
    n_sampled = SAMPLE_ROWS + (header if isinstance(header, int) else 0)
    rows = [
        excerpt(Row(line, list(map(spell, cells))))
        for line, cells in enumerate(content[:n_sampled], start=top)
    ]
    if not any(row.filled for row in rows):
        raise source.error(f"has nothing on the sheet {chosen.name!r}. Choose another sheet.")
    bounds = find_bounds(rows, header, "row")
    cells = pd.DataFrame(
        [[_cell(cell) for cell in row] for row in content[bounds.start :]],
        index=range(top + bounds.start, top + len(content)),
        columns=range(chosen.width),
        dtype=object,
    )
    sampled = content[bounds.start : n_sampled]
    typed_in = (row[at] for row in sampled for at in bounds.valued)
    voted, is_sure = vote_decimal(cell for cell in typed_in if isinstance(cell, str))
    decisions = {
        "format": "xlsx",
        "sheet": chosen.name,
        "decimal": decimal or voted,
        "header": None if bounds.header is None else rows[bounds.header].line,
    }
    headers = None if bounds.header is None else [spell(cell) for cell in content[bounds.header]]
    return Grid(cells, headers, decisions, doubts + bounds.doubts, bounds.gaps, is_sure, names)


def read_parquet(source: InputFile) -> Grid:
    """Read a Parquet file in its own types. A named index becomes columns."""
    import pyarrow.parquet as pq

    try:
        with source.open() as stream:
            file = pq.ParquetFile(stream)
            about = file.metadata
            source.check_width(about.num_columns)
            size = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
            # A cell takes two bytes or more in a CSV file, however well it packs here.
            size = max(size, 2 * about.num_rows * about.num_columns)
            source.check_size(size, " once decompressed")
            cells = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise source.error(f"cannot be read as Parquet ({error}). Get a new copy.") from None
    if named := [name for name in cells.index.names if name is not None and name not in cells]:
        cells = cells.reset_index(named)
    headers = [spell(name) for name in cells.columns]
    cells.index, cells.columns = pd.RangeIndex(1, len(cells) + 1), pd.RangeIndex(len(headers))
    return Grid(cells, headers, {"format": "parquet"})


def _sheet_name(source: InputFile, sheet: str | int, names: list[str]) -> str:
    for name in sorted(names, key=lambda name: name != sheet):
        if isinstance(sheet, str) and name.strip().casefold() == sheet.strip().casefold():
            return name
    if str(sheet).isdecimal() and int(sheet) < len(names):
        return names[int(sheet)]
    raise source.error(f"has no sheet {sheet!r}. {suggest(sheet, names)}")


def _likeliest_sheet(book: CalamineWorkbook, doubts: list[str]) -> CalamineSheet:
    """Return the first visible sheet that holds a table, and not a few notes."""
    visible = [it.name for it in book.sheets_metadata if it.visible == SheetVisibleEnum.Visible]
    sheets = [book.get_sheet_by_name(name) for name in visible or book.sheet_names]
    tallest = max(sheet.height for sheet in sheets)
    tables = [it for it in sheets if it.width > 1 and it.height >= max(2, min(10, tallest / 10))]
    chosen = tables[0] if tables else max(sheets, key=lambda sheet: sheet.height)
    others = [
        sheet.name
        for at, sheet in enumerate(sheets)
        if sheet is not chosen and (sheet in tables or (sheet.height and at < sheets.index(chosen)))
    ]
    if others:
        said = f"The sheet {chosen.name!r} was read, and not {quote(others)}. For another"
        doubts.append(advise(said, "sheet", others[0]))
    return chosen


def _cell(cell: Any) -> Any:
    """Excel has only floats, and gives a date at midnight another type than its neighbours."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    if type(cell) is dt.date:
        return dt.datetime(cell.year, cell.month, cell.day)
    return None if cell == "" else cell
