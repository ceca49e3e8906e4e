"""A text file of any size, read a stretch of rows at a time by the rules for a whole one."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from corrviz.bits import Mask
from corrviz.files import dialect
from corrviz.files.delimited import NoRowsError, Outline, Stretch, find_dialect, split_stretch
from corrviz.files.headers import Grid, Header
from corrviz.files.layout import deciding_rows
from corrviz.files.parts import Watcher
from corrviz.files.plain_numbers import spelt, to_frame
from corrviz.files.rows import QUOTED, Piece, without_padding
from corrviz.files.source import BLOCK, InputFile
from corrviz.files.trimming import doubt_short, trim

STRETCH_BYTES = 8 * 2**20
_WIDE, _MOST_STRETCHED = 100, 16  # a stretch grows with the columns, as each takes time in each
_LONGEST_ROW = 16 * 2**20  # bytes, past which a quote is taken to be open by mistake
_MOST_SHORT = 2000  # short lines that are remembered from each end of the file


class LargeText:
    """A text file's table, of which only a few rows are held at any time.

    Opening it reads the file through, to find the table in it and all that is not data.

    Attributes
    ----------
    grid
        As `read_table` would have it, but its `cells` have no rows.
    """

    def __init__(
        self,
        source: InputFile,
        *,
        separator: str | None,
        decimal: str | None,
        charset: str | None,
        header: Header,
        watch: Watcher,
    ) -> None:
        self.source, self._watch, self._width = source, watch, 1
        evidence = source.head(BLOCK) if charset else self._charset_evidence()
        self._charset = dialect.Charset(source, charset, evidence)
        start = self._start()
        self._separator, self._is_declared = find_dialect(source, start, separator)
        start = without_padding(start, self._separator)
        self._width = dialect.usual_width(dialect.first_lines(start), self._separator)
        doubts = self._charset.doubts(evidence.decode(self._charset.name, "ignore").encode())
        kept = None
        for stretch in self._stretches("Finding the table"):
            kept = stretch if kept is None else _joined(kept, stretch)
            kept = _taken(kept, deciding_rows(kept.as_rows(), header))
        assert kept is not None
        self.outline = Outline(source, kept, self._separator, self._charset.name, header, decimal)
        self.grid: Grid = self.outline.grid(pd.DataFrame(), doubts)
        self._short: list[int] = []
        self._n_short, self._is_checked = 0, False
        if self.outline.layout is None:
            self.grid.cells = pd.DataFrame({0: []})
        else:
            trim(self.grid, lambda: self._cells("Checking the rows"))
            if self.grid.cells.empty:
                raise NoRowsError(f"{source.name} has a header but no rows.")
            dropped = {*self.grid.repeats, *self.grid.left_out.index}
            short = [line for line in self._short if line not in dropped]
            n_short = self._n_short - len(self._short) + len(short)
            self.grid.doubts += doubt_short(short, n_short, self.outline.width)
            self.grid.cells = pd.DataFrame(columns=self.grid.cells.columns)

    def forget_sample(self) -> None:
        """Free the first rows, which a table of many parts needs of only one."""
        if self.outline.layout:
            self.outline.layout.sample.clear()

    def rows(self, stage: str) -> Iterator[pd.DataFrame]:
        """Yield the table's cells as typed, with their lines as the index."""
        return filter(len, map(self.grid.data_in, self._cells(stage)))

    def _cells(self, stage: str) -> Iterator[pd.DataFrame]:
        """Yield all rows below the header. The first time through, note what is odd in them."""
        outline, stray = self.outline, list[str]()
        for stretch in self._stretches(stage):
            if stretch.lines[0] >= outline.stop:
                break
            if not outline.is_data(stretch).any():
                continue
            if outline.layout is None:
                yield outline.baskets(stretch)
                continue
            stray = stray or outline.stray_quotes(stretch)
            columns, lines, short = outline.columns(stretch)
            if not self._is_checked:
                self._n_short += len(short)
                self._short += sorted(short)
                del self._short[_MOST_SHORT:-_MOST_SHORT]
            yield to_frame(columns, None, False).set_axis(lines).sort_index()
        if not self._is_checked:
            self.grid.doubts += stray
            self._is_checked = True

    def _charset_evidence(self) -> bytes:
        with self.source.unpacking() as (stream, done):
            stage = f"Finding the character set of {self.source.name}"
            return dialect.charset_evidence(stream, lambda: self._watch(stage, done()))

    def _blocks(self, stage: str) -> Iterator[bytes]:
        """Yield the text in UTF-8."""
        decoder, is_first = codecs.getincrementaldecoder(self._charset.name)(), True
        with self.source.unpacking() as (stream, done), self._charset.decoding():
            while block := stream.read(
                STRETCH_BYTES * min(1 + self._width // _WIDE, _MOST_STRETCHED)
            ):
                self._watch(f"{stage} in {self.source.name}", done())
                text = decoder.decode(block)
                yield (text.removeprefix("\ufeff") if is_first else text).encode()
                is_first = is_first and not text
            yield decoder.decode(b"", final=True).encode()

    def _start(self) -> bytes:
        """Return enough whole lines to tell the separator from."""
        text = b""
        for block in self._blocks("Finding the separator"):
            text += block
            if len(text) > BLOCK and len(text.splitlines()) > 50:
                break
        return text

    def _stretches(self, stage: str) -> Iterator[Stretch]:
        """Yield all rows of the file, at least once."""
        text, line = b"", 1
        for block in self._blocks(stage):
            text += block
            if end := _end_of_rows(text, self._separator):
                stretch, text = self._split(text[:end], line), text[end:]
                line += int(stretch.heights.sum())
                yield stretch
        if text or line == 1:
            yield self._split(text, line)

    def _split(self, text: bytes, line: int) -> Stretch:
        # Spaces before a quote count as padding after a line end, and Arrow drops a leading BOM.
        before = b"\n" * (line > 1)
        text = without_padding(before + text, self._separator)
        is_declared = self._is_declared and line == 1
        stretch = split_stretch(
            self.source, text, self._separator, self._width, is_declared, line - len(before)
        )
        return _taken(stretch, stretch.lines >= line)


def _end_of_rows(text: bytes, separator: str) -> int:
    """Return where the last whole row ends. A line end within quotes ends none."""
    end = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
    if b'"' not in text:
        return end
    mark = re.escape(separator)
    unquoted = r'(?! *+"(?:[^"]++|"")*+"? *+\Z)'  # or else its end is still to come
    cell = rf"(?:{QUOTED}| ++{QUOTED}(?= *+[{mark}\r\n])|{unquoted})[^{mark}\r\n]*+"
    rows = re.match(rf"(?:{cell}(?:{mark}{cell})*+(?:\r?\n|\r(?!\Z)))*+".encode(), text)
    assert rows
    return rows.end() or (end or len(text)) * (len(text) > _LONGEST_ROW)


def _joined(first: Stretch, second: Stretch) -> Stretch:
    later = [replace(piece, rows=piece.rows + len(first.lines)) for piece in second.pieces]
    arrays = (np.concatenate(pair) for pair in zip(first[1:], second[1:], strict=True))
    return Stretch(first.pieces + later, *arrays)


def _taken(stretch: Stretch, is_kept: Mask) -> Stretch:
    places, pieces = np.cumsum(is_kept) - 1, []
    for piece in stretch.pieces:
        if not (kept := is_kept[piece.rows]).any():
            continue
        columns, wanted = piece.columns, pa.array(kept)
        if not kept.all():
            columns = [spelt(cells.filter(wanted)) for cells in columns]
        pieces.append(Piece(columns, piece.n_filled[kept], places[piece.rows[kept]]))
    return Stretch(pieces, *(array[is_kept] for array in stretch[1:]))
