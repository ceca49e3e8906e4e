"""How far each family of formulas is proven, and the next step that would prove more."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from corrviz.formula import FormulaType
from corrviz.search import cancelling, codes, hunts
from corrviz.search.beam import BeamShard, step_cost
from corrviz.search.conjunctions import ConjunctionShard, Side, make_side
from corrviz.search.parities import ParityShard, enumeration_cost, parity_sign
from corrviz.search.pool import ENTRY_COST
from corrviz.search.run import Run, lanes_for
from corrviz.search.shard import FORMULA_COST
from corrviz.search.space import count_formulas
from corrviz.search.walsh import walsh_cost, walsh_shards

_BEAM_WIDTH = 20
_TRIFLE = 5_000_000  # operations: about what the Python around a step costs
_LEAP = 4_000_000_000  # the most that a step may cost, at worst, to skip the orders between
_MOST_HUNT = 4_000_000_000  # for each hunt, when the budget sets no limit


class Prover(ABC):
    """Orders up to `order` are proven; with `complete`, all are."""

    types: tuple[FormulaType, ...]

    def __init__(self, run: Run) -> None:
        self.run, self.order = run, 1
        self.longest = run.pool.max_order
        self.bound = run.ceiling  # on the keys of longer formulas
        self.open_share = 1.0  # at most this share of the family is not ruled out

    @property
    def complete(self) -> bool:
        """Whether nothing unsearched can rank."""
        return self.order >= self.longest or self.bound < self.run.pool.bar[self.order + 1]

    def count(self, order: int) -> int:
        """Return how many formulas the family has up to an order."""
        n, negation = len(self.run.layout.bits), self.run.pool.negation
        return count_formulas(n, types=self.types, max_order=order, negation=negation)

    def beams(self) -> list[BeamShard]:
        """Return the beams to grow before anything else."""
        return []

    def explore(self) -> None:  # noqa: B027
        """Find more good formulas cheaply, so that proofs start from a high bar."""

    @abstractmethod
    def next_cost(self) -> float:
        """Estimate the operations that `advance` needs."""

    @abstractmethod
    def advance(self) -> None:
        """Prove at least one more order, or spend the rest of the budget trying."""


def make_provers(run: Run) -> list[Prover]:
    """Return a prover for each family that the task allows."""
    pool, n = run.pool, len(run.layout.bits)
    # ORs are complements of ANDs, so they want the other sign.
    joins = {type: 1 if type == "and" else -1 for type in pool.types if type != "xor"}
    families: dict[tuple[int, int], list[FormulaType]] = {}
    for type, flip in joins.items():
        for sign in [pool.sign * flip] if pool.sign else [1, -1]:
            families.setdefault((0 if pool.negation else flip, sign), []).append(type)
    provers: list[Prover] = []
    for (flip, sign), types in families.items():
        literals = np.arange(2 * n) if flip == 0 else 2 * np.arange(n) + (flip < 0)
        side = make_side(run.layout, literals, sign, pool.rules.phi)
        provers.append(ConjunctionProver(run, side, tuple(types)))
    return provers + [ParityProver(run)] * ("xor" in pool.types)


def _beam_width(affordable: float) -> int:
    return int(max(min(affordable, _BEAM_WIDTH), 1))


class ConjunctionProver(Prover):
    """ANDs of one sign: a beam, then depth-first passes that each go deeper."""

    def __init__(self, run: Run, side: Side, types: tuple[FormulaType, ...]) -> None:
        super().__init__(run)
        self.side, self.types = side, types
        self.name = " and ".join(f"{type.upper()}s" for type in types)
        self._cost, self._growth = self._worst_cost(1), len(side.literals) / 2

    def beams(self) -> list[BeamShard]:
        run = self.run
        # Four beams of about ten steps each should fit in half the budget.
        affordable = run.budget / 80 / self._worst_cost(1) * (1 + run.pool.negation)
        return [BeamShard(run.layout, self.side, _beam_width(affordable))]

    def next_cost(self) -> float:
        return self._cost * max(self._growth, 1)

    def advance(self) -> None:
        run, cost = self.run, self.next_cost()
        # Once passes stop growing, the tree is nearly exhausted: take longer strides.
        order = min(self.order + (1 if self._growth > 2 else self.order), run.pool.max_order)
        leap = min(run.left / 8, _LEAP)
        while order < run.pool.max_order and self._worst_cost(order + 1) <= leap:
            order += 1
        lanes = lanes_for(cost)
        shards = [
            ConjunctionShard(run.layout, self.side, (self.order + 1, order), lane, lanes)
            for lane in range(lanes)
        ]
        before = run.work
        if run.finish(shards, f"Proving {self.name} up to order {order}"):
            scored = np.sum([shard.stack.scored for shard in shards], axis=0)
            self._cost, self._growth = run.work - before, scored[-1] / max(scored[-2], 1)
            if order <= shards[0].limits.shared + 1:
                self._growth *= lanes  # every lane scored the level above
            self.order = order
            self.bound = max(shard.stack.beyond[0] for shard in shards)
            self.open_share = min(sum(shard.stack.beyond[1] for shard in shards), self.open_share)

    def _worst_cost(self, order: int) -> float:
        return self.count(order) * (len(self.run.layout.valid) + 2 * FORMULA_COST)


class ParityProver(Prover):
    """XORs: enumeration order by order, or all orders at once where that is cheaper."""

    types = ("xor",)

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        layout = run.layout
        self._basis: codes.Basis | None = None
        self._walsh_cost = math.inf
        # An XOR longer than the rank repeats a shorter one. That matters where the rank is so low
        # that there may be fewer distinct formulas than wanted, and so no bar.
        if run.pool.keep == "distinct":
            rank = codes.small_rank(layout, run.pool.top.bit_length() + 1)
            self.longest = min(self.longest, rank or self.longest)
        # The cost of enumerating every order, counted only as far as it can matter.
        orders = range(2, min(self.longest, codes.MOST_CONDITIONS) + 1)
        self._all_orders_cost = sum(enumeration_cost(layout, order) for order in orders)
        if len(layout.bits) <= codes.MOST_CONDITIONS and self._all_orders_cost > _TRIFLE / 10:
            self._basis = codes.find_basis(layout)
            self._n_rows = int(np.count_nonzero(layout.mass.rows))
            cost = walsh_cost(layout, len(self._basis.conditions)) + 300 * self._n_rows
            self._walsh_cost = cost * (10 if run.pool.rules.phi else 1)

    def explore(self) -> None:
        run = self.run
        whole = min(self._walsh_cost, self._all_orders_cost)
        cheap = min(whole / 50, run.left / 50, _LEAP)
        if self._basis and run.pool.keep != "by_order":
            # The methods below soon raise the bar themselves, with less work on a long list.
            cheap = min(cheap, _TRIFLE / 20 / run.pool.top)
        while run.left and not self.complete and self._enumeration_cost() <= cheap:
            self._enumerate()
        if self._basis and not self.complete and whole > 2 * _TRIFLE:
            self._try_cancelling(self._basis, min(whole / 3, run.left / 4))
        if not self.complete and whole > min(run.left / 2, 4 * _MOST_HUNT):
            # Beside ANDs and ORs, whose beams find what builds up step by step, this adds little.
            if run.pool.types == self.types:
                self._grow()
            self._hunt(min(run.left / 5, _MOST_HUNT))

    def next_cost(self) -> float:
        return self._walsh_cost if self._use_walsh() else self._enumeration_cost()

    def advance(self) -> None:
        if not (self._basis and self._use_walsh()):
            self._enumerate()
            return
        shards = walsh_shards(
            self.run.layout, self._basis, self._rows, self.order + 1, lanes_for(self._walsh_cost)
        )
        if self.run.finish(shards, "Proving XORs of every order by Walsh transform"):
            self.bound = -math.inf

    @cached_property
    def _rows(self) -> codes.Codes:
        assert self._basis
        return codes.encode_rows(self.run.layout, self._basis.conditions)

    def _use_walsh(self) -> bool:
        return self._walsh_cost <= min(self._all_orders_cost, self.run.left)

    def _enumeration_cost(self) -> int:
        return enumeration_cost(self.run.layout, self.order + 1) * (1 + self.run.pool.rules.phi)

    def _enumerate(self) -> None:
        order, lanes = self.order + 1, lanes_for(self._enumeration_cost())
        shards = [ParityShard(self.run.layout, order, lane, lanes) for lane in range(lanes)]
        if self.run.finish(shards, f"Proving XORs of order {order}"):
            self.order = order

    def _try_cancelling(self, basis: codes.Basis, allowance: float) -> None:
        run = self.run
        set_up = 60 * self._n_rows * len(basis.conditions)
        if run.pool.rules.phi or self._n_rows > cancelling.MOST_ROWS or set_up > allowance:
            return
        run.work += set_up
        shard = cancelling.CancellingShard(basis, self._rows, self.order + 1)
        # Rows that are all still apart with a third of the bits decided do not cluster.
        sizes = np.diff(shard.merges.starts)
        if sizes[len(sizes) // 3] > 0.9 * sizes[0]:
            allowance /= 20
        allowance += 4 * run.pool.top * ENTRY_COST  # which any method has to spend
        if run.finish([shard], "Proving XORs of every order by the paper's bound", allowance):
            self.bound = -math.inf

    def _grow(self) -> None:
        run, n = self.run, len(self.run.layout.bits)
        steps = min(run.pool.max_order - 1, 10)
        width = _beam_width(run.left / 3 / steps / step_cost(run.layout, xor=True))
        side = make_side(run.layout, 2 * np.arange(n), parity_sign(run.pool), run.pool.rules.phi)
        run.finish([BeamShard(run.layout, side, width, xor=True)], "Growing promising XORs")

    def _hunt(self, allowance: float) -> None:
        run, n = self.run, len(self.run.layout.bits)
        if not run.ceiling or allowance < _TRIFLE:
            return
        slots, lanes = hunts.weighted_slots(run.layout), range(lanes_for(allowance))
        reach = self.order  # the order that enumeration will come to anyway
        while reach < run.pool.max_order and enumeration_cost(run.layout, reach + 1) < allowance:
            reach += 1
        if reach < min(2 * hunts.half_order(n), run.pool.max_order) and n >= 8:
            meeting = [hunts.MeetingShard(slots, (run.seed, 0, lane)) for lane in lanes]
            run.finish(meeting, "Hunting short XORs by meeting in the middle", allowance)
        if n <= hunts.MOST_DECODED and run.pool.max_order > max(reach, 4):
            decoding = [hunts.DecodingShard(slots, (run.seed, 1, lane)) for lane in lanes]
            run.finish(decoding, "Hunting long XORs by decoding", allowance)
