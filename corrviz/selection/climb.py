"""Grow the formulas that a search proposes into ones that are true as they read.

A formula climbs by the net evidence that a `Judge` gives it. Each step reshapes its conditions,
drops whatever does not earn its place, and tries one condition more.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np

from corrviz.bits import Floats, pack, unpack
from corrviz.formula import TYPES, Condition, Formula
from corrviz.selection.candidate import Candidate, is_xor, with_conditions
from corrviz.selection.judge import Judge
from corrviz.selection.readability import OR_MISSING
from corrviz.selection.reshape import Reshaper
from corrviz.selection.sums import condition_sums, sums_cost
from corrviz.selection.thresholds import Thresholds

_SEEDS = 3  # of the search's formulas, and as many single conditions
_SHORT = 4  # conditions
_WITHIN_REACH = 0.7  # of the best net evidence so far
_SHORTLIST = 500  # conditions among which the leading columns are looked for
_CLOSE = 0.1  # a shape whose estimate is within this share of the best is tested too
_EXTENSIONS = 2  # columns tried for each further condition
_MANY_CATEGORIES = 5  # from here on, a column's best set can be far better than its best category
_SWEEPS = 3  # over a formula's conditions, each of which shifts the others' best shapes
# Operations for each row, to test a formula and to find one condition's best shape.
_TEST_COST, _SHAPE_COST = 30, 200


class Climb:
    """One round's climb, among the conditions that `thresholds` knows."""

    def __init__(self, judge: Judge, thresholds: Thresholds) -> None:
        self._judge, self.net, self._encoded = judge, judge.net, thresholds.encoded
        self._gain, self._price, self._options = judge.gain, judge.price, judge.options
        self._reshaper = Reshaper(
            thresholds, judge.gain, judge.options.negates, judge.price.compound
        )
        self._sound: set[Formula] = set()  # those in which everything earns its place
        self._best_shapes: dict[tuple[Formula, float], Candidate | None] = {}
        self._climbed: set[Formula] = set()
        self._tops: set[tuple[object, ...]] = set()  # see `_standing`
        self.paths: list[list[Candidate]] = []  # each climb's steps, with any that it then refused
        self._n_scans = 0  # of all conditions

    @property
    def work(self) -> int:
        """The operations spent so far."""
        by_row = _TEST_COST * len(self._judge.verdicts) + _SHAPE_COST * len(self._best_shapes)
        return by_row * self._encoded.n_rows + self._n_scans * sums_cost(self._encoded)

    def best(self, proposed: list[Candidate], spent: Callable[[], bool]) -> list[Candidate]:
        """Return some grown formulas, the best first. Once `spent`, they are only pruned."""
        estimates = dict(zip(proposed, self._judge.estimates(proposed), strict=True))
        ranked = sorted(proposed, key=lambda c: (-estimates[c], c.formula.order))
        each_type = {c.formula.type: c for c in reversed(ranked)}.values()
        # The estimate flatters long formulas of rare conditions, so the short ones compete too.
        short = [c for c in ranked if c.formula.order <= _SHORT][: self._judge.n_short]
        ranked = sorted([*ranked[: 2 * _SEEDS], *short], key=self._rank)
        singles = self._singles() if self._judge.starts_from_singles else ()
        seeds = filter(
            self._judge.is_hopeful, [*ranked[:1], *singles, *ranked[1:_SEEDS], *each_type]
        )
        grown: dict[Formula, Candidate] = {}
        for seed in {seed.formula: seed for seed in seeds}.values():
            if grown and spent():
                break
            # A long formula is slow to prune, and far behind the best it will not catch up.
            to_beat = max([0, *map(self.net, grown.values())])
            if seed.formula.order > _SHORT and self.net(seed) <= to_beat * _WITHIN_REACH:
                continue
            candidate = self._climb(self._judge.plainest(seed), spent)
            if candidate and self.net(candidate) > -math.inf:
                grown[candidate.formula] = candidate
        return sorted(grown.values(), key=self._rank)

    def _rank(self, candidate: Candidate) -> tuple[float, int, bool]:
        return -self.net(candidate), candidate.formula.order, is_xor(candidate.formula)

    def _climb(self, candidate: Candidate, spent: Callable[[], bool]) -> Candidate | None:
        """Return the formula at the top, or None on reaching the path of an earlier climb."""
        self.paths.append(path := [candidate])
        path.append(candidate := self.settled(candidate, spent))
        while candidate.formula not in self._climbed:
            self._climbed.add(candidate.formula)
            if spent() or (standing := _standing(candidate)) in self._tops:
                return candidate
            if longer := max(self._extensions(candidate), key=self.net, default=None):
                if self.net(longer) > self.net(candidate):
                    longer = self.settled(longer, spent)
                path.append(longer)
            if not longer or self.net(longer) <= self.net(candidate):
                self._tops.add(standing)
                return candidate
            candidate = longer
        return None

    def settled(self, candidate: Candidate, spent: Callable[[], bool]) -> Candidate:
        """Reshape and prune by turns. What is returned has just been pruned."""
        for _ in range(_SWEEPS):
            before = candidate
            candidate = self._merged(candidate)
            for position in range(candidate.formula.order):
                if not spent():
                    reshaped = self._reshaped(candidate, position)
                    candidate = max(candidate, reshaped, key=self._judge.preference)
            candidate = self._pruned(candidate)
            if candidate.formula == before.formula:
                break
        return candidate

    def _reshaped(self, candidate: Candidate, position: int, sign: float = 0) -> Candidate:
        """Return the candidate with the best condition on one position's column."""
        formula, sign = candidate.formula, sign or self._judge.weigh(candidate).sign
        conditions = formula.conditions
        if not self._reshaper.can_reshape(conditions[position]):
            return candidate
        # The answer depends on the column and on the rest of the formula, not on the condition.
        blank = Condition(conditions[position].column, conditions[position].kind, "missing")
        slot = (
            with_conditions(formula, [*conditions[:position], blank, *conditions[position + 1 :]]),
            sign,
        )
        if slot not in self._best_shapes:
            shapes = self._reshaper.shapes(candidate, position, sign)
            promise = {s.gain - self._price.of_condition(s.condition): s for s in reversed(shapes)}
            leading = sorted(promise, reverse=True)[:2]
            close = [
                promise[each] for each in leading if each >= leading[0] - _CLOSE * abs(leading[0])
            ]
            trials = [self._reshaper.with_shape(candidate, position, shape) for shape in close]
            self._best_shapes[slot] = max(trials, key=self.net, default=None)
        return self._best_shapes[slot] or candidate

    def _merged(self, candidate: Candidate) -> Candidate:
        """Let one set or range stand for several conditions on a column, if it does as well."""
        for first, *others in candidate.on_one_column():
            if self._reshaper.can_reshape(candidate.formula.conditions[first]):
                merged = self._reshaped(
                    candidate.without(*others), first, self._judge.weigh(candidate).sign
                )
                merged = merged if merged.formula.type in TYPES else merged.simplified()
                is_same = np.array_equal(merged.truth, candidate.truth)
                if is_same or self.net(merged) >= self.net(candidate) - OR_MISSING:
                    return self._merged(merged)
        return candidate

    def _pruned(self, candidate: Candidate) -> Candidate:
        """Drop whatever does not earn its place, the worst first."""
        while candidate.formula not in self._sound:
            failures = sorted(self._failures(candidate), key=lambda each: -self.net(each[1]))
            if not failures:
                self._sound.add(candidate.formula)
                break
            # The idle conditions of a long AND or OR go together, where that is no worse.
            idle = [position for position, _ in failures if position is not None]
            is_long = _SHORT < len(idle) < candidate.formula.order and candidate.formula.is_flat
            together = (
                [candidate.without(*idle)] if is_long and not candidate.formula.counts else []
            )
            candidate = max([failures[0][1], *together], key=self.net)
        return candidate

    def _failures(self, candidate: Candidate) -> Iterator[tuple[int | None, Candidate]]:
        """Yield the formula without each condition, member or end that does not earn its place.

        A condition comes with its position.
        """
        judge = self._judge
        for position in range(candidate.formula.order):
            parts = self._reshaper.parts(candidate, position)
            idle = [part.without for part in parts if judge.is_idle_part(candidate, part)]
            yield from ((None, simpler) for simpler in idle)
            if candidate.formula.order > 1:
                simpler = max(candidate.shortened(position), key=self.net)
                if judge.does_as_well(simpler, candidate) or not (
                    idle or judge.decides(candidate, position, simpler)
                ):
                    yield position, simpler

    def _singles(self) -> Iterator[Candidate]:
        """Yield the best single conditions, each from another column."""
        sums = self._sums(self._gain.amounts)
        signs = [sign for sign in (1, -1) if self._judge.allows(None, sign)]
        gains = np.max([self._gain(sums, sign) for sign in signs], axis=0)
        for *_, index in self._leading(gains[None], _SEEDS):
            yield Candidate.single(index, self._encoded)

    def _extensions(self, candidate: Candidate) -> Iterator[Candidate]:
        """Yield an AND or OR with one more condition, from each of a few promising columns."""
        formula, truth, amounts = candidate.formula, candidate.packed, self._gain.amounts
        if formula.order >= (self._options.max_order or math.inf):
            return
        sign, proposals = self._judge.weigh(candidate).sign, []
        for type in ("and", "or"):
            if (formula.order == 1 or formula.type == type) and self._judge.allows(type, sign):
                # A further condition decides the true rows of an AND, and the false rows of an OR.
                open_rows = truth if type == "and" else ~truth
                settled = self._gain.sums(truth & ~open_rows)
                holding = self._sums(amounts * unpack(open_rows, amounts.shape[1]))
                both = [holding, self._gain.sums(open_rows)[:, None] - holding]
                sides = np.stack(both[: 1 + self._options.negates], axis=1)
                gains = self._gain(settled[:, None, None] + sides, sign)
                proposals += [(*each, type) for each in self._leading(gains, _EXTENSIONS)]
        now = float(self._gain(self._gain.sums(truth), sign))
        for rank, (gain, negated, index, type) in enumerate(sorted(proposals, reverse=True)):
            has_many = self._encoded.conditions[index].column in self._many_categories
            if (rank <= _EXTENSIONS and gain > now) or has_many:
                longer = candidate.joined(type, Candidate.single(index, self._encoded, negated))
                yield self._reshaped(longer, formula.order, sign)

    def _sums(self, amounts: Floats) -> Floats:
        self._n_scans += 1
        return condition_sums(self._encoded, amounts)

    def _leading(self, gains: Floats, count: int) -> Iterable[tuple[float, bool, int]]:
        """Return the best conditions of `count` columns, and of one with many categories.

        `gains` has a row for the conditions as they are, and may have one for their negations.
        Each condition comes as its gain, whether it is negated, and its number.
        """
        best = gains.max(axis=0) - self._price.of_each_condition
        first = np.argpartition(-best, min(len(best) - 1, _SHORTLIST))[: _SHORTLIST + 1]
        leading: dict[str, tuple[float, bool, int]] = {}
        first = first[best[first] > -math.inf]
        for index in first[np.lexsort((first, -best[first]))].tolist():
            column = self._encoded.conditions[index].column
            if len(leading) > count or (len(leading) == count and not self._many_categories):
                break
            if column not in leading and (len(leading) < count or column in self._many_categories):
                leading[column] = gains[:, index].max(), bool(np.argmax(gains[:, index])), index
        return leading.values()

    @cached_property
    def _many_categories(self) -> set[str]:
        """The columns that have so many categories, and may have sets of them."""
        plans = self._encoded.columns if self._price.compound else ()
        return {p.name for p in plans if len(p.categories) >= _MANY_CATEGORIES and p.set_members}


def _standing(candidate: Candidate) -> tuple[object, ...]:
    """Return what is the same for a formula in another order, and for its complement."""
    formula, truth = candidate.formula, candidate.truth
    type = formula.type if formula.order > 1 else ""
    if truth[0]:
        truth, type = ~truth, type and (formula.operator.dual or type)
    return formula.order, type, pack(truth).tobytes()
