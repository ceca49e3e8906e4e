"""One table's column, read as its reader says, and the rows on which each condition holds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, Mask
from corrviz.cells import values
from corrviz.cells.clock import read_clock
from corrviz.cells.items import (
    OTHER_SEPARATORS,
    Items,
    as_word,
    holds_lists,
    holds_printed_lists,
    split_tags,
    split_words,
)
from corrviz.cells.missing import without_codes
from corrviz.cells.numerals import parse_numbers
from corrviz.cells.text import Cells, Reading, distinct, of_texts, quote
from corrviz.cells.values import to_point
from corrviz.encoding.reader import ColumnReader
from corrviz.errors import AmbiguityError, CorrvizError, Mention, Message
from corrviz.formula import ITEM_KINDS, Condition, Value
from corrviz.formula.conditions import SIGNS

HOLDS = {"number": "numbers", "date": "dates", "boolean": "yes or no", "category": "categories"}
_NO_FRACTION = re.compile(r"^(-?\d+)\.0$|^([-\d]{10}) 00:00:00$")
_LEAST_KNOWN, _LEAST_KNOWN_UNSPLIT = 0.25, 0.8  # shares of the known tags that are expected
_FEWEST_EXPECTED = 10  # known tags, below which a table may lack them all by chance


class Column:
    """One table's column, read by a reader. It answers the `Comparisons` that conditions make.

    The cells are parsed at most once, however many conditions ask. The values that they
    name, if given as `named`, count as categories like the reader's own.
    """

    def __init__(
        self, reader: ColumnReader, series: pd.Series, named: Iterable[Value] = ()
    ) -> None:
        self.series = series = without_codes(series, reader.missing_codes)
        self.reader, self._named = reader, tuple(named)
        self.name, self.kind = reader.name, reader.kind
        self.flags = values.flags(series) if self.kind == "boolean" else None

    def with_reader(self, reader: ColumnReader) -> "Column":
        """Return the column under a completed reader, without listing its cells again."""
        column = Column(reader, self.series)
        if "cells" in vars(self):
            column.cells = self.cells
        return column

    @cached_property
    def cells(self) -> Cells:
        """The distinct cells."""
        return distinct(self.series)

    @cached_property
    def reading(self) -> Reading:
        """The cells of any kind but categories."""
        style = self.reader.style
        if self.reader.clock:
            reading = read_clock(self.series, self.reader.clock)
        elif values.has_own_type(self.series):
            reading = self._restyled(values.read(self.series, self.kind))
        elif self.reader.lenient and style:  # a stray 1,5 must not change the mark of the others
            reading = parse_numbers(self.cells, str(style))
        else:
            reading = values.read_cells(self.cells, self.kind, style)
        if reading.unread and self.kind == "boolean":
            # The column may be a count that seldom passes 1, and then a 2 means yes.
            truths, nearer = values.truths_of(self.cells), np.clip(self._numbers, 0, 1).round()
            reading = self.cells.reading(np.where(np.isnan(truths), nearer, truths))
        if reading.unread and not self.reader.lenient:
            wanted = "durations such as 1:04:35" if self.reader.clock else HOLDS[self.kind]
            raise CorrvizError(
                f"Column {self.name!r} should hold {wanted}, but has "
                f"{quote(reading.unread)}. Correct or empty those cells."
            )
        # Only a fitted reader knows of blanks. At fit, the doubt is shown beside the findings.
        is_guess = reading.doubt or "guessed" in values.spelling_of(self.series)
        if is_guess and self.kind == "date" and style is None and self.reader.blanks is not None:
            raise AmbiguityError(
                f"Does column {self.name!r} have the day or the month first? Neither it nor the "
                "table that was searched shows which, so say it when you read the file.",
                {
                    f"the {unit} first": Mention("dayfirst", unit == "day")
                    for unit in ("day", "month")
                },
            )
        return reading if style is None else replace(reading, doubt="")

    @cached_property
    def blank(self) -> Mask:
        """Which rows are missing."""
        if self.flags is not None:
            return np.zeros(len(self.flags), bool)
        if self.kind == "tags" and (holds_lists(self.series) or holds_printed_lists(self.cells)):
            return np.bincount(self.items.rows, minlength=len(self.series)) == 0
        if self.kind in ("category", *ITEM_KINDS):
            return self.cells.equal("")
        return np.isnan(self.reading.values)

    @cached_property
    def points(self) -> Floats:
        """The cells on an ordered scale, with NaN for missing. Ordered categories count from 0."""
        if self.kind != "category":
            return self.reading.values
        ranks = {category: rank for rank, category in enumerate(self.reader.order)}
        return self.cells.reading(np.array([ranks.get(t, np.nan) for t in self.cells.texts])).values

    @cached_property
    def items(self) -> Items:
        """The words in the cells, or the tags, spelt as those that they stand for."""
        if self.kind == "words":
            return split_words(self.series, self.cells)
        tags = self.spelt_tags.renamed(self.recase(self.spelt_tags.names))
        expected = len(tags.codes) * (self.reader.coverage or 0)
        if expected >= _FEWEST_EXPECTED:
            is_known = self.reader.knows(tags.names)
            # If no cell was split, the unknown tags are likely several with a separator untried.
            least = _LEAST_KNOWN if (np.diff(tags.rows) == 0).any() else _LEAST_KNOWN_UNSPLIT
            if is_known[tags.codes].sum() < least * expected:
                raise CorrvizError(
                    f"Too few of the tags in column {self.name!r} were seen in the search: it has "
                    f"{quote(list(compress(tags.names, ~is_known)))}. Spell them as they were "
                    f"spelt then, with {self.reader.separator or ';'!r} between them."
                )
        return tags

    @cached_property
    def spelt_tags(self) -> Items:
        """The tags as the cells spell them.

        Text without the searched separator is split where that gives the most rows of known tags.
        """
        if holds_lists(self.series):
            return split_tags(self.series, None)
        if self.reader.separator == "," and self.series.dtype.kind in "iuf":
            is_whole = not (values.read(self.series, "number").values % 1 > 0).any()
            if not is_whole or values.spelling_of(self.series).get("marked"):
                fault = f"Column {self.name!r} holds tags, but cells such as 1,2 were read as "
                remedy = Mention("as_text", True)
                raise CorrvizError(Message(fault, "one number. Read the file with ", remedy, "."))
        own, texts = self.reader.separator, self.cells.texts
        marks = [own]
        if self.reader.coverage is not None and not (own and any(own in it for it in texts)):
            marks += [mark for mark in OTHER_SEPARATORS if any(mark in it for it in texts)]
        splits = [split_tags(self.series, mark, self.cells) for mark in marks]
        best = int(np.argmin(list(map(self._count_rows_with_new_tags, splits)))) if marks[1:] else 0
        if best and (broken := [str(it) for it in self._named if str(marks[best]) in str(it)]):
            raise CorrvizError(
                f"Column {self.name!r} has {marks[best]!r} between its tags, but that is also part "
                f"of the tag {quote(broken, 1)}. Put {own or ';'!r} between them."
            )
        return splits[best]

    def _count_rows_with_new_tags(self, tags: Items) -> int:
        is_known = self.reader.knows(self.recase(tags.names))
        return len(np.unique(tags.rows[~is_known[tags.codes]]))

    def holds(self, condition: Condition) -> Mask:
        """Return where the condition is true."""
        passed = condition.apply(self)
        return ~passed if condition.negated else passed

    def compare(self, sign: str, value: Value) -> Mask:
        """Return which rows stand in this relation to a number or a date."""
        return SIGNS[sign](self.reading.values, to_point(value, self.kind))

    def between(self, low: Value, high: Value) -> Mask:
        """Return which rows are above `low` and at most `high`."""
        return self.compare(">", low) & self.compare("<=", high)

    def outside(self, low: Value, high: Value) -> Mask:
        """Return which rows are at most `low`, or above `high`."""
        return self.compare("<=", low) | self.compare(">", high)

    def has(self, items: Sequence[Value]) -> Mask:
        """Return which rows hold any of these tags or words."""
        if self.kind == "words":
            return self.items.having(as_word(str(item)) for item in items)
        return self.items.having(self.members(items))

    def members(self, items: Sequence[Value]) -> list[str]:
        """Return the tags that some tags, families or groups stand for."""
        whole, prefixes = self.reader.expand(items)
        return [*whole, *(tag for prefix in prefixes for tag in self.items.starting(prefix))]

    def missing(self) -> Mask:
        """Return `blank`."""
        return self.blank

    def among(self, wanted: Sequence[Value], /) -> Mask:
        """Return which rows hold one of these values."""
        if self.flags is not None and len(wanted) == 1:
            return self.flags if wanted[0] else ~self.flags
        if self.kind != "category":
            points, read = [to_point(value, self.kind) for value in wanted], self.reading.values
            return read == points[0] if len(points) == 1 else np.isin(read, points)
        self._refuse_merged()
        found = self.recased.among(wanted)
        if self._respelt.any():
            found = found | (self._respelt & self._typed_among(wanted))
        return self.cells.rows(found)

    def _restyled(self, reading: Reading) -> Reading:
        """Add the style in which `read_table` parsed the column, and undo a wrong guess of it."""
        record = values.spelling_of(self.series)
        style, searched = record.get(self.reader.option), self.reader.style
        if style is not None and searched not in (None, style) and "guessed" in record:
            guessed, other = record["guessed"]
            at = pd.Index(guessed).get_indexer(reading.values)
            if np.isnan(reading.values[at < 0]).all():  # or else the cells have since been changed
                return Reading(np.append(other, np.nan)[at], style=searched)
        return replace(reading, style=style)

    @cached_property
    def recased(self) -> Cells:
        """The cells, spelt as the categories that they stand for."""
        known = {*self.reader.categories, *self._named}
        texts = [  # a number or a date that was saved as text: 1.0 is the category 1
            short if it not in known and (short := _NO_FRACTION.sub(r"\1\2", it)) in known else it
            for it in self.recase(self.cells.texts)
        ]
        return self.cells if texts == self.cells.texts else replace(self.cells, texts=texts)

    def recase(self, texts: list[str]) -> list[str]:
        """Replace each text by the one known category that differs from it only in case."""
        known = {*self.reader.categories, *self._named}
        if not self.reader.any_case or known.issuperset(texts):
            return texts
        alike: dict[str, str | None] = {}
        for key in map(str, known):
            alike[key.lower()] = None if key.lower() in alike else key
        return [alike.get(text.lower()) or text for text in texts]

    @cached_property
    def unseen(self) -> Mask:
        """Which rows hold a category that was not in the table searched."""
        if self.kind == "category":
            is_known = self.cells.rows(self.reader.knows(self.recased.texts))
        else:
            codes, points = pd.factorize(self.points)
            found = [values.to_value(point, self.kind) for point in points]
            is_known = np.append(self.reader.knows(found), True)[codes]
        return ~(is_known | self.among(self.reader.categories) | self.blank)

    def codes(self, categories: Sequence[Value]) -> Ints:
        """Return each row's position among these categories, or -1."""
        if self.kind != "category":
            points = pd.Index([to_point(it, self.kind) for it in categories], dtype=float)
            return points.get_indexer(self.points).astype(np.int64)
        found = pd.Index(categories, dtype=object).get_indexer(self.cells.texts)
        return np.append(found, -1).astype(np.int64)[self.cells.codes]

    def _refuse_merged(self) -> None:
        """Refuse a float that could be either of two categories, such as 1.1 and 1.10."""
        if self.series.dtype.kind != "f" or not self._named:
            return
        known = of_texts(self.reader.categories)
        numbers = pd.Series(values.number_of_each(known.texts))
        is_shared = numbers.duplicated(keep=False) & numbers.isin(self._numbers) & numbers.notna()
        if (is_shared & known.among(self._named)).any():
            alike = quote(known.series[is_shared].tolist())
            fault = f"Column {self.name!r} was read as numbers, which cannot tell {alike} apart. "
            raise CorrvizError(Message(fault, "Read the file with ", Mention("as_text", True), "."))

    def _typed_among(self, wanted: Sequence[Value]) -> Mask:
        """Match cells that have lost their spelling: the number 7 is the category ``007``."""
        keys = of_texts(wanted)
        is_flag = self.cells.among(["True", "False"])
        as_flag = is_flag & np.isin(values.truths_of(self.cells), values.truths_of(keys))
        as_number = np.isin(self._numbers, values.number_of_each(wanted))
        is_exact = np.abs(self._numbers) < 2**53  # beyond, neighbouring codes share a float
        return as_flag | (as_number & is_exact)

    @cached_property
    def _respelt(self) -> Mask:
        return self.cells.typed & ~self.cells.among(self.reader.categories + self._named)

    @cached_property
    def _numbers(self) -> Floats:
        return parse_numbers(self.cells.head(), any_unit=True).values
