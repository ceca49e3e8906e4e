"""Beam search for long formulas. It proves nothing, but sets a high bar before the exact search.

It cannot see a true parity, of which no part correlates. But where single conditions do, the best
XORs are mostly good conditions with corrections, and those it finds.

This module calls helpers in conjunctions.py, whose edits numba's cache does not notice.
"""

import math

import numpy as np

from corrviz.bits import Floats, Ints
from corrviz.search.conjunctions import Side, weigh_and, weigh_cover
from corrviz.search.layout import Layout
from corrviz.search.pool import Pool, Rules, signed_key
from corrviz.search.shard import FORMULA_COST, Shard
from corrviz.search.vectors import aligned, kernel

_PATIENCE = 2  # orders without a better formula before the beam ends
_LONGEST = 64


def step_cost(layout: Layout, xor: bool) -> int:
    """Return the operations that trying every extension of one formula takes."""
    return len(layout.bits) * ((1 + xor) * len(layout.valid) + 4 * FORMULA_COST)


class BeamShard(Shard):
    """Grows the `width` best ANDs, or XORs, by one literal a step. A sign of 0 takes either."""

    def __init__(self, layout: Layout, side: Side, width: int, xor: bool = False) -> None:
        self.side, self.width, self.xor = side, width, xor
        self.formulas = np.empty((1, 0), np.int64)
        self.covers = layout.valid[None, :] * (not xor)
        self.best, self.best_order = -math.inf, 0

    def step(self, layout: Layout, pool: Pool, quota: int) -> int:
        parents, order = len(self.formulas), self.formulas.shape[1] + 1
        formulas, keys = np.empty((self.width, order), np.int64), np.empty(self.width)
        covers, picks = aligned(self.width, len(layout.valid)), np.empty((self.width, 3), np.int64)
        known = (layout, pool.rules, self.side, self.xor, self.formulas, self.covers)
        size = _grow(*known, formulas, covers, keys, picks)
        self.formulas, self.covers = formulas[:size], covers[:size]
        if size and keys[0] > self.best:
            self.best, self.best_order = keys[0], order
        self.done = not size or order >= min(pool.max_order, _LONGEST, self.best_order + _PATIENCE)
        self.nodes += parents * len(self.side.literals)
        work = parents * step_cost(layout, self.xor)
        if order > 1:
            best = self.formulas[keys[:size] >= 0][: 4 if pool.keep == "by_order" else None]
            work += pool.offer(layout, best, xor=self.xor)
        return work


@kernel
def _grow(
    layout: Layout,
    rules: Rules,
    side: Side,
    xor: bool,
    parents: Ints,
    parent_covers: Ints,
    children: Ints,
    covers: Ints,
    keys: Floats,
    picks: Ints,
) -> int:
    """Fill `children`, `covers` and `keys` with the best extensions, best first; count them."""
    bits, n_words, order = layout.bits, len(layout.valid), parents.shape[1]
    by_mass, size = rules.phi or rules.min_mass > 0, 0
    for parent in range(len(parents)):
        all_weight = weigh_cover(parent_covers, parent, layout.weight.words, 0, n_words)
        all_mass = weigh_cover(parent_covers, parent, layout.mass.words, 0, n_words)
        weight = mass = 0
        for index in range(len(side.literals)):
            literal = side.literals[index]
            if index and side.literals[index - 1] == literal ^ 1:
                weight, mass = all_weight - weight, all_mass - mass
            else:
                weight = weigh_and(
                    parent_covers, parent, bits, literal, layout.weight.words, 0, n_words
                )
                if by_mass:
                    mass = weigh_and(
                        parent_covers, parent, bits, literal, layout.mass.words, 0, n_words
                    )
            if xor:  # the rows of either, less twice those of both
                own_weight = weigh_cover(bits, literal >> 1, layout.weight.words, 0, n_words)
                weight = all_weight + own_weight - 2 * weight
                if by_mass:
                    own_mass = weigh_cover(bits, literal >> 1, layout.mass.words, 0, n_words)
                    mass = all_mass + own_mass - 2 * mass
            key = signed_key(layout, rules.phi, weight, mass)
            key = side.sign * key if side.sign else abs(key)
            full = size == len(keys)
            if (full and key <= keys[size - 1]) or mass < rules.min_mass:
                continue
            # The same set of literals, reached in another order, has the same signature.
            signature, repeated = (literal + 1) ** 3 * 0x2545F491 ^ literal, weight == all_weight
            for step in range(order):
                earlier = parents[parent, step]
                signature += (earlier + 1) ** 3 * 0x2545F491 ^ earlier
                repeated |= earlier >> 1 == literal >> 1
            for rank in range(size):
                repeated |= picks[rank, 2] == signature and keys[rank] == key
            if repeated:
                continue
            size += not full
            rank = size - 1
            while rank and keys[rank - 1] < key:
                keys[rank] = keys[rank - 1]
                for field in range(3):
                    picks[rank, field] = picks[rank - 1, field]
                rank -= 1
            keys[rank] = key
            picks[rank, 0], picks[rank, 1], picks[rank, 2] = parent, literal, signature
    for rank in range(size):
        parent, literal = picks[rank, 0], picks[rank, 1]
        for step in range(order):
            children[rank, step] = parents[parent, step]
        children[rank, order] = literal
        for word in range(n_words):
            rows = bits[literal >> 1, word] ^ -(literal & 1)
            before = parent_covers[parent, word]
            covers[rank, word] = before ^ rows if xor else before & rows
    return size
