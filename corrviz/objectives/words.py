"""Figures as the objectives' sentences spell them."""

import math


def amount(value: float, sign: str = "") -> str:
    """Return a measurement to about three digits; a `sign` of "+" shows that of a positive one.

    >>> amount(0.04567), amount(12345.6, "+"), amount(math.nan)
    ('0.0457', '+12,346', 'unknown')
    """
    if math.isnan(value):
        return "unknown"
    return f"{value:{sign},.0f}" if 100 <= abs(value) < 1e15 else f"{value:{sign}.3g}"
