"""A time zone as a list of its offsets from UTC, for databases that know no zones by name."""

from bisect import bisect_left
from functools import cache

import numpy as np
import pandas as pd

YEARS = range(1970, 2070)  # that the list covers
END = int(pd.Timestamp(YEARS.stop, 1, 1).timestamp())


@cache
def offsets_of(zone: str) -> list[tuple[int, int]]:
    """Return each second since 1970 at which the zone's offset changes, with the new offset.

    >>> offsets_of("+02:00"), offsets_of("Europe/Berlin")[:2]
    ([(0, 7200)], [(0, 3600), (323830800, 7200)])
    """
    days = pd.date_range(str(YEARS.start), str(YEARS.stop), tz="UTC", unit="s")
    daily = days.tz_convert(zone).tz_localize(None).asi8 - days.asi8

    def offset_at(second: int) -> int:
        return int(pd.Timestamp(second, unit="s", tz=zone).utcoffset().total_seconds())

    found = [(0, int(daily[0]))]
    for day in np.flatnonzero(np.diff(daily)):
        seconds, new = range(days.asi8[day], days.asi8[day + 1] + 1), int(daily[day + 1])
        found.append((seconds[bisect_left(seconds, True, key=lambda s: offset_at(s) == new)], new))
    return found
