"""Figures as the objectives' details name them, and their sentences spell them."""

import math

from corrviz.statistics.robust import Effect


def amount(value: float, sign: str = "") -> str:
    """Return a measurement to about three digits; a `sign` of "+" shows that of a positive one.

    >>> amount(0.04567), amount(12345.6, "+"), amount(math.nan)
    ('0.0457', '+12,346', 'unknown')
    """
    if math.isnan(value):
        return "unknown"
    return f"{value:{sign},.0f}" if 100 <= abs(value) < 1e15 else f"{value:{sign}.3g}"


def with_interval(name: str, effect: Effect) -> dict[str, float]:
    """Return an effect as three of a finding's details."""
    return {name: effect.value, f"{name}_low": effect.low, f"{name}_high": effect.high}
