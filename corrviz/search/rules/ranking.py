"""Scores proposed formulas exactly, chooses how to write them, and keeps those that rank."""

import math
from bisect import insort
from collections import Counter
from collections.abc import Hashable
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.search.layout import RowLayout
from corrviz.search.rules.kernels import score_rows
from corrviz.search.rules.rule import Rule, shorter, simplest, spellings
from corrviz.search.task import Subset, Task

VALUE, PHI = 0, 1  # the objectives
# Between formulas of one score and order, the simpler type wins.
_COMPLEXITY = {"or": 0, "and": 0, "xor": 1, "m_of_n": 2, "or_of_ands": 3}
_FLAT = {"or": np.bitwise_or, "and": np.bitwise_and, "xor": np.bitwise_xor}
_PER_ORDER = 3  # under "by_order", for each type and objective
_SCORE_COST = 150_000  # operations: the Python around scoring one formula


class RankedRule(NamedTuple):
    """These sort into rank order, so the fields are the rule for ties."""

    minus_key: float
    order: int
    complexity: int
    nots: int
    negative: bool
    literals: tuple[int, ...]
    rule: Rule
    keys: tuple[float, float]
    identity: Hashable  # only the first-ranked formula of an identity is kept


class RuleRanking:
    """The formulas that a task will return. `work` counts the operations spent on them."""

    def __init__(self, task: Task, layout: RowLayout, unit: float) -> None:
        self.task, self.layout, self.work = task, layout, 0
        self.sign = task.sign
        self.objective = PHI if task.phi else VALUE
        weight, support = layout.weight, layout.sample_weight
        # A support of exactly the share asked for passes, however the product rounds.
        self.min_support = float(task.min_support * support.total * (1 - 1e-12))
        centred = weight.rows - support.rows * (weight.total / support.total)
        variation = float(centred @ (centred / np.maximum(support.rows, 1)))
        # No key is larger, apart from rounding in phi's.
        self.ceilings = float(np.abs(weight.rows).sum()), variation * support.total
        self._unit = unit
        self._kept: dict[Hashable, RankedRule] = {}
        self._ranked: list[RankedRule] = []

    @property
    def best_key(self) -> float:
        """The key of the first formula."""
        return -self._ranked[0].minus_key if self._ranked else 0.0

    def value(self, key: float) -> float:
        """Return the size of a formula's value, in the task's units, from its key."""
        if self.objective == VALUE:
            return key * self._unit
        return math.sqrt(key / self.ceilings[PHI]) if self.ceilings[PHI] else 0.0

    def rows(self, rule: Rule) -> Ints:
        """Return the packed rows on which a formula is true."""
        literals, valid = np.array(rule.literals, np.int64), self.layout.valid
        parts = self.layout.bits[literals >> 1] ^ -(literals[:, None] & 1)
        if rule.groups:
            terms = np.bitwise_and.reduceat(parts, [0, *accumulate(rule.groups[:-1])])
            return np.bitwise_or.reduce(terms) & valid
        if rule.counts is None:
            return _FLAT[rule.type].reduce(parts) & valid
        at_least = np.zeros((len(parts) + 2, len(valid)), np.int64)
        at_least[0] = valid
        for part in parts:
            at_least[1:] |= at_least[:-1] & part
        return at_least[rule.counts[0]] & ~at_least[rule.counts[1] + 1]

    def adopt(self, rule: Rule) -> None:
        """Take a formula that the search for the simpler types has already vetted and written."""
        rows = self.rows(rule)
        self._keep(self._ranked_rule(rule, self.score(rows)[0], rows))

    def offer(self, rule: Rule) -> None:
        """Keep a formula, in its best spelling, if the task allows it and it ranks."""
        task = self.task
        rule = simplest(rule, checklists="m_of_n" in task.types)
        if len(rule.literals) < 2:
            return
        rows = self.rows(rule)
        keys, support = self.score(rows)
        is_constant = support in (0, self.layout.sample_weight.total)
        if not self._supported(support) or (is_constant and task.keep != "all"):
            return
        allowed = [
            self._ranked_rule(spelt, (-keys[0], -keys[1]) if is_complement else keys, rows)
            for spelt, is_complement in spellings(rule)
            if task.negation or not any(literal & 1 for literal in spelt.literals)
            if self.sign * keys[self.objective] * (-1 if is_complement else 1) > 0 or not self.sign
        ]
        if not allowed or not self._ranks(ranked := min(allowed)):
            return
        if task.keep != "distinct" or not self._has_idle_part(ranked):
            self._keep(ranked)

    def thresholds(self, type: str, order: int) -> Floats:
        """Return, for each objective, the least key with which a formula could change the result.

        Under ``"by_order"`` that means being the best of its type up to its order.
        """
        least = np.full(2, math.inf)
        if self.task.keep == "by_order":
            kinds = (0, _COMPLEXITY[type])
            rivals = [x.keys for x in self._ranked if x.order <= order and x.complexity in kinds]
            return np.nextafter(np.max([(0, 0), *rivals], axis=0), least)
        least[self.objective] = 0
        if len(self._ranked) == self.task.top:
            last = self._ranked[-1]
            key = -last.minus_key
            least[self.objective] = key if order <= last.order else math.nextafter(key, math.inf)
        return least

    def is_perfect(self, key: float, objective: int) -> bool:
        """Tell whether a key is the most that any set of rows could have."""
        return key >= self.ceilings[objective] * (1 - 1e-13 * objective)

    def is_settled(self, order: int) -> bool:
        """Tell whether no formula longer than `order` can change the result."""
        needed = 1 if self.task.keep == "by_order" else self.task.top
        return len(self._ranked) >= needed and self.is_unbeatable(self._ranked[needed - 1], order)

    def is_unbeatable(self, ranked: RankedRule, order: int) -> bool:
        """Tell whether a formula ranks above every formula that is longer than `order`."""
        return ranked.order <= order and self.is_perfect(-ranked.minus_key, self.objective)

    def leaders(self) -> list[RankedRule]:
        """Return the result so far, best first."""
        if self.task.keep != "by_order":
            return self._ranked
        return sorted({*self._best_of_each_order(VALUE), *self._best_of_each_order(PHI)})

    def _best_of_each_order(self, objective: int) -> list[RankedRule]:
        """Leave out a checklist or an OR of ANDs that a shorter one, or an AND or OR, matches."""
        chosen: list[RankedRule] = []
        counts, shortest = Counter[tuple[int, int]](), dict.fromkeys(_COMPLEXITY.values(), math.inf)
        for x in sorted(self._ranked, key=lambda x: (-x.keys[objective], x)):
            is_simple = x.rule.type in _FLAT
            is_matched = not is_simple and min(shortest[0], shortest[x.complexity]) < x.order
            shortest[x.complexity] = min(shortest[x.complexity], x.order)
            counts[x.complexity, x.order] += 1
            if counts[x.complexity, x.order] <= _PER_ORDER and not is_matched:
                chosen.append(x)
        return chosen

    def subsets(self) -> list[Subset]:
        """Return the result so far, in the task's units."""
        return [
            x.rule.subset(self.value(-x.minus_key) * (-1 if x.negative else 1))
            for x in self.leaders()
        ]

    def score(self, rows: Ints) -> tuple[tuple[float, float], int]:
        """Return the exact signed keys of a formula true on these rows, and their sample weight."""
        self.work += _SCORE_COST + 200 * len(rows)
        value, correlation, support = score_rows(self.layout, rows[None])
        return (value, correlation), support

    def _supported(self, support: int) -> bool:
        return self.min_support <= support <= self.layout.sample_weight.total - self.min_support

    def _ranked_rule(self, rule: Rule, keys: tuple[float, float], rows: Ints) -> RankedRule:
        identity: Hashable = rule
        if self.task.keep != "all":  # the same for a complement: bit 0 of word 0 is always a row
            identity = hash((rows ^ self.layout.valid if rows[0] & 1 else rows).tobytes())
        key, nots = keys[self.objective], sum(literal & 1 for literal in rule.literals)
        rank = -abs(key), len(rule.literals), _COMPLEXITY[rule.type], nots, key < 0, rule.literals
        return RankedRule(*rank, rule, (abs(keys[0]), abs(keys[1])), identity)

    def _ranks(self, ranked: RankedRule) -> bool:
        if (rival := self._kept.get(ranked.identity)) is not None:
            return ranked < rival
        has_room = self.task.keep == "by_order" or len(self._ranked) < self.task.top
        return has_room or ranked < self._ranked[-1]

    def _keep(self, ranked: RankedRule) -> None:
        if not self._ranks(ranked):
            return
        if ranked.identity in self._kept:
            self._ranked.remove(self._kept[ranked.identity])
        self._kept[ranked.identity] = ranked
        insort(self._ranked, ranked)
        if self.task.keep != "by_order" and len(self._ranked) > self.task.top:
            del self._kept[self._ranked.pop().identity]

    def _has_idle_part(self, ranked: RankedRule) -> bool:
        """Tell whether the formula scores as well without one of its conditions or ANDs."""
        for rule in shorter(ranked.rule):
            is_not = len(rule.literals) == 1 and rule.counts == (0, 0)
            if is_not and self.sign and not self.task.negation:
                continue  # the task could not return it, so it is no rival
            keys, support = self.score(self.rows(rule))
            key = keys[self.objective] * self.sign if self.sign else abs(keys[self.objective])
            if key >= -ranked.minus_key and self._supported(support):
                return True
        return False
