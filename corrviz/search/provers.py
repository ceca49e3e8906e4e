"""The provers of the three flat function types, over the conditions that have bits."""

import math
from functools import cached_property

import numpy as np

from corrviz.formula import FormulaType
from corrviz.search import codes, costs, policy, xor_bound
from corrviz.search.beam import BeamShard, step_cost
from corrviz.search.conjunctions import AndFamily, ConjunctionShard, Limits, make_family
from corrviz.search.hidden_parities import look_for_parities
from corrviz.search.parities import ParityShard, enumeration_cost, parity_sign
from corrviz.search.prover import Prover, Unsearched
from corrviz.search.rare.prover import RareOrProver
from corrviz.search.run import SearchRun
from corrviz.search.walsh import walsh_cost, walsh_shards


def conjunction_provers(run: SearchRun, types: list[FormulaType]) -> list[Prover]:
    """Return the provers of ANDs and ORs: one for each set of literals and sign of the value."""
    leaders, n = run.leaders, len(run.layout.bits)
    families: dict[tuple[int, int], list[FormulaType]] = {}
    for type in types:
        # An OR is the complement of the AND of the opposite literals, so it wants the other sign.
        flip = {"and": 1, "or": -1}[type]
        for sign in [leaders.sign * flip] if leaders.sign else [1, -1]:
            families.setdefault((0 if leaders.negation else flip, sign), []).append(type)
    provers: list[Prover] = []
    for (flip, sign), shared in families.items():
        literals = np.arange(2 * n) if flip == 0 else 2 * np.arange(n) + (flip < 0)
        family = make_family(run.layout, literals, sign, leaders.criteria.phi)
        on_bits = ConjunctionProver(run, family, tuple(shared))
        mostly_rare = run.catalogue and len(run.catalogue.kept_rare) > len(run.task.bits)
        if not run.catalogue or (run.core_is_whole and (flip > 0 or not mostly_rare)):
            provers.append(on_bits)
            continue
        negations = [0, 1] if flip == 0 else [int(flip > 0)]
        provers.append(RareOrProver(run, run.catalogue, tuple(shared), negations, -sign))
        if flip >= 0 or not mostly_rare:  # for plain ORs of rare conditions, bits add nothing
            on_bits.core_only = True
            provers.append(on_bits)
    return provers


def parity_provers(run: SearchRun, types: list[FormulaType]) -> list[Prover]:
    """Return the prover of XORs. Those of rare conditions seldom matter, so most are left out."""
    prover = ParityProver(run, tuple(types))
    prover.core_only = not run.core_is_whole
    return [prover, Unsearched(run, tuple(types))] if prover.core_only else [prover]


def _beam_width(affordable: float) -> int:
    return int(max(min(affordable, policy.BEAM_WIDTH), 1))


class ConjunctionProver(Prover):
    """ANDs of one sign: a beam, then depth-first passes that each go deeper."""

    def __init__(self, run: SearchRun, family: AndFamily, types: tuple[FormulaType, ...]) -> None:
        super().__init__(run, types)
        self.family = family
        self._cost, self._growth = self._worst_cost(1), len(family.literals) / 2

    def beams(self) -> list[BeamShard]:
        run = self.run
        allowance = min(run.left, run.step_limit) * policy.FAMILY_SHARE
        steps = allowance / policy.BEAM_STEPS / self._worst_cost(1)
        affordable = steps * (1 + run.leaders.negation)  # a literal and its negation are one count
        growth = policy.LEAN_GROWTH if run.task.lean_from < math.inf else 1
        width, gain = _beam_width(affordable), run.task.least_gain / (run.unit**2 or 1)
        return [BeamShard(run.layout, self.family, width, growth=growth, gain=gain)]

    def next_cost(self) -> float:
        return self._cost * max(self._growth, 1)

    def advance(self) -> None:
        run, cost = self.run, self.next_cost()
        # Once passes stop growing, the tree is nearly exhausted: take longer strides.
        order = min(self.order + (1 if self._growth > 2 else self.order), self.longest)
        unpruned = min(run.left * policy.FAMILY_SHARE, policy.HEURISTIC_LIMIT, run.proof_limit)
        while order < self.longest and self._worst_cost(order + 1) <= unpruned:
            order += 1
        n_shards, shared = policy.shard_count(cost), 1 if order <= 3 else 2
        passes = [Limits(self.order + 1, order, part, n_shards, shared) for part in range(n_shards)]
        shards = [ConjunctionShard(run.layout, self.family, limits) for limits in passes]
        before = run.work
        if run.finish(shards, f"Proving {self.name} up to order {order}"):
            scored = np.sum([shard.stack.scored for shard in shards], axis=0)
            self._cost, self._growth = run.work - before, scored[-1] / max(scored[-2], 1)
            if order <= shared + 1:
                self._growth *= n_shards  # every shard scored the level above
            self.order = order
            bounds, shares = zip(*(shard.stack.beyond for shard in shards), strict=True)
            self.bound, self.open_share = max(bounds), min(sum(shares), self.open_share)

    def _worst_cost(self, order: int) -> float:
        return self.count(order) * (len(self.layout.valid) + 2 * costs.FORMULA)


class ParityProver(Prover):
    """XORs: enumeration order by order, or all orders at once where that is cheaper."""

    def __init__(self, run: SearchRun, types: tuple[FormulaType, ...]) -> None:
        super().__init__(run, types)
        layout = run.layout
        self._basis: codes.Basis | None = None
        self._walsh_cost = math.inf
        # An XOR longer than the conditions' rank over GF(2) repeats a shorter one. At a very low
        # rank the leaderboard never fills, so no threshold would end the search.
        if run.leaders.keep == "distinct":
            rank = codes.small_rank(layout, run.leaders.top.bit_length() + 1)
            self.longest = min(self.longest, rank or self.longest)
        # The cost of enumerating every order, counted only as far as it can matter.
        orders = range(2, min(self.longest, codes.MOST_CONDITIONS) + 1)
        self._all_orders_cost = sum(enumeration_cost(layout, order) for order in orders)
        if len(layout.bits) <= codes.MOST_CONDITIONS and self._all_orders_cost > costs.STEP / 10:
            self._basis = codes.find_basis(layout)
            self._n_rows = int(np.count_nonzero(layout.sample_weight.rows))
            cost = walsh_cost(layout, len(self._basis.conditions)) + costs.WALSH_ROW * self._n_rows
            self._walsh_cost = cost * (costs.WALSH_PHI_FACTOR if run.task.phi else 1)

    def explore(self) -> None:
        run = self.run
        whole = min(self._walsh_cost, self._all_orders_cost)
        cheap = min(
            min(whole, run.left) * policy.WARM_START_SHARE, policy.HEURISTIC_LIMIT, run.proof_limit
        )
        if run.leaders.types != self.types and self._use_walsh():
            cheap = 0  # the beams have raised the threshold already
        if self._basis and run.leaders.keep != "by_order":
            # The methods for all orders raise the threshold themselves, and on a long list of
            # leaders they do so more cheaply than enumeration.
            cheap = min(cheap, costs.STEP / 20 / run.leaders.top)
        while run.left and not self.complete and self._enumeration_cost() <= cheap:
            self._enumerate()
        if self._basis and not self.complete and whole > 2 * costs.STEP:
            allowance = min(whole / policy.XOR_BOUND_GAIN, run.left * policy.XOR_BOUND_SHARE)
            self._try_xor_bound(self._basis, min(allowance, run.proof_limit))
        within_reach = min(run.left / 2, 4 * policy.HEURISTIC_LIMIT, run.proof_limit)
        if not self.complete and whole > within_reach:
            # A beam of XORs adds little to those of ANDs and ORs, so it runs only without them.
            if run.leaders.types == self.types:
                self._grow()
            sure = min(run.left * policy.RANDOMISED_SHARE, policy.HEURISTIC_LIMIT, run.proof_limit)
            reach = self.order
            while reach < self.longest and enumeration_cost(self.layout, reach + 1) < sure:
                reach += 1
            look_for_parities(run, reach)

    def next_cost(self) -> float:
        return self._walsh_cost if self._use_walsh() else self._enumeration_cost()

    def advance(self) -> None:
        if not (self._basis and self._use_walsh()):
            self._enumerate()
            return
        n_shards = policy.shard_count(self._walsh_cost)
        shards = walsh_shards(self.layout, self._basis, self._rows, self.order + 1, n_shards)
        if self.run.finish(shards, "Proving XORs of every order by Walsh transform"):
            self.bound = -math.inf

    @cached_property
    def _rows(self) -> codes.Codes:
        assert self._basis
        return codes.encode_rows(self.layout, self._basis.conditions)

    def _use_walsh(self) -> bool:
        return self._walsh_cost <= min(self._all_orders_cost, self.allowance)

    def _enumeration_cost(self) -> int:
        return enumeration_cost(self.layout, self.order + 1) * (1 + self.run.task.phi)

    def _enumerate(self) -> None:
        order, n_shards = self.order + 1, policy.shard_count(self._enumeration_cost())
        shards = [ParityShard(self.layout, order, shard, n_shards) for shard in range(n_shards)]
        if self.run.finish(shards, f"Proving XORs of order {order}"):
            self.order = order

    def _try_xor_bound(self, basis: codes.Basis, allowance: float) -> None:
        run = self.run
        set_up = costs.XOR_BOUND_CELL * self._n_rows * len(basis.conditions)
        if run.task.phi or self._n_rows > xor_bound.MOST_ROWS or set_up > allowance:
            return
        run.work += set_up
        shard = xor_bound.XorBoundShard(basis, self._rows, self.order + 1)
        # Rows that are all still apart with a third of the bits decided do not cluster.
        sizes = np.diff(shard.merges.starts)
        if sizes[len(sizes) // 3] > 0.9 * sizes[0]:
            allowance *= policy.UNCLUSTERED_SHARE
        allowance += 4 * run.leaders.top * costs.RANKING  # any method would have to fill the list
        if run.finish([shard], "Proving XORs of every order by the paper's bound", allowance):
            self.bound = -math.inf

    def _grow(self) -> None:
        run, n = self.run, len(self.layout.bits)
        steps = min(self.longest - 1, policy.BEAM_STEPS)
        allowance = run.left * policy.XOR_BEAM_SHARE
        width = _beam_width(allowance / steps / step_cost(run.layout, True))
        family = make_family(run.layout, 2 * np.arange(n), parity_sign(run.leaders), run.task.phi)
        run.finish([BeamShard(run.layout, family, width, xor=True)], "Growing promising XORs")
