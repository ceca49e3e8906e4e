"""How one column is read: decided once, on the table searched, and replayed on any other."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, Mask
from corrviz.cells import values
from corrviz.cells.clock import read_clock
from corrviz.cells.gathering import Gathering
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
from corrviz.cells.text import Cells, Reading, Style, distinct, of_texts, quote
from corrviz.cells.values import to_point
from corrviz.encoding.digests import among_digests, digests_of, normal_form
from corrviz.errors import AmbiguityError, CorrvizError, Mention, Message
from corrviz.formula import ITEM_KINDS, Condition, Kind, Value
from corrviz.formula.conditions import SIGNS

HOLDS = {"number": "numbers", "date": "dates", "boolean": "yes or no", "category": "categories"}
_NO_FRACTION = re.compile(r"^(-?\d+)\.0$|^([-\d]{10}) 00:00:00$")
_LEAST_KNOWN, _LEAST_KNOWN_UNSPLIT = 0.25, 0.8  # shares of the known tags that are expected
_FEWEST_EXPECTED = 10  # known tags, below which a table may lack them all by chance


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
        Every category, tag or word seen. `only_for` keeps those that some conditions need.
    digests
        Of every category or tag seen, once `categories` holds only some. They decide no match.
    coverage
        The share of a later table's tags that should be known: that of the tags that recurred.
    clock
        How the cells write durations, if the numbers are their seconds.
    sources, derivation, zone
        For a derived column: the table's columns, what is made of them, and on whose clocks.
    prefixes, groups
        Whether the codes have families such as ``E11*``; and the members of each group.
    float32
        Whether the cells were 32-bit floats, which some databases store with further digits.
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
    gathering
        How the table was made from a log of events, if it was.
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
    digests: str = ""
    coverage: float | None = None
    float32: bool = False
    clock: str = ""
    sources: tuple[str, ...] = ()
    derivation: Literal["", "weekday", "hour", "month", "pool", "ticks"] = ""
    zone: str | None = None
    prefixes: bool = False
    groups: tuple[tuple[str, tuple[str, ...]], ...] = ()
    gathering: Gathering | None = None

    @property
    def option(self) -> str:
        """The name of the field, and of `read_table`'s option, that holds the column's style."""
        return "dayfirst" if self.kind == "date" else "decimal"

    @property
    def style(self) -> Style | None:
        """`dayfirst` for dates, and otherwise `decimal`."""
        return getattr(self, self.option)

    def only_for(self, conditions: Iterable[Condition]) -> "ColumnReader":
        """Return the reader with no value of the table but those that these conditions need.

        They need what they name, and what must be told from that: ``PRO`` beside ``Pro``.
        """
        matching = [it for it in conditions if it.is_match or it.kind == "tags"]
        named = list({value for it in matching for value in it.order or it.values})
        groups = tuple(group for group in self.groups if group[0] in named)
        if not (matching and (self.categories or self.digests)):
            return replace(self, categories=(), order=(), digests="", coverage=None, groups=groups)
        named += [member for _, members in groups for member in members]
        needed = set(map(normal_form, named))
        if self.kind == "category":  # a cell that is the number 5 can stand for "$5"
            needed.update(map(normal_form, values.number_of_each(named).tolist()))
        kept = tuple(it for it, form in self._forms.items() if form in needed)
        digests = self.digests or (self._digests if kept != self.categories else "")
        trimmed = replace(self, categories=kept, order=(), digests=digests, groups=groups)
        return replace(trimmed, prefixes=self.prefixes or bool(self.expand(named)[1]))

    def expand(self, items: Iterable[Value]) -> tuple[list[str], list[str]]:
        """Return the whole tags, and the prefixes in lower case, that some tags stand for."""
        texts = list(map(str, items))
        starred = [text for text in texts if text.endswith("*") and self._star_is_prefix]
        whole = [
            tag for it in texts if it not in starred for tag in (it, *self._members.get(it, ()))
        ]
        return list(dict.fromkeys(whole)), [text[:-1].lower() for text in starred]

    def marked(self, condition: Condition) -> Condition:
        """Return a condition on this column with what it needs to know of its reader."""
        is_group = not self._members.keys().isdisjoint(condition.values)
        return replace(condition, sources=self.sources, clock=self.clock, is_group=is_group)

    @cached_property
    def _star_is_prefix(self) -> bool:
        """It is also where no families were searched, if all tags are known and none has a star."""
        knows_all = self.coverage is not None and not self.digests
        return self.prefixes or (knows_all and not any(str(it)[-1:] == "*" for it in self._forms))

    @cached_property
    def _members(self) -> dict[str, tuple[str, ...]]:
        return dict(self.groups)

    def knows(self, categories: Sequence[Value]) -> Mask:
        """Return which of these were seen in the table that was searched."""
        listed = np.array([it in self._forms for it in categories], bool)
        if not self.digests:
            return listed
        kept = set(self._forms.values())  # another spelling of one of these is not the same
        is_other = np.array([normal_form(it) not in kept for it in categories], bool)
        return listed | (is_other & among_digests(categories, self.digests))

    @cached_property
    def _forms(self) -> dict[Value, str]:
        return {category: normal_form(category) for category in self.categories}

    @cached_property
    def _digests(self) -> str:
        return digests_of(self.categories)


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
