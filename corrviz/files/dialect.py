"""A text file's character set and separator."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

import chardet

from corrviz.cells.text import quote
from corrviz.errors import Mention, Message
from corrviz.files.rows import QUOTED
from corrviz.files.source import BLOCK, InputFile

_CHARSETS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
# A tie goes to the earlier mark: commas are common inside names and numbers, and tabs are not.
_MARKS = "\t;|,"
_SAMPLE_BYTES = 12_000
_SAMPLE_LINES = 10  # at least, however long they are


class Charset:
    """A file's character set: the one `given`, or else the one that its bytes `data` are in."""

    def __init__(self, source: InputFile, given: str | None, data: bytes) -> None:
        self._source, self._is_guess = source, not given
        self._fault = f"is not {given} text throughout. Save it as UTF-8, or give "
        self.name = given or self._detect(data)

    def _detect(self, data: bytes) -> str:
        found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_CHARSETS)
        self._fault = (
            f"is not a table that corrviz reads, but {found['mime_type']}. Unpack it, or save it "
            "as CSV, Excel or Parquet. If it is text after all, give "
        )
        # chardet takes text with a few control characters, such as colour codes, for binary data.
        is_utf_8 = found["mime_type"] == "application/octet-stream" or found["encoding"] == "ascii"
        if not (name := "utf_8" if is_utf_8 else found["encoding"]):
            raise self._source.error(self._fault, Mention("charset"), ".")
        return codecs.lookup(name).name.replace("-", "_").removesuffix("_sig")

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """Turn a failure to decode into an error that names the file."""
        try:
            yield
        except UnicodeError:
            raise self._source.error(self._fault, Mention("charset"), ".") from None

    def doubts(self, text: bytes) -> list[str]:
        """Nearly any bytes are valid Windows-1252, so only the user can tell if it is right."""
        if self.name != "cp1252" or not self._is_guess:
            return []
        found = re.search(rb"[\x80-\xff]", text)
        start = text.rfind(b"\n", 0, found.start()) + 1 if found else 0
        words = re.findall(r"[^\0-/:-@|]+", text[start : start + BLOCK].decode(errors="ignore"))
        words = [word for word in dict.fromkeys(words) if not word.isascii()]
        said = (
            "The file is not UTF-8 and was read as Windows-1252 (cp1252), which gives "
            f"{quote(words[:3])}. If that is garbled, give the right character set, such as "
        )
        return [Message(said, Mention("charset", "cp1250"), ".")]


def charset_evidence(stream: IO[bytes], tick: Callable[[], object] = bool) -> bytes:
    """Return a file's start, its first lines beyond ASCII, and its first beyond UTF-8."""
    found: list[bytes] = []
    while block := stream.read(BLOCK):
        tick()
        if not found and b"\0" in block:  # UTF-16, or no text
            return block
        block += stream.readline(16 * BLOCK)  # so that no character is cut in two
        try:
            is_ascii = len(block.decode()) == len(block)
        except UnicodeDecodeError:
            return b"".join([*found, block])
        if not found or (len(found) == 1 and not is_ascii):
            found.append(block)
    return b"".join(found)


def decode(source: InputFile, given: str | None) -> tuple[bytes, Charset]:
    """Return the file's text in UTF-8, and its own character set."""
    data = source.head(-1)
    charset = Charset(source, given, b"" if given else charset_evidence(io.BytesIO(data)))
    if charset.name == "utf_8" and data.isascii():
        return data, charset
    with charset.decoding():
        return data.decode(charset.name).encode().removeprefix(codecs.BOM_UTF8), charset


def first_lines(text: bytes) -> str:
    """Return the start of the text, in whole lines."""
    lines = re.match(rb"(?s).{0,%d}[^\r\n]*" % _SAMPLE_BYTES, text)
    enough = re.match(rb"([^\r\n]*+[\r\n]*+){%d}" % _SAMPLE_LINES, text)
    assert lines and enough
    sample = re.sub(r"\r\n?", "\n", max(lines[0], enough[0]).decode())
    return sample.rstrip("\n") + "\n"


def find_separator(sample: str) -> str:
    """Return the mark that cuts the most lines into equally many cells.

    The header counts as a line, which tells a separator from the marks in cells like ``red;blue``.
    `csv.Sniffer` fails on short files with a title, and CleverCSV takes such cells for columns.

    >>> find_separator("Sales, May\\nlikes|size\\nred;blue|1,5\\nred;pink|2,5\\n")
    '|'
    """
    if re.fullmatch(r"[^,;\t|\n]+(\n-?\d++(,\d++)?)++\n*", sample) and "," in sample:
        return ";"  # one name above numbers with decimal commas
    if (
        re.fullmatch(r"[\d \n]+", sample)
        and len(set(map(len, map(str.split, sample.splitlines())))) > 2
    ):
        return " "  # baskets of numbered items
    lines = _unquoted(sample)
    counts = {mark: Counter(line.count(mark) for line in lines if mark in line) for mark in _MARKS}
    steady = {mark: max(counts[mark].values()) for mark in _MARKS if counts[mark]}
    best = max(steady, key=steady.__getitem__, default=",")
    # Spaces are in most text, so they must cut nearly every line as they cut the first.
    widths = [len(line.split()) for line in lines if line.strip() and not line.startswith("#")]
    n_spaced = widths.count(widths[0]) if widths and widths[0] > 2 else 0
    is_spaced = n_spaced > max(0.8 * len(widths), 2 * steady.get(best, 0))
    return " " if is_spaced else best


def usual_width(sample: str, separator: str) -> int:
    """Return how many cells most lines have."""
    counts = Counter(line.count(separator) for line in _unquoted(sample) if line)
    return 1 + max(counts, key=counts.__getitem__, default=0)


def _unquoted(sample: str) -> list[str]:
    return re.sub(rf"(?<![^,;\t| \n]){QUOTED}", "x", sample).split("\n")
