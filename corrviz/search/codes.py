"""Each row as one integer, for the methods that treat the XORs of all orders at once.

An XOR is then a *mask* over the code's bits. Conditions that are XORs of others (one-hot ones
are) get no bit. So each function is scored once, and only those that may rank are then written
out as every set of conditions that gives them (their *spellings*).
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints, unpack
from corrviz.search import costs
from corrviz.search.layout import RowLayout
from corrviz.search.leaderboard import Leaderboard
from corrviz.search.shard import Shard

MOST_CONDITIONS = 62  # a mask is a non-negative int64
_MOST_DEPENDENT = 10  # each doubles the spellings of a survivor
_MOST_SPELLINGS = 8192  # weighed at once

# Masks that may rank, bounds on their keys, the operations spent, and whether that is all.
Proposals = tuple[Ints, Floats, int, bool]


class Basis(NamedTuple):
    """The condition behind each bit, and the *null sets* of conditions, whose XOR is never true."""

    conditions: Ints
    null_space: Ints  # as masks over all conditions; the empty set first


class Codes(NamedTuple):
    """The distinct rows in ascending order, with the weight and sample weight of each."""

    codes: Ints
    weights: Ints
    sample_weights: Ints


def _eliminate(layout: RowLayout) -> Iterator[int]:
    """Yield, for each condition, a null set that ends with it, or 0 if it is independent."""
    pivots: dict[int, tuple[int, int]] = {}
    for condition, words in enumerate(layout.bits):
        rows, mask = int.from_bytes(words.tobytes()), 1 << condition
        while rows and rows.bit_length() in pivots:
            pivot_rows, pivot_mask = pivots[rows.bit_length()]
            rows, mask = rows ^ pivot_rows, mask ^ pivot_mask
        if rows:
            pivots[rows.bit_length()] = rows, mask
        yield 0 if rows else mask


def small_rank(layout: RowLayout, most: int) -> int | None:
    """Return how many conditions are independent over GF(2), or None if more than `most`."""
    rank = len(list(islice((mask for mask in _eliminate(layout) if not mask), most + 1)))
    return rank if rank <= most else None


def find_basis(layout: RowLayout) -> Basis:
    """Drop dependent conditions, unless there are too many."""
    independent, null_sets = [], np.zeros(1, np.int64)
    for condition, mask in enumerate(_eliminate(layout)):
        if not mask or len(null_sets) == 2**_MOST_DEPENDENT:
            independent.append(condition)
        else:
            null_sets = np.concatenate([null_sets, null_sets ^ mask])
    return Basis(np.array(independent, np.int64), null_sets)


def encode_rows(layout: RowLayout, conditions: Ints) -> Codes:
    """Return the codes whose bit ``i`` is ``conditions[i]``."""
    n_slots = len(layout.weight.rows)
    as_bytes = np.zeros((8, n_slots), np.uint8)
    for bit, condition in enumerate(conditions.tolist()):
        truth = unpack(layout.bits[condition].view(np.uint64), n_slots).view(np.uint8)
        as_bytes[bit >> 3] |= truth * np.uint8(1 << (bit & 7))
    used = np.flatnonzero(layout.sample_weight.rows)
    codes = np.ascontiguousarray(as_bytes.T).view(np.int64)[used, 0]
    return merge_rows(Codes(codes, layout.weight.rows[used], layout.sample_weight.rows[used]))


def merge_rows(rows: Codes) -> Codes:
    """Sort rows by code, and add up those that share one."""
    order = np.argsort(rows.codes)
    codes = rows.codes[order]
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    return Codes(codes[starts], *(np.add.reduceat(values[order], starts) for values in rows[1:]))


class MaskShard(Shard):
    """A method that proposes masks. Scoring them exactly can outlast a turn, so they queue."""

    def __init__(self, basis: Basis, min_order: int) -> None:
        self.basis, self.min_order = basis, min_order
        self._masks, self._sizes = np.empty(0, np.int64), np.empty(0)
        self._at_once, self._exhausted = 0, False

    @abstractmethod
    def propose(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> Proposals:
        """Search on for about `quota` operations."""

    def step(self, layout: RowLayout, leaders: Leaderboard, quota: int) -> int:
        work, ways = 0, len(self.basis.null_space)
        if not len(self._masks):
            masks, sizes, work, self._exhausted = self.propose(layout, leaders, quota)
            # Offer the strongest first: they raise the threshold, which then drops most others.
            strongest = np.argsort(-sizes, kind="stable")
            self._masks, self._sizes = masks[strongest], sizes[strongest]
            self._at_once = math.ceil(max(min(leaders.top, leaders.batch_size), 16) / ways)
        ranking = np.count_nonzero(self._sizes >= leaders.threshold[self.min_order])
        if taken := min(ranking, self._at_once):
            work += self._offer(layout, leaders, self._masks[:taken], self._sizes[:taken])
        self._masks, self._sizes = self._masks[taken:ranking], self._sizes[taken:ranking]
        if 4 * work < quota and self._at_once * ways < _MOST_SPELLINGS:
            self._at_once *= 2
        self.done = self._exhausted and not len(self._masks)
        return work

    def threshold_by_bits(self, leaders: Leaderboard) -> Floats:
        """Return the threshold for a mask of each number of bits. More bits never lower it."""
        # A mask may have a spelling with fewer conditions than it has bits. XOR with a null set
        # removes at most that set's conditions that have a bit, and adds its others.
        null_sets, have_bits = self.basis.null_space, (1 << self.basis.conditions).sum()
        cancelled = np.bitwise_count(null_sets & have_bits).astype(np.int64)
        saving = (2 * cancelled - np.bitwise_count(null_sets)).max()
        return leaders.threshold[
            np.clip(np.arange(65) - saving, self.min_order, len(leaders.threshold) - 1)
        ]

    def _offer(self, layout: RowLayout, leaders: Leaderboard, masks: Ints, sizes: Floats) -> int:
        """Offer the spellings of `masks` that could rank; return the cost."""
        n, (conditions, null_sets) = len(layout.bits), self.basis
        spellings = (_members(masks, len(conditions)) @ (1 << conditions))[:, None] ^ null_sets
        orders = np.bitwise_count(spellings).astype(np.int64)
        threshold = leaders.threshold[np.minimum(orders, len(leaders.threshold) - 1)]
        wanted = (orders >= self.min_order) & (sizes[:, None] >= threshold)
        if leaders.criteria.distinct:
            # The same rows in fewer conditions rank higher. With none, they are a constant.
            wanted &= orders == orders.min(axis=1, keepdims=True)
        batch = -np.sort(np.where(_members(spellings[wanted], n), -2 * np.arange(n), 1), axis=1)
        batch = np.ascontiguousarray(batch[:, : orders[wanted].max(initial=0)])
        numpy_cost = 30 * costs.CALL + 1_000 * len(masks) + 50 * spellings.size
        return numpy_cost + leaders.offer(layout, batch, xor=True)


def _members(masks: Ints, n_bits: int) -> Ints:
    return masks[:, None] >> np.arange(n_bits) & 1
