"""Evaluate conditions on any table, and say what in it could not be matched."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Mask
from corrviz.cells import values
from corrviz.cells.numerals import parse_numbers
from corrviz.cells.text import MISSING_WORDS, Cells, Reading, distinct, of_texts, quote
from corrviz.encoding.plan import Value, to_point
from corrviz.errors import CorrvizError, suggest
from corrviz.formula import Condition, Kind

_WANTED = {"number": "numbers", "date": "dates", "boolean": "yes or no"}


class Column:
    """One column read as one kind, parsed at most once however many conditions ask.

    A cell that is spelt exactly like one of the `known` categories is taken for no other.
    """

    def __init__(
        self, name: str, series: pd.Series, kind: Kind | None = None, known: Collection[Value] = ()
    ) -> None:
        self.name, self.series, self.known = name, series, known
        self.flags = values.flags(series) if kind in (None, "boolean") else None
        self.kind: Kind = kind or self._own_kind()

    def _own_kind(self) -> Kind:
        if self.flags is not None:
            return "boolean"
        if values.has_own_type(self.series):
            return values.kind_of(self.series)
        return values.kind_of_cells(self.cells)

    @cached_property
    def reading(self) -> Reading:
        """The cells of any kind but categories."""
        if values.has_own_type(self.series):
            reading = values.read(self.series, self.kind)
        else:
            reading = values.read_cells(self.cells, self.kind)
        if reading.unread:
            raise CorrvizError(
                f"Column {self.name!r} should hold {_WANTED[self.kind]}, but has "
                f"{quote(reading.unread)}. Correct or empty those cells."
            )
        return reading

    @cached_property
    def cells(self) -> Cells:
        """The distinct cells."""
        return distinct(self.series)

    @cached_property
    def blank(self) -> Mask:
        """Which rows are missing."""
        return self.cells.equal("") if self.kind == "category" else np.isnan(self.reading.values)

    def holds(self, condition: Condition) -> Mask:
        """Return where the condition is true, leaving its NOT aside."""
        if condition.test == "missing":
            return self.blank
        if condition.test == "in":
            return self.among(condition.values)
        compare = np.greater if condition.test == ">" else np.less_equal
        return compare(self.reading.values, to_point(condition.values[0], self.kind))

    def among(self, wanted: Sequence[Value]) -> Mask:
        """Return which rows hold one of these values."""
        if self.flags is not None and len(wanted) == 1:
            return self.flags if wanted[0] else ~self.flags
        if self.kind != "category":
            points, read = [to_point(value, self.kind) for value in wanted], self.reading.values
            return read == points[0] if len(points) == 1 else np.isin(read, points)
        found = self.cells.among(wanted)
        if self._respelt.any():
            found = found | (self._respelt & self._typed_among(wanted))
        return self.cells.rows(found)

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
        return self.cells.typed & ~self.cells.among(self.known)

    @cached_property
    def _numbers(self) -> Floats:
        return parse_numbers(self.cells.head()).values


def evaluate(
    conditions: Sequence[Condition],
    table: pd.DataFrame,
    categories: Mapping[str, Sequence[Value]] | None = None,
) -> Mask:
    """Return each condition's truth on each row of a table, as (conditions, rows).

    Columns are matched by name. Missing columns and unreadable cells raise `CorrvizError`.
    `categories` holds those seen when each column was encoded, which keeps the number 7 from
    matching ``007`` where ``7`` was a category too.

    >>> old = Condition("age", "number", ">", (40.0,))
    >>> evaluate([old, ~old], pd.DataFrame({"age": ["40", "41,5", "n/a"]})).astype(int).tolist()
    [[0, 1, 0], [1, 0, 1]]
    """
    groups: dict[tuple[str, Kind], list[int]] = {}
    for row, condition in enumerate(conditions):
        groups.setdefault((condition.column, condition.kind), []).append(row)
    positions = locate([name for name, _ in groups], table)
    truth = np.empty((len(conditions), len(table)), bool)
    for (name, kind), rows in groups.items():
        known = {value for row in rows for value in conditions[row].values}
        known.update((categories or {}).get(name, ()))
        column = Column(name, table.iloc[:, positions[name]], kind, known)
        for row in rows:
            np.not_equal(column.holds(conditions[row]), conditions[row].negated, out=truth[row])
    return truth


def unmatched(name: str, kind: Kind, categories: Sequence[Value], table: pd.DataFrame) -> list[str]:
    """Return sentences on what one column of a new table leaves in doubt.

    They count the rows outside `categories` (if any are given), and name ambiguous spellings.
    """
    column = Column(name, table.iloc[:, locate([name], table)[name]], kind, categories)
    notes = []
    if kind != "category" and column.flags is None and column.reading.doubt:
        notes.append(f"Column {name!r}: {column.reading.doubt}")
    if len(categories):
        unseen = ~(column.among(categories) | column.blank)
        if count := int(unseen.sum()):
            notes.append(
                f"Column {name!r} has {count:,} row{'s' * (count > 1)} in a category that was not "
                f"seen before ({quote(values.categories(column.series[unseen]).keys)}). "
                "Such rows match none of the known categories."
            )
    if kind == "category" and column.blank.any():
        # With only numbers or yes/no beside it in the new file, such a word reads as missing.
        words = [str(key) for key in categories if str(key).lower() in MISSING_WORDS]
        if words and values.kind_of(column.series) != "category":
            notes.append(
                f"Column {name!r} has {int(column.blank.sum()):,} missing cells, which do not "
                f"match its category {quote(words)}. If the file spells them so, read it with "
                "as_text=True."
            )
    return notes


def locate(names: Iterable[str], table: pd.DataFrame) -> dict[str, int]:
    """Return each name's position in the table. Failing that, case and spaces may differ."""
    if not isinstance(table, pd.DataFrame):
        raise CorrvizError(f"The table must be a pandas DataFrame, not {type(table).__name__}.")
    headers = [str(header) for header in table.columns]
    exact: dict[str, list[int]] = {}
    for position, header in enumerate(headers):
        exact.setdefault(header, []).append(position)
    found = {name: exact.get(name, []) for name in names}
    if not all(found.values()):
        # A header that one name matches exactly cannot stand in for another.
        loose = [None if header in found else _loosen(header) for header in headers]
        for name in [name for name, at in found.items() if not at]:
            key = _loosen(name)
            found[name] = [position for position, header in enumerate(loose) if header == key]
    if absent := [name for name, at in found.items() if not at]:
        others = [header for header in headers if header not in found]
        hint = f" {suggest(absent[0], others)}" if others and len(absent) == 1 else ""
        raise CorrvizError(
            f"The table has no column {quote(absent, 12)}, which the features need. "
            f"Add or rename {'them' if len(absent) > 1 else 'it'}.{hint if 'mean' in hint else ''}"
        )
    if repeated := [name for name, at in found.items() if len(at) > 1]:
        raise CorrvizError(f"The table has several columns named {quote(repeated)}. Rename them.")
    return {name: at[0] for name, at in found.items()}


def _loosen(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).casefold().strip("\ufeff")
    return " ".join(plain.replace("_", " ").split())
