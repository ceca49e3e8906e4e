"""Test and bracket an effect that is a sum over independent units, whatever their variances.

The p-value is the larger of two:

- a t test with the sandwich variance, which allows for unequal spreads, weights and groups;
- an empirical likelihood test (Owen 1988), which also allows for skew.

Both learn a side's spread from its own rows, and a search is good at finding the side that happens
to lack the rare values. So the second is given half a unit more, which speaks against the effect
as much as a typical unit could (after Chen, Variyath and Abraham 2008).

A few totals of many events each are too few units for either, but are close to normal. They get the
t test alone, with a variance that all of them help to estimate.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, log_ndtr, stdtr, stdtrit

from corrviz.bits import Floats
from corrviz.statistics.units import Units

_ADDED = 0.5  # units that speak against the effect
_MOST_LEVERAGE = 0.75  # a unit that decides its own fit has no residual left to scale up
_FEWEST_POOLED = 8  # rows, from which to tell how dispersion grows with size
_MOST_LOG = 700.0  # whose exponential is finite
_ROUNDING = 1e-9  # an effect or a standard error below this, relatively, is none


class Effect(NamedTuple):
    """An effect and its 95% interval. 0 means none, and NaN that the rows cannot tell."""

    value: float
    low: float
    high: float

    def times(self, factor: float) -> "Effect":
        """Return the effect in other units; `factor` is positive."""
        return Effect(self.value * factor, self.low * factor, self.high * factor)

    def exp(self) -> "Effect":
        """Return the ratio of which this is the logarithm."""
        return Effect(*np.exp(np.minimum(self, _MOST_LOG)).tolist())

    def within(self, most: float) -> "Effect":
        """Return the effect with its interval cut to what is possible, from -`most` to `most`."""
        return Effect(self.value, *np.clip([self.low, self.high], -most, most).tolist())


UNKNOWN = Effect(math.nan, math.nan, math.nan)


@dataclass(frozen=True, eq=False)
class Estimate:
    """An effect, taken apart by row.

    Attributes
    ----------
    parts
        What each row adds to the effect, given residuals from a fit that has no such effect.
    shares
        Each row's share of the information about the effect. They add up to 1.
    errors
        `parts` again, given residuals from the fit with the effect, scaled up for leverage.
    contrary
        The most that one more typical unit could take off the effect.
    """

    units: Units
    value: float
    parts: Floats
    shares: Floats
    errors: Floats
    contrary: float

    def evidence(self) -> float:
        """Return about -log p with the effect's sign, without solving for anything."""
        t, df = self._t()
        by_t = df / 2 * math.log1p(t * t / df)  # -n/2 log(1 - r**2), if the sides are alike
        # What the empirical likelihood would reach if every unit spoke for the effect equally.
        most = (df + 1) * math.log1p(abs(self.value) / (self.contrary * (df + 1)))
        if self.units.are_totals:
            most = math.inf
        if min(by_t, most) < _ROUNDING**2:
            return 0.0
        # A rounded minimum, so that of two formulas at the ceiling the closer fit still wins.
        return math.copysign((by_t**-4 + most**-4) ** -0.25, self.value)

    def log_p(self, deflation: float = 1.0) -> float:
        """Return the log of the two-sided p-value.

        `deflation` is the share of the variance that is left in `parts` after the fit.
        """
        if not self.evidence():
            return 0.0
        if self.units.are_totals:
            return _log_t_tails(*self._t())
        return max(_log_t_tails(*self._t()), log_p_of_ratio(deflation * self._log_ratio()))

    def interval(self, added: float = 0.0) -> Effect:
        """Return the effect and its t interval, with the variance of `added` contrary units."""
        variance, df = self._variance()
        reach = float(stdtrit(df, 0.975)) * math.sqrt(variance + added * self.contrary**2)
        return Effect(self.value, self.value - reach, self.value + reach)

    def _variance(self) -> tuple[float, float]:
        """Return the sandwich variance, and the units that it rests on, less one."""
        shares = self.units.each(self.shares)
        errors = self.units.each(self.errors) / (1 - np.minimum(shares, _MOST_LEVERAGE))
        variance, df = self.units.squares(errors), max(1 / self.units.squares(shares) - 1, 1.0)
        if self.units.are_totals and variance > 0:
            pooled, pooled_df = _pooled_variance(errors, shares, self.units.weight)
            return max(variance, pooled), max(df, pooled_df)
        return variance, df

    def _t(self) -> tuple[float, float]:
        variance, df = self._variance()
        return self.value / max(math.sqrt(variance), _ROUNDING * self.contrary), df

    def _log_ratio(self) -> float:
        """Return the empirical log likelihood ratio: the most that sum(log(1 + x part)) reaches."""
        units = self.units
        parts = units.each(self.parts) * (math.copysign(1, self.value) / self.contrary)
        if units.total(parts) <= _ADDED:
            return 0.0

        def slopes(x: float) -> tuple[float, float]:
            terms, added = parts / (1 + x * parts), 1 / (1 - x)
            return units.total(terms) - _ADDED * added, -units.squares(terms) - _ADDED * added**2

        x = falling_root(slopes, 0.0, 1 / max(1.0, -parts.min()))
        return units.total(np.log1p(x * parts)) + _ADDED * math.log1p(-x)


class Contrary:
    """Sizes the unit that speaks against an effect, for one set of residuals.

    It has a typical residual of the unwelcome sign, and a weight typical of its side. Weights may
    depend on the outcome, so each is taken relative to those whose residuals have the same sign.
    """

    def __init__(self, units: Units, residuals: Floats) -> None:
        self._by_row = None
        if units.groups is not None:  # a formula may vary within groups, and cancel in each
            self._by_row = Contrary(Units(units.weight, units.counts), residuals)
        self._units, weight = units, units.each(units.weight)
        residuals = units.each(units.weight * residuals) / weight
        above = residuals > _ROUNDING * np.abs(residuals).max()  # a unit fitted exactly is not
        usual = [
            units.total(weight * side) / max(units.total(side.astype(float)), 1)
            for side in (~above, above)
        ]
        self._per_usual = 1 / np.where(above, usual[1], usual[0])
        self._reach = [
            each * units.total(weight * size**2) / max(units.total(weight * size), 1e-300)
            for each, size in zip(usual, (-residuals * ~above, residuals * above), strict=True)
        ]

    def size(self, factors: Floats, sign: float) -> float:
        """Return how far it could move ``factors @ residuals`` against `sign`."""
        units = self._units
        scaled = units.each(factors) * self._per_usual
        raised = np.maximum(scaled, 0)
        sides = raised, raised - scaled
        sizes = (
            reach * units.squares(side) / max(units.total(side), 1e-300)
            for reach, side in zip(self._reach, sides if sign > 0 else sides[::-1], strict=True)
        )
        return max(*sizes, self._by_row.size(factors, sign) if self._by_row else 0.0)


def _pooled_variance(errors: Floats, shares: Floats, sizes: Floats) -> tuple[float, float]:
    """Return the variance of a sum of errors, and Satterthwaite's degrees of freedom for it.

    The dispersion is taken to be a straight line in a row's size, which covers the quasi-Poisson
    and the negative binomial models.
    """
    at = shares > _ROUNDING
    dispersions = errors[at] ** 2 / shares[at]
    if len(dispersions) < _FEWEST_POOLED or not (mean := dispersions.mean()):
        return 0.0, 0.0
    terms = np.array([np.ones(at.sum()), sizes[at] / sizes[at].mean()])
    fitted = np.full(len(dispersions), mean)
    for _ in range(3):  # a square's spread is proportional to its mean
        inverse = np.linalg.pinv((terms / fitted**2) @ terms.T, hermitian=True)
        line = np.maximum(inverse @ (terms @ (dispersions / fitted**2)), 0)
        fitted = np.maximum(line @ terms, mean / 100)
    variance, average = float(shares[at] @ fitted), terms @ shares[at]
    return variance, min(variance**2 / float(average @ inverse @ average), len(fitted) - 2.0)


def leverage_factors(leverage: Floats) -> Floats:
    """Return what makes residuals as large as the errors were before the fit."""
    return 1 / np.sqrt(1 - np.minimum(leverage, _MOST_LEVERAGE))


def log_p_of_ratio(log_ratio: float) -> float:
    """Return the log of the two-sided p-value of a log likelihood ratio, for one parameter."""
    return math.log(2) + float(log_ndtr(-math.sqrt(2 * max(log_ratio, 0.0))))


def falling_root(
    function: Callable[[float], tuple[float, float]], low: float, high: float
) -> float:
    """Return where a function falls through 0, given its value and slope; never an end itself.

    This is Newton's method, kept within the bracket by bisection.
    """
    x, tolerance = (low + high) / 2, 1e-12 * (high - low)
    for _ in range(100):
        value, slope = function(x)
        low, high = (x, high) if value > 0 else (low, x)
        step = -value / slope if slope < 0 else math.inf
        if min(abs(step), high - low) < tolerance:
            break
        x = x + step if low < x + step < high else (low + high) / 2
    return x


def _log_t_tails(t: float, df: float) -> float:
    if (p := 2 * float(stdtr(df, -abs(t)))) > 1e-300:
        return math.log(p)
    # A bound on the incomplete beta function, which is tight this far out.
    ratio, half = t * t / df, df / 2
    return (
        -half * math.log1p(ratio) + math.log1p(1 / ratio) / 2 - math.log(half) - betaln(half, 0.5)
    )
