"""The plan for ORs among rare conditions: grow long ones greedily, then prove order by order."""

import math
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.formula import FormulaType
from corrviz.search import costs, policy
from corrviz.search.prover import Prover
from corrviz.search.rare import exact
from corrviz.search.rare.catalogue import Catalogue
from corrviz.search.rare.greedy import Goal, GreedyOrShard, make_candidates
from corrviz.search.run import SearchRun
from corrviz.search.shard import SCRATCH_WORDS

_CHANCE_ERRORS = 3  # standard errors
_UNREACHABLE = 2.0**60  # a gain beyond any sum of weights


def score_rare_singles(run: SearchRun, catalogue: Catalogue) -> None:
    """Offer the rare conditions alone, strongest first, for as long as they can rank."""
    task, layout, conditions = run.task, run.layout, catalogue.kept_rare
    support, everything = catalogue.support[conditions], layout.sample_weight.total
    keys = 2.0 * (catalogue.positive - catalogue.negative)[conditions] - layout.weight.total
    keys = task.sign * keys if task.sign and not task.negation else np.abs(keys)
    if task.phi:
        spread = support * (everything - support)
        keys = np.divide(keys, np.sqrt(spread), out=np.zeros(len(keys)), where=spread > 0)
    keys[np.minimum(support, everything - support) < run.leaders.criteria.least_support] = -1
    waiting, portion = np.argsort(-keys, kind="stable"), task.top + 16
    while len(waiting := waiting[keys[waiting] >= run.leaders.threshold[1]]):
        portion = min(portion, SCRATCH_WORDS // len(layout.valid) + 1)
        chosen, waiting, portion = conditions[waiting[:portion]], waiting[portion:], 2 * portion
        singles, own = 2 * np.arange(len(chosen))[:, None], catalogue.with_bits(chosen)
        run.work += run.leaders.offer(own, singles, xor=False, literals=2 * chosen)
    run.nodes += len(conditions)


def grow_rare_ors(run: SearchRun, catalogue: Catalogue, signs: list[int]) -> None:
    """Grow an OR for each sign of the value; under ``"by_order"``, also one for correlation."""
    task, layout = run.task, run.layout
    if run.leaders.max_order < 2 or not run.left or not signs:
        return
    candidates, totals = make_candidates(catalogue, task.negation)
    run.work += costs.LISTED_CELL * len(candidates.by_row.rows)
    sums = layout.weight.total, layout.sample_weight.total, run.leaders.criteria.least_support
    noise = -math.inf
    if task.frugal:
        variance = np.square(catalogue.row_weights, dtype=np.float64).sum() / sums[1]
        noise = _CHANCE_ERRORS * math.sqrt(variance)
    measures = [True, False] if task.keep == "by_order" and not task.phi else [bool(task.phi)]
    goals = [Goal(sign, phi, *sums, noise) for phi in measures for sign in signs]
    for index, goal in enumerate(goals):
        with run.aside() if goal.phi != task.phi else nullcontext():
            shard = GreedyOrShard(catalogue, candidates, totals, goal)
            run.finish([shard], "Growing long ORs", run.left / (len(goals) - index))


class _LeastGains(NamedTuple):
    """Turns thresholds on an OR's key into the least that it must gain: wanted less unwanted."""

    total: float  # of all weights, with the wanted sign as positive
    all_support: float
    densities: tuple[float, ...]  # for phi: the most weight of each sign per unit of support

    def of_keys(self, keys: Floats) -> Ints:
        """Return the least gain that can reach each key."""
        keys = np.minimum(keys, _UNREACHABLE)
        if not self.densities:
            return np.ceil((np.ceil(keys) + self.total) / 2).astype(np.int64)
        # A gain g needs a support of at least g / density on each side, which caps phi's key.
        # This solves that cap for g. Centred weights total zero but for rounding.
        gains = [keys**2 * self.all_support * d / (4 * d**2 + keys**2) for d in self.densities]
        least = np.minimum(np.min(gains, axis=0), _UNREACHABLE) * (1 - 1e-6) - 4 * abs(self.total)
        return np.floor(least).astype(np.int64)


class RareOrProver(Prover):
    """ORs whose value has one sign, over all conditions. ANDs are their complements.

    `negations` says whether a condition may join as it is (0), negated (1), or both.
    """

    def __init__(
        self,
        run: SearchRun,
        catalogue: Catalogue,
        types: tuple[FormulaType, ...],
        negations: list[int],
        sign: int,
    ) -> None:
        super().__init__(run, types)
        task, weights = run.task, catalogue.row_weights
        self.catalogue, self.negations, self.sign = catalogue, negations, sign
        self.longest = min(task.max_order or task.n_conditions, len(catalogue.kept))
        self._irreducible = task.keep != "all" and not task.phi and not task.min_support
        self._all_wanted = int(np.maximum(sign * weights, 0).sum())
        all_unwanted = self._all_wanted - int(sign * self.layout.weight.total)
        wanted, unwanted = (catalogue.positive, catalogue.negative)[::sign]
        wanted, unwanted = wanted[catalogue.kept], unwanted[catalogue.kept]
        plain = (2 * catalogue.kept, wanted, unwanted)
        negated = (2 * catalogue.kept + 1, self._all_wanted - wanted, all_unwanted - unwanted)
        # Three rows: each literal, its wanted weight, and its unwanted weight.
        self._literals = np.hstack([(plain, negated)[negation] for negation in negations])
        density = weights / catalogue.row_supports
        densities = (max(density.max(), 1e-100), max(-density.min(), 1e-100)) if task.phi else ()
        totals = sign * self.layout.weight.total, self.layout.sample_weight.total
        self._least_gains = _LeastGains(*totals, densities)
        self._cost, self._growth, self._nodes = float(catalogue.cost), 1.0, len(catalogue.kept)

    @property
    def complete(self) -> bool:
        # The leaderboard's thresholds may end before the longest formula does.
        within = self.order < self.run.leaders.max_order
        return self.order >= self.longest or (within and super().complete)

    @property
    def ruled_out(self) -> float:
        return 0.0  # the formulas of the orders proven are a vanishing share of all

    @property
    def allowance(self) -> float:
        return self.run.left  # these ORs are what such a table is for

    def next_cost(self) -> float:
        return self._cost * self._growth

    def advance(self) -> None:
        run, cost = self.run, self.next_cost()
        # Once passes stop growing, the tree is nearly exhausted: take longer strides.
        stride = self.order if self.order > 2 and self._nodes and self._growth < 1.2 else 1
        order = min(self.order + stride, self.longest, run.leaders.max_order)
        literals, wanted, unwanted = self._survivors(order)
        size = exact.count_words(self.catalogue, literals)
        room = 4 * (len(self.catalogue.lists.rows) + self.layout.bits.size) + SCRATCH_WORDS
        if order == self.order or size > room:
            self.gave_up = "scope"
            return
        work, nodes = run.work, run.nodes
        run.work += costs.LISTED_CELL * size
        held = exact.sparse_words(self.catalogue, literals, self.sign)
        root = np.column_stack([np.arange(len(literals)), wanted, unwanted])
        n_shards = min(policy.shard_count(8 * cost), SCRATCH_WORDS // max(root.size, 1) + 1)
        space = exact.OrSpace(literals, held, root, self._all_wanted, self._least_gains.of_keys)
        passes = [
            exact.OrPass(self.order + 1, order, shard, n_shards, self._irreducible)
            for shard in range(n_shards)
        ]
        shards = [exact.RareOrShard(self.layout, space, limits) for limits in passes]
        if self._finish(shards, f"Proving {self.name} up to order {order}"):
            self.order, self._cost, nodes = order, run.work - work, run.nodes - nodes
            self._growth, self._nodes = max(nodes / max(self._nodes, 1), 1), nodes

    def _finish(self, shards: list[exact.RareOrShard], stage: str) -> bool:
        """Run a pass. A search by order tries one shard first, to see whether all would fit."""
        run = self.run
        if run.task.keep == "by_order" and run.left < math.inf:
            if not run.finish(shards[:1], stage, run.left / len(shards)):
                self.gave_up = "budget"
                return False
            shards = shards[1:]
        return run.finish(shards, stage)

    def _survivors(self, order: int) -> Ints:
        """Return the literals that a ranking OR up to `order` could hold, by unwanted weight."""
        needed = self._least_gains.of_keys(self.run.leaders.threshold[self.order + 1 :][:1])[0]
        _, wanted, unwanted = self._literals
        # These are of no use at any order, so they go for good.
        useful = (self._all_wanted - unwanted >= needed) & ((wanted > 0) | (not self._irreducible))
        _, wanted, unwanted = self._literals = self._literals[:, useful]
        self.longest = min(self.longest, len(wanted))
        others = np.sort(wanted)[::-1][: order - 1].sum()
        kept = np.flatnonzero(wanted - unwanted + others >= needed)
        kept = kept[np.argsort(unwanted[kept], kind="stable")]
        return np.ascontiguousarray(self._literals[:, kept])
