"""How one column is read: decided once, on the table searched, and replayed on any other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Mask
from corrviz.cells import values
from corrviz.cells.numerals import parse_numbers
from corrviz.cells.text import MISSING_WORDS, Cells, Reading, Style, distinct, of_texts, quote
from corrviz.cells.values import to_point
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.formula import Condition, Kind, Value

_WANTED = {"number": "numbers", "date": "dates", "boolean": "yes or no"}
_STYLES: dict[Style, str] = {
    True: "the day first",
    False: "the month first",
    ".": "a decimal point",
    ",": "a decimal comma",
}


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
    """

    name: str
    kind: Kind
    dayfirst: bool | None = None
    decimal: str | None = None
    categories: tuple[Value, ...] = ()
    blanks: bool | None = None
    any_case: bool = False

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
        self.reader, self.series, self._named = reader, series, tuple(named)
        self.name, self.kind = reader.name, reader.kind
        self.flags = values.flags(series) if self.kind == "boolean" else None

    @classmethod
    def fit(cls, name: str, series: pd.Series, kind: Kind | None = None) -> "Column":
        """Return the column with a reader decided from its own cells; `kind` may be imposed."""
        cells, parsed = None, None
        if kind is None and not values.has_own_type(series):
            kind, parsed = values.infer(cells := distinct(series))
        column = cls(ColumnReader(name, kind or values.kind_of(series), any_case=True), series)
        if cells is not None:
            column.cells = cells
        if parsed is not None:
            column.reading = parsed
        if column.kind in ("number", "date"):
            column.reader = replace(column.reader, **{column.reader.option: column.reading.style})  # type: ignore[arg-type]
        column.reader = replace(column.reader, blanks=bool(column.blank.any()))
        return column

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
        else:
            reading = values.read_cells(self.cells, self.kind, style)
        if reading.unread and self.kind == "boolean":
            # The column may be a count that seldom passes 1, and then a 2 means yes.
            truths, nearer = values.truths_of(self.cells), np.clip(self._numbers, 0, 1).round()
            reading = self.cells.reading(np.where(np.isnan(truths), nearer, truths))
        if reading.unread:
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
        return self.cells.equal("") if self.kind == "category" else np.isnan(self.reading.values)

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
        found = self._recased.among(wanted)
        if self._respelt.any():
            found = found | (self._respelt & self._typed_among(wanted))
        return self.cells.rows(found)

    def doubts(self) -> list[str]:
        """Return a sentence for each way in which the cells differ from those searched."""
        reader, said = self.reader, list[str]()
        if self.kind != "category" and self.flags is None:
            said += self._reading_doubts()
        if reader.categories and (unseen := ~(self.among(reader.categories) | self.blank)).any():
            said.append(
                f" has {_rows(unseen)} in a category that was not seen before "
                f"({quote(values.categories(self.series[unseen]).keys)}). "
                "Such rows match none of the known categories."
            )
        if self.kind == "category":
            said += self._category_doubts()
        if self.blank.any() and (self.blank.all() or reader.blanks is False):
            before = ", and had none when it was searched" if reader.blanks is False else ""
            said.append(
                f" has {'nothing but blanks' if self.blank.all() else 'a blank'} in "
                f"{_rows(self.blank)}{before}. A blank is not above, below or equal to anything."
            )
        return [Message(f"Column {self.name!r}", sentence) for sentence in said]

    def _reading_doubts(self) -> list[str]:
        found, searched = self.reading.style, self.reader.style
        said: list[str] = [Message(": ", self.reading.doubt)] if self.reading.doubt else []
        if found is not None and searched not in (None, found):
            said.append(
                Message(
                    f" was read with {_STYLES[found]}, unlike the table that was "
                    "searched. If that is wrong, correct the cells or read the file with ",
                    Mention(self.reader.option, searched),
                    ".",
                )
            )
        if self.kind == "boolean":
            numbers = values.read(self.series, "number").values
            if (other := np.abs(numbers - self.reading.values) > 0).any():
                said.append(
                    f" held only 0 and 1 when it was searched, but has other numbers in "
                    f"{_rows(other)} here. Each counts as the nearer of the two."
                )
        return said

    def _category_doubts(self) -> list[str]:
        said = [
            f" has {quote([text])}, which is taken for the category {quote([known])}."
            for text, known in zip(self.cells.texts, self._recased.texts, strict=True)
            if text != known
        ][:3]
        # With only numbers or yes/no beside it in the new file, such a word reads as missing.
        words = [str(key) for key in self.reader.categories if str(key).lower() in MISSING_WORDS]
        if words and self.blank.any() and values.kind_of(self.series) != "category":
            lost = (
                f" has {int(self.blank.sum()):,} missing cells, which do not match its category "
                f"{quote(words)}. If the file spells them so, read it with "
            )
            said.append(Message(lost, Mention("as_text", True), "."))
        return said

    def _restyled(self, reading: Reading) -> Reading:
        """Add the style in which `read_table` parsed the column, and undo a wrong guess of it."""
        record = self.series.attrs.get("corrviz", {}).get("spellings", {}).get(self.series.name, {})
        style, searched = record.get(self.reader.option), self.reader.style
        if style is not None and searched not in (None, style) and "guessed" in record:
            guessed, other = record["guessed"]
            at = pd.Index(guessed).get_indexer(reading.values)
            if np.isnan(reading.values[at < 0]).all():  # or else the cells have since been changed
                return Reading(np.append(other, np.nan)[at], style=searched)
        return replace(reading, style=style)

    @cached_property
    def _recased(self) -> Cells:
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


def _rows(which: Mask) -> str:
    count = int(which.sum())
    return f"{count:,} row{'s' * (count > 1)}"
