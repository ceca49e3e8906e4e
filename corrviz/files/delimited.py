"""CSV and its kin: split the text into rows, find the table in them, and gather its columns."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrviz.bits import Ints, Mask
from corrviz.cells.numerals import vote_decimal
from corrviz.cells.text import quote, tidy
from corrviz.errors import CorrvizError, Mention
from corrviz.files import dialect
from corrviz.files.baskets import are_baskets
from corrviz.files.headers import Grid, Header, advise, is_value
from corrviz.files.layout import Layout, Rows, find_layout
from corrviz.files.plain_numbers import shrink_all, to_frame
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


class Stretch(NamedTuple):
    """Rows that follow each other: their cells, their first lines, and how many lines they take."""

    pieces: list[Piece]
    lines: Ints
    heights: Ints
    n_filled: Ints

    def as_rows(self) -> Rows:
        """Return them as `find_layout` takes them."""
        return Rows(self.lines, self.n_filled, lambda *at: cells_of(self.pieces, *at), "line")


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
    doubts = used.doubts(text)
    separator, is_declared = find_dialect(source, text, separator)
    text = without_padding(text, separator)
    width = dialect.usual_width(dialect.first_lines(text), separator)
    whole = split_stretch(source, text, separator, width, is_declared)
    del text
    outline = Outline(source, whole, separator, used.name, header, decimal)
    if outline.layout is None:
        return outline.grid(outline.baskets(whole), doubts)
    stray = outline.stray_quotes(whole)
    columns, lines, short = outline.columns(whole)
    cells = to_frame(columns, None if as_text else outline.decisions["decimal"], compact)
    grid = outline.grid(cells.set_axis(lines).sort_index(), doubts)
    grid.doubts += stray + outline.maybe_thousands(cells.select_dtypes(float).columns)
    grid.short = short
    return grid


def find_dialect(source: InputFile, text: bytes, separator: str | None) -> tuple[str, bool]:
    """Return the separator, and whether the first line only declares one, as Excel lets it."""
    sample = dialect.first_lines(text)
    if re.match(r'\s*(\[?\s*\{\s*"|<\?xml|<!doctype|<html|<table)', sample, re.IGNORECASE):
        raise source.error("holds JSON, XML or HTML. Save it as CSV, Excel, Parquet or JSON Lines.")
    if re.match(r"(\s*%.*\n)*\s*@relation\s", sample, re.IGNORECASE):
        raise source.error("is in Weka's ARFF format. Save the table as CSV, Excel or Parquet.")
    declared = re.match(r'"?sep=([\0-~])"?\n', sample, re.IGNORECASE)
    separator = separator or (declared[1] if declared else dialect.find_separator(sample))
    return separator, bool(declared)


def split_stretch(
    source: InputFile, text: bytes, separator: str, width: int, is_declared: bool, line: int = 1
) -> Stretch:
    """Split the text that starts on this `line` of the file. Most rows have `width` cells."""
    pieces = split_rows(source, text, separator, width, line)
    heights, n_filled = count_lines(pieces), count_filled(pieces)
    n_filled[:1] *= not is_declared
    return Stretch(pieces, np.cumsum(heights) - heights + line, heights, n_filled)


class NoRowsError(CorrvizError):
    """A file holds no data, which is no fault in one of several parts."""


class Outline:
    """Where a text file's table is, judged from all of its rows or from the `deciding_rows`.

    Attributes
    ----------
    layout
        None if each line is a basket.
    start, stop
        The data is on the lines from one up to the other.
    """

    def __init__(
        self,
        source: InputFile,
        judged: Stretch,
        separator: str,
        charset: str,
        header: Header,
        decimal: str | None,
    ) -> None:
        self._source, self._separator, rows = source, separator, judged.as_rows()
        if not rows.n_filled.any():
            raise NoRowsError(f"{source.name} is empty. Check how it was exported.")
        self.decisions: dict[str, Any] = {
            "format": "csv",
            "charset": charset,
            "separator": separator,
        }
        self.layout: Layout | None = None
        self.start, self.stop, self.width = int(rows.lines[rows.n_filled > 0][0]), math.inf, 1
        if header == "auto" and are_baskets(rows.excerpt(0, _BASKET_ROWS)):
            self.decisions |= {"header": None, "baskets": True}
            return
        self.layout = layout = find_layout(rows, header)
        if not layout.sample:
            raise NoRowsError(f"{source.name} has a header but no rows. Check how it was exported.")
        self.start = int(rows.lines[layout.start])
        self.stop = int(rows.lines[layout.stop]) if layout.stop < len(rows.lines) else math.inf
        first = int(self.is_data(judged).argmax())
        self.width = len(layout.headers or rows.cells(first, first + 1, None)[0])
        marked = {cell for row in layout.sample for cell in row.cells if "." in cell or "," in cell}
        voted, self._is_sure = vote_decimal(filter(is_value, marked), separator)
        self._may_be_thousands = not (decimal or self._is_sure) and separator == ";"
        self.decisions |= {"decimal": decimal or voted, "header": layout.header_line}

    def grid(self, cells: pd.DataFrame, doubts: list[str]) -> Grid:
        """Return the grid of these cells, with the outline's own doubts after the others."""
        if (layout := self.layout) is None:
            said = (
                "Each line was read as a basket, in the column 'items'. If the first names columns"
            )
            doubts = [*doubts, advise(said, "header", self.start)]
            return Grid(cells, ["items"], self.decisions, doubts)
        doubts, gaps = doubts + layout.doubts, layout.bounds.gaps
        return Grid(cells, layout.headers, self.decisions, doubts, gaps, self._is_sure)

    def is_data(self, stretch: Stretch) -> Mask:
        """Return which rows belong to the table."""
        return (stretch.n_filled > 0) & (stretch.lines >= self.start) & (stretch.lines < self.stop)

    def baskets(self, stretch: Stretch) -> pd.DataFrame:
        """Return one column, with each line's items as a list."""
        filled = np.flatnonzero(stretch.n_filled)
        cells = cells_of(stretch.pieces, 0, len(stretch.lines), None)
        lists = [list(filter(None, map(tidy, cells[at]))) for at in filled.tolist()]
        return pd.Series(lists, stretch.lines[filled], object).to_frame()

    def columns(self, stretch: Stretch) -> tuple[list[list[pa.Array]], Ints, list[int]]:
        """Empty a stretch into the table's columns. Also return the rows' lines, and the short."""
        is_data, lines, width = self.is_data(stretch), stretch.lines, self.width
        kept, order, short, long = [], [], [], []
        for piece in stretch.pieces:
            wanted = is_data[piece.rows]
            rows, columns = piece.rows[wanted], piece.columns
            if not len(rows):
                continue
            if not wanted.all():
                columns = pa.record_batch(columns, names=[""] * len(columns)).filter(wanted).columns
            columns = shrink_all(columns)
            if len(columns) > width:
                overfull = rows[~are_blank(columns[width:]).all(axis=0)]
                long += [(at, len(columns)) for at in overfull[:1]]
            elif len(columns) < width:
                short += lines[rows].tolist()
            blanks = [pa.nulls(len(rows), pa.string())] * (width - len(columns))
            kept.append(columns[:width] + blanks)
            order.append(rows)
        stretch.pieces.clear()
        if long:
            at, n_cells = min(long)
            raise self._source.error(
                f"has {n_cells} cells on line {lines[at]}, but {width} columns. Put quotes "
                f"around cells that hold {self._separator!r}, or give the right ",
                *(Mention("separator"), " or ", Mention("header"), "."),
            )
        return list(map(list, zip(*kept, strict=True))), lines[np.concatenate(order)], short

    def stray_quotes(self, stretch: Stretch) -> list[str]:
        """Doubt the first cell that has as many separators as its lines would have as rows."""

        def holds_rows(cells: pa.Array) -> pa.Array:
            n_ends, n_marks = (pc.count_substring(cells, it) for it in ("\n", self._separator))
            has_marks = pc.greater_equal(n_marks, pc.multiply(n_ends, self.width - 1))
            return pc.and_(pc.greater(n_ends, 0), has_marks)

        if not (is_tall := self.is_data(stretch) & (stretch.heights > 1)).any():
            return []
        return [
            f"A quoted cell that starts on line {line} seems to take in the rows below it. "
            'Look for a stray " there.'
            for line in stretch.lines[is_tall & (count_in_cells(stretch.pieces, holds_rows) > 0)][
                :1
            ]
        ]

    def maybe_thousands(self, parsed: Iterable[int]) -> list[str]:
        """Doubt cells like 1.234 or 1,234 in the columns that were `parsed` as plain decimals.

        Semicolons are used where either may mean 1234.
        """
        if (layout := self.layout) is None or not self._may_be_thousands:
            return []
        decimal = self.decisions["decimal"]
        for column in parsed:
            for row in layout.sample:
                if re.fullmatch(rf"-?[1-9]\d{{0,2}}[{decimal}]\d{{3}}", cell := row.at(column)):
                    name = quote([layout.headers[column].strip()]) if layout.headers else column + 1
                    said = (
                        f"Column {name}: {cell!r} was read as {cell.replace(',', '.')}, but could "
                        f"be {cell.replace(decimal, '')}. If so"
                    )
                    return [advise(said, "decimal", "," if decimal == "." else ".")]
        return []
