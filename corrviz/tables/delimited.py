"""CSV and its kin: judge the dialect from a sample, check the rows, and let pandas parse."""

import codecs
import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from typing import IO, Any

import charset_normalizer
import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrviz.tables.cells import quote
from corrviz.tables.layout import SAMPLE_ROWS, Grid, Header, Layout, Row, find_layout
from corrviz.tables.numerals import CODE, vote_decimal
from corrviz.tables.source import BLOCK, Source

_SNIFFED = 12_000  # characters; the sniffer's time grows quickly
_COMMON_GAPS = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "\\N", "?"}
_LONGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class _Text:
    """A file's text from line `first_line` on."""

    source: Source
    charset: str
    separator: str = ","
    is_spaced: bool = False  # whether spaces come between a separator and an opening quote
    first_line: int = 1

    def open(self) -> IO[str]:
        charset = "utf_8_sig" if codecs.lookup(self.charset).name == "utf-8" else self.charset
        stream = io.TextIOWrapper(self.source.open(), charset, newline="")
        for _ in range(self.first_line - 1):
            stream.readline()
        return stream

    def records(self, lines: Iterable[str]) -> Iterator[Row]:
        """Split lines into rows, with the cells as typed."""
        csv.field_size_limit(_LONGEST_CELL)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=self.is_spaced)
        line = self.first_line
        for cells in reader:
            yield Row(line, cells)
            line = self.first_line + reader.line_num


def read_delimited(
    source: Source,
    *,
    separator: str | None,
    decimal: str | None,
    charset: str | None,
    header: Header,
    as_text: bool,
) -> Grid:
    """Read a text file. Plain numbers come parsed, unless `as_text`; all else stays text."""
    text = _Text(source, charset or _find_charset(source))
    try:
        text = _find_dialect(text, separator)
        return _read(text, decimal, header, as_text)
    except UnicodeError:
        raise source.error(
            f"is not {text.charset} text throughout. Give its character set, as in "
            "charset='cp1252', or save it as UTF-8."
        ) from None


def _read(text: _Text, decimal: str | None, header: Header, as_text: bool) -> Grid:
    typed = _sample(text, header)
    rows = [Row(row.line, [cell.strip() for cell in row.cells]) for row in typed]
    layout = find_layout(rows, header)
    below = [row for row in rows[layout.start :] if row.filled]
    if not below:
        raise text.source.error("has a header but no rows. Check how it was exported.")
    headers = None if layout.header is None else typed[layout.header].cells
    width = len(below[0].cells if headers is None else headers)
    voted, is_sure = vote_decimal(
        (row.at(column) for row in below for column in layout.valued), text.separator
    )
    text = replace(text, first_line=below[0].line)
    coded, n_lines = _scan(text, width)
    doubts = list(layout.doubts)
    lines = _survey(text, width, doubts) if n_lines is None else range(n_lines)
    options: dict[str, Any] = {"names": range(width), "decimal": decimal or voted}
    if as_text:
        cells = _parse(text, range(width), dtype=str, na_values=[""], **options)
    else:
        gaps = dict.fromkeys(layout.valued - coded, layout.gaps | _COMMON_GAPS)
        cells = _parse_numbers(text, coded, gaps, options)
    if len(lines) != len(cells):
        lines = range(len(cells))
    cells.index = pd.Index(lines) + text.first_line
    decisions = {
        "format": "csv",
        "charset": text.charset,
        "separator": text.separator,
        "decimal": decimal or voted,
        "header": None if layout.header is None else rows[layout.header].line,
    }
    if not (decimal or is_sure) and text.separator == ";":
        doubts += _maybe_thousands(below, layout.valued, headers, voted)
    return Grid(cells, headers, decisions, doubts, _gaps_used(layout, below, coded), is_sure)


def _gaps_used(layout: Layout, rows: list[Row], coded: set[int]) -> frozenset[str]:
    """Return the spellings of missing among numbers. Among codes they are categories."""
    return layout.gaps & {row.at(column) for row in rows for column in layout.valued - coded}


def _find_charset(source: Source) -> str:
    """Name the character set from the first stretch of the file that is not plain ASCII."""
    with source.open() as stream:
        blocks = iter(lambda: stream.read(BLOCK) + stream.readline(BLOCK), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
    if sample.startswith(codecs.BOM_UTF16_LE) and len(sample) % 2:
        sample += b"\0"  # the second byte of the line end at which the block stops
    match = charset_normalizer.from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise source.error(
            "is not UTF-8, UTF-16 or Windows-1252 text. If it is a table, give its character "
            "set, as in charset='shift_jis', or save it as UTF-8."
        )
    return match.encoding


def _find_dialect(text: _Text, separator: str | None) -> _Text:
    with text.open() as stream:
        lines = stream.readlines(_SNIFFED)
        if sum(map(len, lines)) < 20 * _SNIFFED:
            lines += islice(stream, max(0, 4 - len(lines)))
    sample = "".join(lines).replace("\r\n", "\n").replace("\r", "\n")
    if sample.count("\0") > len(sample) / 5:
        raise text.source.error(
            "does not look like text. If it is UTF-16, give charset='utf_16_le'; otherwise save "
            "the table as CSV, Excel or Parquet."
        )
    if re.match(r'\s*(\[?\s*\{\s*"|<\?xml|<!doctype|<html|<table)', sample, re.IGNORECASE):
        raise text.source.error("holds JSON, XML or HTML. Save the table as CSV, Excel or Parquet.")
    if declared := re.match(r'"?sep=(.)"?\n', sample, re.IGNORECASE):
        separator, text = separator or declared[1], replace(text, first_line=2)
    if separator is None:
        sample = sample[: 20 * _SNIFFED].replace("\0", "")
        dialect = clevercsv.Sniffer().sniff(sample, delimiters=list(",;\t|"))
        separator = dialect.delimiter if dialect and dialect.delimiter else _commonest(sample)
    is_spaced = separator == " " or bool(
        re.search(f'{re.escape(separator)} +"[^{separator}\n]', sample)
    )
    return replace(text, separator=separator, is_spaced=is_spaced)


def _commonest(sample: str) -> str:
    """Return a separator for text in which the sniffer sees one column."""
    first = sample.lstrip("\n").partition("\n")[0]
    if any(mark in first for mark in ",;\t|"):
        return max(",;\t|", key=first.count)
    return next((mark for mark in ",;\t|" if mark not in sample), ",")


def _sample(text: _Text, header: Header) -> list[Row]:
    """Return the first rows: fewer of a wide table, and always some below a given header."""
    rows: list[Row] = []
    n_filled = n_cells = 0
    with text.open() as stream:
        for row in text.records(stream):
            text.source.check_width(len(row.cells))
            is_filled = any(cell.strip() for cell in row.cells)
            if is_filled or (rows and rows[-1].filled):
                rows.append(row)
            if is_filled and not (isinstance(header, int) and row.line < header):
                n_filled, n_cells = n_filled + 1, n_cells + len(row.cells)
            if n_filled >= SAMPLE_ROWS or (n_filled >= 50 and n_cells > 50_000):
                break
    if not rows:
        raise text.source.error("is empty. Check how it was exported.")
    return rows


def _scan(text: _Text, width: int) -> tuple[set[int], int | None]:
    """Return the columns that hold codes such as 007, and the number of lines if all are rows.

    This runs over every clean file, so it works on whole blocks and never cell by cell.
    """
    coded: set[int] = set()
    n_lines, is_regular = 0, width > 1
    # What is left of a full row once its quoted parts and all other characters are gone.
    skeleton = (text.separator * (width - 1) + "\n").encode()
    others = bytes(set(range(256)) - set(skeleton))
    with text.open() as stream:
        while block := stream.read(BLOCK) + stream.readline():
            if "\r" in block:
                block = block.replace("\r\n", "\n").replace("\r", "\n")
            if len(block) < BLOCK or block[-1] != "\n":
                block = block.rstrip("\n") + "\n"
            n_here = block.count("\n")
            n_lines += n_here
            bare = "".join(block.split('"')[::2]) if '"' in block else block
            is_regular &= bare.encode().translate(None, others) == skeleton * n_here
            coded |= _coded_columns(text, block)
    return coded, n_lines if is_regular else None


def _coded_columns(text: _Text, block: str) -> set[int]:
    edge = f'[{re.escape(text.separator)}"\n]'
    has_code = f"(^|{edge}) *({CODE}) *({edge}|$)"
    if not pc.match_substring_regex(pa.scalar(block, pa.string()), has_code).as_py():
        return set()
    lines = block.split("\n")
    hits = np.flatnonzero(pc.match_substring_regex(pa.array(lines, pa.string()), has_code))
    rows = [row.cells for row in text.records(lines[hit] for hit in hits.tolist())]
    columns = ("\n".join(column) for column in zip_longest(*rows, fillvalue=""))
    found = pc.match_substring_regex(pa.array(columns, pa.string()), has_code)
    return set(np.flatnonzero(found).tolist())


def _survey(text: _Text, width: int, doubts: list[str]) -> list[int]:
    """Check every row of an irregular file, and return their lines, counted from its first."""
    lines, short, swallowed = [], [], []
    with text.open() as stream:
        for line, cells in text.records(stream):
            if len(cells) < 2 and not "".join(cells).strip(" \t"):
                continue
            lines.append(line - text.first_line)
            if len(cells) > width and any(cell.strip() for cell in cells[width:]):
                raise text.source.error(
                    f"has {len(cells)} cells on line {line}, but {width} columns. Put quotes "
                    f"around cells that hold {text.separator!r}, or give the right separator or "
                    "header line."
                )
            if len(cells) < width and any(cell.strip() for cell in cells):
                short.append(line)
            if "\n" in "".join(cells) and any(_holds_rows(cell, text, width) for cell in cells):
                swallowed.append(line)
    if swallowed:
        doubts.append(
            f"A quoted cell that starts on line {swallowed[0]} seems to take in the rows below it. "
            'Look for a stray " there.'
        )
    if short:
        more = f" (as have {len(short) - 1:,} more)" if len(short) > 1 else ""
        doubts.append(
            f"Line {short[0]} has fewer than {width} cells{more}. The last ones count as missing; "
            "check that none was lost further left."
        )
    return lines


def _holds_rows(cell: str, text: _Text, width: int) -> bool:
    return cell.count(text.separator) >= max(1, cell.count("\n")) * (width - 1) and "\n" in cell


def _parse_numbers(
    text: _Text, coded: set[int], gaps: dict[int, frozenset[str]], options: dict[str, Any]
) -> pd.DataFrame:
    """Parse with types. `gaps` count as missing in those columns that prove to be numbers."""
    columns = options["names"]
    cells = _parse(
        text,
        columns,
        dtype=dict.fromkeys(coded.intersection(columns), str),
        na_values={column: ["", *gaps.get(column, ())] for column in columns},
        **options,
    )
    # pandas types each chunk apart, so a column that turns to text late has lost its spellings.
    again = [
        column
        for column, dtype in cells.dtypes.items()
        if pd.api.types.is_object_dtype(dtype)
        or (dtype.kind == "O" and column in gaps and cells[column].hasnans)
    ]
    if again:
        for column, as_typed in _parse(text, again, dtype=str, na_values=[""], **options).items():
            cells[column] = as_typed
    return cells


def _parse(text: _Text, columns: Iterable[int], **options: Any) -> pd.DataFrame:
    try:
        with text.open() as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            return pd.read_csv(
                stream,
                sep=text.separator,
                skipinitialspace=text.is_spaced,
                header=None,
                usecols=list(columns),
                index_col=False,
                keep_default_na=False,
                **options,
            )
    except pd.errors.ParserError as error:
        if "EOF inside string" not in str(error):
            raise text.source.error(f"cannot be read as a table: {error}") from None
    with text.open() as stream:
        line = max(row.line for row in text.records(stream))
    raise text.source.error(
        f'has a quote on line {line} that is never closed. Remove the stray " or close it.'
    )


def _maybe_thousands(
    rows: list[Row], valued: frozenset[int], headers: list[str] | None, decimal: str
) -> list[str]:
    """Doubt cells like 1.234 or 1,234. Semicolons are used where either may mean 1234."""
    for column in sorted(valued):
        for row in rows:
            if re.fullmatch(rf"-?[1-9]\d{{0,2}}[{decimal}]\d{{3}}", cell := row.at(column)):
                name = quote([headers[column].strip()]) if headers else column + 1
                return [
                    f"Column {name}: {cell!r} was read as {cell.replace(',', '.')}, but could be "
                    f"{cell.replace(decimal, '')}. If so, read the file with "
                    f"decimal={',' if decimal == '.' else '.'!r}."
                ]
    return []
