"""Split UTF-8 text into rows of cells, with Arrow's CSV reader."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from corrviz.bits import Ints, Mask
from corrviz.files.plain_numbers import shrink_all, spelt
from corrviz.files.source import InputFile

QUOTED = r'"(?:[^"]++|"")*+"'
_BLOCK = 4 * 2**20  # bytes that are parsed at a time, and so the longest row that is sure to fit
_BLOCK_PER_COLUMN = 2000  # bytes, so that a wide table is not cut into many thin pieces
_LEAST_SPAN = 4 * _BLOCK  # bytes that are worth a thread
_LINE_END = re.compile(rb"\n(?!\xef\xbb\xbf)")  # Arrow would drop a BOM that starts a span

Span = tuple[int, int]


@dataclass
class Piece:
    """Rows with equally many cells, and their positions in the file. An empty cell is null."""

    columns: list[pa.Array]
    n_filled: Ints  # as `corrviz.files.layout.Rows` counts them
    rows: Ints


class _Blocks(io.BytesIO):
    """A span of text with a last line added, in blocks that never end amid a CR LF.

    Arrow would drop such an LF, even from a cell.
    """

    def __init__(self, text: bytes, span: Span, last_line: bytes) -> None:
        super().__init__(text)
        self.seek(span[0])
        self.stop, self.end = span[1], b"\n" * (not text.endswith(b"\n", *span)) + last_line

    def read(self, size: int | None = -1, /) -> bytes:
        block = super().read(min((size or 0) - len(self.end), self.stop - self.tell()))
        if self.tell() == self.stop:
            block, self.end = block + self.end, b""
        elif block.endswith(b"\r"):
            self.seek(-1, io.SEEK_CUR)
            return block[:-1]
        return block


def without_padding(text: bytes, separator: str) -> bytes:
    """Remove the spaces that align columns or come before an opening quote, as Arrow keeps them."""
    mark = re.escape(separator)
    if separator == " ":
        padding = rf"((?<![^ \r\n]){QUOTED})|(?<![^\r\n]) +| +(?![^ \r\n])"
    elif text.find(b' "', 0, text.rfind(b'"') + 1) >= 0 and re.search(
        rf'[{mark}\n] +"'.encode(), text
    ):
        padding = rf"(?<![^{mark}\r\n]) *({QUOTED})(?= *+(?![^{mark}\r\n]))"
    else:
        return text
    return re.sub(padding.encode(), rb"\1", text)


def split_rows(
    source: InputFile, text: bytes, separator: str, width: int, first_line: int = 1
) -> list[Piece]:
    """Split text into rows. It goes fastest if most have `width` cells."""
    source.check_width(width)
    pieces: list[Piece] = []
    spans, split = _spans(text), partial(_split_span, source, text, separator, width)
    with ThreadPoolExecutor(len(spans)) as threads:
        for own, is_read, is_closed in threads.map(split, spans) if spans[1:] else [split(*spans)]:
            n_before = sum(len(piece.rows) for piece in pieces)
            pieces += [replace(piece, rows=piece.rows + n_before) for piece in own]
            if not is_closed:
                line = first_line + count_lines(pieces)[: -1 if is_read else None].sum()
                too_long = f" Or that row is longer than the limit of {_BLOCK >> 20} MiB."
                raise source.error(
                    f"has a quote on line {line} that is never closed. ",
                    'Remove the stray " or close it.' + too_long * (not is_read),
                )
    return pieces


def _spans(text: bytes) -> list[Span]:
    """Cut long text at line ends, for a thread each. Within quotes, a line end ends no row."""
    n_spans = min(pa.cpu_count(), len(text) // _LEAST_SPAN)
    edges = {len(text)}
    for part in range(1, n_spans) if n_spans > 1 and b'"' not in text else ():
        if end := _LINE_END.search(text, part * len(text) // n_spans):
            edges.add(end.end())
    return list(pairwise([0, *sorted(edges)]))


def _split_span(
    source: InputFile, text: bytes, separator: str, width: int, span: Span
) -> tuple[list[Piece], bool, bool]:
    """Return some of the text as rows; whether Arrow came to its end; and with no quote open."""
    ragged: dict[int, list[pa.csv.InvalidRow]] = defaultdict(list)

    def set_aside(row: pa.csv.InvalidRow) -> str:
        ragged[row.actual_columns].append(row)
        return "skip"

    # Arrow closes an open quote silently at the end. Then this extra row goes missing in it.
    pieces, is_read, last_line = [], False, separator * width
    with suppress(pa.ArrowInvalid):  # some row does not end within a block
        for piece in _parse(text, separator, width, set_aside, last_line, span):
            pieces.append(piece)
        is_read = True
    n_rows = sum(len(piece.rows) for piece in pieces) + sum(map(len, ragged.values()))
    last = ragged[width + 1][-1] if ragged[width + 1] else None
    if is_closed := bool(is_read and last and (last.number, last.text) == (n_rows, last_line)):
        ragged[width + 1].pop()
    odd = [row.number - 1 for rows in ragged.values() for row in rows]
    positions = [np.delete(np.arange(n_rows - is_closed), odd)]
    for n_cells, rows in filter(itemgetter(1), ragged.items()):
        source.check_width(n_cells)
        pieces += _parse("\n".join(row.text for row in rows).encode(), separator, n_cells)
        positions.append(np.array([row.number - 1 for row in rows]))
    order, start = np.concatenate(positions), 0
    for piece in pieces:
        piece.rows, start = order[start : start + len(piece.rows)], start + len(piece.rows)
    return pieces, is_read, is_closed


def count_filled(pieces: list[Piece]) -> Ints:
    """Return `Piece.n_filled` for all rows, in the file's order."""
    counts = np.zeros(sum(len(piece.rows) for piece in pieces), np.int64)
    for piece in pieces:
        counts[piece.rows] = piece.n_filled
    return counts


def count_lines(pieces: list[Piece]) -> Ints:
    """Return how many lines each row takes."""
    return 1 + count_in_cells(pieces, lambda cells: pc.count_substring(cells, "\n"))


def count_in_cells(pieces: list[Piece], count: Callable[[pa.Array], pa.Array]) -> Ints:
    """Add up a count over each row, in the columns where some cell has a line end."""
    totals = np.zeros(sum(len(piece.rows) for piece in pieces), np.int64)
    for piece in pieces:
        for cells in piece.columns:
            if cells.type == pa.string() and b"\n" in cells.buffers()[2].to_pybytes():
                totals[piece.rows] += count(cells).cast(pa.int64()).fill_null(0).to_numpy()
    return totals


def cells_of(pieces: list[Piece], start: int, stop: int, width: int | None) -> list[list[str]]:
    """Return the first `width` cells, or all, of the rows from `start` to `stop`."""
    rows: dict[int, list[str]] = {}
    for piece in pieces:
        first, last = np.searchsorted(piece.rows, [start, stop]).tolist()
        if first < last:
            columns = (spelt(cells[first:last]).to_pylist() for cells in piece.columns[:width])
            for at, *cells in zip(piece.rows[first:last].tolist(), *columns, strict=True):
                rows[at] = [cell or "" for cell in cells]
    return [rows[at] for at in sorted(rows)]


def are_blank(columns: list[pa.Array]) -> Mask:
    """Return, as (columns, rows), which cells hold nothing but spaces."""
    cells = pa.chunked_array(map(spelt, columns), pa.string())
    is_blank = pc.match_substring_regex(cells, r"^[\pZ\pC]+$").fill_null(True)
    return is_blank.to_numpy().reshape(len(columns), -1)


def _parse(
    text: bytes,
    separator: str,
    width: int,
    set_aside: Callable[..., str] | None = None,
    last_line: str = "",
    span: Span | None = None,
) -> Iterator[Piece]:
    names = list(map(str, range(width)))
    block = max(_BLOCK, _BLOCK_PER_COLUMN * width)
    with pa.csv.open_csv(
        _Blocks(text, span or (0, len(text)), last_line.encode()),
        # Only a reader without threads tells the number of a row that it sets aside.
        pa.csv.ReadOptions(column_names=names, block_size=block, use_threads=False),
        pa.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=b'"' in text,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pa.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            # With one column, "" is a missing value and not an empty row.
            quoted_strings_can_be_null=width > 1,
        ),
    ) as reader:
        for at, batch in enumerate(filter(len, reader)):
            columns = batch.columns
            if width == 1:
                columns = [pc.if_else(pc.equal(columns[0], ""), None, columns[0])]
            # The first block has the header, which keeps any column from shrinking.
            yield Piece(
                shrink_all(columns) if at else columns,
                _n_filled(batch),
                np.arange(len(batch)),
            )


def _n_filled(batch: pa.RecordBatch) -> Ints:
    counts = np.full(len(batch), 2)
    # The last column rules out most rows, so that few need to be looked at in full.
    rows = np.flatnonzero(are_blank(batch.columns[-1:])[0] | (batch.num_columns == 1))
    if len(rows):
        is_blank = are_blank(batch.take(rows).columns)
        counts[rows] = np.where(is_blank[1:].all(axis=0), ~is_blank[0], 2)
    return counts
