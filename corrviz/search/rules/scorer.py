"""Scores checklists and ORs of ANDs exactly, and offers each in its best spelling."""

import math
from itertools import accumulate

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.search import costs
from corrviz.search.leaderboard import COMPLEXITY, Ranked
from corrviz.search.rules.kernels import Choices, score_rows
from corrviz.search.rules.rule import Rule, shorter, simplest, spellings
from corrviz.search.run import SearchRun

_MOST_RARE = 300  # rare conditions that take part, since each then needs bits
_MERGE_EVERY = 64  # a merge sorts the whole leaderboard, so 1 / this of its length may wait
_FLAT = {"or": np.bitwise_or, "and": np.bitwise_and, "xor": np.bitwise_xor}


class RuleScorer:
    """The conditions that both types are searched over. A `Rule` numbers them by position.

    They are the dense ones, the heaviest rare ones, and those of the run's leaders, which are the
    `seeds` of the local search.
    """

    def __init__(self, run: SearchRun) -> None:
        self.run, self.task, self.layout = run, run.task, run.layout
        leaders, conditions = run.entries, run.core
        if catalogue := run.catalogue:
            net = np.abs(catalogue.positive - catalogue.negative)[catalogue.n_dense :]
            heaviest = catalogue.n_dense + np.argsort(-net, kind="stable")[:_MOST_RARE]
            used = {literal >> 1 for entry in leaders for literal in entry.literals}
            conditions = np.array(sorted({*range(catalogue.n_dense), *heaviest.tolist(), *used}))
            self.layout = catalogue.with_bits(conditions)
        self.n_conditions = len(conditions)
        # The task's own literal for each of those here.
        self._literals = [2 * int(x) + negated for x in conditions for negated in (0, 1)]
        places = {literal: place for place, literal in enumerate(self._literals)}
        self.seeds = [
            Rule(x.type, tuple(map(places.__getitem__, x.literals))) for x in leaders if x.order
        ]
        self._best_with_rows = {entry.rows: entry for entry in leaders}
        self._waiting: list[Ranked] = []

    def choices(self, groups: Ints | int, *, exact: bool = False) -> Choices:
        """Return the literals that the task allows as choices, in these groups."""
        layout, least_support = self.layout, self.run.leaders.criteria.least_support
        is_allowed = np.tile([True, self.task.negation], self.n_conditions)
        is_uneven = bool(layout.weight.margin or layout.sample_weight.margin)
        groups = np.where(is_allowed, groups, -1).astype(np.int64)
        return Choices(layout.bits, groups, least_support, exact and is_uneven)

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

    def score(self, rule: Rule) -> tuple[float, tuple[float, float], int, tuple[int, int]]:
        """Return a formula's signed key, those of both objectives, its support and its hash."""
        self.run.spend(costs.RULE_SCORE + costs.RESCORE * len(self.layout.valid))
        return score_rows(self.layout, self.run.leaders.criteria, self.rows(rule)[None])

    def offer(self, rule: Rule) -> None:
        """Hold a formula for the next `merge`, if the task allows it and it may rank."""
        task, leaders = self.task, self.run.leaders
        rule = simplest(rule, checklists="m_of_n" in task.types)
        if len(rule.literals) < 2:
            return
        key, keys, support, rows = self.score(rule)
        is_constant = support in (0, self.layout.sample_weight.total)
        if not self._is_supported(support) or (is_constant and task.keep != "all"):
            return
        allowed = []
        for (type, literals, counts, groups), is_complement in spellings(rule):
            own, nots = -key if is_complement else key, sum(x & 1 for x in literals)
            if (task.negation or not nots) and (not task.sign or task.sign * own > 0):
                rank = -abs(key), len(literals), COMPLEXITY[type], nots, own < 0
                named = tuple(self._literals[x] for x in literals)
                entry = Ranked(*rank, named, type, counts, groups, rows, tuple(map(abs, keys)))
                allowed.append((entry, Rule(type, literals, counts, groups)))
        if not allowed:
            return
        entry, rule = min(allowed)
        if task.keep == "distinct":  # the last test is costly, and so is spared where possible
            rivals = [self._best_with_rows.get(rows), *leaders.entries[task.top - 1 :]]
            if any(x and x <= entry for x in rivals) or self._has_redundant_part(rule, abs(key)):
                return
            self._best_with_rows[rows] = entry
        self._waiting.append(entry)

    def merge(self) -> None:
        """Hand the formulas that were offered to the leaderboard."""
        self.run.leaders.merge(self._waiting)
        self._waiting = []

    def thresholds(self, type: str, order: int) -> Floats:
        """Return, for each objective, the least key with which a formula could change the result.

        Under ``"by_order"`` that means being the best of its type up to its order.
        """
        leaders, least = self.run.leaders, np.full(2, math.inf)
        if len(self._waiting) > min(leaders.top, len(leaders.entries)) // _MERGE_EVERY:
            self.merge()
        if leaders.keep == "by_order":
            kinds = COMPLEXITY["and"], COMPLEXITY[type]
            rivals = [x.keys for x in leaders.entries if x.order <= order and x.complexity in kinds]
            return np.nextafter(np.max([(0, 0), *rivals], axis=0), least)
        least[leaders.objective] = 0
        if len(leaders.entries) == leaders.top:
            last = leaders.entries[-1]
            key = last.keys[leaders.objective]
            least[leaders.objective] = key if order <= last.order else math.nextafter(key, math.inf)
        return least

    def _is_supported(self, support: int) -> bool:
        least = self.run.leaders.criteria.least_support
        return least <= support <= self.layout.sample_weight.total - least

    def _has_redundant_part(self, rule: Rule, size: float) -> bool:
        """Tell whether a formula scores as well without one of its conditions or ANDs."""
        sign = self.task.sign
        for rival in shorter(rule):
            is_not = len(rival.literals) == 1 and rival.counts == (0, 0)
            if is_not and sign and not self.task.negation:
                continue  # the task could not return it
            key, _, support, _ = self.score(rival)
            if (key * sign if sign else abs(key)) >= size and self._is_supported(support):
                return True
        return False
