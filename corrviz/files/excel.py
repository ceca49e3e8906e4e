"""Excel and OpenDocument workbooks, whose cells come with types."""

import datetime as dt
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from corrviz.cells.numerals import vote_decimal
from corrviz.cells.text import quote, spell, tidy
from corrviz.errors import folded, suggest
from corrviz.files.headers import Grid, Header, advise
from corrviz.files.layout import Rows, find_layout
from corrviz.files.sheet_xml import SheetFacts, inspect_sheet, position
from corrviz.files.source import InputFile


def read_workbook(
    source: InputFile, *, sheet: str | int | None, header: Header, decimal: str | None
) -> Grid:
    """Read one sheet, with every cell as its own object."""
    with (
        source.parsed_as("a workbook", "Remove any password, or save it again."),
        source.open() as stream,
        CalamineWorkbook.from_filelike(stream) as book,
    ):
        names = [it.name for it in book.sheets_metadata if it.typ == SheetTypeEnum.WorkSheet]
        chosen, facts, doubts = _choose_sheet(source, book, names, sheet)
        source.check_width(chosen.width)
        content = chosen.to_python()
    top, left = chosen.start or (0, 0)
    errors = [position(cell) for cell in facts.errors]
    for (row, column), text in zip(errors, facts.errors.values(), strict=True):
        content[row - top][column - left] = text
    for row, column in map(position, facts.uncalculated):  # the 0 that is stored is no result
        if 0 <= row - top < len(content) and 0 <= column - left < chosen.width:
            content[row - top][column - left] = ""
    n_filled = np.array([2 if _is_filled(row[1:]) else _is_filled(row) for row in content], int)
    if not n_filled.any():
        raise source.error(f"has nothing on the sheet {chosen.name!r}. Choose another sheet.")

    def texts(start: int, stop: int, width: int | None) -> list[list[str]]:
        return [list(map(spell, row[:width])) for row in content[start:stop]]

    layout = find_layout(Rows(top + 1 + np.arange(len(content)), n_filled, texts, "row"), header)
    bounds = layout.bounds
    if _has_merged_cells(source):
        _fill_merged(content, chosen, layout.start)
    kept = range(layout.start, layout.stop)
    used = [at for at in kept if chosen.width == 1 or _is_filled(content[at])]
    cells = pd.DataFrame(
        [[_cell(cell) for cell in content[at]] for at in used],
        index=[top + at + 1 for at in used],
        columns=range(chosen.width),
        dtype=object,
    )
    typed_in = (content[row.line - top - 1][at] for row in layout.sample for at in bounds.valued)
    voted, is_sure = vote_decimal(cell for cell in typed_in if isinstance(cell, str))
    decisions = {
        "format": "xlsx",
        "sheet": chosen.name,
        "decimal": decimal or voted,
        "header": layout.header_line,
    }
    doubts += layout.doubts + _cell_doubts(facts)
    grid = Grid(cells, layout.headers, decisions, doubts, bounds.gaps, is_sure, names)
    grid.errors = [(row + 1, column - left) for row, column in errors]
    return grid


def _choose_sheet(
    source: InputFile, book: CalamineWorkbook, names: list[str], sheet: str | int | None
) -> tuple[CalamineSheet, SheetFacts, list[str]]:
    """Return the sheet asked for, or else the first visible one with a table, not a few notes."""
    shown = {it.name for it in book.sheets_metadata if it.visible == SheetVisibleEnum.Visible}
    wanted = [name for name in names if name in shown] or names
    if sheet is not None:
        wanted = [_sheet_name(source, sheet, names)]
    facts = {name: inspect_sheet(source, name) for name in wanted}
    sheets = {
        name: book.get_sheet_by_name(name, load_merged_cells=_has_merged_cells(source))
        for name in wanted
        if not facts[name].stray
    }
    least = max(2, min(10, max((it.height for it in sheets.values()), default=0) / 10))
    tables = [
        name
        for name in wanted
        if name not in sheets or (sheets[name].width > 1 and sheets[name].height >= least)
    ]
    chosen = tables[0] if tables else max(wanted, key=lambda name: sheets[name].height)
    if stray := facts[chosen].stray:
        raise source.error(
            f"has a stray cell far from the rest of the sheet {chosen!r}, which reaches to "
            f"{stray}. Delete the rows and columns beyond the table."
        )
    before = wanted[: wanted.index(chosen)]
    others = [name for name in before if sheets[name].height] + tables[1:]
    said = f"The sheet {chosen!r} was read, and not {quote(others)}. For another"
    return sheets[chosen], facts[chosen], [advise(said, "sheet", name) for name in others[:1]]


def _sheet_name(source: InputFile, sheet: str | int, names: list[str]) -> str:
    for name in sorted(names, key=lambda name: name != sheet):
        if isinstance(sheet, str) and folded(name) == folded(sheet):
            return name
    if str(sheet).isdecimal() and int(sheet) < len(names):
        return names[int(sheet)]
    raise source.error(f"has no sheet {sheet!r}. {suggest(sheet, names)}")


def _has_merged_cells(source: InputFile) -> bool:
    """Return whether calamine can find them: it refuses to look in an OpenDocument file."""
    return b"opendocument" not in source.head(100)


def _fill_merged(content: list[list[Any]], sheet: CalamineSheet, start: int) -> None:
    """Give every cell of a merged range its value, from the first row of data on.

    A range that runs from the first column to the last is a heading or a note, and is left alone.
    """
    top, left = sheet.start or (0, 0)
    for (first_row, first_column), (last_row, last_column) in sheet.merged_cell_ranges or ():
        begin, end = first_column - left, min(last_column - left + 1, sheet.width)
        is_data = start <= first_row - top < len(content) and 0 <= begin < end
        if is_data and (end - begin < sheet.width or sheet.width == 1):
            for row in content[first_row - top : last_row - top + 1]:
                row[begin:end] = [content[first_row - top][begin]] * (end - begin)


def _cell_doubts(facts: SheetFacts) -> list[str]:
    doubts = []
    if facts.uncalculated:
        doubts.append(
            f"The formulas in {quote(facts.uncalculated)} were never calculated, so they count as "
            "missing. Open the workbook in a spreadsheet program, recalculate it and save it."
        )
    if facts.errors:
        doubts.append(
            f"The errors in {quote(list(facts.errors))}, such as "
            f"{next(iter(facts.errors.values()))}, count as missing."
        )
    return doubts


def _is_filled(row: list[Any]) -> bool:
    return any(not isinstance(cell, str) or tidy(cell) for cell in row)


def _cell(cell: Any) -> Any:
    """Excel has only floats, and gives a date at midnight another type than its neighbours."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    if type(cell) is dt.date:
        return dt.datetime(cell.year, cell.month, cell.day)
    return None if cell == "" else cell
