"""CSV and its kin: split the text into rows, find the table in them, and gather its columns."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrviz.bits import Ints, Mask
from corrviz.cells.numerals import vote_decimal
from corrviz.cells.text import quote, tidy
from corrviz.errors import Mention
from corrviz.files import dialect
from corrviz.files.baskets import are_baskets
from corrviz.files.headers import Grid, Header, advise, is_value
from corrviz.files.layout import Layout, Rows, find_layout
from corrviz.files.plain_numbers import shrink, to_frame
from corrviz.files.rows import (
    Piece,
    are_blank,
    cells_of,
    count_filled,
    count_in_cells,
    count_lines,
    split_rows,
    without_padding,
)
from corrviz.files.source import InputFile

_BASKET_ROWS = 100  # from which a file of baskets is recognised


def read_delimited(
    source: InputFile,
    *,
    separator: str | None,
    decimal: str | None,
    charset: str | None,
    header: Header,
    as_text: bool,
    compact: bool,
) -> Grid:
    """Read a text file. Plain numbers come parsed, unless `as_text`; all else stays text."""
    text, used = dialect.decode(source, charset)
    doubts = [dialect.doubt_charset(text)] if used == "cp1252" and not charset else []
    sample = dialect.first_lines(text)
    _refuse_other_text(source, sample)
    declared = re.match(r'"?sep=([\0-~])"?\n', sample, re.IGNORECASE)  # as Excel understands it
    separator = separator or (declared[1] if declared else dialect.find_separator(sample))
    text = without_padding(text, separator)
    width = dialect.usual_width(dialect.first_lines(text), separator)
    pieces = split_rows(source, text, separator, width)
    del text
    heights, n_filled = count_lines(pieces), count_filled(pieces)
    n_filled[:1] *= not declared
    if not n_filled.any():
        raise source.error("is empty. Check how it was exported.")
    lines = np.cumsum(heights) - heights + 1
    rows = Rows(lines, n_filled, lambda *at: cells_of(pieces, *at), "line")
    decisions: dict[str, Any] = {"format": "csv", "charset": used, "separator": separator}
    if header == "auto" and are_baskets(rows.excerpt(0, _BASKET_ROWS)):
        return _baskets(rows, decisions, doubts)
    layout = find_layout(rows, header)
    if not layout.sample:
        raise source.error("has a header but no rows. Check how it was exported.")
    is_data = n_filled > 0
    is_data[: layout.start] = is_data[layout.stop :] = False
    first = int(is_data.argmax())
    width = len(layout.headers or cells_of(pieces, first, first + 1, None)[0])
    doubts += layout.doubts
    if (heights[is_data] > 1).any():
        doubts += _stray_quotes(pieces, lines, is_data, separator, width)
    columns, order, short = _columns(source, pieces, lines, is_data, separator, width)
    marked = {cell for row in layout.sample for cell in row.cells if "." in cell or "," in cell}
    voted, is_sure = vote_decimal(filter(is_value, marked), separator)
    cells = to_frame(columns, None if as_text else decimal or voted, compact).set_axis(lines[order])
    if not (decimal or is_sure or as_text) and separator == ";":
        doubts += _maybe_thousands(layout, cells, voted)
    decisions |= {"decimal": decimal or voted, "header": layout.header_line}
    gaps = layout.bounds.gaps
    return Grid(cells.sort_index(), layout.headers, decisions, doubts, gaps, is_sure, short=short)


def _baskets(rows: Rows, decisions: dict[str, Any], doubts: list[str]) -> Grid:
    """Return one column, with each line's items as a list."""
    filled = np.flatnonzero(rows.n_filled)
    cells = rows.cells(0, len(rows.lines), None)
    lists = [list(filter(None, map(tidy, cells[at]))) for at in filled.tolist()]
    said = "Each line was read as a basket, in the column 'items'. If the first names columns"
    doubts = [*doubts, advise(said, "header", int(rows.lines[filled[0]]))]
    column = pd.Series(lists, rows.lines[filled], object).to_frame()
    return Grid(column, ["items"], decisions | {"header": None, "baskets": True}, doubts)


def _refuse_other_text(source: InputFile, sample: str) -> None:
    if re.match(r'\s*(\[?\s*\{\s*"|<\?xml|<!doctype|<html|<table)', sample, re.IGNORECASE):
        raise source.error("holds JSON, XML or HTML. Save it as CSV, Excel, Parquet or JSON Lines.")
    if re.match(r"(\s*%.*\n)*\s*@relation\s", sample, re.IGNORECASE):
        raise source.error("is in Weka's ARFF format. Save the table as CSV, Excel or Parquet.")


def _columns(
    source: InputFile, pieces: list[Piece], lines: Ints, is_data: Mask, separator: str, width: int
) -> tuple[list[list[pa.Array]], Ints, list[int]]:
    """Empty `pieces` into the table's columns. Also return the rows' order, and the short lines."""
    kept, order, short, long = [], [], [], []
    for piece in pieces:
        wanted = is_data[piece.rows]
        rows, columns = piece.rows[wanted], piece.columns
        if not len(rows):
            continue
        if not wanted.all():
            columns = pa.record_batch(columns, names=[""] * len(columns)).filter(wanted).columns
        columns = list(map(shrink, columns))
        if len(columns) > width:
            long += [(at, len(columns)) for at in rows[~are_blank(columns[width:]).all(axis=0)][:1]]
        elif len(columns) < width:
            short += lines[rows].tolist()
        kept.append(columns[:width] + [pa.nulls(len(rows), pa.string())] * (width - len(columns)))
        order.append(rows)
    pieces.clear()
    if long:
        at, n_cells = min(long)
        raise source.error(
            f"has {n_cells} cells on line {lines[at]}, but {width} columns. Put quotes "
            f"around cells that hold {separator!r}, or give the right ",
            *(Mention("separator"), " or ", Mention("header"), "."),
        )
    return list(map(list, zip(*kept, strict=True))), np.concatenate(order), short


def _stray_quotes(
    pieces: list[Piece], lines: Ints, is_data: Mask, separator: str, width: int
) -> list[str]:
    """Doubt the first cell that has as many separators as its lines would have as rows."""

    def holds_rows(cells: pa.Array) -> pa.Array:
        n_ends, n_marks = (pc.count_substring(cells, mark) for mark in ("\n", separator))
        has_marks = pc.greater_equal(n_marks, pc.multiply(n_ends, width - 1))
        return pc.and_(pc.greater(n_ends, 0), has_marks)

    return [
        f"A quoted cell that starts on line {line} seems to take in the rows below it. "
        'Look for a stray " there.'
        for line in lines[is_data & (count_in_cells(pieces, holds_rows) > 0)][:1]
    ]


def _maybe_thousands(layout: Layout, cells: pd.DataFrame, decimal: str) -> list[str]:
    """Doubt parsed cells like 1.234 or 1,234. Semicolons are used where either may mean 1234."""
    for column in cells.select_dtypes(float):
        for row in layout.sample:
            if re.fullmatch(rf"-?[1-9]\d{{0,2}}[{decimal}]\d{{3}}", cell := row.at(column)):
                name = quote([layout.headers[column].strip()]) if layout.headers else column + 1
                said = (
                    f"Column {name}: {cell!r} was read as {cell.replace(',', '.')}, but could be "
                    f"{cell.replace(decimal, '')}. If so"
                )
                return [advise(said, "decimal", "," if decimal == "." else ".")]
    return []
