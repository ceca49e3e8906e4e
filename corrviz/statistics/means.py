"""Does a formula shift a weighted mean or rate, or a treatment's effect on one?"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Self

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.statistics.projection import Projection
from corrviz.statistics.robust import UNKNOWN, Contrary, Effect, Estimate, leverage_factors

_ROUNDING = 1e-12  # a fit that leaves this share of a sum of squares leaves nothing


class RobustTest(ABC):
    """Tests formulas by their `Estimate`."""

    _last: "tuple[Mask, Ints, RobustTest] | None" = None

    @abstractmethod
    def estimate(self, truth: Mask) -> Estimate | None:
        """Return the formula's effect; None if these rows cannot tell."""

    @abstractmethod
    def take(self, rows: Ints) -> Self:
        """Return the test on some of the rows."""

    def evidence(self, truth: Mask, among: Mask | None = None) -> float:
        """Return about -log p with the effect's sign: quick, and only for choosing."""
        if among is None:
            return self._evidence(truth)
        if not among.any():
            return 0.0
        # Rivals for one place in a formula come one after another, and decide the same rows.
        if self._last is None or not np.array_equal(among, self._last[0]):
            rows = np.flatnonzero(among)
            self._last = among.copy(), rows, self.take(rows)
        _, rows, test = self._last
        return test._evidence(truth[rows])

    def _evidence(self, truth: Mask) -> float:
        estimate = self.estimate(truth)
        return estimate.evidence() if estimate else 0.0


class MeanTest(RobustTest):
    """The formula's coefficient in a least-squares fit, beside what is `known`.

    With nothing known, that is the difference between the means on its two sides.
    """

    def __init__(self, values: Floats, known: Projection) -> None:
        self._known, self._units = known, known.units
        self._residuals = known.residuals(values)
        self._is_explained = is_rounding(self._residuals, values, known.units.weight)

    def log_p(self, truth: Mask) -> float:
        """Return the log of the two-sided p-value."""
        if not (estimate := self.estimate(truth)):
            return 0.0
        squares = estimate.parts**2 / (1 if self._units.counts is None else self._units.counts)
        return estimate.log_p(squares.sum() / max(squares @ self._scales**2, 1e-300))

    def effect(self, truth: Mask, is_rate: bool) -> Effect:
        """Return the effect with its interval.

        A side whose rows all agree shows no spread, yet its rate is no more certain for that.
        """
        if estimate := self.estimate(truth):
            return estimate.interval(added=float(is_rate))
        return Effect(0.0, 0.0, 0.0) if self._is_explained and self._slope(truth) else UNKNOWN

    def estimate(self, truth: Mask) -> Estimate | None:
        if self._is_explained or not (slope := self._slope(truth)):
            return None
        centred, factors = slope
        parts, shares = factors * self._residuals, factors * centred
        value = float(parts.sum())
        errors = (parts - value * shares) * self._scales
        contrary = self._contrary.size(factors, value)
        return Estimate(self._units, value, parts, shares, errors, contrary)

    def take(self, rows: Ints) -> Self:
        return type(self)(self._residuals[rows], self._known.take(rows))

    def _slope(self, truth: Mask) -> tuple[Floats, Floats] | None:
        """Return what is new in the formula, and the factors that turn values into its slope."""
        centred = self._known.residuals(truth)
        factors = self._units.weight * centred
        information = factors @ centred
        if information <= _ROUNDING * self._total:
            return None
        factors /= information
        return centred, factors

    @cached_property
    def _total(self) -> float:
        return float(self._units.weight.sum())

    @cached_property
    def _scales(self) -> Floats:
        return leverage_factors(self._known.leverage)

    @cached_property
    def _contrary(self) -> Contrary:
        return Contrary(self._units, self._residuals)


class InteractionTest(MeanTest):
    """The formula's coefficient among the `treated` rows, less that among the others.

    With nothing known, that is the treatment's effect where the formula is true, less its effect
    where it is false. No cell of `known` may hold rows of both arms.
    """

    def __init__(self, values: Floats, known: Projection, treated: Mask) -> None:
        super().__init__(values, known)
        self._treated, self._arms = treated, treated.astype(np.int64)

    def estimate(self, truth: Mask) -> Estimate | None:
        if self._is_explained or not (slope := self._slope(truth)):
            return None
        centred, pooled = slope
        arms, residuals = self._arms, self._residuals
        information = np.bincount(arms, pooled * centred, 2)
        if information.min() <= _ROUNDING:
            return None
        own = pooled / information[arms]
        slopes = np.bincount(arms, own * residuals, 2)
        factors = np.where(self._treated, own, -own)
        value = float(slopes[1] - slopes[0])
        # The fit without the effect still lets the formula shift both arms alike.
        parts = factors * (residuals - (slopes @ information) * centred)
        errors = factors * (residuals - slopes[arms] * centred) * self._scales
        # The arm in which the formula has fewer rows adds more of the variance.
        shares = own * centred * (1 - information)[arms]
        contrary = self._contrary.size(factors, value)
        return Estimate(self._units, value, parts, shares, errors, contrary)

    def difference(self, truth: Mask) -> float:
        """Return the effect alone, quickly; 0 if these rows cannot tell."""
        centred = self._known.residuals(truth)
        weighted = self._units.weight * centred
        information = np.bincount(self._arms, weighted * centred, 2)
        if information.min() <= _ROUNDING * information.sum():
            return 0.0
        slopes = np.bincount(self._arms, weighted * self._residuals, 2) / information
        return float(slopes[1] - slopes[0])

    def take(self, rows: Ints) -> Self:
        return type(self)(self._residuals[rows], self._known.take(rows), self._treated[rows])


def is_rounding(residuals: Floats, values: Floats, weight: Floats) -> bool:
    """Tell whether a fit left nothing of the values but rounding errors."""
    return bool(weight @ residuals**2 <= _ROUNDING**1.5 * (weight @ values**2))
