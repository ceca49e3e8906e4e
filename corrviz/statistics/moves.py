"""How a mean moved between two periods among like rows, and whether a formula's rows moved more.

Each row comes with its expected value and its chance of being in the later period, both fitted on
its columns. Its period counts only as far as that chance does not foretell it (Robinson 1988). So
a change of mix looks like no move if either fit has caught it, and a new segment has no say.
"""

import math
from functools import cached_property
from typing import Self, cast

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.statistics.means import MeanTest
from corrviz.statistics.projection import Projection
from corrviz.statistics.robust import UNKNOWN, Effect, Estimate
from corrviz.statistics.units import Units

_IDLE = 1e-9  # of the rows' weight: a term with less information says nothing new
_ONE_SIGN = 0.95  # of the expected values, for a move in percent to mean anything
_PLAINLY = math.log(0.01)  # a log p-value
_ALIKE = 0.03  # of the shared move: a segment that is this close to it has moved the same
_FINEST = 0.003  # of the target's standard deviation; the expected values are no more precise


class Moves:
    """A move that all rows share, and a further one for each of some `segments` (segments, rows).

    The shared move is the same in points, the same in percent, or anywhere between. It may not grow
    more steeply with the expected value, or it would swallow the move of a dear segment.

    Attributes
    ----------
    shared, own
        The shared move of each row, and each segment's beyond that.
    surprise
        Each row's period, as 0 or 1, less its chance of being 1.
    """

    def __init__(
        self,
        values: Floats,
        units: Units,
        later: Mask,
        expected: Floats,
        chance: Floats,
        segments: Floats,
        is_rate: bool,
    ) -> None:
        self._units, self._later, self.surprise = units, later, later - chance
        share = units.weight / units.weight.sum()
        mean, overall = share @ values, share @ later
        # Powers of two are exact, and keep the squares in range.
        self.unit = float(2.0 ** np.frexp(np.abs(values - mean).max())[1])
        self._values = (values - mean) / self.unit
        level, lean = (expected - share @ expected) / self.unit, chance - overall
        level *= np.abs(level).max() > _IDLE
        segments = segments.reshape(-1, len(values))
        terms = [level, self.surprise, lean, lean * level, np.ones(len(values))]
        for segment in segments:
            terms += [segment * self.surprise, segment - segment @ share]
        steeper = self.surprise * level

        def solved(terms: list[Floats], values: Floats) -> Floats:
            x = np.array(terms)
            return np.asarray(np.linalg.lstsq((x * share) @ x.T, x @ (share * values), 1e-12)[0])

        steepness, slope, shift, *_ = solved([steeper, *terms], self._values)
        has_percent = abs(share @ np.sign(expected)) >= 2 * _ONE_SIGN - 1 and mean != 0
        growth = shift * self.unit / mean if has_percent else 0.0
        ends = [0.0, growth * slope]
        if is_rate and shift:
            # The other class may be the one that moved in percent, and neither can pass 100%.
            ends.append(-shift * self.unit / (1 - mean) * slope)
            edge = np.quantile(expected, _ONE_SIGN if shift > 0 else 1 - _ONE_SIGN)
            room = ((shift > 0) - edge) / (1 - overall) - shift * self.unit
            ends = np.minimum(ends, max(room / ((edge - mean) or math.inf), 0)).tolist()
        allowed = float(np.clip(steepness, min(ends), max(ends)))
        best = solved(terms, self._values - allowed * steeper)
        self._finest = max(_FINEST * np.sqrt(share @ self._values**2), _ALIKE * abs(shift))
        self.shared = (best[1] + allowed * level) * self.unit
        self.own = best[5::2] * self.unit
        self._ratio = None
        if growth * slope and allowed / (growth * slope) > 0.5 and growth * overall < 1:
            self._ratio = float(1 + growth / (1 - growth * overall))
        self._terms, self._steeper = np.array(terms), steeper
        self._levelled = self._values - allowed * steeper

    def ratio(self) -> float | None:
        """Return the shared move as a factor, if it is plainly one in percent, not points."""
        test = MeanTest(self._values, self._beside(self._terms))
        is_plain = self._ratio and test.log_p(cast(Mask, self._steeper)) < _PLAINLY
        return self._ratio if is_plain else None

    @cached_property
    def test(self) -> "MoveTest":
        """The test of a further segment."""
        return self._test_beside(self._terms)

    def effect_of_last(self, truth: Mask, is_rate: bool) -> Effect:
        """Return the last segment's own move with its interval; `truth` has its rows."""
        return self._test_beside(self._terms[:-2]).effect(truth, is_rate).times(self.unit)

    def _test_beside(self, terms: Floats) -> "MoveTest":
        own = self._later, self.surprise, self._finest
        return MoveTest(self._levelled, self._beside(terms), *own)

    def _beside(self, terms: Floats) -> Projection:
        return Projection(self._units, np.zeros(len(self._later), np.int64), terms)


class MoveTest(MeanTest):
    """The coefficient of a formula times `surprise`, beside the formula and what is `known`."""

    def __init__(
        self, values: Floats, known: Projection, later: Mask, surprise: Floats, finest: float
    ) -> None:
        super().__init__(values, known)
        self._later, self._surprise, self._finest = later, surprise, finest

    @property
    def contrasts(self) -> Floats:
        """A value for each row, whose sum over a formula's rows grows with their own move."""
        return self._residuals * self._surprise * (not self._is_explained)

    def effect(self, truth: Mask, is_rate: bool) -> Effect:
        move = self._move(truth)
        return move.interval(added=float(is_rate)) if move else UNKNOWN

    def estimate(self, truth: Mask) -> Estimate | None:
        move = self._move(truth)
        return move if move and abs(move.value) >= self._finest else None

    def _move(self, truth: Mask) -> Estimate | None:
        if self._is_explained or not np.bincount(2 * truth + self._later, minlength=4).all():
            return None
        weight, residuals = self._units.weight, self._residuals
        level, new = self._known.residuals(truth), self._known.residuals(truth * self._surprise)
        if (size := weight @ level**2) > _IDLE * self._total:
            along = weight * level / size
            new, residuals = new - (along @ new) * level, residuals - (along @ residuals) * level
        if (information := weight @ new**2) <= _IDLE * self._total:
            return None
        factors = weight * new / information
        parts, shares = factors * residuals, factors * new
        value = float(parts.sum())
        errors, contrary = (
            (parts - value * shares) * self._scales,
            self._contrary.size(factors, value),
        )
        return Estimate(self._units, value, parts, shares, errors, contrary)

    def take(self, rows: Ints) -> Self:
        own = self._later[rows], self._surprise[rows], self._finest
        return type(self)(self._residuals[rows], self._known.take(rows), *own)
