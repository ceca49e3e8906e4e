"""What a set of formulas asks of a table."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from corrviz.cells.numerals import parse_numbers
from corrviz.cells.text import of_texts
from corrviz.encoding import ColumnReader, Encoder
from corrviz.formula import Formula, Kind, Value, show_value

Readers = dict[tuple[str, Kind], ColumnReader]


def readers_of(formulas: Iterable[Formula], encoder: Encoder) -> Readers:
    """Return the reader of each column and kind that the formulas use, in order of first use.

    As in `Encoder.evaluate`, the categories that the formulas name count among the known ones.
    """
    named: dict[tuple[str, Kind], list[Value]] = {}
    for condition in (it for formula in formulas for it in formula.conditions):
        named.setdefault((condition.column, condition.kind), []).extend(condition.values)
    readers = {key: encoder.reader(*key) for key in named}
    return {
        key: replace(reader, categories=tuple(dict.fromkeys([*reader.categories, *named[key]])))
        for key, reader in readers.items()
    }


def sources_of(reader: ColumnReader, encoder: Encoder) -> list[ColumnReader]:
    """Return how the table's own columns are read for a column, which may be one of them.

    Each column of a pool is read as categories, which are the pool's tags.
    """
    if not reader.sources:
        return [reader]
    own = [encoder.readers.get(it, ColumnReader(it, "date")) for it in reader.sources]
    if reader.kind != "tags":
        return own
    tags = reader.categories if reader.derivation == "pool" else ()
    return [replace(it, kind="category", categories=tags, any_case=reader.any_case) for it in own]


def table_readers(readers: Readers, encoder: Encoder) -> list[ColumnReader]:
    """Return `sources_of` all the readers, each once."""
    found = (source for reader in readers.values() for source in sources_of(reader, encoder))
    return list({(it.name, it.kind): it for it in found}.values())


def caseless_categories(reader: ColumnReader) -> set[str]:
    """Return the categories that a cell matches whatever its case, since no other is alike."""
    known = list(map(str, reader.categories)) if reader.any_case else []
    alike = Counter(category.lower() for category in known)
    return {category for category in known if alike[category.lower()] == 1}


def as_numbers(reader: ColumnReader) -> dict[str, float]:
    """Return the number that stands for each category, such as 7 for 007, in a numeric column.

    A number that is a category itself stands for no other.
    """
    known = dict.fromkeys(map(str, reader.categories) if reader.kind == "category" else ())
    numbers = zip(known, parse_numbers(of_texts(known)).values.tolist(), strict=True)
    return {
        category: number
        for category, number in numbers
        if abs(number) < 2**53
        and (show_value(number) == category or show_value(number) not in known)
    }


def other_spellings(reader: ColumnReader) -> dict[str, str]:
    """Return how a category that was a float or a date comes back as text, as 1.0 does for 1."""
    known = dict.fromkeys(map(str, reader.categories) if reader.kind == "category" else ())
    endings = {r"-?(0|[1-9][0-9]*)": ".0", r"[0-9]{4}-[0-9]{2}-[0-9]{2}": " 00:00:00"}
    return {
        category: category + ending
        for category in known
        for shape, ending in endings.items()
        if re.fullmatch(shape, category) and category + ending not in known
    }
