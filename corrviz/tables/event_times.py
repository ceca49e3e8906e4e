"""How long before a case's cut-off each of its events happened."""

import datetime as dt
from collections.abc import Callable

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.cells import values
from corrviz.cells.dates import DAY, from_stamps, to_stamps
from corrviz.cells.facts import facts_of
from corrviz.cells.text import quote
from corrviz.errors import AmbiguityError, CorrvizError, Mention, Message

_FIRST_DATE, _LAST_DATE = 1900_00_00, 2100_00_00


def days_before(
    times: pd.Series, cuts: pd.Series | None, events: Ints, cases: Ints, doubts: list[str]
) -> Floats:
    """Return, for each pair of an event and a case, the days from the event to the cut-off.

    It is NaN unless the event is known to be earlier. `cuts` has a cell for each case, or one for
    all. Without it, the days are counted back from the last event of the log.
    """
    times, cuts = _as_dates(times), None if cuts is None else _as_dates(cuts)
    kind = values.kind_of(times)
    if kind == "category":
        odd = quote(values.read(times, "date").unread)
        fault = f" must hold dates, or numbers of days, but has {odd or 'neither'}."
        raise CorrvizError(Message(Mention("time", times.name), fault))
    moments = _points(times, "time", is_date=kind == "date")
    if n_blank := int(np.isnan(moments).sum()):
        fate = "count in no window" if cuts is None else "are left out"
        doubts.append(f"Events with an empty {quote([str(times.name)])} {fate} ({n_blank:,}).")
    if cuts is None:
        said = (
            "With no cut-off every event counts, even one after the outcome, and days are counted "
            "back from the last. To keep only what was known in time, give "
        )
        doubts.append(Message(said, Mention("before"), "."))
        return (np.fmax.reduce(moments) - moments[events]) / (DAY if kind == "date" else 1)
    ends = _points(cuts, "before", is_date=kind == "date")
    if n_blank := int(np.isnan(ends).sum()):
        doubts.append(f"Cases with an empty {quote([str(cuts.name)])} get no events ({n_blank:,}).")
    own = cases if len(ends) > 1 else 0
    if kind != "date":
        days = ends[own] - moments[events]
        return np.where(days > 0, days, np.nan)
    # Of several offsets, take those that let no later event in.
    zones = _zone(times, max), _zone(cuts, min)
    started = _on_clocks(moments, zones[0])[events]
    shown = (_on_clocks(ends, zones[1] and (zones[0] or zones[1]))[own] - started) / DAY
    days = (ends[own] - moments[events]) / DAY if all(zones) else shown
    # An event at midnight is known only by its day, and may have come at any time that day.
    days = np.where(started % DAY == 0, np.floor(shown), days)
    return np.where(days > 0, days, np.nan)


def _as_dates(column: pd.Series) -> pd.Series:
    """Read numbers such as 20240301 as the dates that they are, and not as so many days."""
    if values.kind_of(column) != "number":
        return column
    numbers = pd.Series(values.read(column, "number").values, name=column.name)
    if not (numbers.min() > _FIRST_DATE and numbers.max() < _LAST_DATE):
        return column
    codes, seen = pd.factorize(numbers)
    dates = pd.to_datetime([f"{it:.10g}" for it in seen], format="%Y%m%d", errors="coerce")
    if dates.hasnans:
        fault = f"Column {column.name!r} holds dates, but {seen[dates.isna()][0]:.10g} is none."
        raise CorrvizError(f"{fault} Correct or empty such cells.")
    return pd.Series(dates.array.take(codes, allow_fill=True), name=column.name)


def _zone(column: pd.Series, choose: Callable[[list[int]], int]) -> dt.tzinfo | None:
    """Return a column's time zone, or one of the offsets that its text was written with."""
    if column.dtype.kind == "M" and column.dt.tz is not None:
        return column.dt.tz
    offsets = values.offsets_of(column)
    return dt.timezone(dt.timedelta(minutes=choose(offsets))) if offsets else None


def _on_clocks(points: Floats, zone: dt.tzinfo | None) -> Floats:
    """Return moments as the clocks of a zone show them."""
    if zone is None:
        return points
    stamps = pd.Series(to_stamps(points)).dt.tz_localize("UTC")
    return from_stamps(stamps.dt.tz_convert(zone).dt.tz_localize(None))


def _points(column: pd.Series, option: str, *, is_date: bool) -> Floats:
    """Read dates or numbers. A guess at the order of day and month could let later events in."""
    is_typed_otherwise = values.has_own_type(column) and is_date != (column.dtype.kind == "M")
    reading = values.read(column, "date" if is_date else "number")
    if reading.unread or (is_typed_otherwise and column.notna().any()):
        wanted = "dates" if is_date else "numbers of days"
        odd = quote(reading.unread or [str(column.dropna().iloc[0])])
        fault = f" must be {wanted}, as the events' times are, or name a column of them; not {odd}."
        raise CorrvizError(Message(Mention(option), fault))
    facts = facts_of(column)
    is_guessed = reading.doubt or facts.spellings.get(column.name, {}).get("doubt") in facts.doubts
    if is_date and is_guessed:
        if column.name is None:
            fault = f" can be read in two ways. Write {column.iloc[0]!r} as in 2024-03-01."
            raise CorrvizError(Message(Mention(option), fault))
        raise AmbiguityError(
            f"No date in {column.name!r} shows the order of day and month. How is its file read?",
            {
                "the day first": Mention("dayfirst", True),
                "the month first": Mention("dayfirst", False),
            },
        )
    return reading.values
