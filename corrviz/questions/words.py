"""Figures as the questions' details name them, and their sentences spell them."""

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


def points(difference: float) -> str:
    """Return a difference between two rates in percentage points.

    >>> points(0.1614), points(-0.00032)
    ('+16.1', '-0.032')
    """
    return f"{100 * difference:+.1f}" if abs(difference) >= 0.001 else f"{100 * difference:+.2g}"


def with_interval(name: str, effect: Effect) -> dict[str, float]:
    """Return an effect as three of a finding's details."""
    return {name: effect.value, f"{name}_low": effect.low, f"{name}_high": effect.high}


def ratio_sentence(said: str, name: str, details: dict[str, float]) -> str | None:
    """Put the ratio that `with_interval` named into `said`, and add its interval."""
    if math.isnan(details[name]):
        return None
    ratio, low, high = (amount(details[name + end]) for end in ("", "_low", "_high"))
    return f"{said.format(ratio)} (the {name.replace('_', ' ')}; 95% interval {low} to {high})."
