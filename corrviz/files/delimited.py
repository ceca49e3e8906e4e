"""CSV and its kin: find the table in a sample, check the rows, and let pandas parse."""

import re
import warnings
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrviz.cells.numerals import CODE, vote_decimal
from corrviz.cells.text import quote
from corrviz.files.dialect import Text, find_charset, find_dialect
from corrviz.files.headers import SAMPLE_ROWS, Grid, Header, Layout, Row, find_layout, is_value
from corrviz.files.source import BLOCK, Source

_COMMON_GAPS = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "\\N", "?"}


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
    text = Text(source, charset or find_charset(source))
    try:
        text = find_dialect(text, separator)
        return _read(text, decimal, header, as_text)
    except UnicodeError:
        raise source.error(
            f"is not {text.charset} text throughout. Give its character set, as in "
            "charset='cp1252', or save it as UTF-8."
        ) from None


def _read(text: Text, decimal: str | None, header: Header, as_text: bool) -> Grid:
    typed = _sample(text, header)
    rows = [Row(row.line, [cell.strip() for cell in row.cells]) for row in typed]
    layout = find_layout(rows, header)
    below = [row for row in rows[layout.start :] if row.filled]
    if not below:
        raise text.source.error("has a header but no rows. Check how it was exported.")
    headers = None if layout.header is None else typed[layout.header].cells
    width = len(below[0].cells if headers is None else headers)
    voted, is_sure = vote_decimal(
        filter(is_value, {cell for row in below for cell in row.cells}), text.separator
    )
    # With one column, an empty cell is a missing value and not an empty row.
    text = replace(text, first_line=(rows[layout.start] if width == 1 else below[0]).line)
    coded, n_lines = _scan(text, width)
    text = replace(text, is_regular=n_lines is not None)
    doubts = list(layout.doubts)
    lines, widest = _survey(text, width, doubts) if n_lines is None else (range(n_lines), width)
    options: dict[str, Any] = {"names": range(widest), "decimal": decimal or voted}
    if as_text:
        cells = _parse(text, range(widest), dtype=str, na_values=[""], **options)
    else:
        gaps = dict.fromkeys(layout.valued - coded, layout.gaps | _COMMON_GAPS)
        cells = _parse_numbers(text, coded, gaps, options)
    if widest < width:  # pandas pads short rows only if some row is full
        cells = cells.reindex(columns=range(width))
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
    if decisions["charset"] == "cp1252" and (odd := _garbled(rows)):
        doubts.append(
            f"The text was read as Windows-1252, which gives {quote([odd])}. If that is garbled, "
            "give the character set, as in charset='cp1251', or save the file as UTF-8."
        )
    return Grid(cells, headers, decisions, doubts, _gaps_used(layout, below, coded), is_sure)


def _garbled(rows: list[Row]) -> str:
    """Return a cell with more accents in a row than a Western word has, if there is one."""
    cells = (cell for row in rows for cell in row.cells)
    return next((cell for cell in cells if re.search(r"[^\0-\x7f]{4}", cell)), "")


def _gaps_used(layout: Layout, rows: list[Row], coded: set[int]) -> frozenset[str]:
    """Return the spellings of missing among numbers. Among codes they are categories."""
    return layout.gaps & {row.at(column) for row in rows for column in layout.valued - coded}


def _sample(text: Text, header: Header) -> list[Row]:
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


def _scan(text: Text, width: int) -> tuple[set[int], int | None]:
    """Return the columns that hold codes such as 007, and the number of lines if all are rows.

    This runs over every clean file, so it works on whole blocks and never cell by cell.
    """
    codes: list[Future[set[int]]] = []
    n_lines, is_regular = 0, width > 1
    # What is left of a full row once its quoted parts and all other characters are gone.
    skeleton = (text.separator * (width - 1) + "\n").encode()
    others = bytes(set(range(256)) - set(skeleton))
    with text.open() as stream, ThreadPoolExecutor(2) as threads:
        while block := stream.read(BLOCK) + stream.readline():
            if "\r" in block:
                block = block.replace("\r\n", "\n").replace("\r", "\n")
            if len(block) < BLOCK or block[-1] != "\n":
                block = block.rstrip("\n") + "\n"
            n_here = block.count("\n")
            n_lines += n_here
            bare = "".join(block.split('"')[::2]) if '"' in block else block
            is_regular &= bare.encode().translate(None, others) == skeleton * n_here
            codes.append(threads.submit(_coded_columns, text, block))
            wait(codes[-9:-8])  # so that blocks do not pile up in memory
    return set().union(*(found.result() for found in codes)), n_lines if is_regular else None


def _coded_columns(text: Text, block: str) -> set[int]:
    """Mark each code, and reduce the lines to marks, separators and quotes: few then differ."""
    edge = f'[{re.escape(text.separator)}"\n]'
    has_code = f"(^|{edge}) *(?:{CODE}) *({edge})"
    marked = pa.scalar(block, pa.string())
    if not pc.match_substring_regex(marked, has_code).as_py():
        return set()
    for _ in range(2):  # neighbouring codes share a separator, so one pass marks every other one
        marked = pc.replace_substring_regex(marked, has_code, "\\1\x01\\2")
    others = bytes(set(range(256)) - set(f'\x01"\n{text.separator}'.encode()))
    shapes = set(marked.as_py().encode().translate(None, others).decode().split("\n"))
    rows = (next(text.records([shape])).cells for shape in shapes if "\x01" in shape)
    return {column for cells in rows for column, cell in enumerate(cells) if cell == "\x01"}


def _survey(text: Text, width: int, doubts: list[str]) -> tuple[Sequence[int], int]:
    """Check every row of an irregular file.

    Return their lines, counted from the first of them, and the most cells that one has.
    """
    widest = 1
    lines, short, swallowed = [], [], []
    with text.open() as stream:
        for line, cells in text.records(stream):
            if len(cells) < 2 and not "".join(cells).strip(" \t"):
                continue
            lines.append(line - text.first_line)
            widest = max(widest, len(cells))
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
    return lines, min(widest, width)


def _holds_rows(cell: str, text: Text, width: int) -> bool:
    return cell.count(text.separator) >= max(1, cell.count("\n")) * (width - 1) and "\n" in cell


def _parse_numbers(
    text: Text, coded: set[int], gaps: dict[int, frozenset[str]], options: dict[str, Any]
) -> pd.DataFrame:
    """Parse with types. `gaps` count as missing in those columns that prove to be numbers."""
    columns = options["names"]
    cells = _parse(
        text,
        columns,
        dtype=dict.fromkeys(coded.intersection(columns), str) or None,  # even {} slows pandas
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


def _parse(text: Text, columns: Sequence[int], **options: Any) -> pd.DataFrame:
    # Given a path and no choice of columns, pandas parses on all cores.
    if path := text.plain_path():
        options |= {"skiprows": text.first_line - 1, "encoding": "utf-8-sig", "compression": None}
    if not path or len(columns) < len(options["names"]):
        options["usecols"] = list(columns)
    try:
        with text.open() as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            return pd.read_csv(
                path or stream,
                sep=text.separator,
                skipinitialspace=text.is_spaced,
                header=None,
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
