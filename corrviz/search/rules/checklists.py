"""Checklists: at least, at most or exactly m of n conditions.

One scan of a set of conditions scores every m at once. "At most m" is the complement of "at least
m + 1", so only the latter is scored, and the scorer chooses how to write it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import combinations, product
from math import comb

import numpy as np

from corrviz.bits import Floats
from corrviz.search.layout import RowLayout
from corrviz.search.rules.kernels import Best, Choices, Jobs, extend_checklists
from corrviz.search.rules.prover import RuleProver
from corrviz.search.rules.rule import Literals, Rule, checklist, without
from corrviz.search.rules.scans import Job, Scan
from corrviz.search.rules.scorer import RuleScorer
from corrviz.search.vectors import aligned

_SEEDS = 24  # flat formulas that the local search starts from


def _extend(order: int, layout: RowLayout, jobs: Jobs, choices: Choices, best: Best) -> None:
    levels, sums = aligned(order, len(layout.valid)), np.empty((4, order), np.int64)
    extend_checklists(layout, jobs, choices, levels, sums, best)


def _in_slot(literals: Literals, slot: int) -> Rule:
    n = len(literals)
    low, high = (slot + 1, n) if slot < n else (slot - n + 1, slot - n + 1)
    return checklist(literals, low, high)


class ChecklistProver(RuleProver):
    """Grows sets of conditions one at a time, and then drops and swaps their members."""

    type, plural = "m_of_n", "checklists"
    usual_limit, slack = 24, 3

    def __init__(self, scorer: RuleScorer, share: float) -> None:
        super().__init__(scorer, share)
        self._extended: set[Literals] = set()

    def longest_of(self, n_conditions: int) -> int:
        return n_conditions

    def start(self, seeds: list[Rule]) -> None:
        # The members of a good XOR are a start for "exactly m", of which no single part need show.
        self._extend([()])
        while self.run.left and (
            sets := {x.literals for x in self.archive.promising(1)} - self._extended
        ):
            self._extend(sorted(sets))
        self.improve(
            [seed for seed in seeds[:_SEEDS] if len(seed.literals) <= self.archive.longest]
        )

    def restart(self) -> None:
        self._extended.clear()  # the cells have room now for formulas that they turned away

    def improve(self, rules: list[Rule]) -> None:
        sets = [rule.literals for rule in rules]
        self._extend(x for s in sets for x in (s, *(without(s, at) for at in range(len(s)))))

    def scan(self, order: int, choices: Choices) -> Scan:
        slots = (int(choices.groups.max()) + 1) * (2 * order - 1)
        return Scan(partial(_extend, order), self.layout, choices, slots, masks=order)

    def wanted(self, keys: Floats, order: int) -> Floats:
        by_window = keys.reshape(len(keys), -1, 2 * order - 1, 2, 2)
        if self.run.task.negation:  # the complement is "at least" of the opposite literals
            by_window[:, :, :order, :, 1] = -1
        if self.run.task.sign:  # "exactly m" has no complement to turn to
            by_window[:, :, order:, :, int(self.run.task.sign > 0)] = -1
        return keys

    def count_jobs(self, order: int) -> tuple[float, float]:
        n, signs = self.scorer.n_conditions, 2 ** (order - 1) if self.run.task.negation else 1
        return signs * comb(n - 1, order - 1), signs * comb(n, order)

    def every_job(self, order: int) -> Iterator[Job]:
        signs = range(1 + self.run.task.negation)
        options = [[2 * at + sign for sign in signs] for at in range(self.scorer.n_conditions - 1)]
        for members in combinations(options, order - 1):
            for literals in product(*members):
                yield literals, literals[-1] // 2 + 1

    def completed(self, job: Job, slot: int, order: int) -> Rule:
        literal, window = divmod(slot, 2 * order - 1)
        return _in_slot((*job[0], literal), window)

    def _extend(self, sets: Iterable[Literals]) -> None:
        """Add the best literals to each set that has not had its turn."""
        waiting: dict[int, list[Job]] = defaultdict(list)
        for literals in sets:
            if literals not in self._extended:
                self._extended.add(literals)
                waiting[len(literals) + 1].append((literals, 0))
        for order, jobs in waiting.items():
            if order <= self.archive.useful_order:
                for chunk, best in self.scan(order, self.literals).each(self.run, jobs):
                    self._admit(order, chunk, best)

    def _admit(self, order: int, jobs: list[Job], best: Best) -> None:
        def build(job: int, slot: int, objective: int, is_negative: int) -> tuple[Rule, int]:
            literal, window = best.literals.item(job, slot, objective, is_negative), slot % windows
            return _in_slot((*jobs[job][0], literal), window), window

        windows = 2 * order - 1
        shapes = np.arange(best.keys.shape[1]) % windows
        self.archive.admit(self.wanted(best.keys, order), np.array(order), shapes, build)
