"""Where to cut an ordered column, and how to spell each cut.

A cut is an index into the sorted distinct values: cut ``i`` parts value ``i`` from value ``i + 1``.
"""

import math
import sys
from decimal import ROUND_CEILING, Context, Decimal
from functools import lru_cache

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.cells.dates import DAY

_SLACK = 1e-9  # of the total weight, so that rescaling the weights breaks no tie differently
_EXACT = Context(prec=40, rounding=ROUND_CEILING)


def tally(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Return the sorted distinct values, NaN aside, and the weight of each."""
    if weights is None:
        ascending = np.sort(values)
        ascending = ascending[: np.searchsorted(ascending, np.nan)]
        is_new = np.ones(len(ascending) + 1, bool)
        np.not_equal(ascending[1:], ascending[:-1], out=is_new[1:-1])
        if is_new.all():
            return ascending, np.ones(len(ascending))
        (starts,) = is_new.nonzero()
        return ascending[starts[:-1]], np.subtract(starts[1:], starts[:-1], dtype=float)
    present = ~np.isnan(values)
    levels, codes = np.unique(values[present], return_inverse=True)
    return levels, np.bincount(codes, weights[present], len(levels)).astype(float)


def quantile_cuts(sizes: Floats, bins: int) -> Ints:
    """Return the cuts that come nearest to `bins` groups of equal weight."""
    below = np.cumsum(sizes)[:-1] / sizes.sum()
    wanted = np.arange(1, bins) / bins
    after = np.minimum(np.searchsorted(below, wanted), len(below) - 1)
    before = np.maximum(after - 1, 0)
    is_nearer = np.abs(below[before] - wanted) < np.abs(below[after] - wanted) - _SLACK
    return np.unique(np.where(is_nearer, before, after))


def round_cuts(levels: Floats, sizes: Floats, bins: int, scale: str) -> Ints:
    """Return cuts near the quantiles, each moved by up to a quarter of a bin to a round value.

    A value that fills more than a bin counts as one bin, so that a column of mostly zeros still
    has cuts among its other values.
    """
    cap = sizes.sum() / bins
    for _ in range(bins):
        heavy = sizes > cap * (1 + _SLACK)
        if not heavy.any():
            break
        cap = sizes[~heavy].sum() / (bins - heavy.sum())
    below = np.minimum(sizes, cap)
    np.cumsum(below, out=below)
    below /= below[-1]
    windows = (np.arange(1, bins)[:, None] + [-0.25, 0.25]) / bins + [-_SLACK, _SLACK]
    roundest, points = _ROUNDEST.get(scale, roundest_number), []
    for step, (first, last) in enumerate(np.searchsorted(below, windows).tolist(), 1):
        if first == last:  # no cut lies in the window: take the nearer edge of the value across it
            is_nearer = (
                first and step / bins - below[first - 1] < below[first] - step / bins - _SLACK
            )
            first -= bool(is_nearer)
            last = first + 1
        last = min(last, len(levels) - 1)
        first = min(first, last - 1)
        points.append(roundest(float(levels[first]), float(levels[last])))
    return np.unique(np.searchsorted(levels, points, side="right") - 1)


def best_cut(values: Floats, signed: Floats) -> int:
    """Return the cut that classifies the most weight rightly, the lowest of equals.

    `signed` is each row's weight, negative in the negative class. Blanks fall below every cut.
    """
    _, balance = tally(values, signed)
    above = balance.sum() - np.cumsum(balance)[:-1]
    margin = np.abs(2 * above - signed.sum())
    return int(np.argmax(margin >= margin.max() - _SLACK * np.abs(signed).sum()))


def between(low: float, high: float, scale: str) -> float:
    """Return the threshold to show for ``low <= t < high``.

    >>> [between(*gap, "number") for gap in [(39.98, 40.3), (49987, 50021), (12, 24), (-3, 2)]]
    [40.0, 50000.0, 12.0, 0.0]
    """
    low, high = float(low), float(high)
    if scale in _ROUNDEST:
        return _ROUNDEST[scale](low, high)
    # Of terms of 12 and 24 months, "term <= 12" is as short as "term <= 20" and says more.
    if 0 < low < 1000 and low.is_integer() and high >= 1.2 * low:
        return low
    return -1.0 if low <= -1 and high == 0 else roundest_number(low, high)


@lru_cache(maxsize=4096)  # a climb comes back to the same gaps
def roundest_number(low: float, high: float) -> float:
    """Return the finite decimal with the fewest digits such that ``low <= t < high``."""
    if low <= 0 < high:
        return 0.0
    if low == -math.inf:
        low = max(2 * high - 1, -sys.float_info.max)
    start = Decimal(repr(low))
    for power in range(start.adjusted() + 1, start.adjusted() - 17, -1):
        for multiple in (5, 1) if power <= start.adjusted() else (1,):
            step = Decimal(multiple).scaleb(power)
            candidate = float(
                _EXACT.multiply(_EXACT.divide(start, step).to_integral(context=_EXACT), step)
            )
            if low <= candidate < high:
                return candidate + 0.0
    return low


def roundest_date(low: float, high: float) -> float:
    """Return the start of the longest calendar unit such that ``low <= t < high``."""
    start = np.datetime64(int(low), "us")
    for unit in ("Y", "M", "D", "h", "m", "s", "ms"):
        floor = start.astype(f"datetime64[{unit}]")
        ceiling = floor if floor == start else floor + np.timedelta64(1, unit)
        candidate = float(ceiling.astype("datetime64[us]").astype(np.int64))
        if candidate < high:
            return candidate
    return low


def roundest_clock(low: float, high: float) -> float:
    """Return the seconds of the roundest duration such that ``low <= t < high``."""
    for step in (7 * 86_400, 86_400, 21_600, 3600, 1800, 600, 300, 60, 30, 10, 5, 1):
        if (candidate := math.ceil(low / step) * step) < high:
            return float(candidate)
    return roundest_number(low, high)


_ROUNDEST = {"date": roundest_date, "clock": roundest_clock}


def has_times(levels: Floats) -> bool:
    """Return whether any of these dates has a time of day."""
    return bool((levels % DAY > 0).any())
