"""Tell identifiers and free text from columns that are worth conditions."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.cells.dates import parse_dates
from corrviz.cells.numerals import parse_numbers
from corrviz.cells.text import of_texts
from corrviz.cells.values import TRIAL, count_wordy

IDENTIFIER = "it looks like an identifier"
NEARLY_ALL = 0.9  # the share of cells that makes a trait the column's, despite a few strays
MANY_CATEGORIES = 50
_FEWEST_ROWS = 12  # fewer rows may all differ by chance
_ID_WORDS = {"id", "uid", "uuid", "guid", "key", "index", "idx", "row", "rowid", "rownum", "#"}
_ID_ENDINGS = {"id", "uid", "uuid", "guid", "key", "no", "nr", "number", "code", "ref", "#"}
_JOINED_ID = re.compile("(cust(omer)?|user|order|record|patient|account|client)id")


def is_numbered_id(name: str, levels: Floats, n_present: int) -> bool:
    """Return whether a number column is an identifier.

    Amounts, years and measurements can all differ too, so the name has to say so as well.
    """
    if n_present < _FEWEST_ROWS or len(levels) < NEARLY_ALL * n_present:
        return False
    words = re.findall(r"[a-z]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    if not words:
        return False
    if words in (["unnamed"], ["column"]):  # a saved index, whose header is empty
        is_named = levels[0] in (0, 1) and levels[-1] - levels[0] == len(levels) - 1
    else:
        joined = "".join(words)
        is_named = joined in _ID_WORDS or words[0] == "id" or words[-1] in _ID_ENDINGS
        is_named = is_named or bool(_JOINED_ID.fullmatch(joined))
    return is_named and np.array_equal(levels, np.rint(levels))


def mostly_differ(n_values: int, n_rows: float) -> bool:
    """Return whether a text column has too many values to be one of categories."""
    nearly_all = n_rows >= _FEWEST_ROWS and n_values > NEARLY_ALL * n_rows
    return nearly_all or n_values > max(MANY_CATEGORIES, n_rows / 2)


def worth_keeping(counts: Ints) -> Mask:
    """Return which categories to keep: where most rows differ, only those that clearly recur."""
    n_present = counts.sum()
    if mostly_differ(len(counts), n_present):
        return counts >= max(5, 0.02 * n_present)
    return np.ones(len(counts), bool)


def why_unique(keys: Sequence[object]) -> str:
    """Return the reason for leaving out a text column whose rows nearly all differ."""
    spaces = np.mean([str(key).count(" ") for key in keys[:1000]])
    return "it looks like free text" if spaces >= 2 else IDENTIFIER


def strays(keys: list[str], among: Literal["numbers", "dates"]) -> tuple[str, ...]:
    """Return the few cells that keep a text column from being numbers or dates, if that is so."""
    cells, parse = of_texts(keys), parse_numbers if among == "numbers" else parse_dates
    trial = cells.head(TRIAL)
    most = len(trial.texts) / 5
    if most < 1 or count_wordy(trial) > most or len(parse(trial).unread) > most:
        return ()
    return parse(cells).unread
