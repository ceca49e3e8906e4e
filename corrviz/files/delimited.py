"""CSV and its kin: find the table in the first rows, then read its cells block by block."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from corrviz.cells.numerals import vote_decimal
from corrviz.cells.text import quote, tidy
from corrviz.errors import Mention
from corrviz.files.dialect import find_charset, find_separator, split_rows
from corrviz.files.headers import (
    SAMPLE_ROWS,
    Grid,
    Header,
    Row,
    advise,
    excerpt,
    find_bounds,
    is_value,
)
from corrviz.files.plain_numbers import shrink, to_frame
from corrviz.files.source import BLOCK, InputFile

_SNIFFED = 12_000  # characters from which the separator is found
_BLOCK_PER_COLUMN = 2000  # characters, so that a wide table is not cut into many thin pieces
_WIDEST_FOR_ARROW = 2000  # columns; Arrow's reader pays for each column in each block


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
    charset, doubts = (charset, []) if charset else find_charset(source)
    try:
        reader = _Reader(source, charset, *_dialect(source, charset, separator))
        typed = reader.sample(header)
        rows = list(map(excerpt, typed))
        bounds = find_bounds(rows, header)
        filled = [at for at in range(bounds.start, len(rows)) if rows[at].filled]
        if not filled:
            raise source.error("has a header but no rows. Check how it was exported.")
        headers = bounds.headers(typed)
        width = len(headers or typed[filled[0]].cells)
        # With one column, an empty cell is a missing value and not an empty row.
        columns, lines = reader.read(rows[bounds.start if width == 1 else filled[0]].line, width)
    except UnicodeError:
        raise source.error(
            f"is not {charset} text throughout. Give ", Mention("charset"), ", or save it as UTF-8."
        ) from None
    below = [rows[at] for at in filled]
    values = filter(is_value, {cell for row in below for cell in row.cells})
    voted, is_sure = vote_decimal(values, reader.separator)
    decisions = {
        "format": "csv",
        "charset": charset,
        "separator": reader.separator,
        "decimal": decimal or voted,
        "header": None if bounds.header is None else rows[bounds.header].line,
    }
    doubts += bounds.doubts + [
        f"A quoted cell that starts on line {line} seems to take in the rows below it. "
        'Look for a stray " there.'
        for line in reader.stray_quotes[:1]
    ]
    if not (decimal or is_sure) and reader.separator == ";":
        doubts += _maybe_thousands(below, bounds.valued, headers, voted)
    cells = to_frame(columns, None if as_text else decimal or voted, compact)
    cells.index = pd.Index(lines)
    return Grid(cells, headers, decisions, doubts, bounds.gaps, is_sure, short=reader.short_rows)


def _open(source: InputFile, charset: str, first_line: int = 1) -> IO[str]:
    charset = "utf_8_sig" if codecs.lookup(charset).name == "utf-8" else charset
    stream = io.TextIOWrapper(source.open(), charset, newline="")
    for _ in range(first_line - 1):
        stream.readline()
    return stream


def _dialect(source: InputFile, charset: str, separator: str | None) -> tuple[str, int]:
    """Return the separator, and the first line that is not Excel's ``sep=;``."""
    with _open(source, charset) as stream:
        lines = stream.readlines(_SNIFFED)
        lines += islice(stream, max(0, 10 - len(lines)))
    sample = "".join(lines).replace("\r\n", "\n").replace("\r", "\n")
    if sample.count("\0") > len(sample) / 5:
        raise source.error(
            "does not look like text. If it is UTF-16, give ",
            Mention("charset", "utf_16_le"),
            "; otherwise save the table as CSV, Excel or Parquet.",
        )
    if re.match(r'\s*(\[?\s*\{\s*"|<\?xml|<!doctype|<html|<table)', sample, re.IGNORECASE):
        raise source.error("holds JSON, XML or HTML. Save the table as CSV, Excel or Parquet.")
    if re.match(r"(\s*%.*\n)*\s*@relation\s", sample, re.IGNORECASE):
        raise source.error("is in Weka's ARFF format. Save the table as CSV, Excel or Parquet.")
    if declared := re.match(r'"?sep=(.)"?\n', sample, re.IGNORECASE):
        return separator or declared[1], 2
    return separator or find_separator(sample), 1


@dataclass
class _Reader:
    """Reads the rows of one file, and notes the lines on which they are irregular."""

    source: InputFile
    charset: str
    separator: str
    first_line: int
    short_rows: list[int] = field(default_factory=list)
    stray_quotes: list[int] = field(default_factory=list)

    def sample(self, header: Header) -> list[Row]:
        """Return the first rows: fewer of a wide table, and always some below a given header."""
        rows: list[Row] = []
        n_filled = n_cells = 0
        with _open(self.source, self.charset, self.first_line) as stream:
            for row in split_rows(self.source, stream, self.separator, self.first_line):
                self.source.check_width(len(row.cells))
                is_filled = any(cell.strip() for cell in row.cells)
                if is_filled or (rows and any(rows[-1].cells)):
                    rows.append(row)
                if is_filled and not (isinstance(header, int) and row.line < header):
                    n_filled, n_cells = n_filled + 1, n_cells + len(row.cells)
                if n_filled >= SAMPLE_ROWS or (n_filled >= 50 and n_cells > 50_000):
                    break
        if not rows:
            raise self.source.error("is empty. Check how it was exported.")
        return rows

    def read(self, line: int, width: int) -> tuple[list[list[pa.Array]], np.ndarray]:
        """Return each column's text in pieces, from `line` on, and the line of each row."""
        pieces, lines = [], []
        with _open(self.source, self.charset, line) as stream:
            while (
                block := stream.read(max(4 * BLOCK, _BLOCK_PER_COLUMN * width)) + stream.readline()
            ):
                if batches := self._parse_regular(block, width):
                    pieces += [list(map(shrink, batch.columns)) for batch in batches]
                    lines.append(np.arange(line, line + sum(map(len, batches))))
                    line += len(lines[-1])
                else:
                    columns, numbers, line = self._parse_irregular(block, stream, line, width)
                    pieces.append(columns)
                    lines.append(np.array(numbers, np.int64))
        return list(map(list, zip(*pieces, strict=True))), np.concatenate(lines)

    def _parse_regular(self, block: str, width: int) -> list[pa.RecordBatch]:
        """Parse a block with Arrow if each line is one full, filled row; else return nothing."""
        has_quotes = '"' in block
        is_spaced = has_quotes and ' "' in block
        is_spaced = is_spaced and bool(re.search(f'[{re.escape(self.separator)}\n] +"', block))
        if is_spaced or self.separator == " " or width > _WIDEST_FOR_ARROW:
            return []
        names = list(map(str, range(width)))
        data = (block if block.endswith("\n") else block + "\n").encode()
        try:
            table = pa.csv.read_csv(
                pa.BufferReader(data),
                pa.csv.ReadOptions(column_names=names, block_size=2**21),
                pa.csv.ParseOptions(delimiter=self.separator, newlines_in_values=has_quotes),
                pa.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return []
        if len(table) != data.count(b"\n"):
            return []
        is_quote_open = "\n" in (table[-1][-1].as_py() or "")
        return [] if is_quote_open or _has_blank_row(table) else table.to_batches()

    def _parse_irregular(
        self, block: str, rest: IO[str], line: int, width: int
    ) -> tuple[list[pa.Array], list[int], int]:
        """Return a block's columns, each row's line, and the line that comes next.

        A quoted cell that is open at the end of the block is read on from `rest`.
        """
        lines = io.StringIO(block, newline="").readlines()
        end, numbers, cells, done = line + len(lines), [], [], []

        def further_lines() -> Iterator[str]:
            nonlocal end
            while text := rest.readline():
                end += 1
                yield text

        for row in split_rows(self.source, chain(lines, further_lines()), self.separator, line):
            # With one column, "" is a missing value and not an empty row.
            if any(map(tidy, row.cells if width > 1 else [lines[row.line - line]])):
                numbers.append(row.line)
                cells += self._fitted(row, width)
            if len(cells) > BLOCK:  # Python's strings take ten times the memory of Arrow's
                done.append(pa.array(cells, pa.string()))
                cells = []
            if row.line + row.n_lines >= end:
                break
        flat = pa.concat_arrays([*done, pa.array(cells, pa.string())])
        flat = flat.take(np.arange(len(flat), dtype=np.int32).reshape(-1, width).T.ravel())
        flat = shrink(pc.if_else(pc.equal(flat, ""), None, flat))
        return [flat.slice(at * len(numbers), len(numbers)) for at in range(width)], numbers, end

    def _fitted(self, row: Row, width: int) -> list[str]:
        """Return a row's cells, padded or cut to the table's width."""
        cells = row.cells
        if row.n_lines > 1 and any(self._holds_rows(cell, width) for cell in cells):
            self.stray_quotes.append(row.line)
        if len(cells) == width:
            return cells
        if any(cell.strip() for cell in cells[width:]):
            raise self.source.error(
                f"has {len(cells)} cells on line {row.line}, but {width} columns. Put quotes "
                f"around cells that hold {self.separator!r}, or give the right ",
                *(Mention("separator"), " or ", Mention("header"), "."),
            )
        if len(cells) < width:
            self.short_rows.append(row.line)
        return cells[:width] + [""] * (width - len(cells))

    def _holds_rows(self, cell: str, width: int) -> bool:
        return "\n" in cell and cell.count(self.separator) >= cell.count("\n") * (width - 1)


def _has_blank_row(table: pa.Table) -> bool:
    for at in range(table.num_columns):
        is_blank = pc.match_substring_regex(table[at], r"^[\pZ\pC]*$").fill_null(True)
        if not pc.any(is_blank).as_py():
            return False
        table = table.filter(is_blank)
    return True


def _maybe_thousands(
    rows: list[Row], valued: frozenset[int], headers: list[str] | None, decimal: str
) -> list[str]:
    """Doubt cells like 1.234 or 1,234. Semicolons are used where either may mean 1234."""
    for column in sorted(valued):
        for row in rows:
            if re.fullmatch(rf"-?[1-9]\d{{0,2}}[{decimal}]\d{{3}}", cell := row.at(column)):
                name = quote([headers[column].strip()]) if headers else column + 1
                said = (
                    f"Column {name}: {cell!r} was read as {cell.replace(',', '.')}, but could be "
                    f"{cell.replace(decimal, '')}. If so"
                )
                return [advise(said, "decimal", "," if decimal == "." else ".")]
    return []
