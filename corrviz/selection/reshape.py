"""The best threshold, range or set for one condition of a formula, with the others held fixed."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints, Mask
from corrviz.encoding import ColumnPlan, Encoded
from corrviz.formula import Condition, Value
from corrviz.selection.candidate import Candidate
from corrviz.selection.gain import Gain
from corrviz.selection.levels import Levels
from corrviz.selection.thresholds import Thresholds
from corrviz.statistics.multiplicity import ALPHA

_GRID = 40  # cuts between which every range is tried, before its ends are moved freely
_STRIDES = 512  # cuts tried across a column, before all those around the best
# Cuts whose gain is this near the best fit the data as well, and the roundest of them is taken.
# One wrong row costs a perfect formula about 2.
_AS_GOOD = 0.9
_UNEXPECTED = 1.5  # times the gain, for a set that skips categories with higher rates


class Shape(NamedTuple):
    """A condition, its estimated gain, and the levels that pass its test before any NOT."""

    gain: float
    condition: Condition
    levels: list[int] | slice


class Part(NamedTuple):
    """A member of a set or an end of a range, which has to earn its place as a condition does.

    `without` is the formula less the part. It is judged on the rows `among`, where its evidence
    must pass `hurdle`.
    """

    without: Candidate
    among: Mask
    hurdle: float


class Reshaper:
    """Proposes thresholds; with `negation`, negated ones; with `compound`, sets and ranges."""

    def __init__(self, thresholds: Thresholds, gain: Gain, negation: bool, compound: bool) -> None:
        self._encoded, self._thresholds, self._gain = thresholds.encoded, thresholds, gain
        self._nots, self._compound = (False, True) if negation else (False,), compound

    def can_reshape(self, condition: Condition) -> bool:
        """Tell whether the condition's column offers a choice."""
        plan = self._encoded.plan(condition)
        return (self._compound and bool(plan.set_members)) or plan.n_cuts > 1

    def shapes(self, candidate: Candidate, position: int, sign: float) -> list[Shape]:
        """Return the best condition of each form for one position, in the direction `sign`."""
        plan = self._encoded.plan(candidate.formula.conditions[position])
        levels = self._thresholds.levels(plan)
        base, by_level = levels.sums(candidate, position, self._gain.amounts)
        shapes: list[Shape] = []
        for negated in self._nots:
            # A negated condition is true everywhere, less the levels that pass its test.
            start = base + by_level.sum(axis=1) if negated else base
            steps = -by_level if negated else by_level
            if levels.members:
                found = self._best_set(plan, levels, start, steps, sign)
            else:
                scan = _Scan(self._encoded, plan, levels, start, steps, self._gain, sign)
                is_new = not negated or plan.conditions[0].blanks  # else NOT > is just <=
                found = [*scan.thresholds()] if is_new else []
                found += scan.ranges() if self._compound else ()
            shapes += [
                s if s.condition.negated == negated else Shape(s.gain, ~s.condition, s.levels)
                for s in found
            ]
        return [shape for shape in shapes if shape.gain > 0]

    def with_shape(self, candidate: Candidate, position: int, shape: Shape) -> Candidate:
        """Return the candidate with a shape in place of one condition."""
        passes = self._thresholds.levels(self._encoded.plan(shape.condition)).rows(shape.levels)
        return candidate.swapped(position, shape.condition, passes != shape.condition.negated)

    def parts(self, candidate: Candidate, position: int) -> Iterator[Part]:
        """Yield the members of the set, or the ends of the range, at one position."""
        condition = candidate.formula.conditions[position]
        plan = self._encoded.plan(condition)
        if len(condition.values) < 2 or not self.can_reshape(condition):
            return
        if members := plan.set_members:
            listed = [members.index(value) for value in condition.values]
            fewer = [[level for level in listed if level != out] for out in listed]
            simpler = [
                (replace(condition, values=tuple(members[at] for at in f)), f) for f in fewer
            ]
            levels = self._thresholds.levels(plan)
            passing = [(each, levels.rows(chosen)) for each, chosen in simpler]
        else:
            numbers = self._encoded.numbers(plan.name)
            low, high = (self._encoded.point(plan.name, end) for end in condition.values)
            passing = [
                (replace(condition, test=">", values=condition.values[:1]), numbers > low),
                (replace(condition, test="<=", values=condition.values[1:]), numbers <= high),
            ]
        hurdle = math.log((len(members) or plan.n_cuts) / ALPHA)
        decided = candidate.decided_by(position)
        for simple, passes in passing:
            # A member is compared with the categories not listed, and an end with the range.
            among = decided & (passes != bool(members))
            without = candidate.swapped(position, simple, passes != condition.negated)
            yield Part(without, among, hurdle)

    def _best_set(
        self, plan: ColumnPlan, levels: Levels, start: Floats, steps: Floats, sign: float
    ) -> list[Shape]:
        """Return the best single category, and the best few from the top of a ranking.

        A reader expects a set to hold the categories with the highest rates, so they are ranked by
        those. Ranked by their residuals, they have to do much better.
        """

        sizes = np.abs(steps[2])
        roots, floored, whole = np.sqrt(sizes[:-1]), np.maximum(sizes[:-1], 1e-300), sizes.sum()

        def from_the_top(amount: Floats) -> tuple[Ints, Floats]:
            mean = sign * amount[:-1] / floored
            ranked = (-mean).argsort(kind="stable")
            # Leave out the categories too small to stand out from the rest.
            lead = (mean - sign * amount.sum() / (whole or 1)) * roots
            stands_out = lead > 1
            stands_out[lead.argmax()] = True
            ranked = ranked[stands_out[ranked]]
            return ranked, self._gain(start[:, None] + steps[:, ranked].cumsum(axis=1), sign)

        def shape(ranked: Ints, gains: Floats, size: int) -> Shape:
            listed = sorted(ranked[:size].tolist())
            values = tuple(levels.members[level] for level in listed)
            return Shape(gains[size - 1], replace(plan.conditions[0], values=values), listed)

        natural, other = from_the_top(steps[0]), from_the_top(steps[1])
        best = other if other[1].max() > _UNEXPECTED * natural[1].max() else natural
        wanted = (*other, 1), (*best, int(best[1].argmax()) + 1)
        return [shape(*each) for each in wanted if each[1][each[2] - 1] > 0]


class _Scan:
    """The gains of the stretches of one ordered column.

    Edge ``i`` lies below level ``i``, so the levels between edges ``i`` and ``j`` are ``i:j``.
    """

    def __init__(
        self,
        encoded: Encoded,
        plan: ColumnPlan,
        levels: Levels,
        start: Floats,
        steps: Floats,
        gain: Gain,
        sign: float,
    ) -> None:
        self._encoded, self._plan, self._levels = encoded, plan, levels
        below = np.zeros((3, levels.count + 1))
        np.cumsum(steps[:, :-1], axis=1, out=below[:, 1:])
        self._between = partial(gain.between, np.array(start), below, sign=sign)

    def thresholds(self) -> Iterator[Shape]:
        """Yield the best ``>`` and the best ``<=``."""
        last = self._levels.count
        like = next(condition for condition in self._plan.conditions if condition.is_threshold)
        edge, value, gain = self._best_edge(high=last)
        yield Shape(gain, replace(like, test=">", values=(value,)), slice(edge, last))
        edge, value, gain = self._best_edge(low=0)
        yield Shape(gain, replace(like, test="<=", values=(value,)), slice(edge))

    def ranges(self) -> Iterator[Shape]:
        """Yield the best range, if it is worth a closer look than the best threshold."""
        last = self._levels.count
        grid = np.arange(last + 1) if last <= _GRID else np.arange(_GRID + 1) * last // _GRID
        gains = self._between(grid, grid)
        low, high = (int(grid[at]) for at in divmod(gains.argmax(), len(grid)))
        if low == 0 or high == last or gains.max() <= 0:
            return
        low, *_ = self._best_edge(high=high)
        high, upper, _ = self._best_edge(low=low)
        low, lower, gain = self._best_edge(high=high)
        if low < high:
            yield Shape(gain, self._encoded.span(self._plan.name, lower, upper), slice(low, high))

    def _best_edge(self, low: int = 0, high: int | None = None) -> tuple[int, Value, float]:
        """Return the best other end of a stretch from `low`, or else of one up to `high`.

        It comes as an inner edge, its threshold, and its gain.
        """

        def gain_at(edges: Ints) -> Floats:
            ends = (np.array([low]), edges) if high is None else (edges, np.array([high]))
            return self._between(*ends).ravel()

        last, points = self._levels.count, self._levels.points
        stride = -(-last // _STRIDES)
        edges = np.arange(1, last, stride)
        if stride > 1:
            near = edges[gain_at(edges).argmax()]
            edges = np.arange(max(near - 2 * stride, 1), min(near + 2 * stride, last))
        gains = gain_at(edges)
        best = int(gains.argmax())
        if points is None:
            return int(edges[best]), self._levels.cuts[edges[best] - 1], gains[best]
        worse = (gains < gains[best] - _AS_GOOD).tobytes()
        first, final = worse.rfind(1, 0, best) + 1, (worse + b"\1").find(1, best) - 1
        value = self._plan.threshold(points[edges[first] - 1], points[edges[final]])
        edge = int(points.searchsorted(self._encoded.point(self._plan.name, value), "right"))
        return edge, value, gains[edge - edges[0]]
