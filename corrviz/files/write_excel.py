"""A table as an Excel workbook, in which text is always text."""

import datetime as dt
import io
import math
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from corrviz.errors import CorrvizError

MAX_ROWS = 1_048_575  # below the header
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767

_STYLES = {
    "header": {"bold": True},
    "day": {"num_format": "yyyy-mm-dd"},
    "moment": {"num_format": "yyyy-mm-dd hh:mm:ss"},
    "time": {"num_format": "hh:mm:ss"},
    "duration": {"num_format": "[h]:mm:ss"},
}
_FIRST_DAY = (1900, 3)  # Excel's calendar is wrong before this month


class _Exact(float):
    """A float that keeps its 17th digit, which XlsxWriter's number format would round away."""

    def __format__(self, spec: str) -> str:
        return repr(float(self)).removesuffix(".0")


def check_size(n_rows: int, n_columns: int) -> None:
    """Refuse a table that a sheet would cut short."""
    if n_rows > MAX_ROWS or n_columns > MAX_COLUMNS:
        raise CorrvizError(
            f"An Excel sheet holds {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns, and this table "
            f"has {n_rows:,} and {n_columns:,}. Write CSV or Parquet instead."
        )


def excel_bytes(table: pd.DataFrame) -> bytes:
    """Return a workbook of one sheet. What Excel cannot hold exactly is written as text."""
    check_size(*table.shape)
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        sheet.freeze_panes(1, 0)
        for place, (name, column) in enumerate(table.items()):
            width = max(len(str(cell)) for cell in (name, *column.iloc[:100]))
            sheet.set_column(place, place, min(max(width + 2, 10), 60))
            _write_text(sheet, 0, place, str(name), styles["header"])
            for row, (cell, missing) in enumerate(zip(column, column.isna(), strict=True), 1):
                if not missing:
                    _write_cell(sheet, row, place, cell, styles)
    return out.getvalue()


def _write_cell(sheet: Any, row: int, place: int, cell: Any, styles: dict[str, Any]) -> None:
    if isinstance(cell, str):
        _write_text(sheet, row, place, cell)
    elif isinstance(cell, bool | np.bool_):
        sheet.write_boolean(row, place, bool(cell))
    elif _is_exact_number(cell):
        sheet.write_number(row, place, _Exact(cell))
    elif style := _date_style(cell):
        sheet.write_datetime(row, place, cell, styles[style])
    elif isinstance(cell, list | tuple):
        _write_text(sheet, row, place, ", ".join(map(str, cell)))
    else:
        _write_text(sheet, row, place, str(cell))


def _is_exact_number(cell: Any) -> bool:
    if isinstance(cell, Integral):
        return abs(int(cell)) < 10**15  # Excel shows 15 digits, and zeroes the rest of an id
    if isinstance(cell, Decimal):
        return cell.is_finite() and Decimal(repr(float(cell))) == cell
    return isinstance(cell, Real) and math.isfinite(cell)


def _date_style(cell: Any) -> str | None:
    if getattr(cell, "tzinfo", None) is not None:  # a sheet has no time zones
        return None
    if isinstance(cell, dt.date):
        if (cell.year, cell.month) < _FIRST_DAY:
            return None
        return "moment" if isinstance(cell, dt.datetime) and cell.time() != dt.time() else "day"
    if isinstance(cell, dt.time):
        return "time"
    return "duration" if isinstance(cell, dt.timedelta) else None


def _write_text(sheet: Any, row: int, place: int, text: str, style: Any = None) -> None:
    if len(text) > MAX_CELL_LENGTH:
        raise CorrvizError(
            f"The cell in row {row + 1:,}, column {place + 1:,} has {len(text):,} characters, and "
            f"an Excel cell holds {MAX_CELL_LENGTH:,}. Write CSV or Parquet instead."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would paste such text into the workbook as XML; in pieces it is escaped.
        sheet.write_rich_string(row, place, text[0], text[1], text[2:], *filter(None, [style]))
    elif text:
        sheet.write_string(row, place, text, style)
