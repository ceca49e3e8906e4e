"""95% intervals of a weighted mean or rate, and of the difference between two."""

import math

import numpy as np
from scipy.special import ndtri, stdtrit

from corrviz.bits import Floats
from corrviz.statistics.robust import UNKNOWN, Effect
from corrviz.statistics.units import Units

Z = float(ndtri(0.975))


def mean_interval(values: Floats, units: Units, is_rate: bool) -> Effect:
    """Return the mean with its t interval, or the rate with Wilson's.

    Under weights or groups, Wilson's is for the number of plain rows that would be as precise.
    """
    if not len(values):
        return UNKNOWN
    shares = units.weight / units.weight.sum()
    mean = float(units.weight @ values / units.weight.sum())
    size = 1 / units.squares(units.each(shares))  # Kish's effective number of units
    errors = units.each(shares * (values - mean))
    largest = float(np.abs(errors).max())  # taken out, so that tiny squares do not vanish
    error = largest * math.sqrt(units.squares(errors / largest)) if largest else 0.0
    if is_rate:
        if values.min() < values.max() and error > 1e-12 and units.size > 1:
            size = mean * (1 - mean) / error**2
            if units.groups is not None:  # a few groups can agree by chance, better than rows do
                rows = Units(units.weight, units.counts)
                size = min(
                    size, mean * (1 - mean) / rows.squares(rows.each(shares * (values - mean)))
                )
        return wilson(min(max(mean, 0.0), 1.0), size)
    if units.size < 2:
        return Effect(mean, math.nan, math.nan)
    df = max(size - 1, 1.0)
    reach = float(stdtrit(df, 0.975)) * error * math.sqrt(1 + 1 / df)
    return Effect(mean, mean - reach, mean + reach)


def difference(first: Effect, second: Effect) -> Effect:
    """Return the difference between two independent estimates, by Newcombe's method."""
    value = first.value - second.value
    return Effect(
        value,
        value - math.hypot(first.value - first.low, second.high - second.value),
        value + math.hypot(first.high - first.value, second.value - second.low),
    )


def wilson(rate: float, size: float) -> Effect:
    """Return a rate among `size` independent rows of equal weight, with Wilson's interval."""
    added = Z * Z / size
    centre = (rate + added / 2) / (1 + added)
    reach = math.sqrt(added * rate * (1 - rate) + added**2 / 4) / (1 + added)
    return Effect(rate, min(max(centre - reach, 0.0), rate), max(min(centre + reach, 1.0), rate))
