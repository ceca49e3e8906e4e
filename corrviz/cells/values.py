"""Typed reading of one column, however it is typed or spelt.

Encoding a table and applying features to a new one both go through here, which is why the same
facts give the same bits.

>>> column = pd.Series([" 1.234,5", "(7)", "n/a"])
>>> kind_of(column), read(column, "number").values.tolist()
('number', [1234.5, -7.0, nan])
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, Mask
from corrviz.cells.dates import (
    from_stamps,
    from_text,
    may_be_date,
    offsets_in,
    parse_dates,
    to_text,
)
from corrviz.cells.facts import facts_of
from corrviz.cells.numerals import (
    CODE,
    are_dotted_codes,
    likely_mark,
    may_be_number,
    parse_numbers,
    widen,
)
from corrviz.cells.text import MISSING_WORDS, Cells, Reading, Style, distinct, of_texts, tidy
from corrviz.formula import Kind, Value

_PAIRS = [
    pair.split("/")
    for pair in (
        *("no/yes", "false/true", "n/y", "f/t", "0/1", "0.0/1.0", "0,0/1,0", "off/on"),
        *("nein/ja", "falsch/wahr", "non/oui", "faux/vrai", "falso/verdadero", "no/sí"),
    )
]
TRUTHS = {word: float(truth) for pair in _PAIRS for truth, word in enumerate(pair)}
_DIGIT = re.compile(r"\d|^.?(inf|infinity|∞)$")
_LONGEST = 100  # characters in a number or a date
_GLANCE = 5  # distinct cells looked at one by one
TRIAL = 200  # distinct cells tried before a whole column is parsed


@dataclass(frozen=True)
class Categories:
    """Row ``i`` is in the category ``keys[codes[i]]``, or missing if its code is -1."""

    codes: Ints
    keys: list[str]


def kind_of(column: pd.Series) -> Kind:
    """Return how a column's cells are best read. Numbers that are all 0 or 1 are Booleans."""
    if column.dtype.kind == "b":
        return "boolean"
    if column.dtype.kind == "M":
        return "date"
    if column.dtype.kind in "iuf":
        if outgrows_floats(column):
            return "category"
        return "boolean" if _is_binary(_as_array(column)) else "number"
    return infer(distinct(column), spelling_of(column))[0]


def spelling_of(column: pd.Series) -> Mapping[str, Any]:
    """Return what was recorded of a column's spelling when its table was read."""
    return facts_of(column).spellings.get(column.name, {})


def offsets_of(column: pd.Series) -> list[int]:
    """Return the offsets from UTC, in minutes, that a column's times are or were written with."""
    if has_own_type(column):
        return spelling_of(column).get("offsets", [])
    return offsets_in(distinct(column))


def infer(cells: Cells, spelling: Mapping[str, Any]) -> tuple[Kind, Reading | None]:
    """Return the kind of a column of text or mixed objects, and its reading if that was needed.

    Where the file declared the column as text, 1.1 and 1.10 are two categories and not one number.
    """
    if is_yes_no(cells):
        return "boolean", None
    if not (cells.absent.all() or is_coded(cells)):
        is_likely = not count_wordy(cells) and _begin_as(cells, may_be_number)
        if is_likely and (numbers := numbers_in(cells, prefer=likely_mark(cells))):
            n_texts = len(set(compress(cells.texts, ~cells.absent)))
            are_merged = pd.Series(numbers.values).nunique() < n_texts
            if are_merged and (spelling.get("text") or are_dotted_codes(cells)):
                return "category", None
            return "boolean" if _is_binary(numbers.values) else "number", numbers
        if moments := dates_in(cells):
            return "date", moments
    return "category", None


def read(column: pd.Series, kind: Kind) -> Reading:
    """Read a column as numbers, as dates (see `corrviz.cells.dates`), or as 1 and 0."""
    if kind == "date" and column.dtype.kind == "M":
        return Reading(from_stamps(column))
    if kind != "date" and column.dtype.kind in "biuf":
        values = _as_array(column)
        if kind == "number" or _is_binary(values):
            return Reading(widen(values))
    return read_cells(distinct(column), kind)


def read_cells(cells: Cells, kind: Kind, style: Style | None = None) -> Reading:
    """Do the work of `read` for text or mixed objects, in `style` unless they contradict it."""
    if kind == "date":
        return parse_dates(cells, None if style is None else bool(style))
    if kind == "number":
        return parse_numbers(cells, prefer=str(style or "."))
    truths = truths_of(cells)
    if np.isnan(truths[~cells.absent]).any():
        numbers = parse_numbers(cells.head()).values
        truths = np.where((numbers == 0) | (numbers == 1), numbers, truths)
    return cells.reading(truths)


def to_value(point: float, kind: Kind, timed: bool = False) -> Value:
    """Return a point on a column's scale as a condition holds it."""
    if kind == "date":
        return to_text(point, with_time=timed)
    return bool(point) if kind == "boolean" else float(point) + 0.0


def to_point(value: Value, kind: Kind) -> float:
    """Undo `to_value`."""
    return from_text(str(value)) if kind == "date" else float(value)


def categories(column: pd.Series | Cells) -> Categories:
    """Read a column as categories. Only an empty cell is missing: ``NA`` is a category."""
    cells = column if isinstance(column, Cells) else distinct(column)
    keys: dict[str, int] = {}
    codes = [keys.setdefault(text, len(keys)) if text else -1 for text in cells.texts]
    return Categories(np.array([*codes, -1])[cells.codes], list(keys))


def missing(column: pd.Series) -> Mask:
    """Return which cells are missing, which depends on the column's kind."""
    if has_own_type(column):
        return column.isna().to_numpy(bool)
    cells = distinct(column)
    if infer(cells, spelling_of(column))[0] == "category":
        return cells.equal("")
    return cells.rows(cells.absent, empty=True)


def flags(column: pd.Series) -> Mask | None:
    """Return a column of Booleans or whole 0s and 1s, with no blanks, as a mask; else None."""
    if not isinstance(column.dtype, np.dtype) or column.dtype.kind not in "biu":
        return None
    values = np.ascontiguousarray(column.to_numpy())
    if column.dtype.kind == "b":
        return values
    return values != 0 if _is_binary(values) else None


def outgrows_floats(column: pd.Series) -> bool:
    """Return whether some whole numbers are so long that they share a float with another."""
    is_wide = column.dtype.kind in "iu" and getattr(column.dtype, "itemsize", 8) >= 8
    if not is_wide or not (np.abs(_as_array(column) / 2**53) >= 1).any():
        return False
    return bool(column.nunique() > column.astype(float).nunique())


def has_own_type(column: pd.Series) -> bool:
    """Return whether the dtype says what the cells are, so that no text needs parsing."""
    return column.dtype.kind in "biufM"


def is_coded(cells: Cells) -> bool:
    """Return whether some cell is a code such as ``007``, which a number would spoil."""
    return any(map(re.compile(CODE).fullmatch, cells.texts))


def is_yes_no(cells: Cells) -> bool:
    """Return whether every cell is a spelling of yes, of no, or of missing."""
    if len(cells.texts) > TRIAL:
        return False
    spelt = {text.lower() for text in cells.texts}
    words = spelt - MISSING_WORDS
    if not words or not words <= TRUTHS.keys():
        return False
    answers = {"none", "unknown", "nil"} & spelt
    if answers and not words <= {"0", "1", "0.0", "1.0", "true", "false"}:
        return False  # beside Yes and No, these are a third answer
    if len({TRUTHS[word] for word in words}) == 1:
        # Alone, F may be a sex, and NO beside NA a country.
        return bool(words & {"yes", "true", "false"}) and spelt - words <= {""}
    is_pair = any(words == set(pair) for pair in _PAIRS)
    return is_pair or bool(words & {"yes", "no", "true", "false"})  # but not T and N


def truths_of(cells: Cells) -> Floats:
    """Return 1, 0 or NaN for each distinct cell."""
    return np.array([TRUTHS.get(text.lower(), np.nan) for text in cells.texts], float)


def commonest_words(cells: Cells, counts: Floats | None = None) -> dict[bool, str]:
    """Return the commonest spelling of yes and of no, for each that is spelt as a word."""
    sizes = np.bincount(cells.codes + 1, counts, len(cells.texts) + 1)[1:]
    words = zip(sizes, cells.texts, truths_of(cells), cells.typed, strict=True)
    return {
        bool(truth): text
        for _, text, truth, typed in sorted(words)
        if text.isalpha() and not typed and not np.isnan(truth)
    }


def numbers_in(cells: Cells, decimal: str | None = None, *, prefer: str = ".") -> Reading | None:
    """Return the cells as numbers if all of them are, else None."""
    return _all_read(cells, may_be_number, lambda it: parse_numbers(it, decimal, prefer=prefer))


def number_of_each(labels: Iterable[object]) -> Floats:
    """Return the number that each label spells, whatever its unit, or NaN."""
    return parse_numbers(of_texts(labels), any_unit=True).values


def dates_in(cells: Cells) -> Reading | None:
    """Return the cells as dates if all of them are, else None."""
    return _all_read(cells, may_be_date, parse_dates)


def may_hold_date(cell: str) -> bool:
    """Return False if a column with this cell is surely no column of dates."""
    return _begin_as(of_texts([tidy(cell)]), may_be_date)


def _all_read(
    cells: Cells, may_be: Callable[[str], bool], parse: Callable[[Cells], Reading]
) -> Reading | None:
    """Parsing takes milliseconds however few the cells are, so two quick looks come first."""
    if count_wordy(cells) or not _begin_as(cells, may_be):
        return None
    if len(cells.texts) > TRIAL and parse(cells.head(TRIAL)).unread:
        return None
    return None if (reading := parse(cells)).unread else reading


def _begin_as(cells: Cells, may_be: Callable[[str], bool]) -> bool:
    return all(may_be(text) or text.lower() in MISSING_WORDS for text in cells.texts[:_GLANCE])


def count_wordy(cells: Cells) -> int:
    """Count the first cells that cannot be numbers or dates, which spares most text a parse."""
    return sum(
        len(text) > _LONGEST or not (text.lower() in MISSING_WORDS or _DIGIT.search(text.lower()))
        for text in cells.texts[:TRIAL]
    )


def _as_array(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.SparseDtype):
        return column.array.to_dense()
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy()
    is_narrow = column.dtype.kind == "f" and getattr(column.dtype, "itemsize", 8) < 8
    return column.to_numpy(np.float32 if is_narrow else np.float64, na_value=np.nan)


def _is_binary(values: np.ndarray) -> bool:
    if values.dtype.kind in "iu":
        return 0 <= np.bitwise_or.reduce(values) <= 1
    return all(
        ((part == 0) | (part == 1) | (part != part)).all() for part in (values[:TRIAL], values)
    )
