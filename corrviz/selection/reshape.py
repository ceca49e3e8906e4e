"""The best threshold, range or set for one condition of a formula, with the others held fixed."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Mask
from corrviz.encoding import ColumnPlan, Encoded
from corrviz.formula import Condition, Value
from corrviz.selection.candidate import Candidate
from corrviz.selection.gain import Gain
from corrviz.selection.levels import Levels, count_cuts, set_members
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
        return (self._compound and bool(set_members(plan))) or count_cuts(plan) > 1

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
            shapes += [s._replace(condition=replace(s.condition, negated=negated)) for s in found]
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
        if members := set_members(plan):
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
        hurdle = math.log((len(members) or count_cuts(plan)) / ALPHA)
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

        def from_the_top(amount: Floats) -> list[Shape]:
            sizes = np.abs(steps[2])
            mean = sign * amount / np.maximum(sizes, 1e-300)
            ranked = np.argsort(-mean[:-1], kind="stable")
            # Leave out the categories too small to stand out from the rest.
            lead = (mean - sign * amount.sum() / (sizes.sum() or 1)) * np.sqrt(sizes)
            ranked = ranked[(lead[ranked] > 1) | (ranked == np.argmax(lead[:-1]))]
            gains = self._gain(start[:, None] + np.cumsum(steps[:, ranked], axis=1), sign)
            return [shape(ranked[:size], gains[size - 1]) for size in (1, np.argmax(gains) + 1)]

        def shape(chosen: np.ndarray, gain: float) -> Shape:
            listed = sorted(chosen.tolist())
            values = tuple(levels.members[level] for level in listed)
            return Shape(gain, replace(plan.conditions[0], values=values), listed)

        (_, natural), (single, other) = from_the_top(steps[0]), from_the_top(steps[1])
        return [single, other if other.gain > _UNEXPECTED * natural.gain else natural]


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
        self._start, self._gain, self._sign = start, gain, sign
        self._below = np.zeros((3, levels.count + 1))
        np.cumsum(steps[:, :-1], axis=1, out=self._below[:, 1:])

    def thresholds(self) -> Iterator[Shape]:
        """Yield the best ``>`` and the best ``<=``."""
        last = self._levels.count
        like = next(condition for condition in self._plan.conditions if condition.is_threshold)
        edge, value, gain = self._best_edge(lambda edges: self._between(edges, last))
        yield Shape(gain, replace(like, test=">", values=(value,)), slice(edge, last))
        edge, value, gain = self._best_edge(lambda edges: self._between(0, edges))
        yield Shape(gain, replace(like, test="<=", values=(value,)), slice(edge))

    def ranges(self) -> Iterator[Shape]:
        """Yield the best range, if it is worth a closer look than the best threshold."""
        last = self._levels.count
        grid = np.unique(np.linspace(0, last, _GRID + 1).astype(int))
        gains = self._between(grid[:, None], grid[None, :])
        low, high = (int(grid[at]) for at in np.unravel_index(np.argmax(gains), gains.shape))
        if low == 0 or high == last or gains.max() <= 0:
            return
        low, *_ = self._best_edge(lambda edges: self._between(edges, high))
        high, upper, _ = self._best_edge(lambda edges: self._between(low, edges))
        low, lower, gain = self._best_edge(lambda edges: self._between(edges, high))
        if low < high:
            yield Shape(gain, self._encoded.span(self._plan.name, lower, upper), slice(low, high))

    def _between(self, low: np.ndarray | int, high: np.ndarray | int) -> Floats:
        low, high = np.broadcast_arrays(low, high)
        start = self._start.reshape(3, *[1] * low.ndim)
        gains = self._gain(start + self._below[:, high] - self._below[:, low], self._sign)
        return np.where(low < high, gains, -np.inf)

    def _best_edge(self, gain_at: Callable[[np.ndarray], Floats]) -> tuple[int, Value, float]:
        """Return the inner edge to cut at, its threshold, and its gain."""
        last, points = self._levels.count, self._levels.points
        stride = -(-last // _STRIDES)
        edges = np.arange(1, last, stride)
        if stride > 1:
            near = edges[np.argmax(gain_at(edges))]
            edges = np.arange(max(near - 2 * stride, 1), min(near + 2 * stride, last))
        gains = gain_at(edges)
        best = int(np.argmax(gains))
        if points is None:
            return int(edges[best]), self._levels.cuts[edges[best] - 1], gains[best]
        worse = np.flatnonzero(gains < gains[best] - _AS_GOOD)
        first = worse[worse < best].max(initial=-1) + 1
        final = worse[worse > best].min(initial=len(edges)) - 1
        value = self._plan.threshold(points[edges[first] - 1], points[edges[final]])
        edge = int(np.searchsorted(points, self._encoded.point(self._plan.name, value), "right"))
        return edge, value, gains[edge - edges[0]]
