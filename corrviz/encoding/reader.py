"""How one column is read: decided once, on the table searched, and replayed on any other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from corrviz.bits import Mask
from corrviz.cells import values
from corrviz.cells.gathering import Gathering
from corrviz.cells.text import Style
from corrviz.encoding.digests import among_digests, digests_of, normal_form
from corrviz.formula import Condition, Kind, Value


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
    several
        Whether some row had several tags, unlike any of a log of events.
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
    stored
        If the table was lazy: its engine's SQL dialect, and the column's type there or "".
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
    several: bool = False
    stored: tuple[str, str] | None = None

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
