"""How long before a case's cut-off each of its events happened."""

import numpy as np
import pandas as pd

from corrviz.bits import Floats, Ints
from corrviz.cells import values
from corrviz.cells.dates import DAY
from corrviz.cells.facts import facts_of
from corrviz.cells.text import quote
from corrviz.errors import AmbiguityError, CorrvizError, Mention, Message


def days_before(
    times: pd.Series, cuts: pd.Series | None, events: Ints, cases: Ints, doubts: list[str]
) -> Floats:
    """Return, for each pair of an event and a case, the days from the event to the cut-off.

    It is NaN unless the event is known to be earlier. `cuts` has a cell for each case, or one for
    all. Without it, the days are counted back from the last event of the log.
    """
    kind = values.kind_of(times)
    if kind == "category":
        odd = quote(values.read(times, "date").unread)
        fault = f" must hold dates, or numbers of days, but has {odd or 'neither'}."
        raise CorrvizError(Message(Mention("time", times.name), fault))
    unit = DAY if kind == "date" else 1
    if cuts is not None:
        times, cuts = _on_one_clock(times, cuts)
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
        return (np.fmax.reduce(moments) - moments[events]) / unit
    ends = _points(cuts, "before", is_date=kind == "date")
    if n_blank := int(np.isnan(ends).sum()):
        doubts.append(f"Cases with an empty {quote([str(cuts.name)])} get no events ({n_blank:,}).")
    if kind == "date" and not (moments % DAY > 0).any():
        ends = ends - ends % DAY  # an event known only by its day may have come later that day
    days = (ends[cases if len(ends) > 1 else 0] - moments[events]) / unit
    return np.where(days > 0, days, np.nan)


def _on_one_clock(times: pd.Series, cuts: pd.Series) -> tuple[pd.Series, pd.Series]:
    """If only one of the two has a time zone, take the other to be in that zone too."""
    zoned = [it.dtype.kind == "M" and it.dt.tz is not None for it in (times, cuts)]
    if zoned == [True, False]:
        return times.dt.tz_localize(None), cuts
    return times, cuts.dt.tz_localize(None) if zoned == [False, True] else cuts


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
