"""Grow the formulas that a search proposes into ones that are true as they read.

A formula climbs by its *net evidence*: the smaller of its own evidence and that for what it adds
to the earlier findings, less its price and a share for its length. Each step reshapes its
conditions, drops whatever does not earn its place, and tries one condition more.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Mask, truth_of
from corrviz.encoding import Encoded
from corrviz.formula import OPERATORS, TYPES, Condition, Formula, FormulaType
from corrviz.options.search import Options
from corrviz.questions.base import AssociationTest
from corrviz.selection.candidate import Candidate, with_conditions
from corrviz.selection.gain import DECIMALS, Gain
from corrviz.selection.levels import set_members
from corrviz.selection.price import Price, shown_types
from corrviz.selection.readability import OR_MISSING, count_or_missing, readable_share
from corrviz.selection.refine import condition_evidence, is_xor
from corrviz.selection.reshape import Reshaper
from corrviz.selection.sums import condition_sums, packed_sums, sums_cost
from corrviz.selection.thresholds import Thresholds

_SEEDS = 3  # of the search's formulas, and as many single conditions
_SHORT = 4  # conditions
_WITHIN_REACH = 0.7  # of the best net evidence so far
_SHORTLIST = 500  # conditions among which the leading columns are looked for
_CLOSE = 0.1  # a shape whose estimate is within this share of the best is tested too
_EXTENSIONS = 2  # columns tried for each further condition
_MANY_CATEGORIES = 5  # from here on, a column's best set can be far better than its best category
_PERFECT = 1 - 1e-9  # a correlation
_TEST_COST = 30  # operations that testing a formula takes for each row


class _Weighed(NamedTuple):
    """A formula's net evidence, and the sign, evidence and correlation of its own effect."""

    net: float
    sign: float
    own: float
    correlation: float


class Grower:
    """One round's climb. `tests` are of a formula's own effect and, if any, of what it adds."""

    def __init__(
        self,
        encoded: Encoded,
        options: Options,
        tests: tuple[AssociationTest, ...],
        gain: Gain,
        price: Price,
        thresholds: Thresholds,
    ) -> None:
        self._encoded, self._options, self._tests = encoded, options, tests
        self._gain, self._price, self._thresholds = gain, price, thresholds
        self._amounts = np.asfortranarray(gain.amounts)  # the layout that the sums need, made once
        self._reshaper = Reshaper(encoded, thresholds, gain, options.negates)
        self._weighed: dict[Formula, _Weighed] = {}
        self._sound: set[Formula] = set()  # those in which everything earns its place
        self._best_shapes: dict[tuple[Formula, float], Candidate | None] = {}
        self._climbed: set[Formula] = set()
        self._work = -thresholds.work

    @property
    def work(self) -> int:
        """The operations spent so far."""
        return self._work + self._thresholds.work

    def best(self, proposed: list[Candidate], spent: Callable[[], bool]) -> list[Candidate]:
        """Return some grown formulas, the best first. Once `spent`, they are only pruned."""
        estimates = dict(zip(proposed, self._estimates(proposed), strict=True))
        ranked = sorted(proposed, key=lambda c: (-estimates[c], c.formula.order))
        each_type = {c.formula.type: c for c in reversed(ranked)}.values()
        # The estimate flatters long formulas of rare conditions, so the short ones compete too.
        short = [c for c in ranked if c.formula.order <= _SHORT][:_SEEDS]
        ranked = sorted([*ranked[: 2 * _SEEDS], *short], key=self._rank)
        seeds = [*ranked[:1], *self._singles(), *ranked[1:_SEEDS], *each_type]
        grown: dict[Formula, Candidate] = {}
        for seed in {seed.formula: seed for seed in seeds}.values():
            if grown and spent():
                break
            # A long formula is slow to prune, and far behind the best it will not catch up.
            to_beat = max([0, *map(self.net, grown.values())])
            if seed.formula.order > _SHORT and self.net(seed) <= to_beat * _WITHIN_REACH:
                continue
            candidate = self._climb(seed, spent)
            if candidate and self.net(candidate) > -math.inf:
                grown[candidate.formula] = candidate
        return sorted(grown.values(), key=self._rank)

    def net(self, candidate: Candidate) -> float:
        """Return the net evidence; minus infinity if the options rule the formula out."""
        return self._weigh(candidate).net

    def _estimates(self, candidates: list[Candidate]) -> Iterator[float]:
        """Yield about what `net` would return for each, more quickly."""
        truths = np.array([truth_of(each.formula, each.bits) for each in candidates], np.uint64)
        truths = truths.reshape(len(candidates), self._encoded.bits.shape[1])
        every_sum = packed_sums(truths, self._encoded.n_rows, self._amounts)
        for candidate, sums in zip(candidates, every_sum.T, strict=True):
            gain = float(self._gain(sums, math.copysign(1, sums[1])))
            share = readable_share(candidate.formula, self._gain.correlation(sums) > _PERFECT)
            yield gain * share - self._price.of_formula(candidate.formula)

    def _rank(self, candidate: Candidate) -> tuple[float, int, bool]:
        return -self.net(candidate), candidate.formula.order, is_xor(candidate.formula)

    def _weigh(self, candidate: Candidate) -> _Weighed:
        formula = candidate.formula
        if not formula.order:
            return _Weighed(-math.inf, 1, 0, 0)
        if formula not in self._weighed:
            self._work += _TEST_COST * candidate.n_rows
            evidence = [test.evidence(candidate.truth) for test in self._tests]
            sign = math.copysign(1, evidence[0])
            sums = self._gain.amounts @ candidate.truth
            correlation = self._gain.correlation(sums)
            share = readable_share(formula, correlation > _PERFECT)
            net = min(sign * each for each in evidence) * share - self._price.of_formula(formula)
            net = round(net - OR_MISSING * count_or_missing(formula), DECIMALS)
            type = formula.type if formula.order > 1 else None
            if not (self._gain.has_support(sums[2]) and self._allows(type, sign)):
                net = -math.inf
            self._weighed[formula] = _Weighed(net, sign, abs(evidence[0]) * share, correlation)
        return self._weighed[formula]

    def _allows(self, type: FormulaType | None, sign: float) -> bool:
        """Tell whether the options can show such a formula, or a single condition for None."""
        options = self._options
        wanted = {"both": (1, -1), "positive": (1,), "negative": (-1,)}[options.direction]
        if type is None or type not in ("and", "or"):
            has_complement = options.negates and not (type and OPERATORS[type].part_type)
            return sign in wanted or has_complement
        shown = shown_types(options.types)
        is_dual = options.negates and OPERATORS[type].dual in shown and -sign in wanted
        return is_dual or (type in shown and sign in wanted)

    def _climb(self, candidate: Candidate, spent: Callable[[], bool]) -> Candidate | None:
        """Return the formula at the top, or None on reaching the path of an earlier climb."""
        candidate = self._settled(candidate, spent)
        while candidate.formula not in self._climbed:
            self._climbed.add(candidate.formula)
            longer = (
                None if spent() else max(self._extensions(candidate), key=self.net, default=None)
            )
            if longer is None or self.net(longer) <= self.net(candidate):
                return candidate
            longer = self._settled(longer, spent)
            if self.net(longer) <= self.net(candidate):
                return candidate
            candidate = longer
        return None

    def _settled(self, candidate: Candidate, spent: Callable[[], bool]) -> Candidate:
        """Reshape and prune by turns. What is returned has just been pruned."""
        for _ in range(3):
            before = candidate
            candidate = self._merged(candidate)
            for position in range(candidate.formula.order):
                if not spent():
                    reshaped = self._reshaped(candidate, position)
                    candidate = max(candidate, reshaped, key=self.net)
            candidate = self._pruned(candidate)
            if candidate.formula == before.formula:
                break
        return candidate

    def _reshaped(self, candidate: Candidate, position: int, sign: float = 0) -> Candidate:
        """Return the candidate with the best condition on one position's column."""
        formula, sign = candidate.formula, sign or self._weigh(candidate).sign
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
                    candidate.without(*others), first, self._weigh(candidate).sign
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

        A condition comes with its position. Each must raise the formula's own correlation with
        the target, be significant on the rows that it decides, and add to the net evidence.
        """
        whole, test = self._weigh(candidate), self._tests[0]
        sign = whole.sign

        def does_as_well(simpler: Candidate) -> bool:
            less = self._weigh(simpler)
            is_as_good = less.net > -math.inf and (less.net >= whole.net or less.own >= whole.own)
            return is_as_good or less.correlation >= whole.correlation * (1 - 1e-9)

        for position in range(candidate.formula.order):
            parts = [
                part.without
                for part in self._reshaper.parts(candidate, position)
                if sign * test.evidence(candidate.truth, part.among) < part.hurdle
                or does_as_well(part.without)
            ]
            yield from ((None, simpler) for simpler in parts)
            if candidate.formula.order > 1:
                simpler = max(candidate.shortened(position), key=self.net)
                if does_as_well(simpler) or not (
                    parts or self._decides(candidate, position, simpler)
                ):
                    yield position, simpler

    def _decides(self, candidate: Candidate, position: int, simpler: Candidate) -> bool:
        """Tell whether a condition is significant on its rows, as the best of all conditions."""
        whole, formula = self._weigh(candidate), candidate.formula
        evidence = condition_evidence(candidate, position, self._tests[0], whole.sign)
        hurdle = self._price.of_condition(formula.conditions[position])
        # A test of a few rows' mean is cautious, since it must learn their spread from them alone.
        # So half the hurdle will do, if the whole formula gains all of it by the condition.
        gained = 0 if is_xor(formula) else whole.own - self._weigh(simpler).own
        return evidence >= hurdle or (gained >= hurdle and evidence >= hurdle / 2)

    def _singles(self) -> Iterator[Candidate]:
        """Yield the best single conditions, each from another column."""
        sums = self._sums(np.ones(self._encoded.n_rows, bool))
        signs = [sign for sign in (1, -1) if self._allows(None, sign)]
        gains = np.max([self._gain(sums, sign) for sign in signs], axis=0)
        for *_, index in self._leading(gains[None], _SEEDS):
            yield Candidate.single(index, self._encoded)

    def _extensions(self, candidate: Candidate) -> Iterator[Candidate]:
        """Yield an AND or OR with one more condition, from each of a few promising columns."""
        formula, truth, amounts = candidate.formula, candidate.truth, self._gain.amounts
        if formula.order >= (self._options.max_order or math.inf):
            return
        sign, proposals = self._weigh(candidate).sign, []
        for type in ("and", "or"):
            if (formula.order == 1 or formula.type == type) and self._allows(type, sign):
                # A further condition decides the true rows of an AND, and the false rows of an OR.
                open_rows = truth if type == "and" else ~truth
                settled = amounts @ (truth & ~open_rows)
                holding = self._sums(open_rows)
                both = [holding, (amounts @ open_rows)[:, None] - holding]
                sides = np.stack(both[: 1 + self._options.negates], axis=1)
                gains = self._gain(settled[:, None, None] + sides, sign)
                proposals += [(*each, type) for each in self._leading(gains, _EXTENSIONS)]
        now = float(self._gain(amounts @ truth, sign))
        for rank, (gain, negated, index, type) in enumerate(sorted(proposals, reverse=True)):
            if (rank <= _EXTENSIONS and gain > now) or self._has_many_categories(index):
                longer = candidate.joined(type, Candidate.single(index, self._encoded, negated))
                yield self._reshaped(longer, formula.order, sign)

    def _sums(self, within: Mask) -> Floats:
        self._work += sums_cost(self._encoded)
        return condition_sums(self._encoded, within, self._amounts)

    def _leading(self, gains: Floats, count: int) -> Iterable[tuple[float, bool, int]]:
        """Return the best conditions of `count` columns, and of one with many categories.

        `gains` has a row for the conditions as they are, and may have one for their negations.
        Each condition comes as its gain, whether it is negated, and its number.
        """
        best = gains.max(axis=0) - self._price.of_each_condition
        first = np.argpartition(-best, min(len(best) - 1, _SHORTLIST))[: _SHORTLIST + 1]
        leading: dict[str, tuple[float, bool, int]] = {}
        for index in first[np.lexsort((first, -best[first]))].tolist():
            column = self._encoded.conditions[index].column
            if len(leading) > count or best[index] == -math.inf:
                break
            if column not in leading and (len(leading) < count or self._has_many_categories(index)):
                leading[column] = gains[:, index].max(), bool(np.argmax(gains[:, index])), index
        return leading.values()

    def _has_many_categories(self, index: int) -> bool:
        plan = self._encoded.plan(self._encoded.conditions[index])
        return len(plan.categories) >= _MANY_CATEGORIES and bool(set_members(plan))
