"""Dates as people type them, on one scale: microseconds since 1970 in UTC, as floats.

A date with no time zone is taken as it stands, and a date with no time is its midnight.
"""

import datetime as dt
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from corrviz.bits import Floats
from corrviz.cells.text import Cells, Reading
from corrviz.errors import Mention, Message

DAY = 86_400_000_000
_EPOCH = dt.datetime(1970, 1, 1)
_LAST = 253_402_300_799_000_000  # the last second of 9999; as a float, its end is in 10000
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_NAMES.split(), start=1)
    for spelling in (name, name[:3])
}
_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-]\d\d:\d\d)?)?"
_TIME = re.compile(
    r"(?:t|,? +(?:at )?)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)?(?:([+-])(\d\d?):?(\d\d)?)?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_YEAR = r"(?P<y>\d{4}|\d\d)"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
# Groups a and b are the day and the month, in an order that one cell may not settle.
_SHAPES = [
    re.compile(shape)
    for shape in (
        r"(?P<y>\d{4})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)",
        rf"(?P<a>\d\d?)([-/])(?P<b>\d\d?)\2{_YEAR}",
        r"(?P<a>\d\d?)\. ?(?P<b>\d\d?)\. ?(?P<y>\d{4})",
        r"(?P<a>\d\d)\.(?P<b>\d\d)\.(?P<y>\d\d)",
        rf"{_DAY}[-/. ]*(?P<m>[a-z]+)[-/., ]*{_YEAR}",
        rf"(?P<m>[a-z]+)[-/. ]+{_DAY}[-/, ]+{_YEAR}",
        r"(?P<y>\d{4})[-/ ](?P<m>[a-z]+)[-/ ](?P<d>\d\d?)",
        r"(?P<y>\d{4})年(?P<m>\d\d?)月(?P<d>\d\d?)日",
        r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
        r"(?P<y>(?:19|20)\d\d)-(?P<m>\d\d)",
        r"(?P<m>[a-z]+)[-. ]+(?P<y>\d{4})",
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


def both_orders(cells: Cells) -> dict[bool, Floats]:
    """Return each distinct cell's moment, by whether the day comes first. NaN is no date."""
    texts = cells.series
    is_iso = texts.str.fullmatch(_ISO).to_numpy(bool)
    stamps = pd.to_datetime(texts.where(is_iso), format="ISO8601", utc=True, errors="coerce")
    read = {order: from_stamps(stamps) for order in (False, True)}
    # Before version 3, pandas also leaves unread the years outside 1677 to 2262.
    for at in np.flatnonzero(stamps.isna()).tolist():
        read[False][at], read[True][at] = _moments(cells.texts[at].lower())
    return read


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


def _moments(text: str) -> tuple[float, float]:
    """Return the moment with the month first and with the day first; NaN where there is none."""
    clock = 0.0
    if time := _TIME.search(text):
        text, clock = text[: time.start()], _clock(time)
    text = _WEEKDAY.sub("", text)
    for shape in _SHAPES:
        if match := shape.fullmatch(text):
            part = match.groupdict()
            if "a" in part:
                year, a, b = part["y"], part["a"], part["b"]
                return _midnight(year, a, b) + clock, _midnight(year, b, a) + clock
            moment = _midnight(part["y"], part["m"], part.get("d", "1")) + clock
            return moment, moment
    return np.nan, np.nan


def _midnight(year: str, month: str, day: str) -> float:
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX has it
    try:
        date = dt.date(century + int(year), _MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return np.nan
    return float((date.toordinal() - _EPOCH.toordinal()) * DAY)


def _clock(time: re.Match[str]) -> float:
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = time.groups()
    hour, second = int(hours), float((seconds or "0").replace(",", "."))
    if hour > (12 if half else 24) or int(minutes) > 59 or second >= 61:
        return np.nan
    if half:
        hour = hour % 12 + 12 * (half == "p")
    zone = int(f"{sign}1") * (60 * int(zone_hours) + int(zone_minutes or 0)) if sign else 0
    return (60 * hour + int(minutes) - zone) * 60e6 + round(second * 1e6)
