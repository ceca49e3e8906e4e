"""Say how a column of a new table differs from the one that was searched."""

import re
from collections import Counter
from itertools import compress

import numpy as np

from corrviz.cells import values
from corrviz.cells.items import holds_lists, holds_printed_lists
from corrviz.cells.text import MISSING_WORDS, Style, quote
from corrviz.encoding.read_column import Column
from corrviz.errors import Mention, Message
from corrviz.formula import ITEM_KINDS

_MORE_NEW_TAGS = 0.1  # a share of all tags, beyond what `coverage` leads one to expect
_FEWEST_EVENTS = 20  # rows, below which all may have one item by chance
_ALL_BLANK, _SOME_BLANK = " has nothing but blanks in ", " has a blank in "
_HAD_NONE, _UNLIKE = ", and had none when it was searched", "unlike the table that was searched"
_COUNT = re.compile(r"(?:(?<= has )|(?<= in ))(\d[\d,]*)(?:( rows?)\b|(?= missing cells))")
_EXAMPLES = re.compile(r"""(?:(?<= has )|(?<=before \())['"].*(?=\. Cells that|\)\.)""")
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
    elif column.kind == "tags":
        said += _of_tags(column)
    elif column.kind != "words" and column.flags is None:
        said += _of_reading(column)
    sampled = " If a sample was searched, it may have lacked them." * bool(reader.stored)
    is_matched = column.kind not in ITEM_KINDS and (reader.categories or reader.digests)
    if is_matched and (unseen := column.unseen).any():
        said.append(
            f" has {count_rows(unseen.sum())} in a category that was not seen before "
            f"({quote(values.categories(column.series[unseen]).keys)}). "
            f"Such rows match none of the known categories.{sampled}"
        )
    if blank.any() and (blank.all() or reader.blanks is False):
        before = _HAD_NONE if reader.blanks is False else ""
        said.append(
            f"{_ALL_BLANK if blank.all() else _SOME_BLANK}"
            f"{count_rows(blank.sum())}{before}. A blank is not above, below or equal to anything."
            f"{sampled * (not blank.all())}"
        )
    return [Message(f"Column {column.name!r}", sentence) for sentence in said]


class DoubtTotals:
    """The doubts about a table that comes in batches, each said once, with its count in all."""

    def __init__(self) -> None:
        self.n_rows, self._n_batches = 0, 0
        self._first: dict[str, list[str]] = {}
        self._counts, self._batches = Counter[str](), Counter[str]()

    def add(self, doubts: list[str], n_rows: int) -> None:
        """Take in the doubts about the next batch."""
        self.n_rows, self._n_batches = self.n_rows + n_rows, self._n_batches + 1
        alike: dict[str, list[str]] = {}
        for doubt in doubts:
            topic = _COUNT.sub("", _EXAMPLES.sub("", doubt.replace(_ALL_BLANK, _SOME_BLANK)), 1)
            alike.setdefault(topic, []).append(doubt)
            if counted := _COUNT.search(doubt):
                self._counts[topic] += int(counted[1].replace(",", ""))
        self._first |= {topic: it for topic, it in alike.items() if topic not in self._first}
        self._batches.update(alike.keys())

    def sentences(self) -> list[str]:
        """Return the doubts as they would be about all the rows at once."""
        said = []
        for topic, doubts in self._first.items():
            count = self._counts[topic]
            if self._n_batches == 1 or not count:
                said += doubts
            elif _SOME_BLANK not in topic or _HAD_NONE in topic or count == self.n_rows:
                said.append(_recounted(doubts[0], count, count == self.n_rows))
        return said

    def restyled_in_part(self) -> str | None:
        """Return a doubt that a column is spelt otherwise, if that held for only some batches."""
        some = (topic for topic, n in self._batches.items() if n < self._n_batches)
        return next((self._first[topic][0] for topic in some if _UNLIKE in topic), None)


def _recounted(doubt: str, count: int, is_all: bool) -> str:
    if isinstance(doubt, Message):
        return Message(
            *(_recounted(it, count, is_all) if isinstance(it, str) else it for it in doubt.parts)
        )
    doubt = doubt if is_all else doubt.replace(_ALL_BLANK, _SOME_BLANK)
    return _COUNT.sub(lambda it: count_rows(count) if it[2] else f"{count:,}", doubt, 1)


def count_rows(count: int | np.integer) -> str:
    """Return "1 row" or "2 rows"."""
    return f"{count:,} {'row' if count == 1 else 'rows'}"


def _of_reading(column: Column) -> list[str]:
    reading, searched = column.reading, column.reader.style
    said: list[str] = [Message(": ", reading.doubt)] if reading.doubt else []
    if reading.style is not None and searched not in (None, reading.style):
        differs = (
            f" was read with {_STYLES[reading.style]}, {_UNLIKE}. "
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


def _of_case(spelt: list[str], known: list[str], noun: str) -> list[str]:
    return [
        f" has {quote([text])}, which is taken for the {noun} {quote([meant])}."
        for text, meant in zip(spelt, known, strict=True)
        if text != meant and text.lower() == meant.lower()
    ][:3]


def _of_tags(column: Column) -> list[str]:
    tags, spelt, reader = column.items, column.spelt_tags.names, column.reader
    said = _of_case(spelt, column.recase(spelt), "tag")
    if not (reader.coverage and len(tags.codes)):
        return said
    is_known = reader.knows(tags.names)
    if is_known[tags.codes].mean() < reader.coverage - _MORE_NEW_TAGS:
        new = list(compress(tags.names, ~is_known))
        said.append(
            f" has {count_rows(tags.having(new).sum())} with a tag that was not seen before "
            f"({quote(new)})."
        )
    is_listed = holds_lists(column.series) or holds_printed_lists(column.cells)
    has_one_each = len(tags.rows) >= _FEWEST_EVENTS and (np.diff(tags.rows) > 0).all()
    if reader.several and has_one_each and not is_listed:
        said.append(
            " held several items a row when it was searched, but has one item in each row here. "
            "If each row is an event, gather the table first."
        )
    return said


def _of_categories(column: Column) -> list[str]:
    said = _of_case(column.cells.texts, column.recased.texts, "category")
    # With only numbers or yes/no beside it in the new file, such a word reads as missing.
    words = [str(key) for key in column.reader.categories if str(key).lower() in MISSING_WORDS]
    if words and column.blank.any() and values.kind_of(column.series) != "category":
        lost = (
            f" has {int(column.blank.sum()):,} missing cells, which do not match its category "
            f"{quote(words)}. If the file spells them so, read it with "
        )
        said.append(Message(lost, Mention("as_text", True), "."))
    return said
