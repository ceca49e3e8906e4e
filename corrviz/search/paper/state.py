"""The arrays of one search: setting them up, letting them grow, reading formulas out of them."""

import math

import numpy as np

from corrviz.bits import Floats, Ints, Words, pack, unpack
from corrviz.formula import TYPES
from corrviz.search.paper import kernels
from corrviz.search.paper.kernels import COUNTERS, GLIMPSED, NODE, Inputs, Records, Rows, Tree
from corrviz.search.task import Subset, Task

NODE_BYTES = NODE.itemsize + 4  # with its place in the queue
_FIRST_NODES = 4096
_GROWTH = 4


class Search:
    """One run of the paper's search, which `advance` moves on.

    Every formula is scored once, when the node that sets its last 1 is made. So the best formulas
    are known before their leaves reach the front, and a stopped search has something to show.
    """

    def __init__(self, task: Task, trace: int, memory: int) -> None:
        self.task = task
        self.n_conditions = len(task.bits)
        weights, self.exponent = _as_integers(task.weights)
        self.total = int(np.abs(weights).sum())
        self.n_weighted = np.count_nonzero(weights)
        self.inputs, self.rows = _prepare(task, weights)
        self.capacity = min(max(memory // NODE_BYTES, len(task.types)), 2**31 - 1)
        size = self.capacity
        while size > _FIRST_NODES * _GROWTH:
            size = -(-size // _GROWTH)
        self.tree = Tree(
            np.empty(size, NODE),
            np.empty(size, np.int32),
            np.zeros(1, COUNTERS),
            np.empty((trace, 5), np.int64),
        )
        self._plant(int(weights.sum()))
        self._leaders = np.empty(0, np.int64)
        self._glimpse = np.empty(0, np.int64)
        self._reviewed = 0

    def count(self, name: str) -> int:
        """Return one of `kernels.COUNTERS`."""
        return int(self.tree.counters[name][0])

    @property
    def nodes(self) -> Records:
        """The nodes made so far; a parent comes before its children."""
        return self.tree.nodes[: self.count("nodes")]

    @property
    def front(self) -> int:
        """The highest bound in the queue, or -1 if it is empty."""
        return int(self.nodes["bound"][self.tree.queue[0]]) if self.count("queued") else -1

    def real(self, amount: int) -> float:
        """Undo the scaling of the weights."""
        return math.ldexp(int(amount), -self.exponent)

    def rank(self, values: Ints) -> Ints:
        """Return what formulas of these values are ranked by."""
        return values * self.inputs.sign if self.inputs.sign else np.abs(values)

    def advance(self, work: int, *, settle_ties: bool) -> bool:
        """Spend about `work` more operations; return whether the search ended first."""
        wanted, cut = (2**62, self.cut()) if settle_ties else (self.task.top, (-1, 0))
        until = self.count("work") + work
        return kernels.advance(self.inputs, self.rows, self.tree, until, wanted, *cut)

    def make_room(self) -> bool:
        """Make sure that one more node can be expanded; return False if the cap forbids it."""
        nodes, queue = self.tree.nodes, self.tree.queue
        if self.count("nodes") + 3 > len(nodes) < self.capacity:
            size = min(len(nodes) * _GROWTH, self.capacity)
            self.tree = self.tree._replace(
                nodes=np.empty(size, NODE), queue=np.empty(size, np.int32)
            )
            self.tree.nodes[: len(nodes)], self.tree.queue[: len(queue)] = nodes, queue
        return self.count("nodes") + 3 <= len(self.tree.nodes)

    def leaders(self) -> Ints:
        """Return the nodes of the `top` best formulas in the tree, best first."""
        fresh = self.nodes[self._reviewed :]
        new = np.flatnonzero(fresh["allowed"] & (fresh["choice"] == 1))
        glimpsed = fresh["state"][new] == GLIMPSED
        self._glimpse = np.append(self._glimpse, new[glimpsed] + self._reviewed)[-1:]
        rivals = np.append(self._leaders, new[~glimpsed] + self._reviewed)
        self._reviewed += len(fresh)
        ranks = self.rank(self.nodes["value"][rivals])
        if len(rivals) > self.task.top:
            good = ranks >= np.partition(ranks, -self.task.top)[-self.task.top]
            rivals, ranks = rivals[good], ranks[good]
        self._leaders = rivals[
            np.lexsort((rivals, self.nodes["order"][rivals], -ranks))[: self.task.top]
        ]
        return self._leaders

    def cut(self) -> tuple[int, int]:
        """Return the rank and order of the last leader, which a new formula has to beat."""
        leaders = self.leaders()
        if len(leaders) < self.task.top:
            return -1, 0
        last = self.nodes[leaders[-1]]
        return int(self.rank(last["value"])), int(last["order"])

    def best(self) -> list[tuple[int, Subset]]:
        """Return the best formulas seen with their ranks, ties to the lower order."""
        chosen = np.append(self.leaders(), self._glimpse)
        nodes = self.nodes
        members: list[list[int]] = [[] for _ in chosen]
        owners, at = np.arange(len(chosen)), chosen
        while len(at):
            step = nodes[at]
            ones = (step["choice"] == 1) & (step["parent"] >= 0)
            for owner, digit in zip(owners[ones], step["digit"][ones].tolist(), strict=True):
                members[owner].append(digit)
            owners, at = owners[step["parent"] >= 0], step["parent"][step["parent"] >= 0]
        values = nodes["value"][chosen]
        found = {
            (rank, Subset(TYPES[type], tuple(sorted(own)), (False,) * len(own), self.real(value)))
            for rank, type, own, value in zip(
                self.rank(values).tolist(), nodes["type"][chosen], members, values, strict=True
            )
        }
        place = self.task.types.index
        ranked = sorted(
            found, key=lambda f: (-f[0], len(f[1].members), place(f[1].type), f[1].members)
        )
        return ranked[: self.task.top]

    def _plant(self, net: int) -> None:
        """Queue a root for each type. Its formula is the empty one: true for AND, else false."""
        inputs, counters = self.inputs, self.tree.counters
        counters["current"] = counters["best"] = -1
        is_leaf = inputs.max_order == 0
        for index, type in enumerate(self.task.types):
            value = net if type == "and" else -net
            rank = int(self.rank(np.array(value)))
            allowed = rank >= inputs.floor and inputs.least_support <= 0
            waits = allowed or not is_leaf
            self.tree.nodes[index] = (
                *(rank if is_leaf else self.total, 0, value),
                *(-1, -1, self.n_conditions if is_leaf else 0, 0),
                # A `choice` of 1 marks the nodes that bring a new formula, as roots do.
                *(TYPES.index(type), 1, kernels.WAITING if waits else kernels.PRUNED, allowed),
            )
            counters["nodes"] += 1
            if allowed:
                counters["best"] = max(self.count("best"), rank)
            if waits:
                kernels.push(self.tree, index)


def _as_integers(weights: Floats) -> tuple[Ints, int]:
    """Scale by a power of two, which keeps equal weights equal, to a total size below 2**60."""
    exponent = 60 - math.frexp(float(np.abs(weights).sum()))[1]
    return np.rint(np.ldexp(np.asarray(weights, np.float64), exponent)).astype(np.int64), exponent


def _transpose(bits: Words, n_rows: int) -> Words:
    """Turn (conditions, words of rows) into (rows, words of conditions), a block at a time."""
    patterns = np.zeros((n_rows, max(1, -(-len(bits) // 64))), np.uint64)
    for first in range(0, len(bits), 64):
        for start in range(0, n_rows, 2**14):
            size = min(2**14, n_rows - start)
            block = unpack(bits[first : first + 64, start // 64 : start // 64 + 2**8], size)
            patterns[start : start + size, first // 64] = pack(np.ascontiguousarray(block.T))[:, 0]
    return patterns


def _prepare(task: Task, weights: Ints) -> tuple[Inputs, Rows]:
    n_rows, n_conditions = len(weights), len(task.bits)
    patterns = _transpose(task.bits, n_rows)
    n_words = patterns.shape[1]
    sample_weight = (
        np.ones(n_rows) if task.sample_weight is None else np.array(task.sample_weight, np.float64)
    )
    least_support = task.min_support * float(sample_weight.sum()) * (1 - 1e-12)
    inputs = Inputs(
        patterns=patterns,
        multipliers=np.bitwise_or(np.random.PCG64(0).random_raw(n_words), np.uint64(1)),
        rows=np.arange(n_rows, dtype=np.int64),
        weights=weights,
        bits=np.require(task.bits, np.uint64, ["C", "W"]),
        sample_weight=sample_weight,
        least_support=least_support,
        most_support=float(sample_weight.sum()) - least_support,
        max_order=n_conditions if task.max_order is None else min(task.max_order, n_conditions),
        sign=task.sign,
        # Weights such as 1/3 arrive rounded, so a true zero can be off by this much.
        floor=2**10 + n_rows if task.sign else 0,
    )
    # Most lookups miss, and a sparse table lets them do so at the first slot.
    table_bits = max(n_rows.bit_length() + 1, min(n_rows.bit_length() + 5, 17))
    rows = Rows(
        row=np.empty(n_rows, np.int64),
        weight=np.empty(n_rows, np.int64),
        key=np.empty(n_rows, np.uint64),
        slot=np.empty(n_rows, np.int64),
        table=np.full(2**table_bits, -1, np.int32),
        shift=np.uint64(64 - table_bits),
        unset=~np.zeros(n_words, np.uint64),
        ones=np.zeros(n_words, np.uint64),
        sums=np.zeros((n_conditions, 4), np.int64),
    )
    distinct = kernels.gather(inputs, rows, inputs.rows, weights, n_rows, kernels.XOR)
    rows.table[:] = -1
    row, weight = rows.row[:distinct].copy(), rows.weight[:distinct].copy()
    return inputs._replace(rows=row, weights=weight), rows
