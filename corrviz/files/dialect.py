"""A text file's character set and separator."""

import codecs
import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO

import charset_normalizer

from corrviz.files.headers import Row
from corrviz.files.source import BLOCK, Source

_MARKS = ",;\t|"
_SNIFFED = 12_000  # characters; the sniffer's time grows quickly
_LONGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class Text:
    """A file's text from line `first_line` on."""

    source: Source
    charset: str
    separator: str = ","
    is_spaced: bool = False  # whether spaces come between a separator and an opening quote
    first_line: int = 1
    is_regular: bool = False  # whether each line is known to be one full row

    def open(self) -> IO[str]:
        charset = "utf_8_sig" if codecs.lookup(self.charset).name == "utf-8" else self.charset
        stream = io.TextIOWrapper(self.source.open(), charset, newline="")
        for _ in range(self.first_line - 1):
            stream.readline()
        return stream

    def plain_path(self) -> Path | None:
        """Return the path, if the rows are all of a UTF-8 file but for at most one line."""
        path, is_utf8 = self.source.content, codecs.lookup(self.charset).name == "utf-8"
        if not isinstance(path, Path) or self.source.is_gzip or not (is_utf8 and self.is_regular):
            return None
        # pandas skips lines by rules of its own, which differ after a bare CR or a spaced quote.
        with replace(self, first_line=1).open() as stream:
            is_simple = stream.readline().endswith("\n") and not self.is_spaced
        return path.absolute() if is_simple and self.first_line <= 2 else None

    def records(self, lines: Iterable[str]) -> Iterator[Row]:
        """Split lines into rows, with the cells as typed."""
        csv.field_size_limit(_LONGEST_CELL)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=self.is_spaced)
        line = self.first_line
        for cells in reader:
            yield Row(line, cells)
            line = self.first_line + reader.line_num


def find_charset(source: Source) -> str:
    """Name the character set from the first stretch of the file that is not plain ASCII."""
    with source.open() as stream:
        blocks = iter(lambda: stream.read(BLOCK) + stream.readline(BLOCK), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
    if sample.startswith(codecs.BOM_UTF16_LE) and len(sample) % 2:
        sample += b"\0"  # the second byte of the line end at which the block stops
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf
    )
    # The library ranks by likeness to prose, which a table lacks. Valid UTF-8 is no accident.
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None:
        raise source.error(
            "is not UTF-8, UTF-16 or Windows-1252 text. If it is a table, give its character "
            "set, as in charset='shift_jis', or save it as UTF-8."
        )
    return match.encoding


def find_dialect(text: Text, separator: str | None) -> Text:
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
        separator = _find_separator(sample[: 20 * _SNIFFED].replace("\0", ""))
    is_spaced = separator == " " or bool(
        re.search(f'{re.escape(separator)} +"[^{separator}\n]', sample)
    )
    return replace(text, separator=separator, is_spaced=is_spaced)


def _find_separator(sample: str) -> str:
    """Sniff among the marks that are on the most lines, or equally often on the most.

    Left a free choice, the sniffer can prefer the semicolons of cells such as ``red;blue``.
    """
    if re.fullmatch(r"[^,;\t|\n]+(\n-?\d++(,\d++)?)++\n*", sample) and "," in sample:
        return ";"  # one name above numbers with decimal commas
    lines = re.sub(r'(?<![^,;\t| \n])"(?:[^"]|"")*"', "", sample).split("\n")
    counts = {mark: Counter(line.count(mark) for line in lines if mark in line) for mark in _MARKS}
    spread = {mark: count.total() for mark, count in counts.items()}
    steady = {mark: max(count.values(), default=0) for mark, count in counts.items()}
    best = max(spread.values()), max(steady.values())
    marks = [mark for mark in _MARKS if spread[mark] == best[0] or steady[mark] == best[1]]
    if len(marks) == 1 or not best[0]:
        return marks[0]
    if len(marks) == 2 and marks[0] == "," and (spread[marks[1]], steady[marks[1]]) == best:
        return marks[1]  # commas belong in names and numbers; the other marks rarely do
    import clevercsv  # a fifth of a second, which most files never need

    dialect = clevercsv.Sniffer().sniff(sample, delimiters=marks)
    return dialect.delimiter if dialect and dialect.delimiter else marks[0]
