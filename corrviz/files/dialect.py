"""A text file's character set and separator, and how its lines split into cells."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import chardet

from corrviz.cells.text import quote
from corrviz.errors import Mention, Message
from corrviz.files.headers import Row
from corrviz.files.source import BLOCK, InputFile

_CHARSETS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
# A tie goes to the earlier mark: commas are common inside names and numbers, and tabs are not.
_MARKS = "\t;|,"
_QUOTED = r'(?:[^"]++|"")*+'  # what stands between a cell's quotes


def find_charset(source: InputFile) -> tuple[str, list[str]]:
    """Name the character set, from the first block that is not plain ASCII, with any doubt."""
    with source.open() as stream:
        blocks = iter(lambda: stream.read(BLOCK) + stream.readline(BLOCK), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
    found = chardet.detect(sample, max_bytes=2 * BLOCK, include_encodings=_CHARSETS)["encoding"]
    if found is None:
        raise source.error(
            "is not UTF-8, UTF-16 or Windows-1252 text. If it is a table, give ",
            Mention("charset"),
            ", or save it as UTF-8.",
        )
    charset = codecs.lookup(found).name.replace("-", "_").removesuffix("_sig")
    if charset != "cp1252":
        return charset, []
    # Nearly any bytes are valid Windows-1252, so only the user can tell whether it is right.
    words = re.findall(r"[^\0-/:-@|]+", sample.decode(charset, "replace"))
    words = [word for word in dict.fromkeys(words) if not word.isascii()]
    said = (
        "The file is not UTF-8 and was read as Windows-1252 (cp1252), which gives "
        f"{quote(words[:3])}. If that is garbled, give the right character "
        "set, such as "
    )
    return charset, [Message(said, Mention("charset", "cp1250"), ".")]


def find_separator(sample: str) -> str:
    """Return the mark that cuts the most lines into equally many cells.

    The header counts as a line, which tells a separator from the marks in cells like ``red;blue``.
    `csv.Sniffer` fails on short files with a title, and CleverCSV takes such cells for columns.

    >>> find_separator("Sales, May\\nlikes|size\\nred;blue|1,5\\nred;pink|2,5\\n")
    '|'
    """
    if re.fullmatch(r"[^,;\t|\n]+(\n-?\d++(,\d++)?)++\n*", sample) and "," in sample:
        return ";"  # one name above numbers with decimal commas
    lines = re.sub(rf'(?<![^,;\t| \n])"{_QUOTED}"', "x", sample).split("\n")
    counts = {mark: Counter(line.count(mark) for line in lines if mark in line) for mark in _MARKS}
    steady = {mark: max(counts[mark].values()) for mark in _MARKS if counts[mark]}
    best = max(steady, key=steady.__getitem__, default=",")
    # Spaces are in most text, so they must cut nearly every line as they cut the first.
    widths = [len(line.split()) for line in lines if line.strip() and not line.startswith("#")]
    n_spaced = widths.count(widths[0]) if widths and widths[0] > 2 else 0
    is_spaced = n_spaced > max(0.8 * len(widths), 2 * steady.get(best, 0))
    return " " if is_spaced else best


def split_rows(
    source: InputFile, lines: Iterable[str], separator: str, first_line: int
) -> Iterator[Row]:
    """Split lines into rows, with the cells as typed. Spaces may come before an opening quote.

    The `csv` module is not used: its limit on a cell's length can only be raised process-wide.
    """
    mark = re.escape(separator)
    gap = " +" if separator == " " else mark  # spaces that align columns count as one
    opening = rf'(?:"| +(?!"{_QUOTED}" *[^{mark} ])")'
    cell = re.compile(rf'{gap}(?:({opening})({_QUOTED})("?))?([^{mark}]*)')
    numbered = enumerate(lines, first_line)
    for number, line in numbered:
        if '"' not in line:
            cells = line.rstrip("\r\n").split(separator)
            yield Row(number, list(filter(None, cells)) or [""] if separator == " " else cells)
            continue
        n_lines = 1
        while True:
            found = cell.findall(separator + line.rstrip("\r\n"))
            opened, _, closed, _ = found[-1]
            if closed or not opened:
                break
            more = _up_to_closing_quote(source, numbered, number)
            line, n_lines = line + "".join(more), n_lines + len(more)
        typed = [quoted.replace('""', '"') + rest for _, quoted, _, rest in found]
        yield Row(number, typed, n_lines)


def _up_to_closing_quote(
    source: InputFile, lines: Iterator[tuple[int, str]], start: int
) -> list[str]:
    taken = []
    for _, line in lines:
        taken.append(line)
        if '"' in line.replace('""', ""):
            return taken
    raise source.error(
        f'has a quote on line {start} that is never closed. Remove the stray " or close it.'
    )
