"""Does a formula change the hazard of an event? The log-rank test, and Cox's hazard ratio.

Ties are handled as by Breslow, so that a row of weight 2 is exactly two rows.
"""

import math
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from corrviz.bits import Floats, Ints, Mask
from corrviz.statistics.intervals import Z
from corrviz.statistics.means import RobustTest
from corrviz.statistics.rates import Split
from corrviz.statistics.robust import UNKNOWN, Contrary, Effect, Estimate, log_p_of_ratio
from corrviz.statistics.units import Units, cross, renumber

_ROUNDING = 1e-12  # of the events' total weight


class Curve(NamedTuple):
    """Kaplan and Meier's estimate: from ``times[i]`` on, ``survival[i]`` have had no event.

    `at_risk` is the weight of the rows that were watched until that time or longer.
    """

    times: Floats
    survival: Floats
    at_risk: Floats


def kaplan_meier(times: Floats, events: Floats, weight: Floats) -> Curve:
    """Return the curve of some rows. It starts at time 0, and ends at the longest time."""
    moments, at = np.unique(np.append(0.0, times), return_inverse=True)
    at_risk = np.cumsum(np.bincount(at[1:], weight, len(moments))[::-1])[::-1]
    ended = np.bincount(at[1:], weight * events, len(moments))
    hazard = np.minimum(ended / np.maximum(at_risk, 1e-300), 1)
    return Curve(moments, np.cumprod(1 - hazard), at_risk.astype(float))


class HazardTest(RobustTest):
    """Compares the events on a formula's two sides with the rows at risk, within `cells`.

    `ranks` numbers the rows' times in order. With `is_plain`, rows are independent and weigh
    alike, and the p-value is the larger of the log-rank test's and the likelihood ratio test's.
    Otherwise the log-rank statistic is tested as a sum over units, as by Lin and Wei (1989).
    """

    def __init__(
        self, events: Floats, ranks: Ints, units: Units, cells: Ints, is_plain: bool
    ) -> None:
        self._events, self._ranks, self._units, self._cells = events, ranks, units, cells
        self._is_plain = is_plain
        # A moment is one time in one cell. They are numbered cell by cell, earliest first.
        self._moment = cross(cells, ranks) if cells.any() else renumber(ranks)
        cell = np.zeros(self._moment.max(initial=-1) + 1, np.int64)
        cell[self._moment] = cells
        self._first, self._after = (np.searchsorted(cell, cell, side) for side in ("left", "right"))
        self._ended = units.weight * events
        self._all_events = np.bincount(self._moment, self._ended).astype(float)
        self._rounding = _ROUNDING * self._ended.sum()
        self._eventful = np.flatnonzero(self._all_events)
        self._all_at_risk = self._at_risk(units.weight)

    @cached_property
    def residuals(self) -> Floats:
        """Each row's event less the hazard that it was exposed to: its martingale residual."""
        at = self._eventful
        return self._events - self._so_far(at, self._all_events[at] / self._all_at_risk)

    def log_p(self, truth: Mask) -> float:
        """Return the log of the two-sided p-value."""
        if not self._is_plain:
            estimate = self.estimate(truth)
            return estimate.log_p() if estimate else 0.0
        if not (split := self._split(truth)):
            return 0.0
        chances = split.chances(0.0)
        excess = split.observed - split.events @ chances
        one = self._one_row
        if abs(excess) <= one / 2:
            return 0.0
        at_risk = self._all_at_risk[np.searchsorted(self._eventful, split.cells)]
        untied = (at_risk - split.events) / (at_risk - one)  # tied events cannot share a row
        variance = (split.events * untied) @ (chances * (1 - chances))
        log_rank = excess**2 / (2 * variance) if variance > 0 else math.inf
        # The log-rank's normal tail is far too thin for a few early events. This one is not,
        # once half an event is given up for the counts being whole.
        observed = split.observed - math.copysign(one / 2, excess)
        ratio = split.gain(split.log_ratio(observed), observed)
        return log_p_of_ratio(min(float(log_rank), ratio) / one)

    def effect(self, truth: Mask) -> Effect:
        """Return the log hazard ratio with its interval.

        A side without events would make it infinite, so such a side is given half an event.
        """
        if not (split := self._split(truth)):
            return UNKNOWN
        one = min(self._one_event, split.events.sum())
        correction = split.correction(one)
        log_ratio = split.log_ratio(split.observed + correction)
        reach = Z * math.sqrt(one / split.information(log_ratio))
        if not self._is_plain:
            _, low, high = self._estimate(truth, split, log_ratio).interval()
            reach = max((high - low) / 2, reach * bool(correction))
        return Effect(log_ratio, log_ratio - reach, log_ratio + reach)

    def estimate(self, truth: Mask) -> Estimate | None:
        split = self._split(truth)
        return self._estimate(truth, split, 0.0) if split else None

    def take(self, rows: Ints) -> Self:
        units, cells = self._units.take(rows), self._cells[rows]
        return type(self)(self._events[rows], self._ranks[rows], units, cells, self._is_plain)

    def _evidence(self, truth: Mask) -> float:
        if not self._is_plain:
            return super()._evidence(truth)
        if not (split := self._split(truth)):
            return 0.0
        total, expected = split.events.sum(), split.events @ split.chances(0.0)
        # The ratio of observed to expected events is close to the most likely hazard ratio.
        inside, outside = (max(x, self._rounding) for x in (split.observed, total - split.observed))
        log_ratio = math.log(inside / expected * (total - expected) / outside)
        gain = split.gain(float(np.clip(log_ratio, -30, 30)), split.observed)
        return math.copysign(gain / self._one_row, log_ratio)

    def _split(self, truth: Mask) -> Split | None:
        inside = self._at_risk(self._units.weight * truth)
        outside = self._all_at_risk - inside
        both = np.minimum(inside, outside) > _ROUNDING * self._total
        if not both.any():
            return None
        moments = self._eventful[both]
        observed = np.bincount(self._moment, self._ended * truth)[moments].sum()
        log_odds = np.log(inside[both] / outside[both])
        return Split(moments, self._all_events[moments], log_odds, float(observed))

    def _estimate(self, truth: Mask, split: Split, log_ratio: float) -> Estimate:
        """Take apart, by row, the step from this log hazard ratio towards the most likely one."""
        moments, chances = split.cells, split.chances(log_ratio)
        at_risk = self._all_at_risk[np.searchsorted(self._eventful, moments)]
        inside = split.events * chances / (at_risk * expit(split.log_odds))  # hazards
        outside = split.events * (1 - chances) / (at_risk * expit(-split.log_odds))

        def exposure(if_true: Floats, if_false: Floats) -> Floats:
            return np.where(truth, self._so_far(moments, if_true), self._so_far(moments, if_false))

        surprises = np.zeros((2, len(self._first)))
        surprises[:, moments] = -chances, 1 - chances
        scores = self._events * surprises[truth.astype(np.int64), self._moment]
        scores -= exposure(inside * (1 - chances), -outside * chances)
        information = exposure(inside * (1 - chances) ** 2, outside * chances**2)
        weight = self._units.weight / (self._units.weight @ information)
        parts, shares = weight * scores, weight * information
        value = float(parts.sum())
        share = split.events @ chances / split.events.sum()
        contrary = self._contrary.size(weight * (truth - share), value)
        return Estimate(self._units, value, parts, shares, parts - value * shares, contrary)

    def _at_risk(self, weight: Floats) -> Floats:
        """Return the weight that is still watched at each moment with an event."""
        later = np.append(np.cumsum(np.bincount(self._moment, weight)[::-1])[::-1], 0.0)
        return later[self._eventful] - later[self._after[self._eventful]]

    def _so_far(self, moments: Ints, amounts: Floats) -> Floats:
        """Return, for each row, the sum of the amounts at the moments at which it was at risk."""
        sums = np.cumsum(np.bincount(moments + 1, amounts, len(self._first) + 1), dtype=float)
        return (sums[1:] - sums[self._first])[self._moment]

    def _copies(self, by_row: Floats) -> float:
        return float(by_row.sum() if self._units.counts is None else by_row @ self._units.counts)

    @cached_property
    def _total(self) -> float:
        return float(self._units.weight.sum())

    @cached_property
    def _one_row(self) -> float:
        """The mean weight of one copy of a row."""
        return self._total / self._copies(np.ones(len(self._events)))

    @cached_property
    def _one_event(self) -> float:
        """The mean weight of one event."""
        return float(self._ended.sum() / self._copies(self._events))

    @cached_property
    def _contrary(self) -> Contrary:
        return Contrary(self._units, self.residuals)
