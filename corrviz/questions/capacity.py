"""Whom to act on: a few rules that flag at most a share of the rows, and catch the most cases."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from corrviz.bits import Floats, Mask
from corrviz.errors import CorrvizError, Mention, Message
from corrviz.questions.base import Question
from corrviz.questions.plain import ClassRate
from corrviz.questions.roles import Roles
from corrviz.questions.sampling import MOST_COPIES, Draw, hold_out
from corrviz.record.gains import Catch, Gains
from corrviz.statistics.intervals import mean_interval

_FOLDS = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Capacity(ClassRate):
    """One class against the rest, where only the share `capacity` of the weight can be flagged."""

    capacity: float
    needs = ("capacity",)

    @classmethod
    def pose(cls, roles: Roles, plain: list[Question]) -> list[Question]:
        first, option = plain[0], Mention("capacity")
        if first.numeric or len(plain) > 1:
            what = "is numeric" if first.numeric else f"has {len(plain)} classes"
            fault = f" catches the cases of one class, but the target {first.target!r} {what}. "
            remedy = (
                "Name the value to catch as ",
                Mention("positive"),
                ", or make a rule the target.",
            )
            raise CorrvizError(Message(option, fault, *remedy))
        if first.n_rows > MOST_COPIES:
            many = Mention("counts"), " that add up to a billion or more."
            raise CorrvizError(Message(option, " cannot draw its folds from ", *many))
        assert roles.options.capacity
        return [cls.like(first, capacity=float(roles.options.capacity))]

    def catches(self, truths: Mask) -> tuple[Catch, ...]:
        """Return what the first of some rules flags, then the first two together, and so on."""
        flags = np.logical_or.accumulate(truths, axis=0)
        cases, catches = self.weight * self.values, []
        for flag in flags:
            flagged, caught = float(self.weight[flag].sum()), float(cases[flag].sum())
            precision = caught / flagged if flagged else math.nan
            support, recall = flagged / self.weight.sum(), caught / cases.sum()
            catches.append(Catch(float(support), precision, float(recall)))
        return tuple(catches)

    def gains(self, truths: Mask, n_folds: int = 0) -> Gains:
        """Return the `catches`, and the intervals of all the rules together."""
        flag, cases = np.asarray(truths.any(axis=0)), np.flatnonzero(self.values)
        _, low, high = mean_interval(flag[cases].astype(float), self.units.take(cases), True)
        return Gains(self.catches(truths), self.rate_interval(flag), (low, high), n_folds)

    @property
    def n_folds(self) -> int:
        """How many folds can each have a case of their own; 0 if not even two can."""
        units = self.units.take(np.flatnonzero(self.values))
        return int(min(_FOLDS, units.size)) if units.size > 1 else 0

    def folds(self, random: np.random.Generator) -> Iterator[tuple[Draw, Draw]]:
        """Yield the rows to fit on and those to try on, so that each row is tried once."""
        untried = self.copies.copy()
        for n_left in range(self.n_folds, 0, -1):
            rest, tried = self._draw(untried), np.zeros(len(untried))
            _, aside = hold_out([self.take(*rest)], 1 / n_left, random)
            rows = rest.rows[aside.rows]
            tried[rows] = untried[rows] if aside.counts is None else aside.counts
            untried -= tried
            yield self._draw(self.copies - tried), self._draw(tried)

    def _draw(self, copies: Floats) -> Draw:
        rows = np.flatnonzero(copies)
        return Draw(rows, counts=None if self.counts is None else copies[rows])
