"""A column's distinct cells as tidy text, so that each spelling is parsed only once."""

import datetime as dt
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints, Mask
from corrviz.formula import show_value

# These mean "missing" among numbers, dates and yes/no. Among other text they are categories.
MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)"}
    | {"none", "nil", "missing", "unknown", "(blank)", "\\n", "?", ".", "..", "-", "--", "---"}
    | {"–", "—", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
_PADDING = " \t\r\n\u00a0\u2007\u2009\u202f\u3000\u200b\ufeff"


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
    """

    values: Floats
    unread: tuple[str, ...] = ()
    doubt: str = ""


@dataclass(frozen=True)
class Cells:
    """Row ``i`` holds ``texts[codes[i]]``, or nothing if its code is -1.

    `typed` marks the texts that stand for a number, Boolean or date, not for a string.
    """

    codes: Ints
    texts: pd.Series
    typed: Mask

    @property
    def absent(self) -> Mask:
        """Which texts are a spelling of missing."""
        return self.texts.str.lower().isin(MISSING_WORDS).to_numpy(bool)

    def reading(self, values: Floats, doubt: str = "") -> Reading:
        """Spread one value for each text over the rows."""
        failed = np.isnan(values) & ~self.absent
        return Reading(np.append(values, np.nan)[self.codes], tuple(self.texts[failed]), doubt)

    def head(self, n: int) -> "Cells":
        """Return the first `n` texts as a column of their own, for a quick trial."""
        texts = self.texts.iloc[:n]
        return Cells(np.arange(len(texts)), texts, self.typed[:n])


def distinct(column: pd.Series) -> Cells:
    """Return the distinct cells of any column, without the spaces around them."""
    try:
        codes, uniques = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists and dicts cannot be hashed
        codes, uniques = pd.factorize(column.astype(object).map(str, na_action="ignore"))
    if isinstance(uniques.dtype, pd.StringDtype):
        texts, typed = pd.Series(uniques, dtype="str"), np.zeros(len(uniques), bool)
    else:
        # An array of float32 keeps each cell's own shortest spelling, which a list would lose.
        items = uniques.to_numpy() if uniques.dtype.kind == "f" else list(uniques)
        texts = pd.Series([spell(item) for item in items], dtype="str")
        typed = np.array([not isinstance(item, str) for item in items], bool)
    return Cells(np.asarray(codes, np.int64), tidy(texts), typed)


def tidy(texts: pd.Series) -> pd.Series:
    """Strip padding, and give accents and line ends one spelling."""
    texts = texts.str.strip(_PADDING)
    if texts.str.contains(r"[^ -~]").any():
        texts = texts.str.normalize("NFC").str.replace("\r\n", "\n", regex=False)
        texts = texts.str.replace("\u00a0", " ", regex=False)
    return texts


def spell(value: object) -> str:
    """Return a cell as text, the same for 1 and 1.0.

    >>> spell(1), spell(1.0), spell(True), spell(dt.datetime(2024, 3, 1))
    ('1', '1', 'True', '2024-03-01')
    """
    if isinstance(value, str | bool | np.bool_):
        return str(value)
    if isinstance(value, Integral):
        return str(value)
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
