"""Long ORs, grown one condition at a time and improved by swaps. This proves nothing.

Every candidate's weight on the rows not yet covered is kept up to date, through the list of the
candidates that each row has. So a step costs the cells of the rows that change, and one scan.
"""

import math
from typing import NamedTuple

import numpy as np

from corrviz.bits import Ints, unpack
from corrviz.search import costs
from corrviz.search.compiling import helper, kernel
from corrviz.search.layout import RowLayout
from corrviz.search.leaderboard import Leaderboard, as_batch
from corrviz.search.rare.catalogue import Catalogue
from corrviz.search.shard import LONGEST_GROWN, Shard, paths_tree
from corrviz.search.task import Node, RowLists

_SWAP_EVERY = 8  # swaps are tried at each order up to this one, then at its multiples and the last
_PATIENCE = 3  # additions in a row that look like chance, after which a frugal search stops
_MOST_CANDIDATES = 2**16  # the heaviest rare conditions
_DENSE_CELLS = 2**22  # that dense literals may add to the lists, or as many as the rare ones have
_GAIN, _SUPPORT = range(2)  # columns of `_Cover.open`, and slots of `_Cover.totals`


class Candidates(NamedTuple):
    """The literals that may join an OR, with their rows, and each row with its candidates."""

    literals: Ints
    places: Ints  # of each candidate in `by_candidate`
    by_candidate: RowLists
    by_row: RowLists
    weights: Ints  # of each row
    supports: Ints


def make_candidates(catalogue: Catalogue, negation: bool) -> tuple[Candidates, Ints]:
    """Return the heavier rare conditions and stronger dense literals, with their totals."""
    rare = catalogue.heaviest(catalogue.kept_rare, _MOST_CANDIDATES)
    starts, rows = catalogue.lists
    dense = catalogue.kept[catalogue.kept < catalogue.n_dense]
    literals, lists, room = [], [], max(len(rows), _DENSE_CELLS)
    for condition in dense[np.argsort(-catalogue.correlations(dense), kind="stable")].tolist():
        words = catalogue.layout.bits[condition].view(np.uint64)
        truth = unpack(words, 64 * len(words))[catalogue.slots]
        for negated in range(1 + negation):
            literals.append(2 * condition + negated)
            lists.append(np.flatnonzero(truth != negated).astype(np.int32))
            room -= len(lists[-1])
        if room < 0:
            break
    places = np.concatenate([rare - catalogue.n_dense, len(starts) - 1 + np.arange(len(lists))])
    if lists:
        starts = np.concatenate([starts, starts[-1] + np.cumsum([len(own) for own in lists])])
        rows = np.concatenate([rows[: catalogue.lists.starts[-1]], *lists])
    by_row = RowLists(
        np.zeros(len(catalogue.slots) + 2, np.int64),
        np.empty(np.diff(starts)[places].sum(), np.int32),
    )
    candidates = Candidates(
        np.concatenate([2 * rare, np.array(literals, np.int64)]),
        places,
        RowLists(starts, rows),
        by_row,
        catalogue.row_weights,
        catalogue.row_supports,
    )
    totals = np.zeros((len(places), 2), np.int64)
    _transpose(candidates, totals)
    return candidates, totals


class _Cover(NamedTuple):
    counts: Ints  # for each row, the members true on it
    open: Ints  # (candidates, 2): what each would add
    totals: Ints  # (2,): what the members cover


class Goal(NamedTuple):
    """What a greedy OR maximises: its value in one direction, or its correlation."""

    sign: int
    phi: bool
    all_weight: float
    all_support: float
    least_support: float
    noise: float  # an addition looks like chance below this excess per root of its support


class GreedyOrShard(Shard):
    """Grows one OR, and offers it at each order."""

    method, draws_core = "greedy", False

    def __init__(
        self, catalogue: Catalogue, candidates: Candidates, totals: Ints, goal: Goal
    ) -> None:
        self.catalogue, self.candidates, self.goal = catalogue, candidates, goal
        counts = np.zeros(len(candidates.weights), np.int64)
        self.cover = _Cover(counts, totals.copy(), np.zeros(2, np.int64))
        self.members: list[int] = []
        self.score = -math.inf
        self._turn = self._unchanged = 0  # the next member to swap, and how many in a row stayed
        self._swapping = self._ending = False
        self._doubtful = 0  # the latest additions in a row that look like chance
        self._found: list[list[int]] = []

    def step(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> int:
        work = 0
        while work < quota and not self.done:
            order = len(self.members)
            work += self._swap() if self._swapping else self._grow(leaders.max_order)
            self.nodes += len(self.candidates.literals)
            if len(self.members) > order:
                self.note(leaders)
        # If the budget ends amid swaps, the OR in hand is still worth having.
        found, self._found = self._found + [self.members] * self._swapping, []
        return work + self._offer(leaders, found)

    def tree(self, leaders: Leaderboard) -> list[Node]:
        return paths_tree("or", [self.candidates.literals[self.members].tolist()])

    def _grow(self, max_order: int) -> int:
        """Add the best candidate if it helps. If not, swap for a last time, or end."""
        order, work, grown = len(self.members), 0, False
        if order < min(max_order, LONGEST_GROWN) and self._doubtful < _PATIENCE:
            best, score, work = _best_addition(self.cover, self.goal)
            if grown := score > self.score:
                self._doubtful = self._doubtful + 1 if self._looks_like_chance(best) else 0
                work += _toggle(self.candidates, self.cover, best, 1)
                self.members, self.score, order = [*self.members, best], score, order + 1
        self.done = not grown and (self._ending or order < 2)
        self._ending, self._unchanged = not grown, 0
        due = self._ending or order <= _SWAP_EVERY or order % _SWAP_EVERY == 0
        self._swapping = due and order > 1 and not self.done
        if grown and not self._swapping:
            self._found.append(self.members)
        return work

    def _looks_like_chance(self, candidate: int) -> bool:
        """Compare the rows that a candidate would add with all the rows not yet covered."""
        goal, (weight, support) = self.goal, self.cover.open[candidate]
        covered_weight, covered_support = self.cover.totals
        usual = (goal.all_weight - covered_weight) / (goal.all_support - covered_support)
        return bool(goal.sign * (weight - usual * support) < goal.noise * math.sqrt(support))

    def _swap(self) -> int:
        """Replace one member by the best candidate, which may be that member again."""
        place = self._turn = (self._turn + 1) % len(self.members)
        work = _toggle(self.candidates, self.cover, self.members[place], -1)
        best, score, scan = _best_addition(self.cover, self.goal)
        self._unchanged += 1
        if score > self.score:
            self.members = [*self.members[:place], best, *self.members[place + 1 :]]
            self.score, self._unchanged = score, 1
        if self._unchanged == len(self.members):
            self._swapping = False
            self._found.append(self.members)
        return work + scan + _toggle(self.candidates, self.cover, self.members[place], 1)

    def _offer(self, leaders: Leaderboard, found: list[list[int]]) -> int:
        ors = [self.candidates.literals[members] for members in found if len(members) > 1]
        if not ors:
            return 0
        conditions = np.unique(np.concatenate(ors) >> 1)
        batch = as_batch([2 * np.searchsorted(conditions, x >> 1) + 1 - x % 2 for x in ors])
        layout = self.catalogue.with_bits(conditions)
        return leaders.offer(layout, batch, xor=False, literals=2 * conditions)


@kernel
def _transpose(candidates: Candidates, totals: Ints) -> None:
    """Fill in `candidates.by_row` by a counting sort, and each candidate's weight and support."""
    (starts, rows), (row_starts, owners) = candidates.by_candidate, candidates.by_row
    # Counts go two places on, so that advancing the next free cells leaves the starts behind.
    for place in candidates.places:
        for cell in range(starts[place], starts[place + 1]):
            row_starts[rows[cell] + 2] += 1
    for row in range(2, len(row_starts)):
        row_starts[row] += row_starts[row - 1]
    for candidate, place in enumerate(candidates.places):
        for cell in range(starts[place], starts[place + 1]):
            row = rows[cell]
            owners[row_starts[row + 1]] = candidate
            row_starts[row + 1] += 1
            totals[candidate, _GAIN] += candidates.weights[row]
            totals[candidate, _SUPPORT] += candidates.supports[row]


@kernel
def _toggle(candidates: Candidates, cover: _Cover, member: int, change: int) -> int:
    """Add a member (`change` is 1) or take it out (-1); return the operations spent."""
    (starts, rows), (row_starts, owners) = candidates.by_candidate, candidates.by_row
    place, cells = candidates.places[member], 0
    for cell in range(starts[place], starts[place + 1]):
        row = rows[cell]
        cover.counts[row] += change
        if cover.counts[row] == (change > 0):  # no other member covers the row
            weight, support = change * candidates.weights[row], change * candidates.supports[row]
            cover.totals[_GAIN] += weight
            cover.totals[_SUPPORT] += support
            for other in range(row_starts[row], row_starts[row + 1]):
                cover.open[owners[other], _GAIN] -= weight
                cover.open[owners[other], _SUPPORT] -= support
            cells += row_starts[row + 1] - row_starts[row]
    return costs.CALL + costs.UPDATED_CELL * (cells + 4 * (starts[place + 1] - starts[place]))


@helper
def _score(goal: Goal, weight: float, support: float) -> float:
    """Return what is maximised. For a correlation that is its square, with its sign."""
    if not goal.phi:
        return goal.sign * weight
    excess = goal.sign * (weight - goal.all_weight / goal.all_support * support)
    return excess * abs(excess) / (support * (goal.all_support - support))


@kernel
def _best_addition(cover: _Cover, goal: Goal) -> tuple[int, float, int]:
    """Return the candidate to add, the score with it (-inf for none), and the operations spent."""
    best, best_score = -1, -math.inf
    weight, support = cover.totals[_GAIN], cover.totals[_SUPPORT]
    room = goal.all_support - max(goal.least_support, 1.0) - support
    for candidate in range(len(cover.open)):
        added = cover.open[candidate, _SUPPORT]
        score = _score(goal, float(weight + cover.open[candidate, _GAIN]), float(support + added))
        if score > best_score and 0 < added <= room:
            best, best_score = candidate, score
    return best, best_score, costs.CALL + costs.UPDATED_CELL * len(cover.open)
