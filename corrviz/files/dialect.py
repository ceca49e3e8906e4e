"""A text file's character set and separator, and how its lines split into cells."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import chardet

from corrviz.errors import Mention
from corrviz.files.headers import Row
from corrviz.files.source import BLOCK, InputFile

_CHARSETS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
# A tie goes to the earlier mark: commas are common inside names and numbers, and tabs are not.
_MARKS = "\t;|,"
_QUOTED = r'(?:[^"]++|"")*+'  # what stands between a cell's quotes


def find_charset(source: InputFile) -> str:
    """Name the character set, from the first block of the file that is not plain ASCII."""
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
    return codecs.lookup(found).name.replace("-", "_").removesuffix("_sig")


def find_separator(sample: str) -> str:
    """Return the mark that cuts the most lines into equally many cells.

    The header counts as a line, which tells a separator from the marks in cells like ``red;blue``.
    `csv.Sniffer` fails on short files with a title, and CleverCSV takes such cells for columns.

    >>> find_separator("Sales, May\\nlikes|size\\nred;blue|1,5\\nred;pink|2,5\\n")
    '|'
    """
    if re.fullmatch(r"[^,;\t|\n]+(\n-?\d++(,\d++)?)++\n*", sample) and "," in sample:
        return ";"  # one name above numbers with decimal commas
    lines = re.sub(rf'(?<![^,;\t| \n])"{_QUOTED}"', "", sample).split("\n")
    counts = {mark: Counter(line.count(mark) for line in lines if mark in line) for mark in _MARKS}
    marks = [mark for mark in _MARKS if counts[mark]]
    return max(marks, key=lambda mark: max(counts[mark].values()), default=",")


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
        if '"' not in line and separator != " ":
            yield Row(number, line.rstrip("\r\n").split(separator))
            continue
        n_lines = 1
        while True:
            cells = cell.findall(separator + line.rstrip("\r\n"))
            opened, _, closed, _ = cells[-1]
            if closed or not opened:
                break
            more = _up_to_closing_quote(source, numbered, number)
            line, n_lines = line + "".join(more), n_lines + len(more)
        typed = [quoted.replace('""', '"') + rest for _, quoted, _, rest in cells]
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
