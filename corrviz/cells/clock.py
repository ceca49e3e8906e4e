"""Durations written as a clock time, such as ``1:04:35``, as seconds."""

import math
import re

import numpy as np
import pandas as pd

from corrviz.cells.text import Cells, Reading, distinct

_CLOCK = re.compile(r"(?a)(?:(-?\d+) days?,? ?)?(?:([-+]?)(\d+):([0-5]\d)(?::([0-5]\d))?(\.\d+)?)?")
_DAY_SECONDS = 86_400
_MOST_SLOTS = 12  # so few times, such as the starts of shifts, are categories


def seconds_of(text: str, clock: str) -> float:
    """Return a duration's seconds, or NaN. The column's `clock` says what ``12:30`` means.

    >>> seconds_of("1:04:35", "h:mm:ss"), seconds_of("12:30", "m:ss"), seconds_of("12:30", "h:mm")
    (3875.0, 750.0, 45000.0)
    """
    if not (text and (match := _CLOCK.fullmatch(text))):
        return math.nan
    days, sign, first, second, third, fraction = match.groups("")
    parts = [first, second, third] if third or clock.endswith(":mm") else ["", first, second]
    hours, minutes, seconds = (int(part or 0) for part in parts)
    time = 3600 * hours + 60 * minutes + seconds + float(fraction or 0)
    total = _DAY_SECONDS * int(days or 0) + (-time if sign == "-" else time)
    return round(total * 1e6) / 1e6  # the same float however it was added up


def read_clock(column: pd.Series, clock: str) -> Reading:
    """Read a column of durations, or of their text, as seconds."""
    if column.dtype.kind == "m":
        seconds = column.dt.total_seconds().to_numpy(float, na_value=np.nan)
        return Reading(np.round(seconds * 1e6) / 1e6)
    cells = distinct(column)
    return cells.reading(np.array([seconds_of(text, clock) for text in cells.texts], float))


def clock_of(column: pd.Series, cells: Cells | None = None) -> str:
    """Return how a column of durations is written, as `show_clock` takes it; else nothing."""
    if column.dtype.kind == "m":
        longest = np.nanmax(np.abs(read_clock(column, "").values), initial=0)
        return "days" if longest >= 2 * _DAY_SECONDS else "hh:mm:ss"
    if column.dtype.kind not in "OU":
        return ""
    cells = cells or distinct(column)
    texts = [text for text, absent in zip(cells.texts, cells.absent, strict=True) if not absent]
    if len(texts) <= _MOST_SLOTS or not all(":" in it and _CLOCK.fullmatch(it) for it in texts):
        return ""
    if any(re.match(r"-?[1-9]\d* day", text) for text in texts):
        return "days"
    hours = "hh" if any(re.search(r"(^| )0\d:", text) for text in texts) else "h"
    if any(text.count(":") == 2 for text in texts):
        return f"{hours}:mm:ss"
    # Either reading puts the cells in the same order, and prints them as they were typed.
    is_time_of_day = all(re.fullmatch(r"([01]?\d|2[0-3]):\d\d", text) for text in texts)
    return f"{hours}:mm" if is_time_of_day else "m:ss"
