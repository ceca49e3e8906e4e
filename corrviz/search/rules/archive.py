"""The local search's memory: the best formulas of each order and shape, by approximate keys.

Keeping each shape apart stops a formula that starts slowly, such as 5 of 10, from being crowded out
by the many neighbours of one that starts well.
"""

import math
from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.search import costs
from corrviz.search.leaderboard import PER_ORDER, PHI
from corrviz.search.rules.rule import Rule
from corrviz.search.rules.scorer import RuleScorer

# A formula is followed if it has these shares of the best score at its order: the best
# of the same sign, and the best of either.
_NEAR_OWN_SIGN, _NEAR_EITHER_SIGN = 0.9, 0.6
_APPROXIMATION = 0.9  # a formula with this share of the threshold is worth an exact score


class Cell(NamedTuple):
    """Formulas compete within a cell. `shape` is a checklist's slot, or the number of terms."""

    order: int
    shape: int
    objective: int
    is_negative: int


def _cutoffs(best_keys: Floats) -> Floats:
    """Return the least keys worth following, from the best by order, objective and sign."""
    power = np.array([[1], [2]])  # phi's key is a square
    own, either = best_keys * _NEAR_OWN_SIGN**power, best_keys * _NEAR_EITHER_SIGN**power
    return np.maximum(own, either[:, :, ::-1])


class Archive:
    """Each cell holds its `capacity` best formulas, best first, with minus their keys."""

    def __init__(self, scorer: RuleScorer, longest: int, slack: int) -> None:
        self.scorer, self.run = scorer, scorer.run
        self.longest, self.slack, self.capacity = longest, slack, 1
        self._cells: dict[Cell, list[tuple[float, Rule]]] = defaultdict(list)
        self._floors = np.zeros((longest + 1, 2 * longest, 2, 2))  # to beat, by cell
        self._best_keys = np.zeros((longest + 1, 2, 2))  # by order, objective and sign
        self._offered: set[Rule] = set()
        self._evidence = np.full(longest + 1, -math.inf)  # of the best formula of each order

    @property
    def evidence(self) -> float:
        """The most evidence that a formula has, after the price of its conditions."""
        return float(self._evidence.max())

    @property
    def useful_order(self) -> int:
        """The longest order worth a search.

        Longer formulas always fit noise better. Whoever asks for the best of each order will charge
        for length, so the search goes only a little past where a condition stops paying for itself.
        """
        if self.run.task.keep == "by_order" or self.run.is_settled(self.longest):
            return min(max(int(self._evidence.argmax()), 1) + self.slack, self.longest)
        return self.longest

    def evidence_of(self, key: float, order: int) -> float:
        """Return the log-likelihood ratio of a formula with this phi key, less its price."""
        n_rows, ceiling = len(self.run.task.weights), self.run.phi_ceiling
        unexplained = max(1 - key / ceiling, 0) if ceiling else 1
        price = math.log(2 * self.scorer.n_conditions)
        return -n_rows / 2 * math.log(unexplained + 1 / n_rows) - price * order

    def widen(self, capacity: int) -> None:
        """Let each cell hold more formulas."""
        self.capacity = capacity
        self._floors[:] = 0

    def admit(
        self,
        keys: Floats,
        orders: Ints,
        shapes: Ints,
        build: Callable[[int, int, int, int], tuple[Rule, int] | None],
    ) -> None:
        """Add what a scan found. `orders` and `shapes` broadcast to (jobs, slots).

        `build` takes a position in `keys`, and returns that formula and its shape. It is called
        only for those that beat the last of their cell.
        """
        orders, shapes = (np.broadcast_to(x, keys.shape[:2]) for x in (orders, shapes))
        jobs, slots = np.nonzero(orders <= self.useful_order)
        orders, shapes, keys = orders[jobs, slots], shapes[jobs, slots], keys[jobs, slots]
        best_keys = self._best_keys.copy()
        for order in np.unique(orders):
            best_keys[order] = np.maximum(best_keys[order], keys[orders == order].max(axis=0))
        floors = np.maximum(self._floors[orders, shapes], _cutoffs(best_keys)[orders])
        at, objectives, signs = np.nonzero(keys > floors)
        keys, places = keys[at, objectives, signs], (jobs[at], slots[at], objectives, signs)
        cells = np.ravel_multi_index(
            (orders[at], shapes[at], objectives, signs), self._floors.shape
        )
        # Only the first few of each cell can stay. Repeats of one formula have the same key.
        ranked = np.lexsort((-keys, cells))
        ranks = np.arange(len(ranked)) - np.searchsorted(cells[ranked], cells[ranked])
        ranked = ranked[ranks < 4 * self.capacity]
        floor, work = self._floors.reshape(-1), costs.NUMPY_CALLS + costs.SLOT * len(cells)
        columns = (x[ranked].tolist() for x in (keys, cells, *places))
        for key, cell, job, slot, objective, is_negative in zip(*columns, strict=True):
            if key > floor[cell] and (built := build(job, slot, objective, is_negative)):
                self.add(built[0], built[1], objective, is_negative, key)
                work += costs.NEW_RULE * (2 + len(built[0].groups)) // 2
        self.run.spend(work)

    def add(self, rule: Rule, shape: int, objective: int, is_negative: int, key: float) -> None:
        """Add one formula."""
        cell = Cell(len(rule.literals), shape, objective, is_negative)
        members = self._cells[cell]
        if (-key, rule) not in members:
            insort(members, (-key, rule))
            del members[self.capacity :]
            if members[0][1] is rule:
                self._note_best(cell, key)
        if len(members) == self.capacity:
            self._floors[cell] = -members[-1][0]

    def promising(self, width: int) -> list[Rule]:
        """Return the `width` best of each order, objective and sign, and each good shape's best.

        The orders with most evidence come first.
        """
        groups, cutoffs = self._groups(), _cutoffs(self._best_keys)
        chosen: list[Rule] = []
        for group in sorted(groups, key=lambda group: (-self._evidence[group[0]], group)):
            leaders = sorted(x for members in groups[group] for x in members[:width])[:width]
            leaders += [members[0] for members in groups[group]]
            chosen += [rule for minus_key, rule in leaders if -minus_key >= cutoffs[group]]
        return list(dict.fromkeys(chosen))

    def strongest(self) -> list[tuple[Rule, int]]:
        """Return, for each sign, the formula with most evidence and whether it is negative."""
        found: dict[int, tuple[float, Rule]] = {}
        for cell, members in self._cells.items():
            if cell.objective == PHI:
                entry = self.evidence_of(-members[0][0], cell.order), members[0][1]
                found[cell.is_negative] = max(found.get(cell.is_negative, entry), entry)
        return [(rule, is_negative) for is_negative, (_, rule) in sorted(found.items())]

    def offer(self, type: str) -> None:
        """Pass the formulas that may rank to the scorer, and so to the leaderboard."""
        for rule in self._may_rank(type):
            if rule not in self._offered:
                self._offered.add(rule)
                self.scorer.offer(rule)
        self.scorer.merge()

    def _may_rank(self, type: str) -> Iterator[Rule]:
        run, objective = self.run, self.run.leaders.objective
        if run.task.keep == "by_order":
            for cells in self._groups().values():
                leaders = sorted(x for members in cells for x in members[:PER_ORDER])
                yield from (rule for _, rule in leaders[:PER_ORDER])
            return
        cells = [members for cell, members in self._cells.items() if cell.objective == objective]
        waiting = sorted((key, len(x.literals), x) for members in cells for key, x in members)
        share = _APPROXIMATION if run.layout.weight.margin or run.layout.sample_weight.margin else 1
        for offered, (minus_key, _, rule) in enumerate(waiting):
            is_weak = -minus_key < share * self.scorer.thresholds(type, 1)[objective]
            if is_weak or (not run.left and offered > 100 + 2 * run.task.top):
                break
            yield rule

    def _note_best(self, cell: Cell, key: float) -> None:
        order, _, objective, is_negative = cell
        if key > self._best_keys[order, objective, is_negative]:
            self._best_keys[order, objective, is_negative] = key
            if objective == PHI:
                self._evidence[order] = max(self._evidence[order], self.evidence_of(key, order))

    def _groups(self) -> dict[tuple[int, int, int], list[list[tuple[float, Rule]]]]:
        """Return the cells of the useful orders, by order, objective and sign."""
        groups, longest = defaultdict(list), self.useful_order
        for cell, members in self._cells.items():
            if cell.order <= longest:
                groups[cell.order, cell.objective, cell.is_negative].append(members)
        self.run.spend(costs.CALL * len(self._cells))
        return groups
