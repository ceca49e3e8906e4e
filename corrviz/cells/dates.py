"""Dates as people type them, on one scale: microseconds since 1970 in UTC, as floats.

A date with no time zone is taken as it stands, and a date with no time is its midnight.
"""

import datetime as dt
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from corrviz.bits import Floats
from corrviz.cells.text import Cells, Reading
from corrviz.errors import Mention, Message

DAY = 86_400_000_000
_EPOCH = dt.datetime(1970, 1, 1)
_LAST = 253_402_300_799_000_000  # the last second of 9999; as a float, its end is in 10000
# No name means two months among these, as it would with Croatian.
_LANGUAGES = "en es pt fr de de_AT it nl ca da sv no fi pl cs ro hu tr el ru uk id"
_YEARS_AHEAD = 10  # how far into the future a year of two digits is taken to reach
_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-]\d\d:\d\d)?)?"
_TIME = re.compile(
    r"(?:t|,? +(?:at )?)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s?(?:([ap])\.?\s?m\.?)?"
    r" ?(?:z|utc|gmt)?(?:([+-])(\d\d?):?(\d\d)?)?$"
)
_OFFSET = re.compile(r"(?i):\d\d(?:[.,]\d+)? ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_YEAR = r"(?P<y>\d{4}|\d\d)"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|er|º)?"
_MONTH = r"(?P<m>[^\W\d_]+)"
# Groups a and b are the day and the month, in an order that one cell may not settle.
_SHAPES = [
    re.compile(shape)
    for shape in (
        r"(?P<y>\d{4})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)",
        rf"(?P<a>\d\d?)([-/])(?P<b>\d\d?)\2{_YEAR}",
        r"(?P<a>\d\d?)\. ?(?P<b>\d\d?)\. ?(?P<y>\d{4})",
        r"(?P<a>\d\d)\.(?P<b>\d\d)\.(?P<y>\d\d)",
        rf"{_DAY}(?: de |[-/. ]*){_MONTH}(?:\.? del? |[-/., ]*){_YEAR}",
        rf"{_MONTH}[-/. ]+{_DAY}[-/, ]+{_YEAR}",
        rf"(?P<y>\d{{4}})[-/ ]{_MONTH}[-/ ](?P<d>\d\d?)",
        r"(?P<y>\d{4})年(?P<m>\d\d?)月(?P<d>\d\d?)日",
        r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
        r"(?P<y>(?:19|20)\d\d)-(?P<m>\d\d)",
        rf"{_MONTH}(?: de |[-. ]+)(?P<y>\d{{4}})",
    )
]


def parse_dates(cells: Cells, prefer: bool | None = None) -> Reading:
    """Read cells as dates, with one order of day and month for the whole column.

    The order is the one that reads more cells. If both read them all, `prefer` says whether the
    day comes first. Without it, it does after the custom of dotted dates, and there is a doubt.
    """
    read = both_orders(cells)
    if prefer is not None or (at := cells.first_difference(read)) is None:
        return cells.either(read, bool(prefer))
    dayfirst = "." in cells.texts[at][:3]
    reading = cells.either(read, dayfirst)
    doubt = Message(
        f"{cells.texts[at]!r} was read with the {'day' if dayfirst else 'month'} first, as "
        f"{to_text(read[dayfirst][at])}, and no cell settles the order. If that is wrong, "
        "read the file with ",
        Mention("dayfirst", not dayfirst),
        ".",
    )
    return reading if reading.other is None else replace(reading, doubt=doubt)


def may_be_date(text: str) -> bool:
    """Return whether a text has the shape of a date, without which `parse_dates` cannot read it."""
    return bool(re.fullmatch(_ISO, text) or _fields(text.lower())[0])


def both_orders(cells: Cells) -> dict[bool, Floats]:
    """Return each distinct cell's moment, by whether the day comes first. NaN is no date."""
    texts = cells.series
    is_iso = texts.str.fullmatch(_ISO).to_numpy(bool)
    stamps = pd.to_datetime(texts.where(is_iso), format="ISO8601", utc=True, errors="coerce")
    read = {order: from_stamps(stamps) for order in (False, True)}
    # Before version 3, pandas also leaves unread the years outside 1677 to 2262.
    others = {at: _fields(cells.texts[at].lower()) for at in np.flatnonzero(stamps.isna()).tolist()}
    years = full_years(part["y"] for part, _ in others.values() if part)
    for at, (part, clock) in others.items():
        if part:
            year = years[part["y"]]
            month, day = part.get("m") or part["a"], part.get("d") or part.get("b", "1")
            read[False][at] = read[True][at] = _midnight(year, month, day) + clock
            if "a" in part:
                read[True][at] = _midnight(year, day, month) + clock
    return read


def offsets_in(cells: Cells) -> list[int]:
    """Return the offsets from UTC that times are written with, in minutes, lowest first."""
    if not _OFFSET.search(next(filter(None, cells.texts), "")):
        return []
    written = {match[1] for match in map(_OFFSET.search, cells.texts) if match}
    return sorted({-round(_fields(f" 0:00{it.lower()}")[1] / 60e6) for it in written})


def full_years(typed: Iterable[str]) -> dict[str, int]:
    """Return the year that each of a column's years stands for.

    Two digits reach ten years ahead. Where that would tear a run of years in two, such as births
    from 1925 to 1999, the run stays whole, and its middle is at most that far ahead.

    >>> full_years(["45", "99", "07", "1850"])
    {'1850': 1850, '45': 1945, '99': 1999, '07': 2007}
    """
    texts, last = dict.fromkeys(typed), dt.date.today().year + _YEARS_AHEAD
    short = sorted(last - (last - int(text)) % 100 for text in texts if len(text) == 2)
    if short and short[0] + 100 - short[-1] <= _YEARS_AHEAD:
        gaps = np.diff(short, append=short[0] + 100)
        end, length = short[int(gaps.argmax())], 100 - int(gaps.max())
        last = end + 100 * (end + 100 - length / 2 <= last)
    full = {text: int(text) for text in texts if len(text) != 2}
    return full | {text: last - (last - int(text)) % 100 for text in texts if len(text) == 2}


@cache
def month_numbers(languages: str = _LANGUAGES) -> dict[str, int]:
    """Return the number of each month's name or abbreviation, in lower case and with no dot.

    >>> [month_numbers()[name] for name in ("sept", "ago", "märz", "janv")]
    [9, 8, 3, 1]
    """
    from babel import Locale

    return {
        word: number
        for language in languages.split()
        for forms in Locale.parse(language).months.values()
        for width in ("wide", "abbreviated")
        for number, name in forms[width].items()
        if (word := name.lower().rstrip(".")).isalpha()
    } | {"sept": 9, "mrz": 3}  # as Excel writes them


def from_stamps(column: pd.Series) -> Floats:
    """Put a datetime column on the scale. Nanoseconds round up, which keeps ``>`` exact."""
    if isinstance(column.dtype, pd.ArrowDtype):  # pandas 2 would convert by way of nanoseconds
        column = pa.array(column).to_pandas(date_as_object=False)
    stamps = pd.DatetimeIndex(column)
    if stamps.tz is not None:
        stamps = stamps.tz_convert(None)
    ticks = -(-stamps.asi8 // 1000) if stamps.unit == "ns" else stamps.as_unit("us").asi8
    return np.where(stamps.isna(), np.nan, np.minimum(ticks, _LAST))


def to_stamps(values: Floats) -> np.ndarray:
    """Undo `from_stamps`."""
    blank = np.isnan(values)
    stamps = np.where(blank, 0, values).astype(np.int64).view("datetime64[us]")
    stamps[blank] = np.datetime64("NaT", "us")
    return stamps


def to_text(value: float, *, with_time: bool = False) -> str:
    """Return a point of the scale as ISO text.

    >>> to_text(from_text("2024-03-01")), to_text(from_text("2024-03-01"), with_time=True)
    ('2024-03-01', '2024-03-01 00:00:00')
    """
    text = (_EPOCH + dt.timedelta(microseconds=int(value))).isoformat(sep=" ")
    return text if with_time else text.removesuffix(" 00:00:00")


def from_text(text: str) -> float:
    """Put ISO text on the scale, or raise ValueError."""
    moment = dt.datetime.fromisoformat(text)
    if moment.tzinfo is not None:
        moment = moment.astimezone(dt.UTC).replace(tzinfo=None)
    return float((moment - _EPOCH) // dt.timedelta(microseconds=1))


def _fields(text: str) -> tuple[dict[str, str], float]:
    """Return the groups of the shape that a date has, if any, and its time of day."""
    clock = 0.0
    if time := _TIME.search(text):
        text, clock = text[: time.start()], _clock(time)
    text = _WEEKDAY.sub("", text)
    match = next(filter(None, (shape.fullmatch(text) for shape in _SHAPES)), None)
    return match.groupdict() if match else {}, clock


def _midnight(year: int, month: str, day: str) -> float:
    if month.isdecimal():
        number = int(month)
    else:  # English first, since the other languages take a moment to load
        number = month_numbers("en").get(month) or month_numbers().get(month, 0)
    try:
        return float((dt.date(year, number, int(day)).toordinal() - _EPOCH.toordinal()) * DAY)
    except ValueError:
        return np.nan


def _clock(time: re.Match[str]) -> float:
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = time.groups()
    hour, second = int(hours), float((seconds or "0").replace(",", "."))
    if hour > (12 if half else 24) or int(minutes) > 59 or second >= 61:
        return np.nan
    if half:
        hour = hour % 12 + 12 * (half == "p")
    zone = int(f"{sign}1") * (60 * int(zone_hours) + int(zone_minutes or 0)) if sign else 0
    return (60 * hour + int(minutes) - zone) * 60e6 + round(second * 1e6)
