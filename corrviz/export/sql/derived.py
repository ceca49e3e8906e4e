"""The `Comparisons` of derived columns, as SQL on the table's own columns."""

from collections.abc import Callable

from corrviz.cells.text import MISSING_WORDS
from corrviz.cells.values import TRUTHS
from corrviz.encoding import ColumnReader
from corrviz.export.sql.columns import SqlColumn, negation
from corrviz.export.sql.dialect import any_of, is_among
from corrviz.export.sql.spellings import Spellings
from corrviz.formula import Value
from corrviz.formula.conditions import MONTHS, SIGNS, WEEKDAYS

# Each part's values, with the numbers that `Dialect.part` gives them.
_NUMBERS: dict[str, dict[Value, int]] = {
    "weekday": {name: at % 7 for at, name in enumerate(WEEKDAYS, 1)},
    "month": {name: at for at, name in enumerate(MONTHS, 1)},
    "hour": {float(hour): hour for hour in range(24)},
}


class DatePart:
    """The weekday, month or hour of a date. Each comparison lists the values that pass it."""

    def __init__(self, reader: ColumnReader, source: SqlColumn) -> None:
        self.reader, self.source, self.missing = reader, source, source.missing

    def compare(self, sign: str, value: Value) -> str:
        return self._where(lambda it: SIGNS[sign](it, value))

    def between(self, low: float, high: float) -> str:
        return self._where(lambda it: low < it <= high)

    def outside(self, low: float, high: float) -> str:
        return self._where(lambda it: not low < it <= high)

    def among(self, values: tuple[Value, ...]) -> str:
        return self._where(values.__contains__)

    def guard(self) -> None:
        return None

    def _where(self, passes: Callable[..., bool]) -> str:
        source, part = self.source, self.reader.derivation
        local = source.wall_clock(self.reader.zone or "UTC")
        numbers = [str(number) for value, number in _NUMBERS[part].items() if passes(value)]
        return source.unless_code(is_among(source.dialect.part(part, local), numbers))


class Pool:
    """Tags that are spread over columns: their cells, or the names of those that are ticked."""

    def __init__(self, reader: ColumnReader, sources: list[SqlColumn]) -> None:
        self.reader, self.sources = reader, sources

    def has(self, items: tuple[Value, ...]) -> str:
        tags, prefixes = self.reader.expand(items)
        if self.reader.derivation == "ticks":
            return any_of(self._is_filled(it) for it in self.sources if it.reader.name in tags)
        families = Spellings((), prefixes=prefixes)
        tests = [it.among(tuple(tags)) for it in self.sources if tags]
        for it in self.sources if prefixes else ():
            tests.append(it.unless_code(it.dialect.is_spelt(it.trimmed, families)))
        return any_of(tests)

    def missing(self) -> str:
        return negation(any_of(map(self._is_filled, self.sources)), self.sources[0].dialect)

    def guard(self) -> None:
        return None

    def _is_filled(self, source: SqlColumn) -> str:
        dialect, text = source.dialect, source.trimmed
        empty = list(map(dialect.string, sorted(MISSING_WORDS)))
        if self.reader.derivation != "ticks":
            return source.unless_code(f"LOWER({text}) NOT IN ({', '.join(empty)})")
        empty += dialect.truth_words(False, (word for word in TRUTHS if not TRUTHS[word]))
        is_not_zero = f"REPLACE(REPLACE({text}, '0', ''), '.', '') <> ''"  # as 0.00 is
        return source.unless_code(f"(LOWER({text}) NOT IN ({', '.join(empty)}) AND {is_not_zero})")


def derived_column(reader: ColumnReader, sources: list[SqlColumn]) -> DatePart | Pool:
    """Return what answers the comparisons of a column that is made from these."""
    return DatePart(reader, *sources) if reader.derivation in _NUMBERS else Pool(reader, sources)
