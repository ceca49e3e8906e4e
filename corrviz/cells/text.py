"""A column's distinct cells as tidy text, so that each spelling is parsed only once."""

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import compress, filterfalse
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, Mask
from corrviz.errors import CorrvizError
from corrviz.formula import show_value

# These mean "missing" among numbers, dates and yes/no. Among other text they are categories.
MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)"}
    | {"none", "nil", "missing", "unknown", "(blank)", "\\n", "?", ".", "..", "-", "--", "---"}
    | {"–", "—", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
# pandas 3's "str", which pandas 2.2 has under another name.
TEXT = "string[pyarrow_numpy]" if pd.__version__ < "2.3" else pd.StringDtype("pyarrow", np.nan)
Style = bool | str  # of dates, whether the day comes first; of numbers, the decimal mark
_SURROGATE = re.compile("[\ud800-\udfff]")
_PADDING = " \0\t\r\n\u00a0\u2007\u2009\u202f\u3000\u200b\ufeff"


@dataclass(frozen=True)
class Reading:
    """A column read as numbers, dates or yes/no.

    Attributes
    ----------
    values
        A float for each row, NaN where the cell is missing or could not be read.
    unread
        The distinct cells that could not be read.
    doubt
        What had to be assumed, if the cells can be read in two ways.
    style
        The style in which the cells were read, if another would have made a difference.
    other
        The values in the other style, if that reads the cells just as well.
    """

    values: Floats
    unread: tuple[str, ...] = ()
    doubt: str = ""
    style: Style | None = None
    other: Floats | None = None


@dataclass(frozen=True)
class Cells:
    """Row ``i`` holds ``texts[codes[i]]``, or nothing if its code is -1.

    `typed` marks the texts that stand for a number, Boolean or date, not for a string.
    """

    codes: Ints
    texts: list[str]
    typed: Mask

    @cached_property
    def absent(self) -> Mask:
        """Which texts are a spelling of missing."""
        return np.array([text.lower() in MISSING_WORDS for text in self.texts], bool)

    @property
    def series(self) -> pd.Series:
        """The texts, for pandas' string methods."""
        return pd.Series(self.texts, dtype=TEXT)

    @cached_property
    def _positions(self) -> dict[object, list[int]]:
        positions: dict[object, list[int]] = {}
        for position, text in enumerate(self.texts):
            positions.setdefault(text, []).append(position)
        return positions

    def among(self, wanted: Iterable[object]) -> Mask:
        """Return which texts are one of these."""
        found = np.zeros(len(self.texts), bool)
        found[[at for text in wanted for at in self._positions.get(text, ())]] = True
        return found

    def rows(self, chosen: Mask, *, empty: bool = False) -> Mask:
        """Return which rows hold a chosen text; `empty` is the answer for those with nothing."""
        (at,) = chosen.nonzero()
        if len(at) + empty == 1:  # comparing is several times as quick as looking up
            return self.codes == (-1 if empty else at[0])
        return np.append(chosen, empty)[self.codes]

    def equal(self, text: str) -> Mask:
        """Return which rows hold this text. A row with nothing holds the empty text."""
        return self.rows(np.array([it == text for it in self.texts], bool), empty=not text)

    def reading(self, values: Floats, style: Style | None = None) -> Reading:
        """Spread one value for each text over the rows."""
        unread = tuple(compress(self.texts, np.isnan(values) & ~self.absent))
        return Reading(np.append(values, np.nan)[self.codes], unread, style=style)

    def either(self, read: Mapping[Any, Floats], prefer: Style) -> Reading:
        """Take one of two styles' values for each text: `prefer`, unless the other reads more."""
        failures = {style: np.isnan(values).sum() for style, values in read.items()}
        chosen, other = sorted(read, key=lambda style: (failures[style], style != prefer))
        if np.array_equal(read[chosen], read[other], equal_nan=True):
            return self.reading(read[chosen])
        rival = self.reading(read[other]).values if failures[chosen] == failures[other] else None
        return replace(self.reading(read[chosen], chosen), other=rival)

    def first_difference(self, read: Mapping[Any, Floats]) -> int | None:
        """Return the position of the first text that both styles read, but differently."""
        one, other = read.values()
        return next(map(int, np.flatnonzero((one < other) | (one > other))), None)

    def head(self, n: int | None = None) -> "Cells":
        """Return the first `n` texts, or all, as a column of their own with a row for each."""
        texts = self.texts[:n]
        return Cells(np.arange(len(texts)), texts, self.typed[:n])


def of_texts(texts: Iterable[object]) -> Cells:
    """Return a column with a row for each of these texts."""
    listed = list(map(str, texts))
    return Cells(np.arange(len(listed)), listed, np.zeros(len(listed), bool))


def distinct(column: pd.Series) -> Cells:
    """Return the distinct cells of any column, without the spaces around them."""
    try:
        codes, uniques = column.array.factorize()
    except (TypeError, NotImplementedError, UnicodeError):  # lists and dicts cannot be hashed
        spelt = pd.Series(list(map(str, column)), dtype=object).mask(column.isna().to_numpy())
        require_unicode(spelt.dropna().tolist(), f"Column {column.name!r}")
        codes, uniques = spelt.array.factorize()
    if isinstance(uniques.dtype, pd.StringDtype):
        texts, typed = uniques.to_numpy(object).tolist(), np.zeros(len(uniques), bool)
    else:
        # An array of float32 keeps each cell's own shortest spelling, which a list would lose.
        items = uniques.to_numpy() if uniques.dtype.kind == "f" else list(uniques)
        texts = [spell(item) for item in items]
        typed = np.array([not isinstance(item, str) for item in items], bool)
    require_unicode(texts, f"Column {column.name!r}")
    return Cells(np.asarray(codes, np.int64), list(map(tidy, texts)), typed)


def require_unicode(texts: list[str], owner: str) -> None:
    """Refuse a lone surrogate, which Python can hold but neither Arrow nor a file can."""
    for text in filterfalse(str.isascii, texts):
        if _SURROGATE.search(text):
            raise CorrvizError(
                f"{owner} has {quote([text])}, which holds half of a Unicode character. Correct "
                "it, or read the file again with its right encoding."
            )


def tidy(text: str) -> str:
    """Strip padding, and give accents, spaces and line ends one spelling."""
    text = text.strip(_PADDING).replace("\r\n", "\n")
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\u00a0", " ")


def spell(value: object) -> str:
    """Return a cell as text, the same for 1 and 1.0.

    >>> spell(1), spell(1.0), spell(True), spell(dt.datetime(2024, 3, 1))
    ('1', '1', 'True', '2024-03-01')
    """
    if isinstance(value, str | bool | np.bool_):
        return str(value)
    is_whole = isinstance(value, Decimal) and value.is_finite() and value == value.to_integral()
    if is_whole or isinstance(value, Integral):
        return str(int(value))  # type: ignore[call-overload]
    if isinstance(value, Real | Decimal):
        return show_value(float(str(value)) if isinstance(value, np.floating) else float(value))
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    if isinstance(value, dt.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def quote(texts: tuple[str, ...] | list[str], most: int = 3) -> str:
    """List a few cells or names for a message.

    >>> quote(["a", "b", "c", "d", "e"])
    "'a', 'b', 'c' and 2 more"
    """
    shown = ", ".join(repr(text if len(text) <= 60 else text[:57] + "...") for text in texts[:most])
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
