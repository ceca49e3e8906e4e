"""Each row as one integer, for the methods that treat the XORs of all orders at once.

An XOR is then a *mask* over the code's bits. Conditions that are XORs of others (one-hot ones
are) get no bit: each function is scored once, and only the survivors are spelt in every way.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from corrviz.bits import Floats, Ints, unpack
from corrviz.search.layout import Layout
from corrviz.search.pool import Pool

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


def bar_by_bits(pool: Pool, basis: Basis, min_order: int) -> Floats:
    """Return the bar for a mask with each number of bits. It never falls as bits are added."""
    # Another spelling may be shorter: at best, an idle set cancels all of its own that have bits.
    cancelled = np.bitwise_count(basis.idle & (1 << basis.conditions).sum()).astype(np.int64)
    saving = (2 * cancelled - np.bitwise_count(basis.idle)).max()
    return pool.bar[np.clip(np.arange(65) - saving, min_order, len(pool.bar) - 1)]


def offer_masks(
    layout: Layout, pool: Pool, basis: Basis, masks: Ints, sizes: Floats, min_order: int
) -> int:
    """Offer the spellings of `masks`, whose keys are at most `sizes`; return the cost."""
    work, n = 0, len(layout.bits)
    # Strongest first, a few at first: the bar that they raise spares most of the rest.
    waiting, at_once = np.argsort(-sizes, kind="stable"), max(pool.top // len(basis.idle), 16)
    while len(waiting) and sizes[waiting[0]] >= pool.bar[min_order]:
        chosen, waiting = waiting[:at_once], waiting[at_once:]
        at_once = max(min(2 * at_once, _MOST_SPELLINGS // len(basis.idle)), at_once)
        chosen = chosen[sizes[chosen] >= pool.bar[min_order]]
        spelt = _members(masks[chosen], len(basis.conditions)) @ (1 << basis.conditions)
        spellings = spelt[:, None] ^ basis.idle
        orders = np.bitwise_count(spellings).astype(np.int64)
        bar = pool.bar[np.minimum(orders, len(pool.bar) - 1)]
        wanted = (orders >= min_order) & (sizes[chosen, None] >= bar)
        if pool.rules.distinct:
            # The same rows in fewer conditions rank higher. With none, they are a constant.
            wanted &= orders == orders.min(axis=1, keepdims=True)
        members = _members(spellings[wanted], n)
        batch = -np.sort(np.where(members, -2 * np.arange(n), 1), axis=1)
        width = int(orders[wanted].max(initial=0))
        work += 300_000 + 1_000 * len(chosen) + 50 * spellings.size  # NumPy, in operations
        work += pool.offer(layout, np.ascontiguousarray(batch[:, :width]), xor=True)
    return work


def _members(masks: Ints, n_bits: int) -> Ints:
    return masks[:, None] >> np.arange(n_bits) & 1
