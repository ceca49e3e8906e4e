"""The ratio of two rates of events, as a Poisson regression with an intercept per cell gives it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from corrviz.bits import Floats, Ints, Mask
from corrviz.statistics.intervals import Z
from corrviz.statistics.robust import UNKNOWN, Effect, Estimate, falling_root
from corrviz.statistics.units import Units

_MOST_LOG_RATIO = 40.0
_ROUNDING = 1e-12  # of the events' total weight


class Split(NamedTuple):
    """A formula's rows in the cells with an event in which both its sides are at risk."""

    cells: Ints
    events: Floats  # the weight of all events
    log_odds: Floats  # of the weight at risk, true against false
    observed: float  # the weight of the events on the true side

    def chances(self, log_ratio: float) -> Floats:
        """Return the chance that an event in each cell falls on the true side."""
        return expit(self.log_odds + log_ratio)

    def log_ratio(self, observed: float) -> float:
        """Return the log ratio at which so many events are expected on the true side."""

        def slopes(log_ratio: float) -> tuple[float, float]:
            expected = self.events @ self.chances(log_ratio)
            return float(observed - expected), -self.information(log_ratio)

        return falling_root(slopes, -_MOST_LOG_RATIO, _MOST_LOG_RATIO)

    def information(self, log_ratio: float) -> float:
        """Return the variance of the events on the true side, if each weighs 1."""
        chances = self.chances(log_ratio)
        return float(self.events @ (chances * (1 - chances)))

    def gain(self, log_ratio: float, observed: float) -> float:
        """Return the log likelihood of a ratio, less that of 1."""
        scaled = np.log1p(self.chances(0.0) * math.expm1(log_ratio))
        return max(float(log_ratio * observed - self.events @ scaled), 0.0)

    def correction(self, one_event: float) -> float:
        """Return what to add to `observed` so that the ratio is finite; 0 if it is.

        A side without events is given half a one, but never so much that the effect turns round.
        """
        total = self.events.sum()
        if min(self.observed, total - self.observed) > _ROUNDING * total:
            return 0.0
        lack = self.events @ self.chances(0.0) - self.observed
        return math.copysign(min(one_event, total, abs(lack)) / 2, lack)


def rate_ratio(rates: Floats, units: Units, cells: Ints, truth: Mask, one_event: float) -> Effect:
    """Return a formula's log rate ratio within cells, for rows that weigh as their exposure.

    The interval rests on the sandwich variance, so the counts need not be Poisson's.
    """
    weight = units.weight
    inside, outside = (np.bincount(cells, weight * side) for side in (truth, ~truth))
    events = np.bincount(cells, weight * rates).astype(float)
    at = np.flatnonzero((inside > 0) & (outside > 0) & (events > 0))
    if not len(at):
        return UNKNOWN
    observed = np.bincount(cells, weight * rates * truth)[at].sum()
    split = Split(at, events[at], np.log(inside[at] / outside[at]), observed)
    correction = split.correction(one_event)
    value = split.log_ratio(observed + correction)
    chances, information = (inside > 0) * 1.0, split.information(value)
    chances[at] = split.chances(value)
    relative = weight * np.exp(value * truth)
    expected = relative * (events / np.bincount(cells, relative))[cells]
    centred = truth - chances[cells]
    parts, shares = (weight * rates - expected) * centred, expected * centred**2
    parts, shares = parts / information, shares / information
    reach = Estimate(units, 0.0, parts, shares, parts, 0.0).interval().high
    if correction:  # a side without events shows no spread
        reach = max(reach, Z * math.sqrt(one_event / information))
    return Effect(value, value - reach, value + reach)
