"""What calamine does not tell of a sheet in an .xlsx file, looked up in the sheet's XML."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO
from xml.etree import ElementTree

from corrviz.files.source import BLOCK, InputFile

_FILLED = re.compile(rb' r="([A-Z]+[0-9]+)"[^>]*(?<!/)>')
_CELL = re.compile(rb' r="([A-Z]+[0-9]+)"([^>]*)(?<!/)>(.*?)</(?:\w+:)?c>', re.DOTALL)
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_VALUE = re.compile(rb"<(?:\w+:)?v>([^<]+)")
_LARGE_AREA = 5_000_000  # cells; calamine sets aside memory for the empty ones too


@dataclass
class SheetFacts:
    """Cells are named as in Excel, such as ``B2``.

    Attributes
    ----------
    errors
        The text of each cell that holds an error, such as ``#N/A``.
    uncalculated
        The formulas whose results were never stored.
    stray
        The last cell, if the rectangle that reaches it is large and all but empty.
    """

    errors: dict[str, str] = field(default_factory=dict)
    uncalculated: list[str] = field(default_factory=list)
    stray: str | None = None


def inspect_sheet(source: InputFile, name: str) -> SheetFacts:
    """Return the facts of a sheet. There are none for a workbook in another format than .xlsx."""
    with source.open() as stream:
        if not zipfile.is_zipfile(stream):
            return SheetFacts()
        with zipfile.ZipFile(stream) as archive:
            parts = {part.replace("\\", "/").lower(): part for part in archive.namelist()}
            book = next((it for it in parts if posixpath.basename(it) == "workbook.xml"), None)
            if book is None:
                return SheetFacts()
            folder = posixpath.dirname(book)
            about = archive.read(parts[book])
            links = archive.read(parts[posixpath.join(folder, "_rels/workbook.xml.rels")])
            sheet = _attributes(about, "name", name)
            link = next(value for key, value in sheet.items() if key.endswith("}id"))
            target = posixpath.join(folder, _attributes(links, "Id", link)["Target"])
            with archive.open(parts[posixpath.normpath(target).lstrip("/").lower()]) as xml:
                return _inspect(xml, awaits_calculation=b'fullCalcOnLoad="1"' in about)


def position(cell: str) -> tuple[int, int]:
    """Return a cell's row and column, counted from 0.

    >>> position("AB3")
    (2, 27)
    """
    letters, column = cell.rstrip("0123456789"), 0
    for letter in letters:
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(cell[len(letters) :]) - 1, column - 1


def _attributes(xml: bytes, key: str, value: str) -> dict[str, str]:
    return next(it.attrib for it in ElementTree.fromstring(xml).iter() if it.get(key) == value)


def _inspect(xml: IO[bytes], awaits_calculation: bool) -> SheetFacts:
    facts, columns, n_filled, last = SheetFacts(), set(), 0, "A1"
    results: dict[str, bytes | None] = {}
    for block in _whole_rows(xml):
        if filled := _FILLED.findall(block):
            columns |= {cell.rstrip(b"0123456789") for cell in filled}
            n_filled, last = n_filled + len(filled), filled[-1].decode()
        if b't="e"' not in block and not _FORMULA.search(block):
            continue
        for cell, attributes, content in _CELL.findall(block):
            value = _VALUE.search(content)
            if value and b't="e"' in attributes:
                facts.errors[cell.decode()] = value[1].decode()
            elif _FORMULA.search(content) and (value or b't="str"' not in attributes):
                results[cell.decode()] = value and value[1]
    # A program that leaves the calculating to Excel stores either nothing or 0 for every formula.
    are_stand_ins = awaits_calculation and set(results.values()) == {b"0"}
    facts.uncalculated = [cell for cell, value in results.items() if are_stand_ins or not value]
    width = 1 + max((position(f"{column.decode()}1")[1] for column in columns), default=0)
    if (position(last)[0] + 1) * width > max(_LARGE_AREA, 200 * n_filled):
        facts.stray = last
    return facts


def _whole_rows(xml: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while block := xml.read(BLOCK + len(rest)):
        rows, end, rest = (rest + block).rpartition(b"row>")
        yield rows + end
