"""Columns that are derived from the table's own: parts of a date, and pools of codes.

A derived column has a name and a reader like any other, so everything above the encoder treats it
as a column. Its reader names the `sources`, from which `derive` makes its cells in any table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from corrviz.bits import Floats
from corrviz.cells import values
from corrviz.cells.dates import DAY
from corrviz.encoding.read_column import Column
from corrviz.encoding.reader import ColumnReader
from corrviz.errors import CorrvizError
from corrviz.formula import ITEM_KINDS
from corrviz.formula.conditions import MONTHS, WEEKDAYS

FEWEST_DAYS = 20  # fewer dates are occasions, such as the ends of quarters, and no calendar
_LONG_ENOUGH = 550  # days; until months recur, a month is only a range of dates
_ORDERS = {"weekday": WEEKDAYS, "month": MONTHS, "hour": ()}


def names_derived_from(source: str) -> list[str]:
    """Return the names that a date's parts, and last a code's families, would have."""
    return [*(f"{part} of {source}" for part in _ORDERS), f"{source} (families)"]


def sources_behind(name: str) -> list[str]:
    """Undo `names_derived_from`: return the columns from which one of this name could come."""
    possible = name.partition(" of ")[2], name.removesuffix(" (families)")
    return [source for source in possible if name in names_derived_from(source)]


def derive(reader: ColumnReader, sources: Sequence[Column]) -> pd.Series:
    """Return a derived column's cells."""
    if reader.derivation not in _ORDERS:
        return _pooled(reader, sources)
    attribute = "day_of_week" if reader.derivation == "weekday" else reader.derivation
    part = getattr(local_times(sources[0].points, reader.zone), attribute)
    numbers = part.to_numpy(float, na_value=np.nan)
    if order := _ORDERS[reader.derivation]:
        codes = np.nan_to_num(numbers - (reader.derivation == "month"), nan=-1).astype(int)
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(order), ordered=True))
    return pd.Series(numbers)


def local_times(points: Floats, zone: str | None) -> pd.DatetimeIndex:
    """Return moments as the clocks of a time zone show them."""
    times = pd.DatetimeIndex(np.where(np.isfinite(points), points, np.nan).astype("datetime64[us]"))
    return times if zone is None else times.tz_localize("UTC").tz_convert(zone).tz_localize(None)


def zone_of(series: pd.Series) -> str | None:
    """Return a column's time zone, or the one offset that it was written with, unless UTC."""
    offsets = values.offsets_of(series)
    if len(offsets) == 1 and (minutes := offsets[0]):
        return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
    zone = getattr(pa.array(series.head(0)).type, "tz", None) if series.dtype.kind == "M" else None
    return None if zone == "UTC" else zone


def days_of(column: Column) -> Floats:
    """Return the local day of each row of a column of dates, as a number; NaN if it is blank."""
    times = local_times(column.points, zone_of(column.series))
    return np.where(times.isna(), np.nan, times.asi8 // int(DAY))


def date_parts(column: Column) -> Iterator[ColumnReader]:
    """Yield a reader for each part of a date that recurs."""
    days, zone = np.unique(days_of(column)), zone_of(column.series)
    if len(days := days[~np.isnan(days)]) < FEWEST_DAYS:
        return
    hours = local_times(column.points, zone).hour.dropna()
    recurs = {
        "weekday": len(np.unique(days % 7)) > 1 and np.median(np.diff(days)) < 28,
        "month": days[-1] - days[0] >= _LONG_ENOUGH,
        "hour": hours.nunique() > 2,  # midnight in another zone has two, by summer time
    }
    for (part, order), name in zip(_ORDERS.items(), names_derived_from(column.name), strict=False):
        if recurs[part]:
            reader = ColumnReader(name, "category" if order else "number", order=order, zone=zone)
            yield replace(reader, sources=(column.name,), derivation=part)  # type: ignore[arg-type]


def pool_reader(name: str, sources: Sequence[Column]) -> ColumnReader:
    """Return the reader of pooled columns. Where all say yes alike, their names are the tags."""
    if listing := [source.name for source in sources if source.kind in ITEM_KINDS]:
        raise CorrvizError(
            f"Column {listing[0]!r} has several items in a cell, so it cannot be pooled as "
            f"{name!r}. Leave it out of the pool."
        )
    filled = [set(values.categories(source.cells).keys) for source in sources]
    are_flags = all(
        it.kind == "boolean" or not own for it, own in zip(sources, filled, strict=True)
    )
    are_ticks = are_flags or len(set().union(*filled)) == 1
    names = tuple(source.name for source in sources)
    return ColumnReader(name, "tags", sources=names, derivation="ticks" if are_ticks else "pool")


def _pooled(reader: ColumnReader, sources: Sequence[Column]) -> pd.Series:
    tags: list[str] = []
    codes = []
    for source in sources:
        cells, first = source.cells, len(tags)
        is_tag = ~cells.absent
        if reader.derivation == "ticks":
            is_tag &= values.truths_of(cells) != 0
        tags += [source.name] * len(is_tag) if reader.derivation == "ticks" else cells.texts
        codes.append(np.where(cells.rows(is_tag), first + cells.codes, -1))
    by_row = np.column_stack(codes)
    starts = np.append(0, np.cumsum((by_row >= 0).sum(axis=1)))
    flat = pa.array(tags, pa.large_string()).take(by_row[by_row >= 0])
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.LargeListArray.from_arrays(starts, flat)))
