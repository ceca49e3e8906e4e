"""Say how a column of a new table differs from the one that was searched."""

import numpy as np
import pandas as pd

from corrviz.cells import values
from corrviz.cells.numerals import parse_numbers
from corrviz.cells.text import MISSING_WORDS, Style, of_texts, quote
from corrviz.encoding.reader import Column
from corrviz.errors import Mention, Message
from corrviz.formula import ITEM_KINDS

_STYLES: dict[Style, str] = {
    True: "the day first",
    False: "the month first",
    ".": "a decimal point",
    ",": "a decimal comma",
}


def doubts_of(column: Column) -> list[str]:
    """Return a sentence for each way in which the cells differ from those searched."""
    reader, blank, said = column.reader, column.blank, list[str]()
    if column.kind == "category":
        said += _of_categories(column)
    elif column.kind not in ITEM_KINDS and column.flags is None:
        said += _of_reading(column)
    if reader.categories and (unseen := ~(column.among(reader.categories) | blank)).any():
        said.append(
            f" has {count_rows(unseen.sum())} in a category that was not seen before "
            f"({quote(values.categories(column.series[unseen]).keys)}). "
            "Such rows match none of the known categories."
        )
    if blank.any() and (blank.all() or reader.blanks is False):
        before = ", and had none when it was searched" if reader.blanks is False else ""
        said.append(
            f" has {'nothing but blanks' if blank.all() else 'a blank'} in "
            f"{count_rows(blank.sum())}{before}. A blank is not above, below or equal to anything."
        )
    return [Message(f"Column {column.name!r}", sentence) for sentence in said]


def count_rows(count: int | np.integer) -> str:
    """Return "1 row" or "2 rows"."""
    return f"{count:,} {'row' if count == 1 else 'rows'}"


def _of_reading(column: Column) -> list[str]:
    reading, searched = column.reading, column.reader.style
    said: list[str] = [Message(": ", reading.doubt)] if reading.doubt else []
    if reading.style is not None and searched not in (None, reading.style):
        differs = (
            f" was read with {_STYLES[reading.style]}, unlike the table that was searched. "
            "If that is wrong, correct the cells or read the file with "
        )
        said.append(Message(differs, Mention(column.reader.option, searched), "."))
    if reading.unread:
        said.append(f" has {quote(reading.unread)}. Cells that are not numbers count as missing.")
    if column.kind == "boolean":
        numbers = values.read(column.series, "number").values
        if (other := np.abs(numbers - reading.values) > 0).any():
            said.append(
                " held only 0 and 1 when it was searched, but has other numbers in "
                f"{count_rows(other.sum())} here. Each counts as the nearer of the two."
            )
    return said


def _of_categories(column: Column) -> list[str]:
    said = [
        f" has {quote([text])}, which is taken for the category {quote([known])}."
        for text, known in zip(column.cells.texts, column.recased.texts, strict=True)
        if text != known
    ][:3]
    if alike := _alike_as_numbers(column):
        merged = (
            f" was read as numbers, which cannot tell {quote(alike)} apart. Read the file with "
        )
        said.append(Message(merged, Mention("as_text", True), "."))
    # With only numbers or yes/no beside it in the new file, such a word reads as missing.
    words = [str(key) for key in column.reader.categories if str(key).lower() in MISSING_WORDS]
    if words and column.blank.any() and values.kind_of(column.series) != "category":
        lost = (
            f" has {int(column.blank.sum()):,} missing cells, which do not match its category "
            f"{quote(words)}. If the file spells them so, read it with "
        )
        said.append(Message(lost, Mention("as_text", True), "."))
    return said


def _alike_as_numbers(column: Column) -> list[str]:
    """Return known categories, such as 1.1 and 1.10, that are all one number in this column."""
    if column.series.dtype.kind != "f":  # whole numbers are not made of cells such as 007
        return []
    known = of_texts(column.reader.categories)
    numbers = pd.Series(parse_numbers(known).values)
    is_shared = numbers.duplicated(keep=False) & numbers.isin(column.series.dropna())
    return known.series[is_shared].tolist()
