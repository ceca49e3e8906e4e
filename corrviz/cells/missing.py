"""Values that a table uses in place of a blank, such as -9 or "refused"."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Mask
from corrviz.cells.dates import from_stamps, parse_dates
from corrviz.cells.numerals import CODE, parse_numbers, widen
from corrviz.cells.text import distinct, of_texts, spell, tidy
from corrviz.formula import Value, show_value

_INFINITE = r"(?i)[-+]?inf(inity)?"  # kept as text, since JSON has no such number


def as_codes(given: Any) -> tuple[Value, ...]:
    """Return one code or several in one spelling: floats for plain numbers, and otherwise text.

    >>> as_codes([-9, "999", "09", " refused"]), as_codes("n/k")
    ((-9.0, 999.0, '09', 'refused'), ('n/k',))
    """
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    texts = dict.fromkeys(tidy(spell(code)) for code in (given if several else [given]))
    return tuple(
        float(text)
        if re.fullmatch(r"-?\d+(\.\d+)?", text) and not re.fullmatch(CODE, text)
        else text
        for text in texts
    )


def without_codes(column: pd.Series, codes: Any) -> pd.Series:
    """Return the column with blanks in place of these codes.

    A number matches however it is spelt, and so does a date.

    >>> without_codes(pd.Series([1, -9, 2]), ["-9"]).tolist()
    [1, <NA>, 2]
    >>> without_codes(pd.Series([1, -np.inf]), "-Inf").tolist()
    [1.0, nan]
    """
    if not (codes := as_codes(codes)) or not (is_code := holds_code(column, codes)).any():
        return column
    if column.dtype.kind in "iub" and isinstance(column.dtype, np.dtype):
        column = column.convert_dtypes()  # floats would lose the digits of long integers
    elif isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    return column.mask(is_code)


def code_points(codes: tuple[Value, ...]) -> tuple[list[float], list[float]]:
    """Return those of some codes that are numbers, and those that are dates, on their scales."""
    numbers = [code for code in codes if isinstance(code, float)]
    numbers += [float(code) for code in codes if re.fullmatch(_INFINITE, str(code))]
    texts = [code for code in codes if isinstance(code, str)]
    moments = parse_dates(of_texts(texts)).values.tolist() if texts else []
    return numbers, [moment for moment in moments if not np.isnan(moment)]


def holds_code(column: pd.Series, codes: tuple[Value, ...]) -> Mask:
    """Return which rows hold one of the codes, which come from `as_codes`."""
    numbers, moments = code_points(codes)
    if column.dtype.kind == "M":
        return np.isin(from_stamps(column), moments)
    if column.dtype.kind == "f" and isinstance(column.dtype, np.dtype):
        return np.isin(widen(column.to_numpy()), numbers)
    cells = distinct(column)
    found = cells.among(map(show_value, codes))
    if numbers:  # 007 is a category, and not the number 7
        is_number = ~cells.series.str.fullmatch(CODE).to_numpy(bool)
        found |= is_number & np.isin(parse_numbers(cells.head(), any_unit=True).values, numbers)
    if moments:
        found |= np.isin(parse_dates(cells.head()).values, moments)
    return cells.rows(found)
