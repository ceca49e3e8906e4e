"""Each row as one integer, for the methods that treat the XORs of all orders at once.

An XOR is then a *mask* over the code's bits. Conditions that are XORs of others (one-hot ones
are) get no bit: each function is scored once, and only the survivors are spelt in every way.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints, unpack
from corrviz.search.layout import Layout
from corrviz.search.pool import Pool
from corrviz.search.shard import Shard

MOST_CONDITIONS = 62  # a mask is a non-negative int64
_MOST_DEPENDENT = 10  # each doubles the spellings of a survivor
_MOST_SPELLINGS = 65_536  # weighed at once


class Basis(NamedTuple):
    """The condition behind each bit, and all sets of conditions whose XOR is never true."""

    conditions: Ints
    idle: Ints  # as masks over all conditions; the empty set first


class Codes(NamedTuple):
    """The distinct rows in ascending order, with the weight and mass of each."""

    codes: Ints
    weights: Ints
    masses: Ints


def _eliminate(layout: Layout) -> Iterator[int]:
    """Yield, for each condition, an idle set that ends with it, or 0 if it is independent."""
    pivots: dict[int, tuple[int, int]] = {}
    for condition, words in enumerate(layout.bits):
        rows, mask = int.from_bytes(words.tobytes()), 1 << condition
        while rows and rows.bit_length() in pivots:
            pivot_rows, pivot_mask = pivots[rows.bit_length()]
            rows, mask = rows ^ pivot_rows, mask ^ pivot_mask
        if rows:
            pivots[rows.bit_length()] = rows, mask
        yield 0 if rows else mask


def small_rank(layout: Layout, most: int) -> int | None:
    """Return how many conditions are independent over GF(2), or None if more than `most`."""
    rank = len(list(islice((mask for mask in _eliminate(layout) if not mask), most + 1)))
    return rank if rank <= most else None


def find_basis(layout: Layout) -> Basis:
    """Drop dependent conditions, unless there are too many."""
    independent, idle = [], np.zeros(1, np.int64)
    for condition, mask in enumerate(_eliminate(layout)):
        if not mask or len(idle) == 2**_MOST_DEPENDENT:
            independent.append(condition)
        else:
            idle = np.concatenate([idle, idle ^ mask])
    return Basis(np.array(independent, np.int64), idle)


def encode_rows(layout: Layout, conditions: Ints) -> Codes:
    """Return the codes whose bit ``i`` is ``conditions[i]``."""
    n_slots = len(layout.weight.rows)
    as_bytes = np.zeros((8, n_slots), np.uint8)
    for bit, condition in enumerate(conditions.tolist()):
        truth = unpack(layout.bits[condition].view(np.uint64), n_slots).view(np.uint8)
        as_bytes[bit >> 3] |= truth * np.uint8(1 << (bit & 7))
    used = np.flatnonzero(layout.mass.rows)
    codes = np.ascontiguousarray(as_bytes.T).view(np.int64)[used, 0]
    return merge_rows(Codes(codes, layout.weight.rows[used], layout.mass.rows[used]))


def merge_rows(rows: Codes) -> Codes:
    """Sort rows by code, and add up those that share one."""
    order = np.argsort(rows.codes)
    codes = rows.codes[order]
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    sums = (np.add.reduceat(values[order], starts) for values in (rows.weights, rows.masses))
    return Codes(codes[starts], *sums)


class MaskShard(Shard):
    """A method that proposes masks. Scoring them exactly can outlast a turn, so they queue."""

    def __init__(self, basis: Basis, min_order: int) -> None:
        self.basis, self.min_order = basis, min_order
        self._masks, self._sizes = np.empty(0, np.int64), np.empty(0)
        self._at_once, self._exhausted = 0, False

    @abstractmethod
    def propose(self, layout: Layout, pool: Pool, quota: int) -> tuple[Ints, Floats, int, bool]:
        """Return masks that may rank, bounds on their keys, the cost, and whether that is all."""

    def step(self, layout: Layout, pool: Pool, quota: int) -> int:
        work, ways = 0, len(self.basis.idle)
        if not len(self._masks):
            masks, sizes, work, self._exhausted = self.propose(layout, pool, quota)
            # Strongest first, a few at first: the bar that they raise spares most of the rest.
            strongest = np.argsort(-sizes, kind="stable")
            self._masks, self._sizes = masks[strongest], sizes[strongest]
            self._at_once = math.ceil(max(pool.top, 16) / ways)
        ranking = np.count_nonzero(self._sizes >= pool.bar[self.min_order])
        if taken := min(ranking, self._at_once):
            work += self._offer(layout, pool, self._masks[:taken], self._sizes[:taken])
        self._masks, self._sizes = self._masks[taken:ranking], self._sizes[taken:ranking]
        if 4 * work < quota and self._at_once * ways < _MOST_SPELLINGS:
            self._at_once *= 2
        self.done = self._exhausted and not len(self._masks)
        return work

    def bar_by_bits(self, pool: Pool) -> Floats:
        """Return the bar for a mask with each number of bits. It never falls as bits are added."""
        # Another spelling may be shorter: at best, an idle set cancels all its own that have bits.
        idle, have_bits = self.basis.idle, (1 << self.basis.conditions).sum()
        cancelled = np.bitwise_count(idle & have_bits).astype(np.int64)
        saving = (2 * cancelled - np.bitwise_count(idle)).max()
        return pool.bar[np.clip(np.arange(65) - saving, self.min_order, len(pool.bar) - 1)]

    def _offer(self, layout: Layout, pool: Pool, masks: Ints, sizes: Floats) -> int:
        """Offer the spellings of `masks` that could rank; return the cost."""
        n, (conditions, idle) = len(layout.bits), self.basis
        spellings = (_members(masks, len(conditions)) @ (1 << conditions))[:, None] ^ idle
        orders = np.bitwise_count(spellings).astype(np.int64)
        bar = pool.bar[np.minimum(orders, len(pool.bar) - 1)]
        wanted = (orders >= self.min_order) & (sizes[:, None] >= bar)
        if pool.rules.distinct:
            # The same rows in fewer conditions rank higher. With none, they are a constant.
            wanted &= orders == orders.min(axis=1, keepdims=True)
        batch = -np.sort(np.where(_members(spellings[wanted], n), -2 * np.arange(n), 1), axis=1)
        batch = np.ascontiguousarray(batch[:, : orders[wanted].max(initial=0)])
        numpy_cost = 300_000 + 1_000 * len(masks) + 50 * spellings.size
        return numpy_cost + pool.offer(layout, batch, xor=True)


def _members(masks: Ints, n_bits: int) -> Ints:
    return masks[:, None] >> np.arange(n_bits) & 1
