"""How one column is read: decided once, on the table searched, and replayed on any other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Mask
from corrviz.cells import values
from corrviz.cells.items import Items, holds_lists, split_tags, split_words
from corrviz.cells.missing import without_codes
from corrviz.cells.numerals import parse_numbers
from corrviz.cells.text import Cells, Reading, Style, distinct, of_texts, quote
from corrviz.cells.values import to_point
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.formula import ITEM_KINDS, Condition, Kind, Value

_WANTED = {"number": "numbers", "date": "dates", "boolean": "yes or no"}


@dataclass(frozen=True)
class ColumnReader:
    """What was decided about a column's cells.

    Attributes
    ----------
    name, kind
        The column, and what its cells are read as.
    dayfirst, decimal
        The order of day and month, and the decimal mark. None where the cells did not show it.
    categories
        Every value seen, if the column is matched by category.
    blanks
        Whether some cells were missing. None where that is not known.
    any_case
        Whether a cell may stand for the one category that differs from it only in case.
    missing_codes
        Values that count as missing: floats for numbers, and otherwise text.
    lenient
        Whether cells that are not numbers count as missing, and not as an error.
    separator
        What stands between tags. None for cells that are lists.
    order
        The categories from lowest to highest, if they have an order.
    header
        The name as the file spelt it, if `corrviz.read_table` trimmed it.
    """

    name: str
    kind: Kind
    dayfirst: bool | None = None
    decimal: str | None = None
    categories: tuple[Value, ...] = ()
    blanks: bool | None = None
    any_case: bool = False
    missing_codes: tuple[Value, ...] = ()
    lenient: bool = False
    separator: str | None = None
    order: tuple[str, ...] = ()
    header: str | None = None

    @property
    def option(self) -> str:
        """The name of the field, and of `read_table`'s option, that holds the column's style."""
        return "dayfirst" if self.kind == "date" else "decimal"

    @property
    def style(self) -> Style | None:
        """`dayfirst` for dates, and otherwise `decimal`."""
        return getattr(self, self.option)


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

    @cached_property
    def cells(self) -> Cells:
        """The distinct cells."""
        return distinct(self.series)

    @cached_property
    def reading(self) -> Reading:
        """The cells of any kind but categories."""
        style = self.reader.style
        if values.has_own_type(self.series):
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
            raise CorrvizError(
                f"Column {self.name!r} should hold {_WANTED[self.kind]}, but has "
                f"{quote(reading.unread)}. Correct or empty those cells."
            )
        return reading if style is None else replace(reading, doubt="")

    @cached_property
    def blank(self) -> Mask:
        """Which rows are missing."""
        if self.flags is not None:
            return np.zeros(len(self.flags), bool)
        if self.kind == "tags" and holds_lists(self.series):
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
        """The tags or the words in the cells."""
        if self.kind == "words":
            return split_words(self.series)
        if self.reader.separator == "," and self.series.dtype.kind in "iuf":
            is_whole = not (values.read(self.series, "number").values % 1 > 0).any()
            if not is_whole or values.spelling_of(self.series).get("marked"):
                fault = f"Column {self.name!r} holds tags, but cells such as 1,2 were read as "
                remedy = Mention("as_text", True)
                raise CorrvizError(Message(fault, "one number. Read the file with ", remedy, "."))
        return split_tags(self.series, self.reader.separator)

    def holds(self, condition: Condition) -> Mask:
        """Return where the condition is true."""
        passed = condition.apply(self)
        return ~passed if condition.negated else passed

    def above(self, value: Value) -> Mask:
        """Return which rows are greater, or later."""
        return self.reading.values > to_point(value, self.kind)

    def at_most(self, value: Value) -> Mask:
        """Return which rows are no greater, or no later."""
        return self.reading.values <= to_point(value, self.kind)

    def at_least(self, value: Value) -> Mask:
        """Return which rows are no less, or no earlier."""
        return self.reading.values >= to_point(value, self.kind)

    def below(self, value: Value) -> Mask:
        """Return which rows are less, or earlier."""
        return self.reading.values < to_point(value, self.kind)

    def between(self, low: Value, high: Value) -> Mask:
        """Return which rows are above `low` and at most `high`."""
        return self.above(low) & self.at_most(high)

    def has(self, items: Sequence[Value]) -> Mask:
        """Return which rows hold any of these tags or words."""
        return self.items.having(str(it).lower() if self.kind == "words" else it for it in items)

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
        if not self.reader.any_case or self.cells.among(known).all():
            return self.cells
        alike: dict[str, str | None] = {}
        for key in map(str, known):
            alike[key.lower()] = None if key.lower() in alike else key
        return replace(self.cells, texts=[alike.get(t.lower()) or t for t in self.cells.texts])

    def _typed_among(self, wanted: Sequence[Value]) -> Mask:
        """Match cells that have lost their spelling: the number 7 is the category ``007``."""
        keys = of_texts(wanted)
        is_flag = self.cells.among(["True", "False"])
        as_flag = is_flag & np.isin(values.truths_of(self.cells), values.truths_of(keys))
        as_number = np.isin(self._numbers, parse_numbers(keys).values)
        is_exact = np.abs(self._numbers) < 2**53  # beyond, neighbouring codes share a float
        return as_flag | (as_number & is_exact)

    @cached_property
    def _respelt(self) -> Mask:
        return self.cells.typed & ~self.cells.among(self.reader.categories + self._named)

    @cached_property
    def _numbers(self) -> Floats:
        return parse_numbers(self.cells.head()).values
